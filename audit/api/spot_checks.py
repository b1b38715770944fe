"""Drawing an audit's spot check, and keeping what it confirmed. Its items are read through `taxonomy/api`."""

from rest_framework import serializers

from airlock_core.api.fields import Body, name_field
from airlock_core.api.routing import route
from airlock_core.tenants.access import Actor, Permission
from audit.lifecycle.audits import access_audit
from audit.spot_checks import drawing, keeping
from calibration.api.canaries import SetAnswer, set_name_field
from calibration.models import CanarySet

CONDUCT = Permission.CONDUCT_AUDITS


class Dice(Body):
    dice = serializers.CharField(
        max_length=1000, trim_whitespace=False, help_text="Any text that the service could not have guessed."
    )
    root = name_field(  # type: ignore[assignment]
        default="", allow_blank=True, help_text="The audit's `spot_check.root` as you saw it. Another is a 409."
    )


class DrawAnswer(serializers.Serializer):
    items = serializers.IntegerField()


@route("POST", "/audits/<name:id>/spot-check", CONDUCT, body=Dice, answer=DrawAnswer, status=201, slow=True)
def draw_spot_check(actor: Actor, id: str, **given: str) -> dict[str, int]:
    """Draw the runs to read, once the audit is `ready` and its period has ended. There is only one draw."""
    return {"items": drawing.draw(actor, access_audit(actor, id), **given)}


class KeptSet(Body):
    name = set_name_field()
    event_type = name_field()


@route("POST", "/audits/<name:id>/spot-check/canary-sets", CONDUCT, body=KeptSet, answer=SetAnswer, status=201)
def keep_confirmed_runs(actor: Actor, id: str, **named: str) -> CanarySet:
    """Keep the confirmed runs of the plain random draw as a canary set, for this lab's later audits."""
    return keeping.keep_confirmed(actor, access_audit(actor, id), **named)
