"""Serves `/mcp`, a stateless MCP server on the official SDK that shows each run its own tools."""

import json
from typing import Any

from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from mcp_types import CallToolRequestParams, CallToolResult, ListToolsResult

from airlock_core.api.problems import explained
from airlock_core.errors import BadInput
from airlock_core.parsing import json_text
from broker.budgets.charging import covers
from broker.calls.admission import CallRequest
from broker.calls.placing import place_call, read
from broker.calls.records import Answer
from broker.models import CallState, Grant
from broker.plans import mcp_tools
from broker.runs.tokens import Identity
from broker.tools.setups import ReadyTool, setup_of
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
    own = [{**tool.definition, "name": tool.name} for tool in tools]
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
            result = _as_tool_result(await place_call(CallRequest(identity, params.name, arguments), wait=wait))
    except Exception as error:
        result = error_result(f"Airlock could not make this call. {explained(error).detail}")
    return CallToolResult.model_validate(_sendable(result))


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


def session_manager() -> StreamableHTTPSessionManager:
    server = Server(
        "airlock", version="1", on_list_tools=_list_tools, on_call_tool=_call_tool, get_tool_input_schema=lambda _: None
    )
    server.middleware.clear()  # tracing spans, which nothing here exports
    # The gateway has checked the token and the origin, and the service may stand behind any host name.
    security = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    return StreamableHTTPSessionManager(
        server, json_response=True, stateless=True, security_settings=security, max_request_body_size=MAX_CALL_BYTES
    )
