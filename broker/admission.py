"""The first half of a call, inside the lab's log: decide on it, reserve its budget, and write its entry."""

import hmac
import json
from dataclasses import dataclass, replace
from typing import Any

from django.conf import settings

from airlock_core.api.idempotency import KeyReused
from airlock_core.db import sql
from airlock_core.errors import Forbidden
from airlock_core.json_text import storable
from airlock_core.models import new_id
from airlock_core.webhooks import announce
from broker import budgets
from broker.budgets import Standing
from broker.call_records import WITHHELD, Answer, Cleared, answer_of, forwarding_deadline, log_request
from broker.call_rows import CallRows, NewCall
from broker.models import Call, CallState
from broker.policy import Decision, Effect, Situation, denial
from broker.setups import ReadyTool, setup_of
from broker.tokens import Identity
from evidence.appending import Appender
from evidence.formats.headers import Facts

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

    def print(self) -> str:
        """Keyed, so that what stays after an erasure cannot confirm a guess at the arguments."""
        asked = json.dumps([self.identity.run, self.tool, self.arguments], sort_keys=True)
        return hmac.digest(settings.SECRET_KEY.encode(), asked.encode(), "sha256").hex()


def admit_call(log: Appender, request: CallRequest, request_print: str) -> Cleared | Answer:
    standing = budgets.standing_of(log, request.identity.run)
    if standing.erased:
        raise Forbidden("This run has ended, and was erased.", code="run-not-live")
    if repeated := _repeated(log, request, request_print):
        return repeated
    setup = setup_of(log.log_id, standing.revision)
    tool = setup.tools.get(request.tool) if standing.may_use(request.tool) else None
    tags, vetted = (tool.tags, tool.upstream.vetted) if tool else (frozenset(), "")
    asked = Situation(request.tool, tags, request.arguments, standing.labels, standing.exposure, vetted)
    facts: Facts = {"plan": request.plan} if request.plan else {}
    decision = objection(standing, tool, request.arguments)
    if decision is None:
        decision = setup.policy.decide(asked, waive_holds=bool(request.plan))
        facts["policy"] = setup.policy.version
    if decision.effect is Effect.HOLD:
        log.flush()
        waiting = list(Call.objects.filter(run_id=standing.run, awaits_collection=True))
        if earlier := next((call for call in waiting if call.request_print == request_print), None):
            return collect(log, earlier.id)
        decision = _unless_unholdable(decision, tool, waiting)
    if tool and tool.upstream.status_only:
        asked, facts["status_only"] = replace(asked, arguments=WITHHELD), 1
        decision = (
            replace(decision, reason="The arguments do not fit.") if decision.code == "invalid-arguments" else decision
        )
    return _record(log, request, request_print, standing, tool, asked, decision, facts)


def objection(standing: Standing, tool: ReadyTool | None, arguments: dict[str, Any]) -> Decision | None:
    """The broker's own rules, which no policy and no approval overrides."""
    if ended := standing.ended():
        return ended
    if tool is None:
        return denial("tool-not-granted", "This run has no such tool. Use only the tools that are listed for it.")
    if tool.suspended:
        return denial("tool-suspended", "This tool's definition changed. It is suspended until an admin accepts that.")
    if fault := tool.fault_in(arguments):
        return denial("invalid-arguments", f"The arguments are not valid: {fault}")
    return standing.shortfall(tool.price)


def _unless_unholdable(held: Decision, tool: ReadyTool | None, waiting: list[Call]) -> Decision:
    if tool and tool.upstream.status_only:
        return denial(
            "cannot-hold", f"Rule {held.rule} holds this call, but its arguments may not be kept for an approver."
        )
    if sum(call.state == CallState.HELD for call in waiting) >= MAX_OPEN_HOLDS:
        return denial("too-many-holds", f"This run already has {MAX_OPEN_HOLDS} calls waiting for approval.")
    return held


def _repeated(log: Appender, request: CallRequest, request_print: str) -> Answer | None:
    if not (key := request.idempotency_key):
        return None
    if log.kept(CallRows).has_key(key):
        log.flush()
    for call_id, earlier_print in sql.rows(
        "SELECT id, request_print FROM broker_call WHERE idempotency_key = %s", [key]
    ):
        if earlier_print != request_print:
            raise KeyReused
        return collect(log, call_id)
    return None


def collect(log: Appender, call_id: str) -> Answer:
    """Tell the agent how a call stands. Once it has had a held call's outcome, asking the same again is a new call."""
    log.flush()
    call = Call.objects.get(pk=call_id)
    if call.awaits_collection and call.state not in (CallState.HELD, CallState.FORWARDING):
        Call.objects.filter(pk=call.pk).update(awaits_collection=False)
    return answer_of(call)


def _record(
    log: Appender,
    request: CallRequest,
    request_print: str,
    standing: Standing,
    tool: ReadyTool | None,
    asked: Situation,
    decision: Decision,
    facts: Facts,
) -> Cleared | Answer:
    call_id, effect, state = new_id(), decision.effect, _STATES[decision.effect]
    seq = log_request(log, standing.run, call_id, asked, decision, facts)
    due = {
        Effect.ALLOW: forwarding_deadline(log.time),
        Effect.HOLD: log.time + settings.AIRLOCK_HOLD_SECONDS * 1000,
    }.get(effect)
    row = NewCall(
        id=call_id,
        log_id=log.log_id,
        run_id=standing.run,
        seq=seq,
        last_seq=seq,
        tool=storable(tool.name, 200) if tool else "",
        decision=effect.value,
        state=state.value,
        price=tool.price if tool else 0,
        time=log.time,
        due=due,
        request_print=request_print,
        idempotency_key=request.idempotency_key,
        awaits_collection=effect is Effect.HOLD,
    )
    log.kept(CallRows).add(row)
    if tool and effect is Effect.ALLOW:
        budgets.reserve(log, standing, tool.name, sorted(tool.tags), tool.price)
        return Cleared(call_id, standing, tool, request.arguments, log.time, decision.rule)
    if effect is Effect.HOLD:
        announce(
            request.identity.lab_id,
            "call.held",
            {"call": call_id, "run": standing.run, "tool": request.tool, "rule": decision.rule},
        )
    return Answer(call_id, effect, state, decision.rule, decision.code, decision.reason)
