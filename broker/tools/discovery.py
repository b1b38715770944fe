"""Finds out a server's tools: by asking an MCP server, or from an HTTP API's description."""

import json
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
from broker.tools.names import local_names
from broker.tools.schemas import ArgumentSchema
from broker.tools.setups import upstream_of
from broker.upstreams import mcp_http, mcp_stdio, openapi

MAX_TOOLS = 2000
_DISCOVERY_SECONDS = 15
_ROUTE_FIELDS = ("method", "path", "base", "parameters", "query", "body", "media", "encoding")


def http_tools(server: ToolServer, listed: Sequence[Mapping[str, Any]], document: Any) -> dict[str, Tool]:
    described = _operations(server, listed, document) if document else []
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
        route = {"method": "POST"} | {key: tool[key] for key in _ROUTE_FIELDS if key in tool}
        hints = {"readOnlyHint": route["method"] == "GET", "destructiveHint": route["method"] == "DELETE"}
        definition = {"name": tool["name"], "description": tool.get("description", ""), "inputSchema": schema}
        text = json.dumps({**definition, "annotations": {k: v for k, v in hints.items() if v}}, sort_keys=True)
        rows[tool["name"]] = Tool(server=server, name=tool["name"], definition=text, offered=text, route=route)
    if problems:
        raise BadInput(f"The tools are not valid. {problems[0]}", problems=problems[:100])
    return rows


def _operations(server: ToolServer, listed: Sequence[Mapping[str, Any]], document: Any) -> list[dict[str, Any]]:
    """Return the operations that can be sent rightly, and note the others in `server.refused_tools`.

    The registration itself is refused if it names one of those, or if there are no others.
    """
    source = document if isinstance(document, str) else ""
    header = Credential.unsealed(server.sealed_credential).fields.get("header", "")
    tools, refused = openapi.read_operations(
        _fetched(source) if source else document, url=server.url, source=source, credential_header=header
    )
    named = {tool["name"] for tool in listed if "path" not in tool}
    problems = [Problem(f"tool {it['name']}", it["reason"]) for it in refused if it["name"] in named or not tools]
    if problems:
        raise BadInput(f"An operation is not supported. {problems[0]}", code="bad-openapi", problems=problems[:100])
    server.refused_tools = refused[:MAX_TOOLS]
    return tools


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
    """Return each tool's definition, as canonical text, and note in `server.refused_tools` those that have no name."""
    upstream = upstream_of(server)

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
    named, server.refused_tools = {}, []
    for number, definition in enumerate(found, 1):
        if isinstance(definition, dict) and isinstance(definition.get("name"), str):
            named[definition["name"]] = _without_invalid_fields(definition)
        else:
            server.refused_tools.append({"name": f"tool {number}", "reason": "It has no name."})
    return {local: json.dumps(named[name], sort_keys=True) for name, local in local_names(named).items()}


def _without_invalid_fields(definition: dict[str, Any]) -> dict[str, Any]:
    """Leave out what MCP does not allow in a definition. A tool that is left with no schema takes any arguments."""
    try:
        McpTool.model_validate(definition, by_name=False)
    except ValidationError as error:
        invalid = {fault["loc"][0] for fault in error.errors() if fault["loc"]}
        return {"inputSchema": {"type": "object"}, **{key: definition[key] for key in definition.keys() - invalid}}
    return definition
