"""Oversees an Inspect task: `eval(oversee(task))`.

Each sample is a run. The lab's policy decides on each of its tool calls, and its transcript is joined to the run
however the sample ends.
"""

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Any

from inspect_ai import Task, task_with
from inspect_ai.approval import Approval, ApprovalPolicy, Approver, approver
from inspect_ai.model import ChatMessage
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import Tool, ToolCall, ToolCallView, ToolDef, mcp_server_http

from airlock_client.asynchronous import AsyncClient, AsyncRun
from airlock_client.errors import Held, Refused

_LONGEST_LABEL = 200


class _Sample:
    def __init__(self, run: AsyncRun) -> None:
        self.run = run
        self.brokered: set[str] = set()
        self.latest: list[ChatMessage] = []


_sample: ContextVar[_Sample] = ContextVar("airlock_sample")


def current_run() -> AsyncRun:
    """Give the run of the sample that is being solved."""
    return _sample.get().run


def oversee(
    task: Task,
    *,
    tools: Sequence[str] = (),
    labels: Mapping[str, str] | None = None,
    budget: Mapping[str, Any] | None = None,
    wait: float = 3600,
) -> Task:
    """Return the task with each sample in an Airlock run.

    `tools` are the broker's, which are added to each sample's own. A held call waits `wait` seconds for approval.
    """
    steps = task.setup if isinstance(task.setup, list) else [task.setup] if task.setup else []
    terms = {"tools": list(tools), "labels": dict(labels or {}), "budget": dict(budget or {})}
    own_policies = task.approval or [ApprovalPolicy(_approve_all(), "*")]
    approval = [ApprovalPolicy(airlock_approver(wait), "*"), *own_policies]
    return task_with(task, setup=None, solver=in_a_run([*steps, task.solver], terms), approval=approval)


@solver
def in_a_run(solvers: list[Solver], terms: dict[str, Any]) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        labels = {"task": str(state.sample_id)[:_LONGEST_LABEL], "model": str(state.model), **terms["labels"]}
        async with AsyncClient().run(**{**terms, "labels": labels}, task=state.input_text) as run:
            _sample.set(sample := _Sample(run))
            try:
                if terms["tools"]:
                    url = run.relayed("/mcp?names=portable&wait=300")
                    offered = await mcp_server_http(name="airlock", url=url, authorization=run.first_token).tools()
                    sample.brokered = {ToolDef(tool).name for tool in offered}
                    state.tools, generate = [*state.tools, *offered], _also_offering(offered, generate)
                for step in solvers:
                    state = state if state.completed else await step(state, generate)
                return state
            finally:
                # A sample that fails or is cancelled stays in the log, with all that it did.
                messages = max(state.messages, sample.latest, key=len)
                run.sync.add_transcript([message.model_dump(mode="json", exclude_none=True) for message in messages])

    return solve


def _also_offering(tools: Sequence[Tool], generate: Generate) -> Generate:
    """Add the tools whenever the model is asked, since a solver such as `use_tools` replaces a sample's tools."""

    async def generate_with_tools(state: TaskState, *arguments: Any, **options: Any) -> TaskState:
        present = {ToolDef(tool).name for tool in state.tools}
        state.tools = [*state.tools, *(tool for tool in tools if ToolDef(tool).name not in present)]
        return await generate(state, *arguments, **options)

    return generate_with_tools


@approver
def airlock_approver(wait: float = 3600) -> Approver:
    """Reject what the lab's policy denies, and pass the rest on to the task's own approvers."""

    async def approve(message: str, call: ToolCall, view: ToolCallView, history: list[ChatMessage]) -> Approval:
        sample = _sample.get()
        sample.latest = history
        try:
            if call.function not in sample.brokered:
                await sample.run.decide(call.function, call.arguments, wait=wait)
        except (Refused, Held) as refusal:
            return Approval(decision="reject", explanation=refusal.detail)
        return Approval(decision="escalate", explanation="Airlock allows it.")

    return approve


@approver
def _approve_all() -> Approver:
    async def approve(message: str, call: ToolCall, view: ToolCallView, history: list[ChatMessage]) -> Approval:
        return Approval(decision="approve")

    return approve
