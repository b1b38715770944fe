"""Writes a call's row and its entries together, and reads a call back as its agent or its lab is told of it."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings

from airlock_core import clock
from broker.budgets import charging
from broker.calls.rows import CallRows
from broker.models import Call, CallState
from broker.policy.deciding import Decision, Effect, Situation
from broker.tools.setups import ReadyTool
from broker.upstreams.callers import Caller, OnProgress
from broker.upstreams.forwarding import Outcome, forward
from broker.upstreams.results import error_result
from evidence.formats.headers import Facts, Kind
from evidence.log.appending import Appender, appending
from evidence.log.reading import open_entry

WITHHELD = "Not logged: this tool's server is registered as status-only."
_LOST_AFTER_TIMEOUTS = 3
"""A forward can wait for a token, a handshake and its answer."""


@dataclass(frozen=True, slots=True)
class Answer:
    id: str
    decision: str
    state: str
    rule: str
    code: str = ""
    detail: str = ""
    result: dict[str, Any] | None = None
    plain: bool = False
    """The result is an HTTP API's, which `POST /calls` gives as that API did."""


@dataclass(frozen=True, slots=True)
class Cleared:
    """Represents a call whose entry is written and whose budget is reserved.

    Once that commits, it may be forwarded, once.
    """

    id: str
    status: charging.RunStatus
    tool: ReadyTool
    arguments: dict[str, Any]
    time: int
    rule: str

    async def forward(self, on_progress: OnProgress | None = None) -> Outcome:
        """Forward the call, for no longer than its run's budget of seconds allows."""
        seconds = min(settings.AIRLOCK_UPSTREAM_SECONDS, self.status.seconds_left)
        return await forward(self.tool, self.arguments, seconds, Caller(self.status.run, on_progress))


def forwarding_deadline(now: int) -> int:
    return now + round(settings.AIRLOCK_UPSTREAM_SECONDS * _LOST_AFTER_TIMEOUTS * 1000) + 10 * clock.SECOND


def log_request(
    log: Appender,
    run: str,
    call_id: str,
    asked: Situation,
    decision: Decision,
    more: Facts,
    proposed_as: str | None = None,
) -> int:
    """Log a call with its decision.

    The tool's name is the agent's own text, so it is in the payload with the arguments. So is the id under which a
    model proposed it.
    """
    facts = {"call": call_id, "decision": decision.effect.value, "rule": decision.rule, **more}
    if decision.code:
        facts["code"] = decision.code
    if decision.waived_hold:
        facts["would_hold"] = decision.waived_hold
    payload = {"id": call_id, "tool": asked.tool, "arguments": asked.arguments, "reason": decision.reason}
    if asked.local:
        facts["local"] = 1
    if proposed_as is not None:
        payload["proposed_as"] = proposed_as
    return log.append(
        Kind.CALL, facts, run=run, payload={**payload, "tags": sorted(asked.tags), "vetted": asked.vetted}
    )


def log_outcome(log: Appender, run: str, call_id: str, outcome: Outcome, *, plain: bool = False) -> int:
    facts = {"call": call_id, "state": outcome.state.value, "ms": outcome.milliseconds}
    if outcome.code:
        facts["code"] = outcome.code
    payload = {"id": call_id, "result": outcome.result, "error": bool(outcome.result.get("isError")), "plain": plain}
    return log.append(Kind.RESULT, facts, run=run, payload=payload)


def record_outcome(log: Appender, call: Cleared, outcome: Outcome) -> Answer:
    """Log a call's result and close it.

    If the call was already given up for lost, its late result is logged all the same.
    """
    plain, logged = call.tool.route is not None and outcome.state == CallState.DONE, outcome
    if call.tool.upstream.status_only:
        withheld = {**error_result(WITHHELD), "isError": bool(outcome.result.get("isError"))}
        logged = Outcome(outcome.state, withheld, outcome.code, outcome.milliseconds)
    seq = log_outcome(log, call.status.run, call.id, logged, plain=plain)
    log.buffer(CallRows).close(call.id, outcome.state.value, seq)
    refund = 0 if outcome.reached_server else call.tool.price
    charging.settle(log, call.status.lineage, call.time, refund=refund, milliseconds=outcome.milliseconds)
    return _answer_with(call.id, call.rule, outcome.state, outcome.code, outcome.result, plain)


def _answer_with(call_id: str, rule: str, state: str, code: str, result: dict[str, Any], plain: bool) -> Answer:
    if state == CallState.DONE:
        return Answer(call_id, Effect.ALLOW, state, rule, result=result, plain=plain)
    return Answer(call_id, Effect.ALLOW, state, rule, code, result["content"][0]["text"])


def answer_of(call: Call) -> Answer:
    """Read a call's answer back from the log."""
    request = open_entry(call.log_id, call.seq)
    last = open_entry(call.log_id, call.last_seq) if call.last_seq != call.seq else request
    rule, facts = request.header["facts"]["rule"], last.header["facts"]
    if last.payload is None:
        return Answer(call.id, call.decision, call.state, rule, "run-erased", "Its run was erased.")
    if last.header["kind"] == Kind.RESULT:
        result, plain = last.payload["result"], last.payload["plain"]
        return _answer_with(call.id, rule, call.state, facts.get("code", ""), result, plain)
    if call.is_local and call.state == CallState.DONE:
        return Answer(call.id, Effect.ALLOW, call.state, rule)
    decision = {CallState.HELD: Effect.HOLD, CallState.FORWARDING: Effect.ALLOW}.get(CallState(call.state), Effect.DENY)
    return Answer(call.id, decision, call.state, rule, facts.get("code", ""), last.payload["reason"])


def close_lost_calls() -> None:
    """Close the calls that are overdue.

    A call cut off by a crash may or may not have happened. It is closed as unknown, and never sent again.
    """
    lost = Call.objects.filter(state=CallState.FORWARDING, due__lt=clock.now())
    text = "The service stopped while this call was under way. It may or may not have happened, and was not sent again."
    for call in lost:
        with appending(call.log_id) as log:
            if lost.filter(pk=call.pk).exists():
                seq = log_outcome(
                    log, call.run_id, call.id, Outcome(CallState.UNKNOWN, error_result(text), "outcome-unknown")
                )
                lost.filter(pk=call.pk).update(state=CallState.UNKNOWN, last_seq=seq, due=None)
