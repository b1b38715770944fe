"""Calls MCP servers on standard input and output.

Their commands come only from AIRLOCK_STDIO_SERVERS, never from a tenant.

Each has one child process in each process of the service, started when first used and again after it dies.
"""

import asyncio
import functools
import os
import threading
from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp_types import CONNECTION_CLOSED, CallToolResult

from airlock_core.errors import BadInput, Unreachable
from broker.tools.setups import ReadyTool, Upstream
from broker.upstreams.results import error_result

_children: dict[str, tuple[asyncio.Future[Client], asyncio.Task[None]]] = {}


def address_of(name: str, lab: str) -> str:
    """Return the address of a lab's own child process.

    A child serves one lab, so that no state passes between tenants.
    """
    if lab not in settings.AIRLOCK_STDIO_SERVERS.get(name, {}).get("labs", []):
        raise BadInput(f"AIRLOCK_STDIO_SERVERS offers this lab no stdio server {name!r}.", code="unknown-stdio-server")
    return f"stdio:{name}:{lab}"


async def call(tool: ReadyTool, arguments: dict[str, Any], seconds: float) -> Any:
    async def ask(client: Client) -> Any:
        try:
            result = await client.session.call_tool(tool.definition["name"], arguments, allow_input_required=True)
        except MCPError as error:
            if error.code == CONNECTION_CLOSED:
                raise
            return error_result(f"The tool server refused: {error.message}")
        return _dumped(result) if isinstance(result, CallToolResult) else {"resultType": "input_required"}

    return await _with_child(tool.upstream.url, ask, seconds)


async def list_tools(upstream: Upstream, seconds: float) -> list[Any]:
    async def ask(client: Client) -> list[Any]:
        pages = [await client.list_tools()]
        while pages[-1].next_cursor:
            pages.append(await client.list_tools(cursor=pages[-1].next_cursor))
        return [_dumped(tool) for page in pages for tool in page.tools]

    return await _with_child(upstream.url, ask, seconds)


def _dumped(model: Any) -> Any:
    return model.model_dump(by_alias=True, exclude_none=True, mode="json")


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
            keeper.cancel()
            _children.pop(address, None)
            raise Unreachable(f"Its process failed ({type(error).__name__}).") from None

    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(on_its_loop(), _loop()))


async def _keep_child(configured: dict[str, Any], ready: asyncio.Future[Client]) -> None:
    try:
        command, *arguments = configured["command"]
        environment = {**configured.get("env", {}), **configured.get("secrets", {})}
        parameters = StdioServerParameters(command=command, args=arguments, env=environment)
        with open(os.devnull, "w") as unheard:  # what it prints could hold its secrets
            async with Client(stdio_client(parameters, errlog=unheard), cache=None) as client:
                ready.set_result(client)
                await asyncio.Event().wait()
    except Exception as error:
        if not ready.done():
            ready.set_exception(error)
