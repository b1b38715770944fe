"""Planning, opening and following audits."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.response import Response

from airlock_core.api.fields import Body, Moment, Names, count_field, labels_field, name_field
from airlock_core.api.routing import route
from airlock_core.tenants.access import Actor, Permission, Sight
from audit.bounds.confidence import LEAST_CONFIDENCE, MOST_CONFIDENCE
from audit.bounds.methods import METHODS
from audit.lifecycle import audits, stalls
from audit.lifecycle.plans import AuditPlan
from audit.models import Audit
from audit.planning.audits import plan_audit
from audit.spot_checks import drawing
from evidence.log.reading import access_log
from evidence.models import ConfirmedTags
from taxonomy.event_types.versions import current_version, taxonomy_of


class _OneOrMore(serializers.ListField):
    def __init__(self) -> None:
        super().__init__(child=serializers.CharField(max_length=256), required=False, min_length=1, max_length=1000)

    def to_internal_value(self, data: Any) -> list[str]:
        return super().to_internal_value([data] if isinstance(data, str) else data)


class FieldFilter(Body):
    """Values of the provider's own fields. A job fits if each named field has one of its values."""

    cluster = _OneOrMore()
    partition = _OneOrMore()
    account = _OneOrMore()
    service = _OneOrMore()


def _confidence_field() -> serializers.FloatField:
    return serializers.FloatField(min_value=LEAST_CONFIDENCE, max_value=MOST_CONFIDENCE, required=False)


class SpotCheckSizes(Body):
    runs = count_field(min_value=1, help_text="Drawn at random from all the runs, flagged or not.")
    flags = count_field(required=False, help_text="Further flagged runs are drawn until each type has so many.")
    canaries = count_field(min_value=1, help_text="For each event type, from those that the audit seeds.")


class NewAudit(Body):
    lab = name_field()
    start = Moment()
    end = Moment()
    event_types = serializers.ListField(child=name_field(), required=False, allow_null=True, max_length=200)
    labels = labels_field(required=False)
    scope = FieldFilter(required=False)
    confidence = _confidence_field()
    method = serializers.ChoiceField(list(METHODS), required=False)
    canaries = Names(
        child=count_field(allow_null=True),
        required=False,
        allow_null=True,
        help_text="Per family, by `built-in` or a set's name. Null is the usual number, or the whole set.",
    )
    target = serializers.FloatField(
        required=False, allow_null=True, help_text="A rate that the report's tipping point is for."
    )
    unit = serializers.ChoiceField(["run", "task"], required=False)
    review_sample = count_field(
        required=False, allow_null=True, min_value=1, max_value=10**6, help_text="Flags a type to review."
    )
    clock_allowance_seconds = count_field(required=False, max_value=86400)
    spot_check = SpotCheckSizes(required=False, allow_null=True)
    accepted_tags = serializers.ListField(
        child=serializers.CharField(max_length=256),
        required=False,
        max_length=10_000,
        help_text="Tools whose tags you accept as the lab gave them. Any other tool's tags can only add flags.",
    )
    detectors = serializers.ListField(
        child=name_field(), required=False, max_length=20, help_text="Names from `GET /detectors`."
    )


class VersionSummary(serializers.Serializer):
    version = serializers.IntegerField()
    built = serializers.SerializerMethodField()
    reason = serializers.CharField()
    summary = serializers.DictField(allow_null=True)
    withdrawn = serializers.CharField(help_text="Why, if it was.")
    released = serializers.BooleanField()
    lab_publishes = serializers.BooleanField()
    auditor_publishes = serializers.BooleanField()
    public_path = serializers.SerializerMethodField(help_text="Where anyone can read it, once both have agreed.")
    error = serializers.CharField()

    def get_public_path(self, report: Any) -> str | None:
        return f"/published/{report.public_id}" if report.public_id else None

    def get_built(self, report: Any) -> bool:
        return report.bundle_id is not None


class AuditAnswer(serializers.Serializer):
    id = serializers.CharField()
    state = serializers.SerializerMethodField(help_text="`seeding`, `stalled`, `ready` or `reported`.")
    monitor_problem = serializers.SerializerMethodField(help_text="Why its monitor cannot run, if it cannot.")
    lab = serializers.CharField(source="log.name")
    auditor = serializers.CharField(source="auditor.slug")
    start = Moment(source="terms.start")
    end = Moment(source="terms.end")
    campaign = serializers.CharField(source="terms.campaign")

    def get_state(self, audit: Audit) -> str:
        return audits.state_of(audit)

    def get_monitor_problem(self, audit: Audit) -> str | None:
        return stalls.monitor_problem(audit)


