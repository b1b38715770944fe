"""One version of a report, its files, and the bound over time."""

import json
from collections import defaultdict

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect

from airlock_core.console.forms import checked, reason_in
from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import show
from airlock_core.console.routing import action, done, page
from airlock_core.crypto import blobs
from airlock_core.errors import NotFound
from airlock_core.tenants.access import Actor, Permission
from audit.api.reports import Withdrawal
from audit.lifecycle.audits import visible_audits
from audit.overview.charts import bound_chart
from audit.overview.lab_status import latest_reports, valid_reports
from audit.reports import issuing
from audit.reports.downloads import FORMS, download
from audit.reports.rendering import overview_of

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
    return show(
        request, "audit/pages/report.html", report=found, document=document, later=later, **overview_of(document)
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
    issuing.release(issuing.access_report(actor, id, version))
    return done(request, "Consortium staff can now see this version's claims.", "report", id, version)


@page("/bounds", READ, nav=Nav("Bound over time", 45))
def bounds(request: HttpRequest, actor: Actor) -> HttpResponse:
    reports = latest_reports(valid_reports()).filter(audit__in=visible_audits(actor)).order_by("-created_at")
    series = defaultdict(list)
    for found in sorted(reports[:_AUDITS_CHARTED], key=lambda each: each.audit.terms["end"]):
        for result in (found.summary or {})["results"]:
            series[found.audit.log.name, result["name"]].append((found, float(result["upper"])))
    charts = [
        (*names, points, bound_chart([(found.audit.terms["end"], upper) for found, upper in points]))
        for names, points in sorted(series.items())
    ]
    return show(request, "audit/pages/bounds.html", charts=charts)
