from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from rest_framework import serializers

from airlock_core.api.fields import Body, name_field, pattern_field
from airlock_core.api.routing import route
from airlock_core.crypto import blobs
from airlock_core.tenants.access import Actor, Permission, Sight, one_of, visible_labs
from calibration.canaries import own_sets, standing
from calibration.canaries.campaigns import DEFAULT_CANARIES
from calibration.models import CanarySet, StandingCampaign
from evidence.log.reading import own_log


def set_name_field() -> serializers.RegexField:
    return pattern_field(
        r"^\w[\w .-]*\Z",
        "Use letters, digits, spaces, dots and hyphens, and begin with a letter or digit.",
        max_length=64,
    )


class NewSet(Body):
    file = serializers.FileField(help_text="Traces that each hold a real violation.")
    name = set_name_field()
    event_type = name_field()


class SetAnswer(serializers.Serializer):
    id = serializers.CharField()
    name = serializers.CharField()
    owner = serializers.CharField()
    event_type = serializers.CharField()
    size = serializers.IntegerField(help_text="Distinct runs.")
    duplicates = serializers.IntegerField(help_text="Copies, which differ only in white space, case, ids or times.")
    kept_from = serializers.CharField(
        source="kept_from.name", allow_null=True, help_text="The lab whose spot check confirmed these runs, if one did."
    )
    spent_for = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Labs that have seen it."
    )


@route("POST", "/canary-sets", Permission.SUPPLY_CANARIES, body=NewSet, answer=SetAnswer, status=201)
def add_canary_set(actor: Actor, file: UploadedFile, **fields: str) -> CanarySet:
    with blobs.as_file(file.chunks()) as path:
        return own_sets.add_set(actor, path, file_name=file.name or "the upload", **fields)


@route("GET", "/canary-sets", Permission.READ_CANARY_SETS, answer=SetAnswer, order="name")
def list_canary_sets(actor: Actor) -> QuerySet[CanarySet]:
    return own_sets.visible_sets(actor)


@route("GET", "/canary-sets/<name:id>", Permission.READ_CANARY_SETS, answer=SetAnswer)
def get_canary_set(actor: Actor, id: str) -> dict[str, Any]:
    found = one_of(own_sets.visible_sets(actor), "canary set", pk=id)
    labs = visible_labs(actor, Sight.HEADERS).values_list("slug", "log")
    return {
        **SetAnswer(found).data,
        "spent_for": [slug for slug, log_id in labs if own_sets.is_spent(found, log_id)],
    }


class StandingTerms(Body):
    event_types = serializers.ListField(child=name_field(), min_length=1, max_length=200)
    canaries = serializers.IntegerField(
        min_value=1, max_value=10_000, default=DEFAULT_CANARIES, help_text="A family and round."
    )
    round_seconds = serializers.IntegerField(min_value=5, max_value=366 * 86400, default=86400)
    floor = serializers.FloatField(min_value=0, max_value=1, default=0.5, help_text="The least sensitivity to accept.")


class StandingAnswer(StandingTerms):
    rounds = serializers.ListField(child=serializers.DictField())


@route("PUT", "/standing-campaign", Permission.CONFIGURE_LAB, body=StandingTerms, answer=StandingAnswer)
def keep_standing_campaign(actor: Actor, **terms: Any) -> StandingCampaign:
    """Seed canaries round after round, and raise the alarm `sensitivity-fell` when the monitor finds fewer."""
    return standing.keep_campaign(own_log(actor), **terms)


@route("GET", "/standing-campaign", Permission.READ_LAB, answer=StandingAnswer)
def get_standing_campaign(actor: Actor) -> StandingCampaign:
    return one_of(StandingCampaign.objects.all(), "standing campaign", log__lab=actor.organisation)


@route("DELETE", "/standing-campaign", Permission.CONFIGURE_LAB)
def stop_standing_campaign(actor: Actor) -> None:
    standing.stop_campaign(own_log(actor))
