"""Calls MCP servers on standard input and output.

Their commands come only from AIRLOCK_STDIO_SERVERS, never from a tenant.

Each has one child process for each lab in each process of the service, started when first used and again after it
dies. The lab's runs share it, and so any state that it keeps.
"""

import asyncio
import functools
import os
import threading
from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp_types import CONNECTION_CLOSED, PaginatedRequestParams

from airlock_core.errors import BadInput, Unreachable
from broker.tools.setups import ReadyTool, Upstream
from broker.upstreams.callers import NO_RUN, Caller
from broker.upstreams.results import all_tools, error_result

_children: dict[str, tuple[asyncio.Future[Client], asyncio.Task[None]]] = {}


def address_of(name: str, lab: str) -> str:
    """Return the address of a lab's own child process.

    A child serves one lab, so that no state passes between tenants.
    """
    if lab not in settings.AIRLOCK_STDIO_SERVERS.get(name, {}).get("labs", []):
        raise BadInput(f"AIRLOCK_STDIO_SERVERS offers this lab no stdio server {name!r}.", code="unknown-stdio-server")
    return f"stdio:{name}:{lab}"


async def call(tool: ReadyTool, arguments: dict[str, Any], seconds: float, caller: Caller = NO_RUN) -> Any:
    callers_loop = asyncio.get_running_loop()

    async def tell(progress: float, total: float | None, message: str | None) -> None:
        assert caller.on_progress
        await caller.on_progress(progress, total, message)

    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(tell(progress, total, message), callers_loop))

    async def ask(client: Client) -> Any:
        name, listener = tool.definition["name"], on_progress if caller.on_progress else None
        try:
            return await _as_it_came(client.session.call_tool(name, arguments, progress_callback=listener))
        except MCPError as error:
            if error.code == CONNECTION_CLOSED:
                raise
            return error_result(f"The tool server refused: {error.message}")

    return await _with_child(tool.upstream.url, ask, seconds)


async def list_tools(upstream: Upstream, seconds: float) -> list[Any]:
    async def page_at(cursor: Any) -> Any:
        params = None if cursor is None else PaginatedRequestParams(cursor=str(cursor))
        return await _with_child(upstream.url, lambda it: _as_it_came(it.session.list_tools(params=params)), seconds)

    return await all_tools(page_at)


class _Result(Exception):
    """Carries a result past the SDK's checks, which would refuse a whole list for one odd tool."""


async def _leaving_results_unchecked(message: Any, call_next: Callable[[Any], Awaitable[Any]]) -> Any:
    result = await call_next(message)
    if message.method in ("tools/list", "tools/call"):
        raise _Result(result)
    return result


async def _as_it_came(request: Awaitable[Any]) -> Any:
    try:
        return await request
    except _Result as result:
        return result.args[0]


@functools.cache
def _loop() -> asyncio.AbstractEventLoop:
    """Return the event loop that runs the children.

    Children outlive the request that started them, so they belong to a loop of their own.
    """
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="stdio-servers", daemon=True).start()
    return loop


async def _with_child(address: str, ask: Callable[[Client], Awaitable[Any]], seconds: float) -> Any:
    _, name, lab = address.split(":")
    address_of(name, lab)

    async def on_its_loop() -> Any:
        if address not in _children or _children[address][1].done():
            ready: asyncio.Future[Client] = _loop().create_future()
            _children[address] = (ready, asyncio.create_task(_keep_child(settings.AIRLOCK_STDIO_SERVERS[name], ready)))
        ready, keeper = _children[address]
        try:
            async with asyncio.timeout(seconds):
                return await ask(await asyncio.shield(ready))
        except TimeoutError:
            raise Unreachable(f"It gave no answer within {seconds:g} seconds.", code="timeout") from None
        except Exception as error:
            has_started = ready.done() and not ready.cancelled() and ready.exception() is None
            if has_started and not (isinstance(error, MCPError) and error.code == CONNECTION_CLOSED):
                # Only this request failed. Other callers' work goes on in the same child.
                raise Unreachable(f"Its reply could not be read ({type(error).__name__}).") from None
            keeper.cancel()
            if _children.get(address) == (ready, keeper):
                del _children[address]
            raise Unreachable(f"Its process failed ({type(error).__name__}).") from None

    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(on_its_loop(), _loop()))


async def _keep_child(configured: dict[str, Any], ready: asyncio.Future[Client]) -> None:
    try:
        command, *arguments = configured["command"]
        environment = {**configured.get("env", {}), **configured.get("secrets", {})}
        parameters = StdioServerParameters(command=command, args=arguments, env=environment)
        with open(os.devnull, "w") as unheard:  # what it prints could hold its secrets
            transport = stdio_client(parameters, errlog=unheard)
            async with Client(transport, cache=None, middleware=[_leaving_results_unchecked]) as client:
                ready.set_result(client)
                await asyncio.Event().wait()
    except Exception as error:
        if not ready.done():
            ready.set_exception(error)
