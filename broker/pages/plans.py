"""Shows plans, and lets an operator decide on a held one."""

from collections.abc import Iterator

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from airlock_core.console.forms import reason_in
from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import paged, show
from airlock_core.console.routing import Need, action, done, done_with_warning, needs_you, page
from airlock_core.tenants.access import Actor, Permission
from broker.plans import approvals, records
from broker.plans.models import PlanState
from broker.plans.terms import current_setup


@page("/plans", Permission.READ_LAB, nav=Nav("Plans", 25))
def plans(request: HttpRequest, actor: Actor) -> HttpResponse:
    wanted = {"state": state} if (state := request.GET.get("state")) in PlanState.values else {}
    return show(request, "plans/list.html", listing=paged(request, records.own_plans(actor).filter(**wanted), "-seq"))


@page("/plans/<name:id>", Permission.READ_LAB)
def plan(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    row = records.access_plan(actor, id)
    described, known = records.describe(row, whole=True), current_setup(row.log_id).tools
    marked = {step["line"] for reason in described["reasons"] for step in [reason, *reason["path"]]}
    texts = described["script"].replace("\r\n", "\n").split("\n") if "script" in described else []
    lines = [(number, text, number in marked) for number, text in enumerate(texts, 1)]
    tools = [(name, sorted(known[name].tags) if name in known else ["removed"]) for name in described["tools"]]
    return show(request, "plans/plan.html", plan=described, lines=lines, tools=tools)


@action("/plans/<name:id>/approve", Permission.OPERATE_LAB)
def approve_plan(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    ran = approvals.approve(actor, records.access_plan(actor, id), reason_in(request))
    if ran.state not in (PlanState.DONE, PlanState.RUNNING):
        return done_with_warning(request, f"Approved, but the plan ended as {ran.state}.", "plan", id)
    return done(request, f"Approved. The plan's state is now: {ran.state}.", "plan", id)


@action("/plans/<name:id>/reject", Permission.OPERATE_LAB)
def reject_plan(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    approvals.reject(actor, records.access_plan(actor, id), reason_in(request))
    return done(request, "Rejected. None of it ran.", "plan", id)


@needs_you(Permission.OPERATE_LAB)
def waiting_plans(actor: Actor) -> Iterator[Need]:
    if count := records.own_plans(actor).filter(due__isnull=False, state=PlanState.HELD).count():
        text = "1 plan waits for approval." if count == 1 else f"{count:,} plans wait for approval."
        yield Need(text, f"{reverse('plans')}?state=held", "Decide", urgent=True)
