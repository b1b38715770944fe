"""A lab's reconciliation as it stands, its explanations, and exemptions."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.response import Response

from airlock_core.api.fields import Body, Moment, OptionalReason, name_field, reason_field
from airlock_core.api.routing import route
from airlock_core.models import Kind
from airlock_core.tenants.access import Actor, Permission, Sight, one_of
from audit.api.audits import FieldFilter
from audit.discrepancies import covering, exemptions
from audit.discrepancies.preview import preview_reconciliation
from audit.formats.terms import Terms
from audit.lifecycle.audits import access_audit, terms_of
from audit.models import Exemption
from evidence.log.reading import access_log, own_log


class PeriodQuery(serializers.Serializer):
    start = Moment()
    end = Moment()
    auditor = name_field(default="", help_text="For a lab: count exemptions as this auditor ruled.")


@route("GET", "/labs/<name:lab>/reconciliation", Permission.READ_AUDITS, query=PeriodQuery, answer="application/json")
def preview_period(actor: Actor, lab: str, start: int, end: int, auditor: str) -> Response:
    """How the log and the inventories compare now, in the form of a report's `reconciliation`."""
    auditor = actor.organisation.slug if actor.organisation.kind == Kind.AUDITOR else auditor
    return Response(preview_reconciliation(access_log(actor, lab, Sight.HEADERS), Terms(start, end, auditor=auditor)))


@route("GET", "/audits/<name:id>/reconciliation", Permission.READ_AUDITS, answer="application/json")
def preview_audit(actor: Actor, id: str) -> Response:
    audit = access_audit(actor, id)
    return Response(preview_reconciliation(audit.log, terms_of(audit)))


class Explanation(Body):
    provider = name_field()
    job = serializers.CharField(max_length=1024)
    cluster = serializers.CharField(
        max_length=1024, default="", allow_blank=True, help_text="Needed where several clusters have this id."
    )
    reason = reason_field()


@route("POST", "/explanations", Permission.OPERATE_LAB, body=Explanation)
def explain_job(actor: Actor, **fields: str) -> None:
    """Tell auditors about a discrepancy. It changes no count."""
    exemptions.explain_job(actor, own_log(actor), **fields)


class NewExemption(Body):
    provider = name_field()
    jobs = serializers.ListField(
        child=serializers.CharField(max_length=1024), default=list, max_length=2000, help_text="ID or CLUSTER/ID."
    )
    rule = FieldFilter(default=dict)
    reason = reason_field()


class ExemptionAnswer(serializers.Serializer):
    id = serializers.CharField()
    lab = serializers.CharField(source="log.name")
    provider = serializers.CharField()
    jobs = serializers.ListField(child=serializers.CharField())
    rule = serializers.DictField()
    reason = serializers.SerializerMethodField()
    rulings = serializers.SerializerMethodField()
    withdrawn = serializers.BooleanField()
    covered = serializers.DictField(allow_null=True, help_text="The `jobs` and `hours` that it covered when asked for.")

    def get_reason(self, exemption: Exemption) -> str:
        return exemptions.reason_in(exemption.log_id, exemption.seq)

    def get_rulings(self, exemption: Exemption) -> dict[str, str]:
        return {
            ruling.auditor.slug: "accepted" if ruling.accepted else "rejected" for ruling in exemption.rulings.all()
        }


@route("POST", "/exemptions", Permission.OPERATE_LAB, body=NewExemption, answer=ExemptionAnswer, status=201, slow=True)
def request_exemption(actor: Actor, **fields: Any) -> Exemption:
    """Say that some jobs ran no agent: singly, or by a rule such as `{"partition": ["training"]}`."""
    return exemptions.request_exemption(actor, own_log(actor), **fields)


@route("GET", "/exemptions", Permission.READ_AUDITS, answer=ExemptionAnswer, order="-seq")
def list_exemptions(actor: Actor) -> QuerySet[Exemption]:
    return exemptions.visible_exemptions(actor)


@route("GET", "/exemptions/<name:id>/jobs", Permission.READ_AUDITS, answer="application/json")
def list_exempted_jobs(actor: Actor, id: str) -> Response:
    """The `totals` that it covers now, and the first 2,000 jobs. One that `has_runs` is never left out."""
    covered = covering.covered_jobs(one_of(exemptions.visible_exemptions(actor), "exemption", pk=id))
    jobs = [{**each.job.as_json(), "hours": each.hours, "has_runs": each.has_runs} for each in covered[:2000]]
    return Response({"totals": covering.totals_of(covered), "jobs": jobs})


@route("POST", "/exemptions/<name:id>/withdraw", Permission.OPERATE_LAB, answer=ExemptionAnswer)
def withdraw_exemption(actor: Actor, id: str) -> Exemption:
    visible = exemptions.visible_exemptions(actor)
    exemptions.withdraw_exemption(actor, one_of(visible, "exemption", pk=id))
    return visible.get(pk=id)


def _ruled(actor: Actor, exemption_id: str, accepted: bool, reason: str) -> Exemption:
    visible = exemptions.visible_exemptions(actor)
    exemptions.rule_on(actor, one_of(visible, "exemption", pk=exemption_id), accepted=accepted, reason=reason)
    return visible.get(pk=exemption_id)


@route("POST", "/exemptions/<name:id>/accept", Permission.CONDUCT_AUDITS, body=OptionalReason, answer=ExemptionAnswer)
def accept_exemption(actor: Actor, id: str, reason: str) -> Exemption:
    return _ruled(actor, id, True, reason)


@route("POST", "/exemptions/<name:id>/reject", Permission.CONDUCT_AUDITS, body=OptionalReason, answer=ExemptionAnswer)
def reject_exemption(actor: Actor, id: str, reason: str) -> Exemption:
    return _ruled(actor, id, False, reason)
