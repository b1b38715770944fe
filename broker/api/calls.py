"""Serves calls and holds as the lab sees them.

Requests with a run token are answered by `broker.gateway.application`.
"""

from typing import Any, NoReturn

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.response import Response

from airlock_core.api.fields import Body, Moment, OptionalReason, name_field
from airlock_core.api.routing import route
from airlock_core.errors import Unauthenticated
from airlock_core.tenants.access import Actor, Permission
from broker.calls import holds
from broker.calls.records import answer_of
from broker.gateway.answers import describe
from broker.models import Call, CallState
from evidence.log.reading import open_entry
from evidence.runs.receipts import make_receipt


class NewCall(Body):
    tool = name_field()
    arguments = serializers.DictField(required=False, allow_null=True)


class CallAnswer(serializers.Serializer):
    id = serializers.CharField()
    decision = serializers.CharField(help_text="`allow`, `hold` or `deny`.")
    state = serializers.CharField()
    rule = serializers.CharField()
    result = serializers.JSONField(
        required=False, help_text="An MCP tool's whole result, or an HTTP API's JSON or text."
    )
    is_error = serializers.BooleanField(required=False)
    code = serializers.CharField(required=False)
    detail = serializers.CharField(required=False)
    run = serializers.CharField(required=False)
    tool = serializers.CharField(required=False)
    arguments = serializers.JSONField(required=False)


@route("POST", "/calls", Permission.SIGNED_IN, body=NewCall, answer=CallAnswer, or_status=202, example={"tool": "a.b"})
def place_call(actor: Actor, **call: Any) -> NoReturn:
    """Make a call with a run token.

    The answer is 200 with the result, 202 if held (`?wait=SECONDS` waits), 403 if denied, or 502 if it failed.
    """
    raise Unauthenticated("A call needs its run's token, not an API key. POST /api/v1/runs gives one.")


@route(
    "POST", "/decisions", Permission.SIGNED_IN, body=NewCall, answer=CallAnswer, or_status=202, example={"tool": "ls"}
)
def decide_call(actor: Actor, **call: Any) -> NoReturn:
    """Ask, with a run token, whether the agent may make a call itself. It answers as `POST /calls` does."""
    raise Unauthenticated("A decision needs its run's token, not an API key. POST /api/v1/runs gives one.")


class CallSummary(serializers.Serializer):
    id = serializers.CharField()
    run = serializers.CharField(source="run_id")
    tool = serializers.CharField()
    decision = serializers.CharField()
    state = serializers.CharField()
    time = Moment()


class CallFilter(serializers.Serializer):
    state = serializers.ChoiceField(CallState.values, required=False)
    run = name_field(required=False)


@route("GET", "/calls", Permission.READ_LAB, query=CallFilter, answer=CallSummary, order="-seq")
def list_calls(actor: Actor, **wanted: str) -> QuerySet[Call]:
    """List the lab's calls. `state=held` gives the approval queue."""
    calls = holds.own_calls(actor).filter(**wanted)
    return calls.filter(due__isnull=False) if wanted.get("state") == CallState.HELD else calls


@route("GET", "/calls/<name:id>", Permission.READ_LAB, answer=CallAnswer)
def get_call(actor: Actor, id: str) -> dict[str, Any]:
    """Get a call. The call's own run may ask too, with its token and `?wait=SECONDS`."""
    call = holds.access_call(actor, id)
    asked = open_entry(call.log_id, call.seq).payload or {}
    return {
        **describe(answer_of(call)),
        "run": call.run_id,
        **{k: asked[k] for k in ("tool", "arguments") if k in asked},
    }


def _without_result(described: dict[str, Any]) -> dict[str, Any]:
    """Leave the result out of a call's description.

    An answer to a POST may be remembered outside the run's own encryption, where erasure would not reach it.
    """
    return {key: described[key] for key in ("id", "decision", "state", "rule")}


@route("POST", "/calls/<name:id>/approve", Permission.OPERATE_LAB, body=OptionalReason, answer=CallAnswer, slow=True)
def approve_call(actor: Actor, id: str, reason: str) -> dict[str, Any]:
    """Approve a held call and make it, with exactly the arguments that were held."""
    return _without_result(describe(holds.approve(actor, holds.access_call(actor, id), reason)))


@route("POST", "/calls/<name:id>/reject", Permission.OPERATE_LAB, body=OptionalReason, answer=CallAnswer)
def reject_call(actor: Actor, id: str, reason: str) -> dict[str, Any]:
    return _without_result(describe(holds.reject(actor, holds.access_call(actor, id), reason)))


@route("GET", "/calls/<name:id>/receipt", Permission.READ_LAB, answer="application/json")
def get_call_receipt(actor: Actor, id: str) -> Response:
    return Response(make_receipt(holds.access_call(actor, id).run, id))
