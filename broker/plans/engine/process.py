"""Keeps the boundary around a running plan: a child with no environment, hard limits, and bubblewrap where it works."""

import asyncio
import functools
import json
import os
import re
import signal
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import _quickjs

from airlock_core.errors import BadInput, Unavailable
from airlock_core.parsing import json_text
from airlock_core.sandbox import bubblewrap
from airlock_core.sandbox.bubblewrap import Mount, Sandbox
from broker.plans import limits
from broker.plans.language import library

_HERE = Path(__file__).parent
_SUPPLEMENTS = {"locales.js": "Intl|ocale|Date", "urls.js": "URL", "cloning.js": "structuredClone"}
_LIBRARY = {
    "methods": sorted(library.METHODS),
    "globals": sorted(library.GLOBALS | library.HOST_GLOBALS),
    "supplied": sorted(library.HOST_GLOBALS),
    "constructors": sorted(library.CONSTRUCTORS | library.URL_TYPES),
    "statics": {owner: sorted(names) for owner, names in library.STATICS.items()},
    "forbidden": sorted(library.FORBIDDEN_KEYS),
    "hooks": sorted(library.HOOKS),
}


class ToolFailed(Exception):
    """Says that a tool failed. The plan sees it as an error that it may catch."""


class Stop(Exception):
    """Ends the plan, whatever it catches."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code, self.detail = code, detail


@dataclass(frozen=True, slots=True)
class Ending:
    result: Any = None
    code: str = ""
    """This is empty if the plan returned."""
    detail: str = ""
    printed: list[str] = field(default_factory=list)


CallTool = Callable[[str, dict[str, Any]], Awaitable[Any]]


@functools.cache
def command() -> tuple[list[str], bool]:
    """Return how the child is started, and whether that is inside bubblewrap."""
    python, mounts = bubblewrap.own_python()
    module, child, inside = Path(_quickjs.__file__), _HERE / "child.py", Path("/run/plan")
    mounts += (Mount(module, target=inside / module.name), Mount(child, target=inside / child.name))
    try:
        confined = bubblewrap.arguments(Sandbox(mounts))
    except Unavailable:
        return [str(python), "-I", "-S", str(child), str(module.parent)], False
    return [*confined, str(python), "-I", "-S", str(inside / child.name), str(inside)], True


def order_for(program: str, tools: Iterable[str]) -> dict[str, Any]:
    """Return all that `child.start` needs to run a program. A script that the program cannot use is left out."""
    supplements = [(_HERE / name).read_text() for name, signs in _SUPPLEMENTS.items() if re.search(signs, program)]
    scripts = {"prelude": (_HERE / "prelude.js").read_text(), "supplements": supplements}
    return {**scripts, "library": _LIBRARY, "tools": list(tools), "program": program}


async def run_program(
    program: str,
    tools: Mapping[str, str],
    call_tool: CallTool,
    *,
    compute_seconds: int = limits.COMPUTE_SECONDS,
    wall_seconds: float = limits.WALL_SECONDS,
) -> Ending:
    """Run a plan in a child process.

    `tools` maps the script's names to the tools that it may call. The child is gone when this returns.
    """
    order = order_for(program, tools)
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(
        *command()[0],
        stdin=pipe,
        stdout=pipe,
        stderr=asyncio.subprocess.DEVNULL,
        env={},
        cwd="/",
        start_new_session=True,
        limit=limits.MAX_OUTPUT_BYTES,
    )
    conversation = _Conversation(child, tools, call_tool)
    try:
        async with asyncio.timeout(wall_seconds):
            terms = {"seconds": compute_seconds, "memory": limits.MEMORY_BYTES}
            return await conversation.hold({**order, **terms})
    except TimeoutError:
        return Ending(code="time-limit", detail=f"The plan did not end within {wall_seconds:g} seconds.")
    except Stop as stop:
        return Ending(code=stop.code, detail=stop.detail)
    finally:
        if child.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
        for call in conversation.under_way:
            call.cancel()
        await asyncio.gather(*conversation.under_way, child.communicate(), return_exceptions=True)


def step_in(line: bytes) -> tuple[list[dict[str, Any]], dict[str, Any] | None]:
    """Return the calls that a line of the child's asks for, and the plan's ending once it has one."""
    try:
        said = json_text.parse(line, "The plan's output")
    except BadInput as error:
        raise Stop("output-limit", error.detail) from None
    match said:
        case {"calls": list(calls), "ending": dict() | None as ending} if all(map(_is_call, calls)):
            printed = (ending or {}).get("printed", [])
            if isinstance(printed, list) and all(isinstance(text, str) for text in printed):
                return calls, ending
    raise Stop("engine-failed", "The plan's engine gave a malformed answer.")


def _is_call(call: Any) -> bool:
    return isinstance(call, dict) and isinstance(call.get("id"), int) and isinstance(call.get("tool"), str)


class _Conversation:
    """Exchanges lines with the child. Nothing that the child says is trusted."""

    def __init__(self, child: asyncio.subprocess.Process, tools: Mapping[str, str], call_tool: CallTool) -> None:
        self._child, self._tools, self._call_tool = child, tools, call_tool
        self._slots, self._count = asyncio.Semaphore(limits.MAX_PARALLEL_CALLS), 0
        self.under_way: list[asyncio.Task[dict[str, Any]]] = []

    async def hold(self, message: dict[str, Any]) -> Ending:
        """Answer the child's calls until the plan ends.

        Answers go back in the order of the calls, so that a plan cannot observe which tool was faster.
        """
        while True:
            calls, ending = step_in(await self._exchange(message))
            if ending and "error" in ending:
                code = "memory-limit" if "out of memory" in str(ending["error"]) else "script-error"
                return Ending(None, code, str(ending["error"]), ending.get("printed", []))
            for call in calls:
                self._begin(call)
            if not self.under_way:
                if not ending:
                    raise Stop("script-error", "The plan waits for something that cannot happen.")
                return Ending(ending.get("result"), printed=ending.get("printed", []))
            message = await self.under_way[0]
            del self.under_way[0]

    async def _exchange(self, message: dict[str, Any]) -> bytes:
        assert self._child.stdin and self._child.stdout
        try:
            self._child.stdin.write(json.dumps(message).encode() + b"\n")
            await self._child.stdin.drain()
            line = await self._child.stdout.readline()
        except ValueError:
            most = limits.MAX_OUTPUT_BYTES >> 20
            raise Stop("output-limit", f"A plan's result, or its calls of one step, hold at most {most} MiB.") from None
        except (ConnectionError, RuntimeError):
            line = b""
        if not line:
            status = await self._child.wait()
            if status in (-signal.SIGKILL, -signal.SIGXCPU, 128 + signal.SIGKILL, 128 + signal.SIGXCPU):
                raise Stop("time-limit", "The plan used up its processor time.")
            raise Stop("engine-failed", f"The plan's engine stopped with status {status}.")
        return line

    def _begin(self, call: dict[str, Any]) -> None:
        self._count += 1
        if self._count > limits.MAX_CALLS:
            raise Stop("call-limit", f"A plan makes at most {limits.MAX_CALLS} calls.")
        if call["tool"] not in self._tools:
            raise Stop("tool-not-approved", "The plan called a tool that it was not passed for.")
        self.under_way.append(asyncio.create_task(self._answer(call)))

    async def _answer(self, call: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(arguments := call.get("arguments"), dict):
            return {"id": call["id"], "error": "A tool takes one object."}
        async with self._slots:
            try:
                return {"id": call["id"], "value": await self._call_tool(self._tools[call["tool"]], arguments)}
            except ToolFailed as failure:
                return {"id": call["id"], "error": str(failure)}
