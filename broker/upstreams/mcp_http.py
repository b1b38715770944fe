"""Calls MCP servers over streamable HTTP, in the stateless protocol or one with a handshake.

This speaks JSON-RPC on the shared HTTP client rather than through the SDK's, so that the rules on addresses,
redirects and reply sizes hold here too, and so that results pass through as they came.
"""

import json
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from mcp.shared.inbound import encode_header_value, mcp_param_headers, x_mcp_header_map
from mcp_types import CLIENT_CAPABILITIES_META_KEY, CLIENT_INFO_META_KEY, PROTOCOL_VERSION_META_KEY
from mcp_types.version import LATEST_HANDSHAKE_VERSION, LATEST_MODERN_VERSION

from airlock_core.db.threads import in_thread
from airlock_core.errors import Unreachable
from airlock_core.http import outbound
from broker.tools.setups import ReadyTool, Upstream
from broker.upstreams.callers import NO_RUN, Caller
from broker.upstreams.mcp_replies import AwaitedReply, RpcError
from broker.upstreams.results import all_tools, error_result
from broker.upstreams.sessions import SESSION_ID, Session, find_session, keep_session

_COURTESY_SECONDS = 2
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


@dataclass(frozen=True)
class _Request:
    method: str
    params: dict[str, Any] = field(default_factory=dict)
    modern_headers: dict[str, str] = field(default_factory=dict)
    caller: Caller = NO_RUN


async def call(tool: ReadyTool, arguments: dict[str, Any], seconds: float, caller: Caller = NO_RUN) -> Any:
    name = tool.definition["name"]
    mirrored = mcp_param_headers(x_mcp_header_map(tool.definition.get("inputSchema")), arguments)
    headers = {"Mcp-Name": encode_header_value(name), **mirrored}
    try:
        request = _Request("tools/call", {"name": name, "arguments": arguments}, headers, caller)
        return await _ask(tool.upstream, request, seconds)
    except RpcError as error:
        return error_result(error.detail)


async def list_tools(upstream: Upstream, seconds: float) -> list[Any]:
    async def page_at(cursor: Any) -> Any:
        return await _ask(upstream, _Request("tools/list", {} if cursor is None else {"cursor": cursor}), seconds)

    return await all_tools(page_at)


async def end_session(upstream: Upstream, session: Session | None = None) -> None:
    """Tell the server that a session is over. Without `session`, it is this process's own."""
    session = session or upstream.session
    if session and SESSION_ID in session:
        headers = {**session, **await upstream.credential.headers()}
        await outbound.fetch("DELETE", upstream.url, headers=headers, seconds=_COURTESY_SECONDS)


async def _ask(upstream: Upstream, request: _Request, seconds: float) -> Any:
    run = request.caller.run
    session = await _known_session(upstream, run) or await _open_session(upstream, run, None, seconds)
    try:
        return (await _post(upstream, session, request, seconds))[0]
    except _HttpError as error:
        if not await _is_lost(upstream, session, error):
            raise
    # A server that restarted refuses the old session before it does anything, so asking again repeats nothing.
    session = await _open_session(upstream, run, session, seconds)
    return (await _post(upstream, session, request, seconds))[0]


async def _known_session(upstream: Upstream, run: str | None) -> Session | None:
    """Return the session that a run has. All runs share what was agreed with a server that gives no session id."""
    if run is None or (upstream.session and SESSION_ID not in upstream.session):
        return upstream.session
    return await in_thread(lambda: find_session(upstream.server_id, run))


async def _open_session(upstream: Upstream, run: str | None, lost: Session | None, seconds: float) -> Session:
    opened = await _agree(upstream, seconds)
    if run is None or SESSION_ID not in opened:
        upstream.session = opened
        return opened
    kept = await in_thread(lambda: keep_session(upstream.server_id, run, opened, lost))
    if kept != opened:
        with suppress(Unreachable):
            await end_session(upstream, opened)
    return kept


