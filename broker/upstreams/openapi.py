"""Reads an HTTP API's tools from its OpenAPI 3 document: each operation is one."""

import re
from collections.abc import Mapping
from typing import Any

from airlock_core.errors import BadInput
from broker.tools.schema_references import Inliner
from broker.upstreams.http_api import METHODS

MAX_PARTS = 1_000_000


def tools_in(document: Any) -> list[dict[str, Any]]:
    """Return a document's operations in the form of tools listed by hand, with `query` and `body` saying where each
    argument goes.
    """
    if not isinstance(document, dict) or not str(document.get("openapi", "")).startswith("3."):
        raise BadInput("That is not an OpenAPI 3 document.", code="bad-openapi")
    inliner, tools, path = Inliner(document, MAX_PARTS), [], "paths"
    try:
        for path, item in document.get("paths", {}).items():
            item = inliner.follow(item)
            tools += [_tool(inliner, path, method, item) for method in METHODS if method.lower() in item]
    except (AttributeError, KeyError, TypeError, IndexError, ValueError):
        raise BadInput(f"The OpenAPI document is malformed at {path!s:.200}.", code="bad-openapi") from None
    return tools


def _tool(inliner: Inliner, path: str, method: str, item: Mapping[str, Any]) -> dict[str, Any]:
    operation = item[method.lower()]
    if not _text(inliner, path).startswith("/"):
        raise ValueError
    properties, required, query = {}, [], []
    for parameter in map(inliner.follow, [*item.get("parameters", []), *operation.get("parameters", [])]):
        inliner.count(parameter)
        if parameter["in"] in ("path", "query"):
            name, said = _text(inliner, parameter["name"]), _text(inliner, parameter.get("description") or "")
            properties[name] = {
                **inliner.inline(parameter.get("schema", {})),
                **({"description": said} if said else {}),
            }
            if parameter["in"] == "path" or parameter.get("required"):
                required.append(name)
            if parameter["in"] == "query":
                query.append(name)
    request, body = inliner.follow(operation.get("requestBody", {})), ""
    forms = request.get("content", {}).items()
    if media := next((form for kind, form in forms if "json" in _text(inliner, kind)), None):
        schema = inliner.inline(media.get("schema", {}))
        if schema.get("properties") and not schema["properties"].keys() & properties.keys():
            body = "fields"
            properties |= schema["properties"]
            required += schema.get("required", [])
        else:
            body, properties["body"] = "whole", schema
            if request.get("required"):
                required.append("body")
    input_schema = {"type": "object", "properties": properties, "required": list(dict.fromkeys(required))}
    called = _text(inliner, operation.get("operationId") or f"{method.lower()}{path}")
    about = [_text(inliner, operation[key]) for key in ("summary", "description") if operation.get(key)]
    return {
        "name": re.sub(r"[^A-Za-z0-9_-]+", "_", called).strip("_")[:128],
        "description": "\n".join(about),
        "input_schema": input_schema if body == "fields" else {**input_schema, "additionalProperties": False},
        **{"method": method, "path": path, "query": query, "body": body},
    }


def _text(inliner: Inliner, value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    inliner.count(value)
    return value
