"""Decides on a call that the agent makes itself. It needs no grant, and the lab's policy allows, holds or denies it."""

from dataclasses import dataclass

from django.conf import settings

from airlock_core.errors import Forbidden
from airlock_core.http.webhooks import announce
from airlock_core.models import new_id
from airlock_core.parsing.json_text import storable
from airlock_core.tools.tags import ALL_TAGS
from broker.budgets import charging
from broker.calls.admission import CallRequest, answer_if_repeated, collect, unless_unholdable
from broker.calls.records import Answer, log_request
from broker.calls.rows import CallRows, NewCall
from broker.models import CallState
from broker.policy.deciding import Effect, Situation
from broker.policy.local_tools import Doings
from broker.tools.setups import Setup, setup_of
from evidence.log.appending import Appender

MAX_TOOLS_REMEMBERED = 1000
_ANY_OTHER_TOOL = "*"
_STATES = {Effect.ALLOW: CallState.DONE, Effect.HOLD: CallState.HELD, Effect.DENY: CallState.DENIED}


@dataclass(frozen=True, slots=True)
class LocalCall:
    request: CallRequest
    doings: Doings
    proposed_as: str | None = None
    """If the gateway found it in a model's answer, this is its id there."""

    def fingerprint(self) -> str:
        asked = self.request
        return CallRequest(asked.identity, f"local {asked.tool}", asked.arguments).fingerprint()


def decide_asked(log: Appender, call: LocalCall) -> Answer:
    """Decide on a call that a harness asks about. One that is held, or that the gateway has decided, is not new."""
    status, fingerprint = charging.status_of(log, call.request.identity.run), call.fingerprint()
    if status.erased:
        raise Forbidden("This run has ended, and was erased.", code="run-not-live")
    if repeated := answer_if_repeated(log, call.request, fingerprint):
        return repeated
    waiting = log.buffer(CallRows).query().filter(run_id=status.run, awaits_collection=True, request_print=fingerprint)
    if not status.ended() and (earlier := waiting.order_by("seq").first()):
        return collect(log, earlier.id)
    return decide_local(log, call)


def situation_of(
    setup: Setup, tool: str, arguments: object, doings: Doings, labels: dict[str, str], exposure: dict[str, list[str]]
) -> Situation:
    """Describe a local call for the policy.

    Tags that the lab has confirmed for the tool's name come before those that the call suggests.
    """
    tags = setup.confirmed_tags.get(tool, doings.tags)
    return Situation(tool, tags, arguments, labels, exposure, local=doings)


def decide_local(log: Appender, call: LocalCall) -> Answer:
    asked, identity = call.request, call.request.identity
    status = charging.status_of(log, identity.run)
    setup = setup_of(log.log_id, status.revision)
    situation = situation_of(setup, asked.tool, asked.arguments, call.doings, status.labels, status.exposure)
    refusal = status.ended() or status.shortfall(0)
    decision = refusal or setup.policy.decide(situation)
    if decision.effect is Effect.HOLD:
        waiting = log.buffer(CallRows).query().filter(run_id=status.run, awaits_collection=True)
        decision = unless_unholdable(decision, None, list(waiting))

    call_id, effect, name = new_id(), decision.effect, storable(asked.tool, 200)
    facts = {} if refusal else {"policy": setup.policy.version}
    seq = log_request(log, status.run, call_id, situation, decision, facts, call.proposed_as)
    row = NewCall(
        id=call_id,
        log_id=log.log_id,
        run_id=status.run,
        seq=seq,
        last_seq=seq,
        tool=name,
        decision=effect.value,
        state=_STATES[effect].value,
        price=0,
        time=log.time,
        due=log.time + settings.AIRLOCK_HOLD_SECONDS * 1000 if effect is Effect.HOLD else None,
        request_print=call.fingerprint(),
        idempotency_key=asked.idempotency_key,
        awaits_collection=effect is Effect.HOLD or (effect is Effect.ALLOW and call.proposed_as is not None),
        is_local=True,
    )
    log.buffer(CallRows).add(row)
    if effect is Effect.ALLOW:
        charge_local(log, status, name, sorted(situation.tags))
    elif effect is Effect.HOLD:
        about = {"call": call_id, "run": status.run, "tool": name, "rule": decision.rule}
        announce(identity.lab_id, "call.held", about)
    return Answer(call_id, effect, _STATES[effect], decision.rule, decision.code, decision.reason)


def charge_local(log: Appender, status: charging.RunStatus, tool: str, tags: list[str]) -> None:
    """Count a call, and note what it reads. A model can make up names without end, so only so many are kept."""
    if tool not in status.exposure and len(status.exposure) >= MAX_TOOLS_REMEMBERED:
        tool, tags = _ANY_OTHER_TOOL, sorted(ALL_TAGS)
    charging.reserve(log, status, tool, tags, 0)
