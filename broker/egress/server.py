"""Serves the gate as a stateless MCP server: a client holds no session that a restart could break."""

import hmac
import json
import socket
from typing import Any, TextIO

import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp_types import CallToolRequestParams, CallToolResult, ListToolsResult
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from airlock_core.commands.terminal import tell
from airlock_core.sandbox.origins import is_loopback, origin_of
from broker.egress.gate import Gate
from broker.egress.screening import MAX_QUERY_LENGTH, MAX_URL_LENGTH
from broker.egress.settings import Settings

MAX_REQUEST_BYTES = 64 << 10

_TOOLS = {
    "gate_status": ("Whether the gate is ready and its browser confined, with its domain and limits.", None),
    "search": (
        f"Search in plain words, up to {MAX_QUERY_LENGTH} characters. Gives titles, addresses and snippets.",
        "query",
    ),
    "fetch_page": (
        f"The text of a page on the gate's one domain, by an address of up to {MAX_URL_LENGTH} characters.",
        "url",
    ),
}


def _definition(name: str, description: str, argument: str | None) -> dict[str, Any]:
    properties = {argument: {"type": "string"}} if argument else {}
    return {
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties, "required": list(properties)},
        "annotations": {"readOnlyHint": True, "openWorldHint": argument is not None},
        "_meta": {"airlock/status-only": True},
    }


class GateApp:
    def __init__(self, gate: Gate, token: str | None) -> None:
        self._gate = gate
        self._token = token
        server = Server("airlock-egress", version="1", on_list_tools=self._list_tools, on_call_tool=self._call_tool)
        self._sessions = StreamableHTTPSessionManager(
            server,
            json_response=True,
            stateless=True,
            security_settings=TransportSecuritySettings(enable_dns_rebinding_protection=False),  # see _objection
            max_request_body_size=MAX_REQUEST_BYTES,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
        elif objection := self._objection(scope):
            status, detail = objection
            headers = {401: {"WWW-Authenticate": "Bearer"}, 405: {"Allow": "POST"}}.get(status)
            await JSONResponse({"status": status, "detail": detail}, status, headers)(scope, receive, send)
        else:
            await self._sessions.handle_request(scope, receive, send)

    async def _live(self, receive: Receive, send: Send) -> None:
        await receive()
        async with self._sessions.run():
            await send({"type": "lifespan.startup.complete"})
            if warning := (await self._gate.status()).get("warning"):
                tell(warning)
            await receive()
            await self._gate.close()
        await send({"type": "lifespan.shutdown.complete"})

    def _objection(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        if self._token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), self._token.encode()):
                return 401, "Send the gate's token as Authorization: Bearer."
        elif not _is_local(f"http://{headers.get('host', '')}"):
            return 421, "To serve other host names, set AIRLOCK_EGRESS_TOKEN."
        elif "origin" in headers and not _is_local(headers["origin"]):
            return 403, "Web pages may not call the gate."
        if scope["path"] not in ("/mcp", "/mcp/"):
            return 404, "The gate is at /mcp/."
        return None if scope["method"] == "POST" else (405, "The gate is stateless, and takes only POST.")

    async def _list_tools(self, _context: Any, _params: Any) -> ListToolsResult:
        return ListToolsResult.model_validate({"tools": [_definition(name, *rest) for name, rest in _TOOLS.items()]})

    async def _call_tool(self, _context: Any, params: CallToolRequestParams) -> CallToolResult:
        answer = await self._gate.answer(params.name, params.arguments or {})
        content = [{"type": "text", "text": json.dumps(answer, ensure_ascii=False)}]
        return CallToolResult.model_validate(
            {"content": content, "structuredContent": answer, "isError": "error" in answer}
        )


def _is_local(url: str) -> bool:
    origin = origin_of(url)
    return origin is not None and is_loopback(origin.host)


def serve_gate(settings: Settings, listener: socket.socket, audit: TextIO) -> None:
    app = GateApp(Gate(settings, audit), settings.token)
    config = uvicorn.Config(
        app, loop="asyncio", ws="none", lifespan="on", log_config=None, access_log=False, timeout_graceful_shutdown=5
    )
    uvicorn.Server(config).run([listener])
