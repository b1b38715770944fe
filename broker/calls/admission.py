"""Does the first half of a call, inside the lab's log: decide on it, reserve its budget, and write its entry."""

import hmac
import json
from dataclasses import dataclass, replace
from typing import Any

from django.conf import settings

from airlock_core.api.idempotency import KeyReused
from airlock_core.errors import Forbidden
from airlock_core.http.webhooks import announce
from airlock_core.models import new_id
from airlock_core.parsing.json_text import storable
from broker.budgets import charging
from broker.budgets.charging import RunStatus
from broker.calls.records import WITHHELD, Answer, Cleared, answer_of, forwarding_deadline, log_request
from broker.calls.rows import CallRows, NewCall
from broker.models import Call, CallState
from broker.policy.deciding import Decision, Effect, Situation, denial
from broker.runs.tokens import Identity
from broker.tools.setups import ReadyTool, setup_of
from broker.upstreams.callers import OnProgress
from evidence.formats.headers import Facts
from evidence.log.appending import Appender

MAX_OPEN_HOLDS = 200

_STATES = {Effect.ALLOW: CallState.FORWARDING, Effect.HOLD: CallState.HELD, Effect.DENY: CallState.DENIED}


@dataclass(frozen=True, slots=True)
class CallRequest:
    identity: Identity
    tool: str
    arguments: dict[str, Any]
    idempotency_key: str | None = None
    plan: str | None = None
    """A plan that was allowed or approved as a whole. The policy's holds were judged there; its denials still apply."""
    on_progress: OnProgress | None = None

    def fingerprint(self) -> str:
        """Return a keyed digest of the request, so that what stays after an erasure cannot confirm a guess at the
        arguments.
        """
        asked = json.dumps([self.identity.run, self.tool, self.arguments], sort_keys=True)
        return hmac.digest(settings.SECRET_KEY.encode(), asked.encode(), "sha256").hex()


def admit_call(log: Appender, request: CallRequest, fingerprint: str) -> Cleared | Answer:
    """Decide on a call and log it. One that is allowed has its budget reserved, and is returned as `Cleared`."""
    status = charging.status_of(log, request.identity.run)
    if status.erased:
        raise Forbidden("This run has ended, and was erased.", code="run-not-live")

    # 1. A request that was made before gets that call's answer.
    if repeated := answer_if_repeated(log, request, fingerprint):
        return repeated

    # 2. The broker's own rules come first, and then the lab's policy.
    setup = setup_of(log.log_id, status.revision)
    if request.tool in setup.dotted_names:
        request = replace(request, tool=setup.dotted_names[request.tool])
    tool = setup.tools.get(request.tool) if status.may_use(request.tool) else None
    tags, vetted = (tool.tags, tool.upstream.vetted) if tool else (frozenset(), "")
    asked = Situation(request.tool, tags, request.arguments, status.labels, status.exposure, vetted, bool(request.plan))
    facts: Facts = {"plan": request.plan} if request.plan else {}
    decision = objection(status, tool, request.arguments)
    if decision is None:
        decision = setup.policy.decide(asked, waive_holds=bool(request.plan))
        facts["policy"] = setup.policy.version

    # 3. A call that is held already is not held a second time.
    if decision.effect is Effect.HOLD:
        waiting = list(log.buffer(CallRows).query().filter(run_id=status.run, awaits_collection=True))
        if earlier := next((call for call in waiting if call.request_print == fingerprint), None):
            return collect(log, earlier.id)
        decision = unless_unholdable(decision, tool, waiting)

    # 4. The call goes on the log, without its arguments if its server is status-only.
    if tool and tool.upstream.status_only:
        asked, facts["status_only"] = replace(asked, arguments=WITHHELD), 1
        if decision.code == "invalid-arguments":
            decision = replace(decision, reason="The arguments do not fit.")
    return _record(log, request, fingerprint, status, tool, asked, decision, facts)


def objection(status: RunStatus, tool: ReadyTool | None, arguments: dict[str, Any]) -> Decision | None:
    """Apply the broker's own rules, which no policy and no approval overrides."""
    if ended := status.ended():
        return ended
    if tool is None:
        return denial("tool-not-granted", "This run has no such tool. Use only the tools that are listed for it.")
    if tool.suspended:
        return denial("tool-suspended", "This tool's definition changed. It is suspended until an admin accepts that.")
    if fault := tool.fault_in(arguments):
        return denial("invalid-arguments", f"The arguments are not valid: {fault}")
    return status.shortfall(tool.price)


def unless_unholdable(held: Decision, tool: ReadyTool | None, waiting: list[Call]) -> Decision:
    if tool and tool.upstream.status_only:
        return denial(
            "cannot-hold", f"Rule {held.rule} holds this call, but its arguments may not be kept for an approver."
        )
    if sum(call.state == CallState.HELD for call in waiting) >= MAX_OPEN_HOLDS:
        return denial("too-many-holds", f"This run already has {MAX_OPEN_HOLDS} calls waiting for approval.")
    return held


def answer_if_repeated(log: Appender, request: CallRequest, fingerprint: str) -> Answer | None:
    earlier = log.buffer(CallRows).with_key(request.idempotency_key) if request.idempotency_key else None
    if earlier is None:
        return None
    call_id, earlier_fingerprint = earlier
    if earlier_fingerprint != fingerprint:
        raise KeyReused
    return collect(log, call_id)


def collect(log: Appender, call_id: str) -> Answer:
    """Tell the agent how a call stands. Once it has had a held call's outcome, asking the same again is a new call."""
    calls = log.buffer(CallRows).query()
    call = calls.get(pk=call_id)
    if call.awaits_collection and call.state not in (CallState.HELD, CallState.FORWARDING):
        calls.filter(pk=call.pk).update(awaits_collection=False)
    return answer_of(call)


def _record(
    log: Appender,
    request: CallRequest,
    fingerprint: str,
    status: RunStatus,
    tool: ReadyTool | None,
    asked: Situation,
    decision: Decision,
    facts: Facts,
) -> Cleared | Answer:
    call_id, effect, state = new_id(), decision.effect, _STATES[decision.effect]
    seq = log_request(log, status.run, call_id, asked, decision, facts)
    due = {
        Effect.ALLOW: forwarding_deadline(log.time),
        Effect.HOLD: log.time + settings.AIRLOCK_HOLD_SECONDS * 1000,
    }.get(effect)
    row = NewCall(
        id=call_id,
        log_id=log.log_id,
        run_id=status.run,
        seq=seq,
        last_seq=seq,
        tool=storable(tool.name, 200) if tool else "",
        decision=effect.value,
        state=state.value,
        price=tool.price if tool else 0,
        time=log.time,
        due=due,
        request_print=fingerprint,
        idempotency_key=request.idempotency_key,
        awaits_collection=effect is Effect.HOLD,
    )
    log.buffer(CallRows).add(row)
    if tool and effect is Effect.ALLOW:
        charging.reserve(log, status, tool.name, sorted(tool.tags), tool.price)
        return Cleared(call_id, status, tool, request.arguments, log.time, decision.rule)
    if effect is Effect.HOLD:
        announce(
            request.identity.lab_id,
            "call.held",
            {"call": call_id, "run": status.run, "tool": request.tool, "rule": decision.rule},
        )
    return Answer(call_id, effect, state, decision.rule, decision.code, decision.reason)
