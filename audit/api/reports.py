"""Reports. A version's files are stored when it is built, and only a withdrawal's notice is ever added."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from rest_framework import serializers
from rest_framework.response import Response

from airlock_core.api.fields import Body, Moment
from airlock_core.api.routing import route
from airlock_core.tenants.access import Actor, Permission
from audit.api.audits import VersionSummary
from audit.lifecycle.audits import access_audit
from audit.models import Report
from audit.publishing import consent
from audit.publishing.table import share_with_members
from audit.reports import issuing
from audit.reports.downloads import download
from audit.reports.rendering import report_schema
from audit.reports.sharing_work import progress_of

VERSION = "/audits/<name:id>/reports/<number:version>"


class ReportRequest(Body):
    reason = serializers.CharField(
        max_length=500, default="", allow_blank=True, help_text="Why there is a new version."
    )


@route(
    "POST",
    "/audits/<name:id>/reports",
    Permission.CONDUCT_AUDITS,
    body=ReportRequest,
    answer=VersionSummary,
    status=202,
)
def request_report(actor: Actor, id: str, reason: str) -> Report:
    """It reveals the canaries that are due. After that, no dismissal of a flag so far counts."""
    return issuing.request_report(actor, access_audit(actor, id), reason)


@route("GET", "/audits/<name:id>/reports", Permission.READ_AUDITS, answer=VersionSummary, order="version")
def list_reports(actor: Actor, id: str) -> QuerySet[Report]:
    return access_audit(actor, id).reports.all()


def _file(actor: Actor, audit_id: str, version: int, form: str) -> HttpResponseBase:
    report = issuing.access_report(actor, audit_id, version)
    if response := download(report, form):
        return response
    building = {"version": version, "state": "building", "progress": progress_of(report)}
    return Response(building, 202, headers={"Retry-After": "1"})


@route("GET", VERSION, Permission.READ_AUDITS, answer="application/json", or_status=202)
def get_report(actor: Actor, id: str, version: int) -> HttpResponseBase:
    """Its schema is at `/report-schema`. A withdrawn version has the header `Airlock-Withdrawn`."""
    return _file(actor, id, version, "json")


@route("GET", f"{VERSION}.html", Permission.READ_AUDITS, answer="text/html", or_status=202)
def get_report_page(actor: Actor, id: str, version: int) -> HttpResponseBase:
    return _file(actor, id, version, "html")


@route("GET", f"{VERSION}.csv", Permission.READ_AUDITS, answer="text/csv", or_status=202)
def get_report_table(actor: Actor, id: str, version: int) -> HttpResponseBase:
    return _file(actor, id, version, "csv")


@route("GET", f"{VERSION}/bundle", Permission.READ_AUDITS, answer="application/zip", or_status=202)
def get_bundle(actor: Actor, id: str, version: int) -> HttpResponseBase:
    return _file(actor, id, version, "zip")


class Withdrawal(Body):
    reason = serializers.CharField(max_length=500)


@route("POST", f"{VERSION}/withdraw", Permission.CONDUCT_AUDITS, body=Withdrawal, answer=VersionSummary)
def withdraw_report(actor: Actor, id: str, version: int, reason: str) -> Report:
    return issuing.withdraw(actor, issuing.access_report(actor, id, version), reason)


class Release(Body):
    to = serializers.ChoiceField(["staff", "members"], default="staff")


@route("POST", f"{VERSION}/release", Permission.CONFIGURE_LAB, body=Release, answer=VersionSummary)
def release_report(actor: Actor, id: str, version: int, to: str = "staff") -> Report:
    """Let consortium staff, or all members, see this version's claims. It cannot be taken back."""
    report = issuing.access_report(actor, id, version)
    if to == "members":
        share_with_members(report)
    return issuing.release(report)


class Consent(Body):
    bundle = serializers.BooleanField(default=False, help_text="For the lab: also publish its labels and job ids.")


@route("POST", f"{VERSION}/publish", Permission.PUBLISH_REPORTS, body=Consent, answer=VersionSummary)
def agree_to_publish(actor: Actor, id: str, version: int, bundle: bool) -> Report:
    """Once both the lab and the auditor have agreed, the version has a `public_path` for good."""
    return consent.agree_to_publish(actor, issuing.access_report(actor, id, version), with_bundle=bundle)


@route("DELETE", f"{VERSION}/publish", Permission.PUBLISH_REPORTS)
def take_back_agreement(actor: Actor, id: str, version: int) -> None:
    """This is possible until the other party has agreed too."""
    consent.take_back(actor, issuing.access_report(actor, id, version))


class ReleasedClaims(serializers.Serializer):
    lab = serializers.CharField(source="audit.log.name")
    auditor = serializers.CharField(source="audit.auditor.slug")
    start = Moment(source="audit.terms.start")
    end = Moment(source="audit.terms.end")
    version = serializers.IntegerField()
    summary = serializers.DictField()
    withdrawn = serializers.CharField()


@route("GET", "/released-claims", Permission.READ_CONSORTIUM, answer=ReleasedClaims, order="-created_at")
def list_released_claims(actor: Actor) -> QuerySet[Report]:
    return Report.objects.filter(released=True).select_related("audit__log", "audit__auditor")


@route("GET", "/report-schema", Permission.SIGNED_IN, answer="application/json")
def get_report_schema(actor: Actor) -> Any:
    return Response(report_schema())
