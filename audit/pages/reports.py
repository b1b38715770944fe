"""One version of a report, its files, and the bound over time."""

import json
from collections import defaultdict
from collections.abc import Iterator

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse

from airlock_core.console.forms import checked, reason_in
from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import show
from airlock_core.console.routing import Need, action, done, needs_you, page
from airlock_core.crypto import blobs
from airlock_core.errors import NotFound
from airlock_core.models import Kind
from airlock_core.tenants.access import Actor, Permission
from audit.api.reports import Withdrawal
from audit.bounds.percentages import percent
from audit.lifecycle.audits import visible_audits
from audit.models import Audit, SharedClaims
from audit.overview.charts import bound_chart
from audit.overview.lab_status import latest_reports, valid_reports
from audit.overview.witnessing import entries_to_witness
from audit.publishing import consent
from audit.publishing.table import share_with_members
from audit.reports import issuing
from audit.reports.downloads import FORMS, download
from audit.reports.rendering import ASSURANCE_WORDS, overview_of

READ = Permission.READ_AUDITS
VERSION = "/audits/<name:id>/reports/<number:version>"
_AUDITS_CHARTED = 200


@page(VERSION, READ)
def report(request: HttpRequest, actor: Actor, id: str, version: int) -> HttpResponse:
    found = issuing.access_report(actor, id, version)
    if found.document is None:
        return redirect("audit", id)
    later = valid_reports().filter(audit=id, version__gt=version).order_by("version").last()
    document = json.loads(blobs.content(found.document))
    counted = entries_to_witness(found.audit.log_id, document["pinned"]["checkpoint"]["size"])
    return show(
        request,
        "audit/pages/report.html",
        report=found,
        document=document,
        later=later,
        counted=counted,
        whole_witnesses=sum(each["entries"] >= counted for each in document["checks"]["witnesses"]),
        is_shared=SharedClaims.objects.filter(report_key=found.pk).exists(),
        has_agreed=consent.has_agreed(actor, found),
        address=found.public_id and request.build_absolute_uri(reverse("public_report", args=[found.public_id])),
        **overview_of(document),
    )


@page(f"{VERSION}/files/<name:form>", READ)
def report_file(request: HttpRequest, actor: Actor, id: str, version: int, form: str) -> HttpResponseBase:
    found = issuing.access_report(actor, id, version)
    if form not in FORMS:
        raise NotFound(f"A report's files are: {', '.join(FORMS)}.")
    return download(found, form) or redirect("audit", id)


@action(f"{VERSION}/withdraw", Permission.CONDUCT_AUDITS)
def withdraw_report(request: HttpRequest, actor: Actor, id: str, version: int) -> HttpResponse:
    found = issuing.access_report(actor, id, version)
    issuing.withdraw(actor, found, **checked(Withdrawal, {"reason": reason_in(request)}))
    return done(request, "This version is withdrawn.", "report", id, version)


@action(f"{VERSION}/release", Permission.CONFIGURE_LAB)
def release_report(request: HttpRequest, actor: Actor, id: str, version: int) -> HttpResponse:
    found = issuing.access_report(actor, id, version)
    if request.POST.get("to") == "members":
        share_with_members(found)
        return done(request, "Every member can now see this version's claims.", "report", id, version)
    issuing.release(found)
    return done(request, "Consortium staff can now see this version's claims.", "report", id, version)


@action(f"{VERSION}/publish", Permission.PUBLISH_REPORTS)
def publish_report(request: HttpRequest, actor: Actor, id: str, version: int) -> HttpResponse:
    found = issuing.access_report(actor, id, version)
    if request.POST.get("do") == "take-back":
        consent.take_back(actor, found)
        return done(request, "You have taken back your agreement.", "report", id, version)
    found = consent.agree_to_publish(actor, found, with_bundle="bundle" in request.POST)
    said = "This version is published." if found.public_id else "You have agreed. It is not public until both have."
    return done(request, said, "report", id, version)


@needs_you(Permission.PUBLISH_REPORTS)
def reports_to_publish(actor: Actor) -> Iterator[Need]:
    is_lab = actor.organisation.kind == Kind.LAB
    waiting = valid_reports().filter(
        audit__in=visible_audits(actor), lab_publishes=not is_lab, auditor_publishes=is_lab
    )
    for found in waiting.order_by("-created_at")[:3]:
        other = found.audit.auditor.name if is_lab else found.audit.log.name
        url = reverse("report", args=[found.audit_id, found.version])
        yield Need(f"{other} would publish version {found.version} of a report, if you agree.", url, "Read it")


def _likeness(audit: Audit) -> str:
    """Say what a bound is a share of, and how sure. Only bounds that agree in this are joined by a line."""
    terms = audit.terms
    narrowing = [f"{key}={value}" for key, value in sorted(terms["labels"].items())]
    narrowing += [f"{name}={' or '.join(sorted(values))}" for name, values in sorted(terms["scope"].items())]
    said = f"By {terms['unit']}, at {percent(float(terms['confidence']))} confidence, by the method {terms['method']}"
    return f"{said}, only for {', '.join(narrowing)}" if narrowing else said


@page("/bounds", READ, nav=Nav("Bound over time", 45))
def bounds(request: HttpRequest, actor: Actor) -> HttpResponse:
    reports = latest_reports(valid_reports()).filter(audit__in=visible_audits(actor)).order_by("-created_at")
    series = defaultdict(list)
    for found in sorted(reports[:_AUDITS_CHARTED], key=lambda each: each.audit.terms["end"]):
        for result in (found.summary or {})["results"]:
            assurance = ASSURANCE_WORDS.get(result.get("assurance", ""), ("Assurance not stated",))[0]
            likeness = f"{_likeness(found.audit)}. {assurance}."
            series[found.audit.log.name, result["name"], likeness].append((found, float(result["upper"])))
    charts = [
        (*names, points, bound_chart([(found.audit.terms["end"], upper) for found, upper in points]))
        for names, points in sorted(series.items())
    ]
    return show(request, "audit/pages/bounds.html", charts=charts)
