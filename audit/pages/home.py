"""The home page: what needs this person now, a lab's week, and the latest claims."""

from collections.abc import Iterator

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import show
from airlock_core.console.routing import Need, needs_of, needs_you, page
from airlock_core.tenants.access import Actor, Permission, visible_alarms
from audit.lifecycle.audits import visible_audits
from audit.overview.lab_status import latest_reports, valid_reports
from audit.overview.week import week_of
from evidence.log.reading import own_log

_ALARMS_SHOWN = 20


@page("/", Permission.SIGNED_IN, nav=Nav("Home", 0))
def home(request: HttpRequest, actor: Actor) -> HttpResponse:
    reports = latest_reports(valid_reports()).filter(audit__in=visible_audits(actor)).order_by("-created_at")
    latest = reports[:3] if actor.may(Permission.READ_AUDITS) else []
    week = week_of(request, own_log(actor)) if actor.may(Permission.READ_LAB) else None
    return show(request, "audit/pages/home.html", needs=needs_of(actor), latest=latest, week=week)


@needs_you(Permission.READ_ORGANISATION)
def active_alarms(actor: Actor) -> Iterator[Need]:
    alarms = visible_alarms(actor).order_by("-raised_at")
    for alarm in alarms[:_ALARMS_SHOWN]:
        own = alarm.organisation in (None, actor.organisation)
        url = reverse("logs") if alarm.kind in ("log-check-failed", "witness-refused") else ""
        if own and alarm.kind == "tool-changed":
            url = reverse("tool_server", args=[alarm.subject.partition(".")[0]])
        yield Need(alarm.detail if own else f"{alarm.organisation}: {alarm.detail}", url, "Look", urgent=True)
    if (more := alarms.count() - _ALARMS_SHOWN) > 0:
        yield Need(f"{more:,} older alarms stand too. GET /api/v1/alarms lists them all.", "", "", urgent=True)
