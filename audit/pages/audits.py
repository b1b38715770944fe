"""Audits, their progress, and their report's versions side by side."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.db.models import Max, Q
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from airlock_core import clock
from airlock_core.console.forms import Form
from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import paged, show
from airlock_core.console.routing import Need, done, needs_you, page
from airlock_core.tenants.access import Actor, Permission, Sight, visible_labs
from audit.lifecycle.audits import (
    access_audit,
    best_bounds,
    progress_of,
    state_of,
    terms_of,
    visible_audits,
    warnings_of,
)
from audit.lifecycle.consequences import consequences_of_a_report
from audit.lifecycle.stalls import monitor_problem
from audit.models import Audit, AuditState, Report
from audit.reports.issuing import request_report
from audit.spot_checks import drawing
from taxonomy.review.flag_queue import agreement_in, visible_queues

READ = Permission.READ_AUDITS
_SIDE_BY_SIDE = 4
_FIGURES = ("upper", "runs", "flagged", "unlogged", "canaries", "detected")


class ReportForm(Form):
    reason = forms.CharField(label="Reason for a new version", max_length=500, required=False)


@page("/audits", READ, nav=Nav("Audits and reports", 40))
def audits(request: HttpRequest, actor: Actor) -> HttpResponse:
    valid = Q(reports__bundle__isnull=False, reports__withdrawn="")
    rows = visible_audits(actor).annotate(latest=Max("reports__version", filter=valid))
    return show(request, "audit/pages/audits.html", listing=paged(request, rows, "-created_at"))


def _side_by_side(found: Audit, reports: list[Report]) -> list[dict[str, Any]]:
    """Compare versions of a report.

    Each event type gets a row for each figure, with its value in each version and whether that moved.
    """
    terms, results = (
        terms_of(found),
        [{r["event_type"]: r for r in each.summary["results"]} for each in reports if each.summary],
    )

    def row(key: str, figure: str) -> list[tuple[Any, bool]]:
        values = [float(each[key][figure]) if figure == "upper" else each[key][figure] for each in results]
        return [(value, position > 0 and value != values[position - 1]) for position, value in enumerate(values)]

    def label(key: str, figure: str) -> str:
        """Return a figure's label. An upper limit or an estimate is never shown as a count."""
        if figure == "flagged" and any(each[key].get("flagged_is_limit") for each in results):
            return "Would be confirmed, at most"
        if figure == "unlogged" and any((each.summary or {}).get("unlogged_is_estimate") for each in reports):
            return "Unlogged, an estimate"
        return figure if figure == "upper" else figure.capitalize()

    return [
        {"name": terms.event_types[key]["name"], "rows": {label(key, figure): row(key, figure) for figure in _FIGURES}}
        for key in terms.keys
    ]


@page("/audits/<name:id>", READ, post=Permission.CONDUCT_AUDITS)
def audit(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    found, form = access_audit(actor, id), ReportForm.of(request)
    if form.is_valid():
        with form.catching():
            version = request_report(actor, found, form.cleaned_data["reason"]).version
            return done(request, f"Version {version} was asked for.", "audit", id)
    reports, state, canaries = list(found.reports.order_by("version")), state_of(found), progress_of(found)
    built, building = [r for r in reports if r.summary], [r for r in reports if not r.summary and not r.error]
    seen = f"{state} {canaries['seeded']} {len(building)}"
    if request.headers.get("Airlock-Seen") == seen:
        return HttpResponse(status=204)
    terms, queue = terms_of(found), visible_queues(actor).filter(pk=id).first()
    best, spot_check = {} if built else best_bounds(found), drawing.describe(found)
    return show(
        request,
        "audit/pages/audit.html",
        audit=found,
        form=form,
        state=state,
        monitor_problem=monitor_problem(found),
        seen=seen,
        moving=bool(building) or state == AuditState.SEEDING,
        canaries=canaries,
        review=agreement_in(queue) if queue and not spot_check else None,
        spot_check=spot_check,
        spot_check_types=terms.monitored_keys,
        warnings=[] if built else warnings_of(found),
        consequences=consequences_of_a_report(found, spot_check) if actor.may(Permission.CONDUCT_AUDITS) else [],
        confidence=float(terms.confidence),
        kinds=[(terms.event_types[key]["name"], best.get(key)) for key in terms.keys],
        reports=reports[::-1],
        compared=built[-_SIDE_BY_SIDE:],
        figures=_side_by_side(found, built[-_SIDE_BY_SIDE:]),
    )


@needs_you(Permission.CONDUCT_AUDITS)
def audits_to_conduct(actor: Actor) -> Iterator[Need]:
    for found in visible_audits(actor).filter(is_open=True).order_by("created_at")[:10]:
        url = reverse("audit", args=[found.pk])
        if found.terms["end"] <= clock.now():
            yield Need(f"Your audit of {found.log.name} awaits its report.", url, "Go to the audit", urgent=True)
        else:
            yield Need(
                f"Your audit of {found.log.name} runs until {clock.rfc3339(found.terms['end'])[:10]}.", url, "Follow it"
            )
    unaudited = visible_labs(actor, Sight.HEADERS).exclude(log__audits__auditor=actor.organisation)
    for lab in unaudited.order_by("slug")[:10]:
        yield Need(f"You have not audited {lab.name} yet.", reverse("new_audit"), "Open an audit")
