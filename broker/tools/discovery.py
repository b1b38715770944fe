"""Finds out a server's tools: by asking an MCP server, or from an HTTP API's description."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from mcp_types import Tool as McpTool
from pydantic import ValidationError

from airlock_core.errors import BadInput, Problem, TooLarge, Unreachable
from airlock_core.http import outbound
from airlock_core.parsing import json_text, yaml_text
from broker.models import ServerKind, Tool, ToolServer
from broker.tools.credentials import Credential
from broker.tools.schemas import ArgumentSchema
from broker.tools.setups import Upstream, scrubber_for
from broker.upstreams import mcp_http, mcp_stdio, openapi

MAX_TOOLS = 2000
TOOL_NAME = r"[A-Za-z0-9_][A-Za-z0-9_./-]{0,127}"
_DISCOVERY_SECONDS = 15


def http_tools(server: ToolServer, listed: Sequence[Mapping[str, Any]], document: Any) -> dict[str, Tool]:
    described = openapi.tools_in(_fetched(document) if isinstance(document, str) else document) if document else []
    described += [dict(tool) for tool in listed if "path" in tool or not document]
    if not 0 < len(described) <= MAX_TOOLS:
        raise BadInput(f"An HTTP server needs 1 to {MAX_TOOLS:,} tools, listed in `tools` or read from `openapi`.")
    rows, problems = {}, []
    for tool in described:
        schema = {"type": "object", **tool.get("input_schema", {})}
        try:
            ArgumentSchema(schema)
            if "path" not in tool or tool["name"] in rows or schema["type"] != "object":
                raise BadInput("each needs a name of its own, a path, and a schema of the type object")
        except BadInput as error:
            problems.append(Problem(f"tool {tool['name']}", error.detail))
            continue
        route = {"method": "POST"} | {key: tool[key] for key in ("method", "path", "query", "body") if key in tool}
        hints = {"readOnlyHint": route["method"] == "GET", "destructiveHint": route["method"] == "DELETE"}
        definition = {"name": tool["name"], "description": tool.get("description", ""), "inputSchema": schema}
        text = json.dumps({**definition, "annotations": {k: v for k, v in hints.items() if v}}, sort_keys=True)
        rows[tool["name"]] = Tool(server=server, name=tool["name"], definition=text, offered=text, route=route)
    if problems:
        raise BadInput(f"The tools are not valid. {problems[0]}", problems=problems[:100])
    return rows


def _fetched(url: str) -> Any:
    outbound.check_url(url)
    reply = outbound.run(outbound.fetch("GET", url, headers={}, seconds=_DISCOVERY_SECONDS))
    if reply.status != 200:
        raise BadInput(f"`openapi` gave no document (HTTP {reply.status}).", code="bad-openapi")
    return read_document(reply.body)


def read_document(body: bytes) -> Any:
    with suppress(BadInput):
        return json_text.parse(body)
    return yaml_text.parse(body, "The OpenAPI document", max_characters=outbound.MAX_REPLY_BYTES)


def mcp_tools(server: ToolServer) -> dict[str, Tool]:
    return {
        name: Tool(server=server, name=name, definition=text, offered=text) for name, text in discover(server).items()
    }


def discover(server: ToolServer) -> dict[str, str]:
    """Return each tool's definition, as canonical text."""
    credential = Credential.unsealed(server.sealed_credential)
    upstream = Upstream(server.name, server.kind, server.url, credential, scrubber_for([credential]))

    async def ask() -> list[Any]:
        try:
            return await (mcp_stdio if server.kind == ServerKind.STDIO else mcp_http).list_tools(
                upstream, _DISCOVERY_SECONDS
            )
        finally:
            with suppress(Unreachable):
                await mcp_http.end_session(upstream)

    try:
        found = upstream.clean(outbound.run(ask()))
    except Unreachable as error:
        raise Unreachable(f"The tools of {server.name} could not be listed. {error.detail}", code=error.code) from None
    if len(found) > MAX_TOOLS:
        raise TooLarge(f"The server has over {MAX_TOOLS:,} tools.")
    for index, definition in enumerate(found):
        try:
            if not re.fullmatch(TOOL_NAME, McpTool.model_validate(definition).name):
                raise ValueError
        except (ValidationError, ValueError):
            raise Unreachable(
                f"Tool {index + 1} of {server.name} has no valid name or schema.", code="malformed-reply"
            ) from None
    return {definition["name"]: json.dumps(definition, sort_keys=True) for definition in found}
