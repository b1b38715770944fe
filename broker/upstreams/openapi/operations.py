"""Makes a tool of each operation: its name, the schema of its arguments, and the route that says where each goes."""

import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from airlock_core.errors import BadInput
from airlock_core.parsing.json_text import storable
from broker.upstreams.http_api import METHODS
from broker.upstreams.http_requests import PLACEHOLDER, is_json
from broker.upstreams.openapi.bodies import body_of
from broker.upstreams.openapi.documents import MAX_PARTS, Document, Unsupported
from broker.upstreams.openapi.servers import Servers
from broker.upstreams.parameter_styles import AS_JSON, STYLES

_OTHER_METHODS = ("HEAD", "OPTIONS", "TRACE", "QUERY")
_NOT_FOR_ARGUMENTS = {"accept", "content-type", "authorization", "host", "content-length", "transfer-encoding"}
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")


class Operations(NamedTuple):
    tools: list[dict[str, Any]]
    """Each is in the form of a tool that is listed by hand, with the fields of its route."""
    refused: list[dict[str, str]]
    """The `name` of each operation that cannot be sent, and the `reason`."""


def tools_in(document: Any) -> list[dict[str, Any]]:
    return read_operations(document).tools


def read_operations(document: Any, *, url: str = "", source: str = "", credential_header: str = "") -> Operations:
    """Read a document for the server that is registered at `url`. `source` is the address that it was fetched from."""
    if not isinstance(document, dict) or not str(document.get("openapi", "")).startswith("3."):
        raise BadInput("That is not an OpenAPI 3 document.", code="bad-openapi")
    parts, found, path = Document(document, MAX_PARTS), Operations([], []), "servers"
    own_headers = {*_NOT_FOR_ARGUMENTS, credential_header.lower()}
    try:
        servers, path = Servers(parts, document.get("servers"), url, source), "paths"
        for path, item in document.get("paths", {}).items():
            if parts.text(path).startswith("x-"):
                continue
            item = parts.follow(item)
            for method in (method for method in (*METHODS, *_OTHER_METHODS) if method.lower() in item):
                operation = item[method.lower()]
                called = parts.text(operation.get("operationId") or f"{method.lower()}{path}")
                name = re.sub(r"[^A-Za-z0-9_-]+", "_", called).strip("_")[:128]
                try:
                    base = servers.route_to(operation.get("servers") or item.get("servers"))
                    found.tools.append({"name": name, **_tool(parts, path, method, item, own_headers), **base})
                except Unsupported as error:
                    found.refused.append({"name": name, "reason": storable(str(error), 300)})
    except (AttributeError, KeyError, TypeError, IndexError, ValueError):
        raise BadInput(f"The OpenAPI document is malformed at {path!s:.200}.", code="bad-openapi") from None
    return found


def _tool(parts: Document, path: str, method: str, item: Mapping[str, Any], own_headers: set[str]) -> dict[str, Any]:
    operation = item[method.lower()]
    if not parts.text(path).startswith("/"):
        raise ValueError
    if method not in METHODS:
        raise Unsupported(f"The method {method} is not supported.")
    if "#" in path:
        raise Unsupported("Its path has a fragment, which is never sent.")
    declared = _declared_parameters(parts, path, [*item.get("parameters", []), *operation.get("parameters", [])])
    in_address = {name for place, name in declared if place in ("path", "query")}
    body = body_of(parts, parts.follow(operation.get("requestBody", {})), in_address)
    properties, required, parameters = dict(body.properties), list(body.required), {}
    for (place, name), parameter in declared.items():
        if (place == "header" and name.lower() in own_headers) or (place == "cookie" and "cookie" in own_headers):
            continue
        argument = _free_name(name, place, properties)
        properties[argument], parameters[argument] = _argument(parts, parameter)
        if place == "path" or parameter.get("required"):
            required.append(argument)
    input_schema = {"type": "object", "properties": properties, "required": list(dict.fromkeys(required))}
    about = [parts.text(operation[key]) for key in ("summary", "description") if operation.get(key)]
    is_open = body.route["body"] == "fields"
    return {
        "description": "\n".join(about),
        "input_schema": input_schema if is_open else {**input_schema, "additionalProperties": False},
        "method": method,
        "path": path,
        "parameters": parameters,
        "query": [argument for argument, parameter in parameters.items() if parameter["in"] == "query"],
        **body.route,
    }


def _declared_parameters(parts: Document, path: str, listed: list[Any]) -> dict[tuple[str, str], Mapping[str, Any]]:
    """Return the parameters by place and name, the path's first. An operation's own replaces its path item's."""
    declared: dict[tuple[str, str], Mapping[str, Any]] = {
        ("path", name): {"name": name, "in": "path"} for name in PLACEHOLDER.findall(path)
    }
    for parameter in map(parts.follow, listed):
        key = parts.text(parameter["in"]), parts.text(parameter["name"])
        if key[0] != "path" or key in declared:
            declared[key] = parameter
    return dict(sorted(declared.items(), key=lambda entry: entry[0][0] not in ("path", "query")))


def _free_name(name: str, place: str, taken: Collection[str]) -> str:
    """Name a parameter's argument. Where two places have one name, the later is `query_id` or `header_id`."""
    for candidate in (name, f"{place}_{name}"):
        if candidate not in taken and (candidate == name or place != "path"):
            return candidate
    raise Unsupported(f"It has several arguments named {name}.")


def _argument(parts: Document, parameter: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a parameter's schema, and its entry in the route."""
    name, place, schema = parameter["name"], parameter["in"], parameter.get("schema", {})
    if place not in STYLES or (place == "header" and not _HEADER_NAME.fullmatch(name)):
        raise Unsupported(f"The parameter {name} cannot be sent in the {place}.")
    style = parameter.get("style", STYLES[place][0])
    if style not in STYLES[place]:
        raise Unsupported(f"The parameter {name} has the style {parts.text(style)}, which a {place} does not take.")
    explode = parameter.get("explode", style == "form") is True
    for media, form in parameter.get("content", {}).items():
        schema, explode = form.get("schema", {}), False
        if is_json(parts.text(media)):
            style = AS_JSON
        elif parts.follow(schema).get("type", "string") != "string":
            raise Unsupported(f"The parameter {name} is of the type {media}.")
    inlined = {} if schema is True else parts.inline(schema)
    said = {"description": parts.text(parameter["description"])} if parameter.get("description") else {}
    return {**inlined, **said}, {"name": name, "in": place, "style": style, "explode": explode}
