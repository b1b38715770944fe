"""Calls MCP servers over streamable HTTP, in the stateless protocol or one with a handshake.

This speaks JSON-RPC on the shared HTTP client rather than through the SDK's, so that the rules on addresses,
redirects and reply sizes hold here too, and so that results pass through as they came.
"""

import json
import secrets
import time
from typing import Any

from mcp.shared.inbound import encode_header_value, mcp_param_headers, x_mcp_header_map
from mcp_types import CLIENT_CAPABILITIES_META_KEY, CLIENT_INFO_META_KEY, PROTOCOL_VERSION_META_KEY
from mcp_types.version import LATEST_HANDSHAKE_VERSION, LATEST_MODERN_VERSION

from airlock_core.errors import Unreachable
from airlock_core.http import outbound
from broker.tools.setups import ReadyTool, Upstream
from broker.upstreams.mcp_replies import AwaitedReply, RpcError
from broker.upstreams.results import error_result

MAX_PAGES = 100

_VERSION = "MCP-Protocol-Version"
_MODERN = {_VERSION: LATEST_MODERN_VERSION}
_CLIENT = {"name": "airlock", "version": "1"}
_ENVELOPE = {
    PROTOCOL_VERSION_META_KEY: LATEST_MODERN_VERSION,
    CLIENT_INFO_META_KEY: _CLIENT,
    CLIENT_CAPABILITIES_META_KEY: {},
}


class _HttpError(Unreachable):
    def __init__(self, status: int) -> None:
        super().__init__(f"It answered HTTP {status}.")
        self.http_status = status


async def call(tool: ReadyTool, arguments: dict[str, Any], seconds: float) -> Any:
    name = tool.definition["name"]
    mirrored = mcp_param_headers(x_mcp_header_map(tool.definition.get("inputSchema")), arguments)
    headers = {"Mcp-Name": encode_header_value(name), **mirrored}
    try:
        return await _request(tool.upstream, "tools/call", {"name": name, "arguments": arguments}, seconds, headers)
    except RpcError as error:
        return error_result(error.detail)


async def list_tools(upstream: Upstream, seconds: float) -> list[Any]:
    tools: list[Any] = []
    params: dict[str, Any] = {}
    for _ in range(MAX_PAGES):
        page = await _request(upstream, "tools/list", params, seconds, {})
        if not isinstance(page, dict) or not isinstance(page.get("tools"), list):
            raise Unreachable("Its reply is not a list of tools.", code="malformed-reply")
        tools += page["tools"]
        if not page.get("nextCursor"):
            return tools
        params = {"cursor": page["nextCursor"]}
    raise Unreachable(f"Its list of tools goes on past {MAX_PAGES} pages.")


async def end_session(upstream: Upstream) -> None:
    if upstream.session and "Mcp-Session-Id" in upstream.session:
        headers = {**upstream.session, **await upstream.credential.headers()}
        await outbound.fetch("DELETE", upstream.url, headers=headers, seconds=2)


async def _request(
    upstream: Upstream, method: str, params: dict[str, Any], seconds: float, modern: dict[str, str]
) -> Any:
    session = upstream.session = upstream.session or await _agree(upstream, seconds)
    try:
        return (await _post(upstream, session, method, params, seconds, modern))[0]
    except _HttpError as error:
        # A server that restarted refuses the old session before it does anything, so asking again repeats nothing.
        if error.http_status not in (400, 404) or "Mcp-Session-Id" not in session:
            raise
    session = upstream.session = await _agree(upstream, seconds)
    return (await _post(upstream, session, method, params, seconds, modern))[0]


async def _agree(upstream: Upstream, seconds: float) -> dict[str, str]:
    try:
        found, _ = await _post(upstream, _MODERN, "server/discover", {}, seconds, {})
        versions = found.get("supportedVersions") if isinstance(found, dict) else None
        if isinstance(versions, list) and LATEST_MODERN_VERSION in versions:
            return _MODERN
    except (_HttpError, RpcError):
        pass
    hello = {"protocolVersion": LATEST_HANDSHAKE_VERSION, "capabilities": {}, "clientInfo": _CLIENT}
    greeting, session_id = await _post(upstream, {}, "initialize", hello, seconds, {})
    if not isinstance(greeting, dict) or not isinstance(greeting.get("protocolVersion"), str):
        raise Unreachable("It does not answer as an MCP server.", code="malformed-reply")
    session = {_VERSION: greeting["protocolVersion"], **({"Mcp-Session-Id": session_id} if session_id else {})}
    await _post(upstream, session, "notifications/initialized", {}, seconds, {})
    return session


async def _post(
    upstream: Upstream,
    session: dict[str, str],
    method: str,
    params: dict[str, Any],
    seconds: float,
    modern: dict[str, str],
) -> tuple[Any, str | None]:
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream", **session}
    if session is _MODERN:
        headers |= {"Mcp-Method": method, **modern}
        params = {**params, "_meta": _ENVELOPE}
    message: dict[str, Any] = {"jsonrpc": "2.0", "method": method, "params": params}
    if not method.startswith("notifications/"):
        message["id"] = secrets.token_hex(8)
    headers |= await upstream.credential.headers()
    awaited = AwaitedReply(upstream, headers, message.get("id"), time.monotonic() + seconds)
    async with outbound.exchange(
        "POST", upstream.url, headers=headers, body=json.dumps(message).encode(), seconds=seconds
    ) as response:
        if response.status == 401:
            upstream.credential.forget_token()
        if response.status >= 400 and not (session is _MODERN and response.status == 400 and method == "tools/call"):
            raise _HttpError(response.status)
        if "id" not in message:
            return None, None
        if session_id := response.headers.get("Mcp-Session-Id"):
            awaited.headers = {**headers, "Mcp-Session-Id": session_id}
        reply = await awaited.look_in(response)
    reply = reply or await awaited.resume()
    if "result" not in reply:
        raise RpcError(f"The tool server refused: {upstream.clean(json.dumps(reply.get('error')))[:2000]}")
    return reply["result"], session_id
