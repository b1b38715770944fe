"""Writes a plan's row and its entries together, and reads a plan back."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from airlock_core import clock
from airlock_core.errors import NotFound
from airlock_core.tenants.access import Actor, one_of
from broker.plans.engine.process import Ending
from broker.plans.judging.verdicts import Verdict
from broker.plans.limits import WALL_SECONDS
from broker.plans.models import Plan, PlanState
from broker.policy.deciding import Effect
from broker.runs.tokens import Identity
from evidence.formats.headers import Kind
from evidence.log.appending import Appender, appending
from evidence.log.reading import open_entry

OPEN = (PlanState.HELD, PlanState.RUNNING)
_DECISIONS: dict[str, Effect] = {
    PlanState.HELD: Effect.HOLD,
    **dict.fromkeys((PlanState.DENIED, PlanState.REJECTED, PlanState.EXPIRED), Effect.DENY),
}


@dataclass(frozen=True, slots=True)
class Passed:
    """Represents a plan that is logged as running. Once that commits, it may be run, once."""

    id: str
    identity: Identity
    script: str
    verdict: Verdict
    binding: str


def running_deadline(now: int) -> int:
    """Return when a running plan counts as lost. It may wait for an engine as long as it may run."""
    return now + (2 * WALL_SECONDS + 60) * clock.SECOND


def own_plans(actor: Actor) -> QuerySet[Plan]:
    return Plan.objects.filter(log__lab=actor.organisation)


def access_plan(actor: Actor, plan_id: str) -> Plan:
    return one_of(own_plans(actor), "plan", pk=plan_id)


def plan_of_run(identity: Identity, plan_id: str) -> Plan:
    if plan := Plan.objects.filter(pk=plan_id, run_id=identity.run).first():
        return plan
    raise NotFound("This run has no such plan.")


def submitted(plan: Plan) -> dict[str, Any] | None:
    """Return what was submitted as a plan, or None once its run is erased."""
    return open_entry(plan.log_id, plan.seq).payload


def describe(plan: Plan, *, whole: bool = False) -> dict[str, Any]:
    decision = _DECISIONS.get(plan.state, Effect.ALLOW).value
    body: dict[str, Any] = {"id": plan.id, "run": plan.run_id, "decision": decision, "state": plan.state}
    first = open_entry(plan.log_id, plan.seq)
    last = open_entry(plan.log_id, plan.last_seq) if plan.last_seq != plan.seq else first
    if first.payload is None or last.payload is None:
        return {**body, "reasons": [], "tools": [], "code": "run-erased", "detail": "Its run was erased."}
    shown = ("reasons", "tools", "script", "intent", "binding") if whole else ("reasons", "tools")
    body |= {key: first.payload[key] for key in shown}
    if code := last.header["facts"].get("code"):
        body |= {"code": code, "detail": last.payload["detail"]}
    if plan.state == PlanState.DONE:
        body["result"] = last.payload["result"]
    if last.payload.get("printed"):
        body["printed"] = last.payload["printed"]
    return body


def record_ending(log: Appender, plan_id: str, run_id: str, ending: Ending, state: PlanState | None = None) -> None:
    state = state or (PlanState.FAILED if ending.code else PlanState.DONE)
    facts = {"plan": plan_id, "state": state.value, **({"code": ending.code} if ending.code else {})}
    payload = {"result": ending.result, "detail": ending.detail, "printed": ending.printed}
    seq = log.append(Kind.PLAN_ENDED, facts, run=run_id, payload=payload)
    Plan.objects.filter(pk=plan_id).update(state=state, last_seq=seq, due=None)


def close_lost_plans() -> None:
    """Close the plans that are overdue.

    A plan cut off by a crash is closed as unknown, and never run again. Its calls so far are in the log.
    """
    lost = Plan.objects.filter(state=PlanState.RUNNING, due__lt=clock.now())
    ending = Ending(code="outcome-unknown", detail="The service stopped while this plan ran. It was not run again.")
    for plan in lost:
        with appending(plan.log_id) as log:
            if lost.filter(pk=plan.pk).exists():
                record_ending(log, plan.id, plan.run_id, ending, PlanState.UNKNOWN)
