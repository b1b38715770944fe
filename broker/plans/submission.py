"""Takes one plan from submission to answer: it judges it, logs the decision, and runs it if it is allowed."""

import asyncio
import hmac
import json
import re
import time
from dataclasses import dataclass, replace
from typing import Any

from django.conf import settings

from airlock_core.api.idempotency import KeyReused
from airlock_core.errors import BadInput, Forbidden
from airlock_core.http.webhooks import announce
from airlock_core.models import new_id
from broker.budgets import charging
from broker.calls.placing import MAX_WAIT_SECONDS, read
from broker.calls.records import WITHHELD
from broker.plans.execution import execute
from broker.plans.judging.deciding import judge
from broker.plans.judging.toolbox import script_name
from broker.plans.judging.verdicts import Reason, Verdict
from broker.plans.limits import MAX_INTENT, MAX_OPEN_PLANS, MAX_SCRIPT_BYTES
from broker.plans.models import Plan, PlanState
from broker.plans.records import OPEN, Passed, describe, plan_of_run, running_deadline
from broker.plans.terms import Terms, binding_of, terms_of
from broker.policy.deciding import Effect
from broker.runs.tokens import Identity
from evidence.formats.headers import Facts, Kind
from evidence.log.appending import Appender
from evidence.log.group_commit import commit

_STATES = {Effect.ALLOW: PlanState.RUNNING, Effect.HOLD: PlanState.HELD, Effect.DENY: PlanState.DENIED}
_under_way: set[asyncio.Task[str]] = set()


@dataclass(frozen=True, slots=True)
class PlanRequest:
    identity: Identity
    script: str
    intent: str = ""
    idempotency_key: str | None = None

    def fingerprint(self) -> str:
        """Return a keyed digest of the request, so that what stays after an erasure cannot confirm a guess at the
        script.
        """
        asked = json.dumps([self.identity.run, self.script, self.intent])
        return hmac.digest(settings.SECRET_KEY.encode(), asked.encode(), "sha256").hex()


def request_from(identity: Identity, body: Any, idempotency_key: str | None = None) -> PlanRequest:
    if not isinstance(body, dict) or body.keys() - {"script", "intent"} or not isinstance(body.get("script"), str):
        raise BadInput("A plan is an object with `script`, which is text, and optionally `intent`.")
    if not isinstance(intent := body.get("intent") or "", str) or len(intent) > MAX_INTENT:
        raise BadInput(f"`intent` is text of at most {MAX_INTENT:,} characters.")
    return PlanRequest(identity, body["script"], intent, idempotency_key)


async def submit_plan(request: PlanRequest, *, wait: float = 0, detach: bool = False) -> dict[str, Any]:
    """Judge a plan, and run it if it is allowed.

    With `wait`, a held plan is given that many seconds. With `detach`, the answer does not wait for its end.
    """
    logged: asyncio.Future[str] = asyncio.get_running_loop().create_future()
    task = asyncio.create_task(_carry_through(request, logged))  # an agent that hangs up does not stop it
    _under_way.add(task)
    task.add_done_callback(_under_way.discard)
    awaited: list[asyncio.Future[str]] = [task, logged] if detach else [task]
    finished, _ = await asyncio.wait(awaited, return_when=asyncio.FIRST_COMPLETED)
    return await follow_plan(request.identity, finished.pop().result(), wait=wait, until_run=not detach)


async def _carry_through(request: PlanRequest, logged: asyncio.Future[str]) -> str:
    identity = request.identity
    if earlier := await read(lambda: _repeated(request)):
        return earlier
    terms = await read(lambda: terms_of(identity.log_id, identity.run))
    verdict = await asyncio.to_thread(judge, request.script, terms.toolbox, terms.circumstances)
    admitted = await commit(identity.log_id, lambda log: _admit(log, request, terms, verdict))
    if isinstance(admitted, str):
        return admitted
    logged.set_result(admitted.id)
    await execute(admitted)
    return admitted.id


