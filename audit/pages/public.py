"""A published report, for anyone who has its address."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import reverse

from airlock_core import clock
from airlock_core.console.routing import public_page
from airlock_core.crypto import blobs
from airlock_core.errors import NotFound
from audit.models import Report
from audit.overview.lab_status import valid_reports
from audit.publishing import public_page as rendering
from audit.publishing.consent import published_report
from audit.reports.downloads import download
from evidence.log.rotation import verifier_keys


def _address_of(request: HttpRequest, report: Report) -> str:
    return request.build_absolute_uri(reverse("public_report", args=[report.public_id])) if report.public_id else ""


@public_page("/published/<name:id>")
def public_report(request: HttpRequest, id: str) -> HttpResponse:
    report = published_report(id)
    assert report.document
    later = valid_reports().filter(audit=report.audit_id, version__gt=report.version).order_by("version").last()
    status = {
        "withdrawn": report.withdrawn,
        "later": later and {"version": later.version, "address": _address_of(request, later)},
        "address": _address_of(request, report),
        "has_bundle": report.bundle_is_public,
        "now": clock.rfc3339(clock.now()),
    }
    keys = list(map(str, verifier_keys(report.audit.log)))
    headers = {"Content-Security-Policy": f"{rendering.content_policy()}; frame-ancestors 'none'"}
    if "save" in request.GET:
        headers["Content-Disposition"] = f'attachment; filename="{report.audit.log.name}-v{report.version}.html"'
    return HttpResponse(rendering.public_page(blobs.content(report.document), keys, status), headers=headers)


@public_page("/published/<name:id>/bundle.zip")
def public_bundle(request: HttpRequest, id: str) -> HttpResponseBase:
    report = published_report(id)
    if not (report.bundle_is_public and (response := download(report, "zip"))):
        raise NotFound("The lab has not published this report's bundle.")
    return response
