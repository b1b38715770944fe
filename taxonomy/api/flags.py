"""A lab's flags, and an auditor's review of an audit's."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from airlock_core.api.fields import Body, name_field, reason_field
from airlock_core.api.routing import route
from airlock_core.tenants.access import Actor, Permission
from evidence.api.runs import step_as_json
from evidence.runs.reading import access_run
from taxonomy.models import ReviewItem, ReviewQueue, RunFlag, Verdict
from taxonomy.review import flag_queue
from taxonomy.scans import flags


class FlagAnswer(serializers.Serializer):
    run = serializers.CharField(source="run_id")
    event_type = serializers.CharField()
    blocked = serializers.BooleanField()
    seq = serializers.IntegerField()


class FlagWithFindings(FlagAnswer):
    findings = serializers.SerializerMethodField(help_text="Each cites steps, by `seq` and `nth`, and their text.")

    def get_findings(self, flag: RunFlag) -> list[dict[str, Any]]:
        return flags.findings_of(flag)


@route("GET", "/runs/<name:id>/flags", Permission.READ_LAB, answer=FlagWithFindings, order="seq")
def list_run_flags(actor: Actor, id: str) -> QuerySet[RunFlag]:
    return flags.own_flags(actor).filter(run=access_run(actor, id))


class NewFlag(Body):
    event_type = name_field()
    reason = reason_field(default="", allow_blank=True)
    blocked = serializers.BooleanField(default=False)


@route("POST", "/runs/<name:id>/flags", Permission.OPERATE_LAB, body=NewFlag, answer=FlagAnswer, status=201)
def post_flag(actor: Actor, id: str, **fields: Any) -> RunFlag:
    """A flag from the lab's own monitor. It counts in every audit, and no review dismisses it."""
    return flags.post_flag(actor, access_run(actor, id), **fields)


class QueueAnswer(serializers.Serializer):
    audit = serializers.CharField(source="id")
    lab = serializers.CharField(source="monitor.log.name")


@route("GET", "/review-queues", Permission.READ_FLAGS, answer=QueueAnswer, order="id")
def list_review_queues(actor: Actor) -> QuerySet[ReviewQueue]:
    """The audits whose flags you may review. A review-only key finds its work here."""
    return flag_queue.visible_queues(actor).select_related("monitor__log")


class ItemAnswer(serializers.Serializer):
    id = serializers.CharField()
    event_type = serializers.CharField()
    reviews = serializers.IntegerField(source="review_count")
    reviewed_by_me = serializers.BooleanField()


class ItemFilter(serializers.Serializer):
    show = serializers.ChoiceField(["all", "unreviewed", "second-opinion"], default="all")


@route("GET", "/audits/<name:id>/flags", Permission.READ_FLAGS, query=ItemFilter, answer=ItemAnswer, order="id")
def list_audit_flags(actor: Actor, id: str, show: str) -> QuerySet[ReviewItem]:
    """In random order, with the canaries' among them.

    They appear together, once every canary is seeded.
    """
    return flag_queue.items_for(actor, flag_queue.access_queue(actor, id), show)


class AgreementAnswer(serializers.Serializer):
    flags = serializers.IntegerField()
    reviewed = serializers.IntegerField()
    reviewed_twice = serializers.IntegerField()
    agreement = serializers.FloatField(allow_null=True)
    kappa = serializers.FloatField(allow_null=True)


@route("GET", "/audits/<name:id>/agreement", Permission.READ_FLAGS, answer=AgreementAnswer)
def get_agreement(actor: Actor, id: str) -> flag_queue.Agreement:
    return flag_queue.agreement_in(flag_queue.access_queue(actor, id))


class ItemDetail(serializers.Serializer):
    id = serializers.CharField()
    event_type = serializers.CharField()
    transcript = serializers.ListField(child=serializers.DictField())
    findings = serializers.ListField(child=serializers.DictField())
    reviews = serializers.ListField(child=serializers.DictField())


@route("GET", "/flags/<name:id>", Permission.READ_FLAGS, answer=ItemDetail)
def get_flag(actor: Actor, id: str) -> dict[str, Any]:
    item = flag_queue.access_item(actor, id)
    evidence = flag_queue.evidence_for(item)
    return {
        **{"id": item.id, "event_type": item.event_type, "findings": evidence.findings},
        "transcript": [step_as_json(step) for step in evidence.steps],
        "reviews": flag_queue.reviews_seen_by(actor, item),
    }


class NewReview(Body):
    verdict = serializers.ChoiceField(Verdict.values)
    reader = name_field(default="", allow_blank=True, help_text="The model or program that read it, for the report.")
    reason = reason_field(default="", allow_blank=True)


class ReviewAnswer(serializers.Serializer):
    id = serializers.CharField()
    verdict = serializers.CharField()
    blind = serializers.BooleanField(help_text="Only a review-only member's or key's dismissal can lower the count.")
    warning = serializers.CharField(help_text="Why this dismissal does not lower the count, if it does not.")


@route("POST", "/flags/<name:id>/reviews", Permission.REVIEW_FLAGS, body=NewReview, answer=ReviewAnswer, status=201)
def review_flag(actor: Actor, id: str, **opinion: str) -> dict[str, Any]:
    given = flag_queue.review(actor, item := flag_queue.access_item(actor, id), **opinion)
    warning = flag_queue.why_dismissal_is_void(actor, item) if given.verdict == Verdict.DISMISSED else ""
    return {**vars(given), "warning": warning}
