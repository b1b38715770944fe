"""Decides on held plans. An approval runs the plan at once, and only if what it is bound to has not changed."""

from django.db.models import Q

from airlock_core import clock
from airlock_core.errors import Conflict
from airlock_core.http import outbound
from airlock_core.tenants.access import Actor
from broker.budgets import charging
from broker.plans.execution import execute
from broker.plans.judging.deciding import judge
from broker.plans.models import Plan, PlanState
from broker.plans.records import Passed, running_deadline, submitted
from broker.plans.terms import binding_of, terms_of
from broker.policy.deciding import Effect
from broker.runs.tokens import Identity
from evidence.formats.headers import Kind
from evidence.log.appending import Appender, appending
from evidence.runs.rows import LIVE


def approve(actor: Actor, plan: Plan, reason: str) -> Plan:
    with appending(plan.log_id) as log:
        _require_held(log, plan)
        asked = submitted(plan)
        if asked is None or charging.status_of(log, plan.run_id).ended():
            raise Conflict("Its run has ended.", code="run-not-live")
        terms, script = terms_of(plan.log_id, plan.run_id), asked["script"]
        verdict = judge(script, terms.toolbox, terms.circumstances)
        if (
            verdict.decision is Effect.DENY
            or binding_of(script, verdict.tools.values(), terms.setup) != asked["binding"]
        ):
            _decide(log, plan, "expired", "airlock", "The policy or one of its tools changed. Submit it again.")
            passed = None
        else:
            _decide(log, plan, "approved", actor.name, reason, asked["binding"])
            identity = Identity(plan.run_id, plan.log_id, actor.organisation.pk, 0)
            passed = Passed(plan.id, identity, script, verdict, asked["binding"])
    if passed is None:
        raise Conflict("The policy or a tool changed after this plan was judged, so it has expired.", code="plan-stale")
    outbound.run(execute(passed))
    return Plan.objects.get(pk=plan.pk)


def reject(actor: Actor, plan: Plan, reason: str) -> Plan:
    with appending(plan.log_id) as log:
        _require_held(log, plan)
        _decide(log, plan, "rejected", actor.name, f"An operator rejected this plan. {reason}".strip())
    return Plan.objects.get(pk=plan.pk)


def _require_held(log: Appender, plan: Plan) -> None:
    plan.refresh_from_db()
    if plan.state != PlanState.HELD:
        raise Conflict(f"This plan is not waiting for approval: it is {plan.state}.", code="not-held")
    if plan.due and plan.due <= log.time:
        raise Conflict("This hold has expired.", code="hold-expired")


def _decide(log: Appender, plan: Plan, verdict: str, by: str, detail: str, binding: str = "") -> None:
    approved = verdict == "approved"
    facts = {"plan": plan.id, "verdict": verdict, "by": by, **({} if approved else {"code": f"hold-{verdict}"})}
    seq = log.append(Kind.PLAN_DECIDED, facts, run=plan.run_id, payload={"detail": detail, "binding": binding})
    state, due = (PlanState.RUNNING, running_deadline(log.time)) if approved else (PlanState(verdict), None)
    Plan.objects.filter(pk=plan.pk).update(state=state, last_seq=seq, due=due, reusable=approved)


def expire_held_plans() -> None:
    held = Plan.objects.filter(due__isnull=False, state=PlanState.HELD)
    overdue = held.filter(Q(due__lt=clock.now()) | ~Q(run__state=LIVE))
    for log_id in set(overdue.values_list("log_id", flat=True)):
        with appending(log_id) as log:
            for plan in overdue.filter(log_id=log_id):
                _decide(log, plan, "expired", "airlock", "Nobody approved this plan in time, or its run ended.")
