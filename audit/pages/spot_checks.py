"""The buttons of an audit's page that draw its spot check, and keep what that confirmed."""

from django.http import HttpRequest, HttpResponse

from airlock_core.console.forms import checked
from airlock_core.console.routing import action, done
from airlock_core.tenants.access import Actor, Permission
from audit.api.spot_checks import Dice, KeptSet
from audit.lifecycle.audits import access_audit
from audit.spot_checks import drawing, keeping


@action("/audits/<name:id>/draw", Permission.CONDUCT_AUDITS)
def draw_spot_check(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    audit = access_audit(actor, id)
    given = checked(Dice, {name: request.POST.get(name, "") for name in ("dice", "root")})
    return done(request, f"{drawing.draw(actor, audit, **given):,} items wait for your reviewers.", "audit", id)


@action("/audits/<name:id>/keep", Permission.CONDUCT_AUDITS)
def keep_confirmed_runs(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    audit = access_audit(actor, id)
    named = checked(KeptSet, {name: request.POST.get(name, "") for name in ("name", "event_type")})
    kept = keeping.keep_confirmed(actor, audit, **named)
    return done(request, f"The set {kept.name} is kept for later audits of {audit.log.name}.", "canary_sets")
