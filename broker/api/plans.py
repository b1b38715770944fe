"""Serves plans as the lab sees them. Requests with a run token are answered by `broker.plans.agent_routes`."""

import time
from collections.abc import Iterator
from typing import Any, NoReturn

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from rest_framework import serializers
from rest_framework.request import Request

from airlock_core.api.fields import Body, Moment, OptionalReason, name_field
from airlock_core.api.routing import route
from airlock_core.errors import Conflict, Unauthenticated
from airlock_core.tenants.access import Actor, Permission
from broker.plans import approvals, records, steps
from broker.plans.authoring.advice import Adviser
from broker.plans.limits import MAX_INTENT
from broker.plans.models import Plan, PlanState
from broker.plans.search import search_plans
from evidence.log.reading import own_log

_STREAM_SECONDS = 30
"""A stream to an API key holds one of the web process's threads."""


class NewPlan(Body):
    script = serializers.CharField()
    intent = serializers.CharField(required=False, max_length=MAX_INTENT)


class PlanSummary(serializers.Serializer):
    id = serializers.CharField()
    run = serializers.CharField(source="run_id")
    state = serializers.CharField()
    time = Moment()


class PlanAnswer(serializers.Serializer):
    id = serializers.CharField()
    run = serializers.CharField()
    decision = serializers.CharField(help_text="`allow`, `hold` or `deny`.")
    state = serializers.CharField()
    reasons = serializers.ListField(child=serializers.DictField())
    tools = serializers.ListField(child=serializers.CharField())
    result = serializers.JSONField(required=False)
    printed = serializers.ListField(child=serializers.CharField(), required=False)
    code = serializers.CharField(required=False)
    detail = serializers.CharField(required=False)
    script = serializers.CharField(required=False)
    intent = serializers.CharField(required=False)
    binding = serializers.CharField(required=False)


@route("POST", "/plans", Permission.SIGNED_IN, body=NewPlan, answer=PlanAnswer, or_status=202, example={"script": "1"})
def submit_plan(actor: Actor, **plan: Any) -> NoReturn:
    """Submit a plan with a run token.

    The answer is 200 once it has run, 202 if held (`?wait=SECONDS` waits), or 403 if denied.
    """
    raise Unauthenticated("A plan needs its run's token, not an API key. POST /api/v1/runs gives one.")


class Declarations(serializers.Serializer):
    rules = serializers.CharField()
    declarations = serializers.CharField()


@route("GET", "/plans/declarations", Permission.SIGNED_IN, answer=Declarations)
def get_plan_declarations(actor: Actor) -> NoReturn:
    """Get a run's tools as TypeScript declarations, with its token."""
    raise Unauthenticated("Declarations need a run's token, not an API key. POST /api/v1/runs gives one.")


class PlanFilter(serializers.Serializer):
    state = serializers.ChoiceField(PlanState.values, required=False)
    run = name_field(required=False)


@route("GET", "/plans", Permission.READ_LAB, query=PlanFilter, answer=PlanSummary, order="-seq")
def list_plans(actor: Actor, **wanted: str) -> QuerySet[Plan]:
    """List the lab's plans. `state=held` gives the approval queue."""
    return records.own_plans(actor).filter(**wanted)


class PlanSearch(serializers.Serializer):
    intent = serializers.CharField(max_length=MAX_INTENT)


class FoundPlans(serializers.Serializer):
    results = serializers.ListField(child=serializers.DictField())
    next = serializers.CharField(allow_null=True)


@route("GET", "/plans/search", Permission.READ_LAB, query=PlanSearch, answer=FoundPlans)
def find_plans(actor: Actor, intent: str) -> dict[str, Any]:
    """Find passed plans, best match first. With a run token, only those that the run has the tools for are found."""
    return {"results": search_plans(own_log(actor).pk, intent), "next": None}


@route("GET", "/plans/<name:id>", Permission.READ_LAB, answer=PlanAnswer)
def get_plan(actor: Actor, id: str) -> dict[str, Any]:
    """Get a plan. The plan's own run may ask too, with its token and `?wait=SECONDS`."""
    return records.describe(records.access_plan(actor, id), whole=True)


@route("GET", "/plans/<name:id>/events", Permission.READ_LAB, answer=steps.MEDIA_TYPE)
def follow_plan(actor: Actor, id: str, request: Request) -> StreamingHttpResponse:
    """Follow a plan's steps as server-sent events, up to the event `end`. Resume with `Last-Event-ID`."""
    reader = steps.StepReader(records.access_plan(actor, id), request.headers.get("Last-Event-ID", ""), _STREAM_SECONDS)

    def events() -> Iterator[bytes]:
        yield reader.read()
        while not reader.finished:
            time.sleep(steps.PAUSE_SECONDS)
            yield reader.read()

    return StreamingHttpResponse(events(), content_type=steps.MEDIA_TYPE, headers=steps.HEADERS)


@route("POST", "/plans/<name:id>/approve", Permission.OPERATE_LAB, body=OptionalReason, answer=PlanSummary, slow=True)
def approve_plan(actor: Actor, id: str, reason: str) -> Plan:
    """Approve a held plan and run it.

    The answer is 409 if the policy or one of its tools changed after it was judged.
    """
    return approvals.approve(actor, records.access_plan(actor, id), reason)


@route("POST", "/plans/<name:id>/reject", Permission.OPERATE_LAB, body=OptionalReason, answer=PlanSummary)
def reject_plan(actor: Actor, id: str, reason: str) -> Plan:
    return approvals.reject(actor, records.access_plan(actor, id), reason)


class PlanExplanation(serializers.Serializer):
    explanation = serializers.CharField()
    usage = serializers.ListField(child=serializers.DictField())


@route("GET", "/plans/<name:id>/explanation", Permission.OPERATE_LAB, answer=PlanExplanation, slow=True)
def explain_plan(actor: Actor, id: str) -> dict[str, Any]:
    """Get a model's account of why a plan was stopped.

    It is not stored. The answer is 409 with no model set, and 502 if the model fails.
    """
    asked, adviser = records.submitted(records.access_plan(actor, id)), Adviser()
    if not asked or not asked["reasons"]:
        raise Conflict("This plan was not stopped, or its run was erased.", code="nothing-to-explain")
    return {"explanation": adviser.explain(asked["script"], asked["reasons"]), "usage": adviser.usage}