class AuditDetail(AuditAnswer):
    event_types = serializers.SerializerMethodField()
    labels = serializers.DictField(source="terms.labels")
    scope = serializers.DictField(source="terms.scope")
    confidence = serializers.FloatField(source="terms.confidence")
    method = serializers.CharField(source="terms.method")
    unit = serializers.CharField(source="terms.unit")
    spent_sets = serializers.ListField(source="terms.spent_sets", child=serializers.CharField())
    canaries = serializers.SerializerMethodField(help_text="How many are planned and seeded, with the decoys.")
    best_bounds = serializers.SerializerMethodField(help_text="If no run so far were flagged, and every canary found.")
    warnings = serializers.SerializerMethodField(help_text="Each names a type for which it can only give 100%.")
    spot_check = serializers.SerializerMethodField(help_text="Its sizes, its fixed `root`, and its progress.")
    detectors = serializers.SerializerMethodField(help_text="The learnt and HTTP detectors that it pinned.")
    reports = serializers.SerializerMethodField()

    def get_detectors(self, audit: Audit) -> list[dict[str, str]]:
        return audit.monitor.additions.get("detectors", [])

    def get_warnings(self, audit: Audit) -> list[str]:
        return audits.warnings_of(audit)

    def get_spot_check(self, audit: Audit) -> dict[str, Any] | None:
        return drawing.describe(audit)

    def get_event_types(self, audit: Audit) -> list[str]:
        return audits.terms_of(audit).keys

    def get_canaries(self, audit: Audit) -> dict[str, int]:
        return audits.progress_of(audit)

    def get_best_bounds(self, audit: Audit) -> dict[str, float]:
        return audits.best_bounds(audit)

    @extend_schema_field(VersionSummary(many=True))
    def get_reports(self, audit: Audit) -> Any:
        return VersionSummary(audit.reports.order_by("version"), many=True).data


@route(
    "POST",
    "/audits",
    Permission.CONDUCT_AUDITS,
    body=NewAudit,
    answer=AuditDetail,
    status=201,
    example={
        "lab": "acme",
        "start": "2026-01-01T00:00:00Z",
        "end": "2026-02-01T00:00:00Z",
        "spot_check": {"runs": 400, "canaries": 60},
    },
)
def open_audit(actor: Actor, **plan: Any) -> Audit:
    """Log the plan, pin the taxonomy, monitor and tags, and commit to the canaries."""
    return audits.open_audit(actor, AuditPlan(**plan))


class AuditPlanAnswer(serializers.Serializer):
    warnings = serializers.ListField(child=serializers.CharField())
    judge = serializers.DictField(allow_null=True, help_text="The judge's likely tokens and `cost`, if one is set.")


@route("POST", "/audit-plans", Permission.CONDUCT_AUDITS, body=NewAudit, answer=AuditPlanAnswer)
def try_audit_plan(actor: Actor, **plan: Any) -> dict[str, Any]:
    """Check a plan without opening an audit. It warns of each type for which the bound could only be 100%."""
    tried = AuditPlan(**plan)
    return {"warnings": audits.try_plan(actor, tried), "judge": audits.judge_cost(actor, tried)}


class LabTags(serializers.Serializer):
    tool = serializers.CharField()
    tags = serializers.ListField(child=serializers.CharField())


@route("GET", "/labs/<name:lab>/tool-tags", Permission.READ_AUDITS, answer=LabTags, order="tool")
def list_lab_tags(actor: Actor, lab: str) -> QuerySet[ConfirmedTags]:
    """These are the tags that the lab gave its tools, which an audit may accept."""
    return access_log(actor, lab, Sight.HEADERS).tags.all()


@route("GET", "/audits", Permission.READ_AUDITS, answer=AuditAnswer, order="-created_at")
def list_audits(actor: Actor) -> QuerySet[Audit]:
    return audits.visible_audits(actor)


@route("GET", "/audits/<name:id>", Permission.READ_AUDITS, answer=AuditDetail)
def get_audit(actor: Actor, id: str) -> Audit:
    return audits.access_audit(actor, id)


class SampleQuery(serializers.Serializer):
    target = serializers.FloatField()
    confidence = _confidence_field()
    method = serializers.ChoiceField(list(METHODS), required=False)
    sensitivity = serializers.FloatField(required=False)
    flag_rate = serializers.FloatField(required=False)
    unlogged_rate = serializers.FloatField(required=False)
    event_type = serializers.ListField(child=name_field(), required=False, max_length=200, source="keys")
    event_types = count_field(required=False)
    runs = count_field(required=False)
    canaries = count_field(required=False)


@route("GET", "/sample-size", Permission.SIGNED_IN, query=SampleQuery, answer="application/json")
def plan_sample_size(actor: Actor, **wanted: Any) -> Response:
    """The runs and canaries needed to show a target rate, as `airlock sample-size` gives them."""
    return Response(plan_audit(taxonomy_of(current_version()), **wanted).as_json())
