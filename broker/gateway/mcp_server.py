"""Serves `/mcp`, a stateless MCP server on the official SDK that shows each run its own tools."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp_types import CallToolRequestParams, CallToolResult, ListToolsResult
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from airlock_core.api.problems import explained
from airlock_core.errors import BadInput
from airlock_core.parsing import json_text
from broker.budgets.charging import covers
from broker.calls.admission import CallRequest
from broker.calls.placing import place_call, read
from broker.calls.records import Answer
from broker.gateway.protocol_versions import fitted_definition, fitted_result
from broker.models import CallState, Grant
from broker.plans import mcp_tools
from broker.runs.tokens import Identity
from broker.tools.names import portable_name
from broker.tools.setups import ReadyTool, setup_of
from broker.upstreams.callers import OnProgress
from broker.upstreams.results import error_result
from evidence.runs.rows import LIVE

MAX_CALL_BYTES = 8 << 20


def tools_of(identity: Identity) -> list[ReadyTool]:
    live = Grant.objects.filter(pk=identity.run, run__state=LIVE)
    if not (found := live.values_list("tools", "run__log__controls__revision").first()):
        return []
    granted, revision = found[0].split(), found[1]
    return [
        tool
        for tool in setup_of(identity.log_id, revision).tools.values()
        if covers(granted, tool.name) and not tool.suspended
    ]


def _scope(context: ServerRequestContext[Any]) -> Any:
    assert context.request is not None
    return context.request.scope


async def _list_tools(context: ServerRequestContext[Any], params: Any) -> ListToolsResult:
    tools = await read(lambda: tools_of(_scope(context)["airlock.identity"]))
    spelled = portable_name if _scope(context).get("airlock.portable") else str
    own = [
        {**fitted_definition(tool.definition, context.protocol_version), "name": spelled(tool.name)} for tool in tools
    ]
    return ListToolsResult.model_validate({"tools": [*own, *mcp_tools.DEFINITIONS]})


async def _call_tool(context: ServerRequestContext[Any], params: CallToolRequestParams) -> CallToolResult:
    scope, arguments = _scope(context), params.arguments or {}
    try:
        if json_text.is_too_deep(arguments):
            raise BadInput(f"The arguments are nested more than {json_text.MAX_DEPTH} levels deep.")
        identity, wait = scope["airlock.identity"], scope["airlock.wait"]
        if params.name in mcp_tools.NAMES:
            result = await mcp_tools.call_plan_tool(identity, params.name, arguments, wait)
        else:
            request = CallRequest(identity, params.name, arguments, on_progress=_progress_listener(context))
            result = _as_tool_result(await place_call(request, wait=wait))
    except Exception as error:
        result = error_result(f"Airlock could not make this call. {explained(error).detail}")
    return CallToolResult.model_validate(_sendable(fitted_result(result, context.protocol_version)))


def _progress_listener(context: ServerRequestContext[Any]) -> OnProgress | None:
    if not _scope(context).get("airlock.streams"):
        return None

    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        with suppress(Exception):  # The agent may have hung up, and its call goes on all the same.
            await context.session.report_progress(progress, total, message)

    return on_progress


def _as_tool_result(answer: Answer) -> dict[str, Any]:
    if answer.result is not None:
        return answer.result
    if answer.state in (CallState.HELD, CallState.FORWARDING):
        text = (
            f"Held for approval (call {answer.id}). {answer.detail} It has not been made yet. Go on with other work, "
            "or repeat the call later with exactly the same arguments to get its outcome: it will not be made twice."
        )
    elif answer.state in (CallState.FAILED, CallState.UNKNOWN):
        text = f"Failed ({answer.code}). {answer.detail}"
    else:
        text = (
            f"Denied ({answer.code}). {answer.detail} It was not made. Do not try to get around this; tell your user."
        )
    facts = {
        "id": answer.id,
        "decision": answer.decision,
        "state": answer.state,
        "code": answer.code,
        "rule": answer.rule,
    }
    return {**error_result(text), "_meta": {"airlock/call": facts}}


def _sendable(result: dict[str, Any]) -> dict[str, Any]:
    """Replace what cannot be sent. The SDK writes UTF-8, which has no lone surrogates."""
    text = json.dumps(result, ensure_ascii=False)
    return result if text.isascii() or json_text.is_storable(text) else json.loads(json_text.storable(text))


def session_manager(*, streams: bool = False) -> StreamableHTTPSessionManager:
    server = Server(
        "airlock", version="1", on_list_tools=_list_tools, on_call_tool=_call_tool, get_tool_input_schema=lambda _: None
    )
    server.middleware.clear()  # tracing spans, which nothing here exports
    # The gateway has checked the token and the origin, and the service may stand behind any host name.
    security = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    return StreamableHTTPSessionManager(
        server,
        json_response=not streams,
        stateless=True,
        security_settings=security,
        max_request_body_size=MAX_CALL_BYTES,
    )


class McpEndpoint:
    """Answers in plain JSON, which is faster, unless the client asks for progress and so needs an event stream."""

    def __init__(self) -> None:
        self._plain, self._streaming = session_manager(), session_manager(streams=True)

    @asynccontextmanager
    async def run(self) -> AsyncIterator[None]:
        async with self._plain.run(), self._streaming.run():
            yield

    async def handler_for(self, request: Request) -> ASGIApp:
        names = request.query_params.get("names", "dotted")
        if names not in ("dotted", "portable"):
            raise BadInput("`names` is `dotted` or `portable`.")
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_CALL_BYTES:
                break  # The SDK refuses it.
        streams = b'"progressToken"' in body and "text/event-stream" in request.headers.get("accept", "")
        request.scope.update({"airlock.portable": names == "portable", "airlock.streams": streams})
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def handle(scope: Scope, receive: Receive, send: Send) -> None:
            async def receive_again() -> Message:
                return unread.pop() if unread else await receive()

            await (self._streaming if streams else self._plain).handle_request(scope, receive_again, send)

        return handle
