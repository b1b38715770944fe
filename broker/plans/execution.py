"""Runs a passed plan. Each of its calls goes through the broker like any other."""

import asyncio
import threading
import time
from contextlib import suppress
from typing import Any

from airlock_core.api.problems import explained
from airlock_core.errors import BadInput
from airlock_core.parsing import json_text
from broker.calls.admission import CallRequest
from broker.calls.placing import place_call, read
from broker.calls.records import Answer
from broker.models import CallState
from broker.plans.engine.process import Ending, Stop, ToolFailed, run_program
from broker.plans.language.writing import program_of
from broker.plans.limits import MAX_ENGINES, WALL_SECONDS
from broker.plans.records import Passed, record_ending
from broker.plans.terms import binding_of, current_setup
from broker.upstreams.http_api import plain_value
from evidence.formats.steps import result_text
from evidence.log.group_commit import commit

_engines: dict[int, threading.Semaphore] = {}


async def execute(plan: Passed) -> None:
    try:
        ending = await _in_an_engine(plan)
    except Exception as raised:
        error = explained(raised)
        ending = Ending(code=error.code, detail=error.detail)
    await commit(plan.identity.log_id, lambda log: record_ending(log, plan.id, plan.identity.run, ending))


async def _in_an_engine(plan: Passed) -> Ending:
    assert plan.verdict.script
    engines, started = _engines.setdefault(plan.identity.log_id, threading.Semaphore(MAX_ENGINES)), time.monotonic()
    while not engines.acquire(blocking=False):  # shared by event loops in several threads
        if time.monotonic() - started > WALL_SECONDS:
            return Ending(code="busy", detail="The lab's other plans kept every engine busy. This one did not start.")
        await asyncio.sleep(0.05)
    try:
        return await run_program(program_of(plan.verdict.script), plan.verdict.tools, lambda *call: _call(plan, *call))
    finally:
        engines.release()


async def _call(plan: Passed, tool: str, arguments: dict[str, Any]) -> Any:
    setup = await read(lambda: current_setup(plan.identity.log_id))
    if binding_of(plan.script, plan.verdict.tools.values(), setup) != plan.binding:
        raise Stop("plan-stale", "The policy or one of the plan's tools changed while it ran.")
    answer = await place_call(CallRequest(plan.identity, tool, arguments, plan=plan.id))
    if answer.result is not None:
        return _value_of(answer, answer.result)
    if answer.state == CallState.DENIED and answer.code != "invalid-arguments":
        raise Stop(answer.code, f"Its call of {tool} was denied. {answer.detail}")
    raise ToolFailed(answer.detail)


def _value_of(answer: Answer, result: dict[str, Any]) -> Any:
    """Return the tool's data: its structured content, else its text as JSON, else its text."""
    if result.get("isError"):
        raise ToolFailed(result_text(result))
    if answer.plain:
        return plain_value(result)
    if (structured := result.get("structuredContent")) is not None:
        return structured["result"] if isinstance(structured, dict) and list(structured) == ["result"] else structured
    text = result_text(result)
    if text.lstrip().startswith(("{", "[")):
        with suppress(BadInput):
            return json_text.parse(text)
    return text
