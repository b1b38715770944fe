"""Writes a call's answer as HTTP."""

from typing import Any

from airlock_core.api.problems import document_of
from airlock_core.errors import Forbidden, Unreachable
from broker.calls.records import Answer
from broker.models import CallState
from broker.upstreams.http_api import plain_value


def describe(answer: Answer) -> dict[str, Any]:
    body: dict[str, Any] = {"id": answer.id, "decision": answer.decision, "state": answer.state, "rule": answer.rule}
    if answer.result is None and answer.state == CallState.DONE and not answer.code:
        return body
    if answer.result is None:
        return {**body, "code": answer.code, "detail": answer.detail}
    result = plain_value(answer.result) if answer.plain else answer.result
    return {**body, "result": result, "is_error": bool(answer.result.get("isError"))}


def reply_to_call(answer: Answer) -> tuple[int, dict[str, Any]]:
    """Return a call's HTTP status and body: 200 with the result, which may be the tool's own error, 202 if held, 403 if
    denied, or 502 if the server failed.
    """
    if answer.state in (CallState.HELD, CallState.FORWARDING):
        return 202, describe(answer)
    if answer.state == CallState.DONE and not answer.code:
        return 200, describe(answer)
    failure = Unreachable if answer.state in (CallState.FAILED, CallState.UNKNOWN) else Forbidden
    return failure.status, {**document_of(failure(answer.detail, code=answer.code)), **describe(answer)}
