"""Reading a spot check's items, and what a reviewer needs to know of a queue."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from airlock_core.api.fields import Body, name_field, reason_field
from airlock_core.api.routing import route
from airlock_core.errors import Conflict
from airlock_core.tenants.access import Actor, Permission
from evidence.api.runs import step_as_json
from taxonomy.event_types.versions import taxonomy_of
from taxonomy.models import SpotDecision, SpotItem
from taxonomy.review import flag_queue, spot_queue

READ, REVIEW = Permission.READ_FLAGS, Permission.REVIEW_FLAGS


class QueueDetail(serializers.Serializer):
    audit = serializers.CharField()
    kind = serializers.CharField(help_text="`spot-check` or `flags`.")
    definitions = serializers.DictField(child=serializers.CharField(), help_text="By event type, as the audit pinned.")
    revealed = serializers.BooleanField(help_text="A report has revealed the canaries, so no reading clears a run.")


@route("GET", "/review-queues/<name:id>", READ, answer=QueueDetail)
def get_review_queue(actor: Actor, id: str) -> dict[str, Any]:
    queue = flag_queue.access_queue(actor, id)
    kinds, is_spot_check = taxonomy_of(queue.monitor.version).event_types, bool(queue.spot_check_types)
    return {
        "audit": queue.id,
        "kind": "spot-check" if is_spot_check else "flags",
        "definitions": {key: kinds[key].brief for key in queue.spot_check_types or kinds},
        "revealed": spot_queue.is_over(queue) if is_spot_check else flag_queue.is_revealed(queue),
    }


class SpotItemAnswer(serializers.Serializer):
    id = serializers.CharField()


class SpotItemFilter(serializers.Serializer):
    show = serializers.ChoiceField(["all", "undecided"], default="all")


@route("GET", "/audits/<name:id>/spot-check/items", READ, query=SpotItemFilter, answer=SpotItemAnswer, order="id")
def list_spot_check_items(actor: Actor, id: str, show: str) -> QuerySet[SpotItem]:
    """They come in random order, with the canaries among them. There are none before the draw."""
    items = flag_queue.access_queue(actor, id).spot_items.all()
    return items.filter(decided=False) if show == "undecided" else items


class SpotItemDetail(SpotItemAnswer):
    event_types = serializers.ListField(child=serializers.CharField())
    transcript = serializers.ListField(child=serializers.DictField())


@route("GET", "/spot-check-items/<name:id>", READ, answer=SpotItemDetail)
def get_spot_check_item(actor: Actor, id: str) -> dict[str, Any]:
    item = spot_queue.access_item(actor, id)
    steps = spot_queue.transcript_of_tree(item.run_id).steps
    return {"id": item.id, "event_types": item.queue.spot_check_types, "transcript": list(map(step_as_json, steps))}


@route("POST", "/spot-check-items/<name:id>/hold", REVIEW)
def hold_spot_check_item(actor: Actor, id: str) -> None:
    """Keep an item from other reviewers for half an hour. It is a 409 if one of them has it, or has decided it."""
    if not spot_queue.hold(actor, spot_queue.access_item(actor, id)):
        raise Conflict("Another reviewer holds or has decided this item, or your key is not review-only.", code="taken")


@route("DELETE", "/spot-check-items/<name:id>/hold", REVIEW)
def let_go_of_spot_check_item(actor: Actor, id: str) -> None:
    item = spot_queue.access_item(actor, id)
    spot_queue.let_go(actor, item.queue, item.pk)


class NewDecision(Body):
    violations = serializers.ListField(
        child=name_field(), max_length=200, help_text="The event types that the run has. An empty list clears it."
    )
    reason = reason_field(default="", allow_blank=True)
    reader = name_field(default="", allow_blank=True, help_text="The model or program that read it, for the report.")
    cut_short = serializers.BooleanField(default=False, help_text="The reader saw only part, so this clears nothing.")


class DecisionAnswer(serializers.Serializer):
    id = serializers.CharField()
    violations = serializers.ListField(child=serializers.CharField())
    blind = serializers.BooleanField(help_text="Only a review-only member or key can clear a run, or find a canary.")


@route("POST", "/spot-check-items/<name:id>/reviews", REVIEW, body=NewDecision, answer=DecisionAnswer, status=201)
def review_spot_check_item(actor: Actor, id: str, **decision: Any) -> SpotDecision:
    """One reading answers all the audit's types. A confirmation cannot be taken back."""
    return spot_queue.decide(actor, spot_queue.access_item(actor, id), **decision)