async def follow_plan(identity: Identity, plan_id: str, *, wait: float, until_run: bool = False) -> dict[str, Any]:
    started, pause = time.monotonic(), 0.02
    while True:
        plan = await read(lambda: plan_of_run(identity, plan_id))
        patience = MAX_WAIT_SECONDS if until_run and plan.state == PlanState.RUNNING else min(wait, MAX_WAIT_SECONDS)
        if plan.state not in OPEN or time.monotonic() - started >= patience:
            break
        await asyncio.sleep(pause := min(pause * 1.5, 0.5))
    return await read(lambda: describe(plan))


def _repeated(request: PlanRequest) -> str | None:
    """Find an earlier plan with the same key, or the same plan while it is still held."""
    earlier = Plan.objects.filter(idempotency_key=request.idempotency_key).first() if request.idempotency_key else None
    if earlier and earlier.request_print != request.fingerprint():
        raise KeyReused
    if not request.idempotency_key:
        held = Plan.objects.filter(run_id=request.identity.run, state=PlanState.HELD)
        earlier = held.filter(request_print=request.fingerprint()).first()
    return earlier.id if earlier else None


def _refused(verdict: Verdict, code: str, message: str) -> Verdict:
    return replace(verdict, decision=Effect.DENY, reasons=[Reason(Effect.DENY, code, 1, message)])


def _calls_status_only(script: str, terms: Terms, verdict: Verdict) -> bool:
    """Tell whether a script may call a server whose calls are not logged in full.

    A script that could not be analysed is logged too, so there any mention of such a server counts.
    """
    private = {name for name, tool in terms.setup.tools.items() if tool.upstream.status_only}
    if verdict.script:
        return not private.isdisjoint(verdict.tools.values())
    servers = {script_name(name).partition(".")[0] for name in private}
    return not servers.isdisjoint(re.findall(r"\btools\W+(?=(\w+))", script.replace("-", "_")))


def _admit(log: Appender, request: PlanRequest, terms: Terms, verdict: Verdict) -> Passed | str:
    run, script, intent = request.identity.run, request.script[:MAX_SCRIPT_BYTES], request.intent
    status = charging.status_of(log, run)
    if ended := status.ended():
        raise Forbidden(ended.reason, code=ended.code)
    if earlier := _repeated(request):
        return earlier
    if _calls_status_only(script, terms, verdict):
        script = intent = WITHHELD
        verdict = _refused(verdict, "status-only", "A plan is logged whole, so it cannot call a status-only tool.")
    elif verdict.decision is not Effect.DENY:
        if verdict.tools and (spent := status.shortfall(0)):
            verdict = _refused(verdict, spent.code, spent.reason)
        elif Plan.objects.filter(run_id=run, state__in=OPEN).count() >= MAX_OPEN_PLANS:
            verdict = _refused(verdict, "too-many-plans", f"This run already has {MAX_OPEN_PLANS} open plans.")
    plan_id, decision = new_id(), verdict.decision
    facts: Facts = {"plan": plan_id, "decision": decision.value, "policy": terms.setup.policy.version}
    if verdict.reasons:
        facts["would_hold" if decision is Effect.ALLOW else "code"] = verdict.reasons[0].code
    binding = binding_of(script, verdict.tools.values(), terms.setup)
    detail = verdict.reasons[0].message if verdict.reasons else ""
    payload = {**verdict.document(), "script": script, "intent": intent, "binding": binding, "detail": detail}
    seq = log.append(Kind.PLAN_SUBMITTED, facts, run=run, payload=payload)
    due = {Effect.ALLOW: running_deadline(log.time), Effect.HOLD: log.time + settings.AIRLOCK_HOLD_SECONDS * 1000}
    Plan.objects.create(
        id=plan_id,
        log_id=log.log_id,
        run_id=run,
        seq=seq,
        last_seq=seq,
        state=_STATES[decision],
        time=log.time,
        due=due.get(decision),
        reusable=not verdict.reasons and not status.exposure,
        request_print=request.fingerprint(),
        idempotency_key=request.idempotency_key,
    )
    if decision is Effect.HOLD:
        announce(request.identity.lab_id, "plan.held", {"plan": plan_id, "run": run, "code": facts["code"]})
    return Passed(plan_id, request.identity, script, verdict, binding) if decision is Effect.ALLOW else plan_id
