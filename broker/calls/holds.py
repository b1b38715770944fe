"""Decides on held calls.

An approval makes the call at once, with exactly the arguments that were logged, and only once.
"""

from collections.abc import Collection
from typing import Any

from django.db.models import QuerySet

from airlock_core import clock
from airlock_core.errors import Conflict
from airlock_core.http import outbound
from airlock_core.tenants.access import Actor, one_of
from broker.budgets import charging
from broker.calls.admission import objection
from broker.calls.local import charge_local
from broker.calls.records import Answer, Cleared, answer_of, forwarding_deadline, record_outcome
from broker.calls.rows import CallRows
from broker.models import Call, CallState
from broker.tools.setups import setup_of
from evidence.formats.headers import Kind
from evidence.log.appending import Appender, appending
from evidence.log.reading import open_entry


def own_calls(actor: Actor) -> QuerySet[Call]:
    return Call.objects.filter(log__lab=actor.organisation)


def access_call(actor: Actor, call_id: str) -> Call:
    return one_of(own_calls(actor), "call", pk=call_id)


def approve(actor: Actor, call: Call, reason: str) -> Answer:
    """Approve a held call and make it.

    The broker's own rules are checked again, since the run may have ended or spent its budget meanwhile.
    """
    with appending(call.log_id) as log:
        _require_held(log, call)
        request = open_entry(call.log_id, call.seq)
        status = charging.status_of(log, call.run_id)
        if call.is_local:
            return _approve_local(log, call, status, request.payload, actor.name, reason)
        tool = setup_of(call.log_id, status.revision).tools.get(call.tool)
        if refusal := objection(status, tool, request.payload["arguments"]):
            raise Conflict(f"It can no longer be made. {refusal.reason}", code=refusal.code)
        assert tool
        _decide(log, call, "approved", CallState.FORWARDING, actor.name, reason)
        charging.reserve(log, status, tool.name, sorted(tool.tags), tool.price)
        arguments, rule = request.payload["arguments"], request.header["facts"]["rule"]
        cleared = Cleared(call.id, status, tool, arguments, log.time, rule)
    outcome = outbound.run(cleared.forward())
    with appending(call.log_id) as log:
        return record_outcome(log, cleared, outcome)


def _approve_local(
    log: Appender, call: Call, status: charging.RunStatus, asked: dict[str, Any], by: str, reason: str
) -> Answer:
    """Approve a call that the agent will make itself."""
    if refusal := status.ended() or status.shortfall(0):
        raise Conflict(f"It can no longer be made. {refusal.reason}", code=refusal.code)
    _decide(log, call, "approved", CallState.DONE, by, reason)
    charge_local(log, status, call.tool, asked["tags"])
    return answer_of(log.buffer(CallRows).query().get(pk=call.pk))


def reject(actor: Actor, call: Call, reason: str) -> Answer:
    with appending(call.log_id) as log:
        _require_held(log, call)
        _decide(
            log, call, "rejected", CallState.REJECTED, actor.name, f"An operator rejected this call. {reason}".strip()
        )
    return answer_of(Call.objects.get(pk=call.pk))


def _require_held(log: Appender, call: Call) -> None:
    call.refresh_from_db(from_queryset=log.buffer(CallRows).query())
    if call.state != CallState.HELD:
        raise Conflict(f"This call is not waiting for approval: it is {call.state}.", code="not-held")
    if call.due and call.due <= log.time:
        raise Conflict("This hold has expired.", code="hold-expired")


def _decide(log: Appender, call: Call, verdict: str, state: CallState, by: str, reason: str) -> None:
    facts = {
        "call": call.id,
        "verdict": verdict,
        "by": by,
        **({} if verdict == "approved" else {"code": f"hold-{verdict}"}),
    }
    seq = log.append(Kind.HOLD_DECIDED, facts, run=call.run_id, payload={"reason": reason})
    due = forwarding_deadline(log.time) if state == CallState.FORWARDING else None
    log.buffer(CallRows).query().filter(pk=call.pk).update(state=state, last_seq=seq, due=due)


def _expire(log: Appender, held: QuerySet[Call]) -> None:
    for call in held.filter(state=CallState.HELD):
        _decide(log, call, "expired", CallState.EXPIRED, "airlock", "Nobody approved this call in time.")


def expire_holds_of(log: Appender, run_id: str) -> None:
    _expire(log, log.buffer(CallRows).query().filter(run_id=run_id, awaits_collection=True))


def expire_holds_among(log: Appender, call_ids: Collection[str]) -> None:
    _expire(log, log.buffer(CallRows).query().filter(pk__in=call_ids))


def expire_overdue_holds() -> None:
    overdue = Call.objects.filter(state=CallState.HELD, due__lt=clock.now())
    for log_id in set(overdue.values_list("log_id", flat=True)):
        with appending(log_id) as log:
            _expire(log, overdue.filter(log_id=log_id))
