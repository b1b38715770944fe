"""Makes a call that was allowed. Whatever the server does, the outcome is an MCP tool result with no secret in it."""

import time
from dataclasses import dataclass, replace
from typing import Any

from airlock_core.errors import AirlockError
from airlock_core.operations.logging import log
from airlock_core.parsing.json_text import storable
from broker.models import CallState, ServerKind
from broker.tools.setups import ReadyTool, Upstream
from broker.upstreams import http_api
from broker.upstreams.callers import NO_RUN, Caller
from broker.upstreams.results import checked_result, error_result

MAX_PROGRESS_MESSAGE = 1000
_NEVER_SENT = ("no-connection", "private-address", "no-credential", "bad-input")


@dataclass(frozen=True, slots=True)
class Outcome:
    state: CallState
    result: dict[str, Any]
    code: str = ""
    milliseconds: int = 0

    @property
    def reached_server(self) -> bool:
        return self.code not in _NEVER_SENT


async def forward(tool: ReadyTool, arguments: dict[str, Any], seconds: float, caller: Caller = NO_RUN) -> Outcome:
    upstream, started = tool.upstream, time.monotonic()
    state, code = CallState.DONE, ""
    try:
        if upstream.kind == ServerKind.HTTP:
            result = await http_api.call(tool, arguments, seconds)
        else:
            from broker.upstreams import mcp_http, mcp_stdio  # the SDK is slow to load, and most workers never need it

            transport = mcp_stdio if upstream.kind == ServerKind.STDIO else mcp_http
            result = checked_result(await transport.call(tool, arguments, seconds, _scrubbing(caller, upstream)))
    except AirlockError as error:
        state, code = CallState.FAILED, error.code
        result = error_result(f"The tool server {upstream.name} failed. {error.detail}")
    except Exception as error:
        log.error("forward failed", error=type(error).__name__)  # its text could hold the credential
        state, code = CallState.FAILED, "unreachable"
        result = error_result(f"The tool server {upstream.name} gave a reply that could not be read.")
    return Outcome(state, upstream.clean(result), code, round((time.monotonic() - started) * 1000))


def _scrubbing(caller: Caller, upstream: Upstream) -> Caller:
    """Return the caller, with secrets removed from the progress messages that it gets."""
    if (tell := caller.on_progress) is None:
        return caller

    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        await tell(progress, total, message and storable(upstream.clean(message), MAX_PROGRESS_MESSAGE))

    return replace(caller, on_progress=on_progress)