async def _is_lost(upstream: Upstream, session: Session, error: _HttpError) -> bool:
    """Tell whether the server no longer knows a session.

    The specification says so with a 404. Many servers answer 400, as they do to a bad request, so a ping decides.
    """
    if SESSION_ID not in session or error.http_status not in (400, 404):
        return False
    if error.http_status == 404:
        return True
    try:
        await _post(upstream, session, _Request("ping"), _COURTESY_SECONDS)
    except Unreachable as refusal:
        return isinstance(refusal, _HttpError)
    return False


async def _agree(upstream: Upstream, seconds: float) -> Session:
    if await _is_modern(upstream, seconds):
        return _MODERN
    hello = {"protocolVersion": LATEST_HANDSHAKE_VERSION, "capabilities": {}, "clientInfo": _CLIENT}
    greeting, session_id = await _post(upstream, {}, _Request("initialize", hello), seconds)
    if not isinstance(greeting, dict) or not isinstance(greeting.get("protocolVersion"), str):
        raise Unreachable("It does not answer as an MCP server.", code="malformed-reply")
    session = {_VERSION: greeting["protocolVersion"], **({SESSION_ID: session_id} if session_id else {})}
    await _post(upstream, session, _Request("notifications/initialized"), seconds)
    return session


async def _is_modern(upstream: Upstream, seconds: float) -> bool:
    """Ask whether a server speaks the stateless protocol. An older one may answer this question in any way at all."""
    try:
        found, _ = await _post(upstream, _MODERN, _Request("server/discover"), seconds)
    except Unreachable as error:
        if error.code in ("no-connection", "private-address", "no-credential", "timeout"):
            raise
        return False
    versions = found.get("supportedVersions") if isinstance(found, dict) else None
    return isinstance(versions, list) and LATEST_MODERN_VERSION in versions


async def _post(upstream: Upstream, session: Session, request: _Request, seconds: float) -> tuple[Any, str | None]:
    """Send one message, and return its result and the session id that came with it."""
    request_id = None if request.method.startswith("notifications/") else secrets.token_hex(8)
    try:
        return await _exchange(upstream, session, request, request_id, seconds)
    except Unreachable as error:
        # In the stateless protocol, closing the connection has cancelled the call. In the others it means nothing.
        if error.code == "timeout" and request.method == "tools/call" and session is not _MODERN:
            notice = _Request("notifications/cancelled", {"requestId": request_id, "reason": "It took too long."})
            with suppress(Unreachable):
                await _exchange(upstream, session, notice, None, _COURTESY_SECONDS)
        raise


async def _exchange(
    upstream: Upstream, session: Session, request: _Request, request_id: str | None, seconds: float
) -> tuple[Any, str | None]:
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream", **session}
    meta: dict[str, Any] = {"progressToken": request_id} if request.caller.on_progress else {}
    if session is _MODERN:
        headers |= {"Mcp-Method": request.method, **request.modern_headers}
        meta |= _ENVELOPE
    params = {**request.params, "_meta": meta} if meta else request.params
    message: dict[str, Any] = {"jsonrpc": "2.0", "method": request.method, "params": params}
    if request_id:
        message["id"] = request_id
    headers |= await upstream.credential.headers()
    awaited = AwaitedReply(upstream, headers, request_id, time.monotonic() + seconds)
    awaited.on_progress = request.caller.on_progress
    async with outbound.exchange(
        "POST", upstream.url, headers=headers, body=json.dumps(message).encode(), seconds=seconds
    ) as response:
        if response.status == 401:
            upstream.credential.forget_token()
        explains_itself = session is _MODERN and response.status == 400 and request.method == "tools/call"
        if response.status >= 400 and not explains_itself:
            raise _HttpError(response.status)
        if request_id is None:
            return None, None
        if session_id := response.headers.get(SESSION_ID):
            awaited.headers = {**headers, SESSION_ID: session_id}
        reply = await awaited.look_in(response)
    reply = reply or await awaited.resume()
    if "result" not in reply:
        raise RpcError(f"The tool server refused: {upstream.clean(json.dumps(reply.get('error')))[:2000]}")
    return reply["result"], session_id
