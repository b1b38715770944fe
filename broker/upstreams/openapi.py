"""Reading an HTTP API's tools from its OpenAPI 3 document: each operation is one."""

import re
from collections.abc import Mapping
from typing import Any

from airlock_core.errors import BadInput, TooLarge
from broker.upstreams.http_api import METHODS

MAX_SCHEMA_NODES = 500_000
_MAX_DEPTH = 40


def tools_in(document: Any) -> list[dict[str, Any]]:
    """In the form of tools listed by hand, with `query` and `body` saying where each argument goes."""
    if not isinstance(document, dict) or not str(document.get("openapi", "")).startswith("3."):
        raise BadInput("That is not an OpenAPI 3 document.", code="bad-openapi")
    inliner, tools, path = _Inliner(document), [], "paths"
    try:
        for path, item in document.get("paths", {}).items():
            item = inliner.follow(item)
            tools += [_tool(inliner, path, method, item) for method in METHODS if method.lower() in item]
    except (AttributeError, KeyError, TypeError, IndexError, ValueError):
        raise BadInput(f"The OpenAPI document is malformed at {path}.", code="bad-openapi") from None
    return tools


def _tool(inliner: "_Inliner", path: str, method: str, item: Mapping[str, Any]) -> dict[str, Any]:
    operation = item[method.lower()]
    if not path.startswith("/"):
        raise ValueError
    properties, required, query = {}, [], []
    for parameter in map(inliner.follow, [*item.get("parameters", []), *operation.get("parameters", [])]):
        if parameter["in"] in ("path", "query"):
            name, said = parameter["name"], {k: parameter[k] for k in ("description",) if k in parameter}
            properties[name] = {**inliner.inline(parameter.get("schema", {})), **said}
            required += [name] * bool(parameter["in"] == "path" or parameter.get("required"))
            query += [name] * (parameter["in"] == "query")
    request, body = inliner.follow(operation.get("requestBody", {})), ""
    if media := next((form for kind, form in request.get("content", {}).items() if "json" in kind), None):
        schema = inliner.inline(media.get("schema", {}))
        if schema.get("properties") and not schema["properties"].keys() & properties.keys():
            body = "fields"
            properties |= schema["properties"]
            required += schema.get("required", [])
        else:
            body, properties["body"] = "whole", schema
            required += ["body"] * bool(request.get("required"))
    input_schema = {"type": "object", "properties": properties, "required": list(dict.fromkeys(required))}
    return {
        "name": re.sub(r"[^A-Za-z0-9_-]+", "_", operation.get("operationId") or f"{method.lower()}{path}").strip("_")[
            :128
        ],
        "description": "\n".join(operation[key] for key in ("summary", "description") if operation.get(key)),
        "input_schema": input_schema if body == "fields" else {**input_schema, "additionalProperties": False},
        **{"method": method, "path": path, "query": query, "body": body},
    }


class _Inliner:
    """Puts referenced schemas in place, since a tool's schema must stand alone. A cycle is cut to "anything"."""

    def __init__(self, document: Mapping[str, Any]) -> None:
        self._document, self._nodes = document, 0

    def follow(self, node: Any) -> Any:
        for _ in range(_MAX_DEPTH):
            if not isinstance(node, dict) or not isinstance(node.get("$ref"), str):
                return node
            if not node["$ref"].startswith("#/"):
                raise BadInput("The OpenAPI document refers to another file. Bundle it into one.", code="bad-openapi")
            steps, node = node["$ref"][2:].split("/"), self._document
            for step in steps:
                node = node[int(step) if isinstance(node, list) else step.replace("~1", "/").replace("~0", "~")]
        raise ValueError

    def inline(self, node: Any, within: tuple[int, ...] = ()) -> Any:
        self._nodes += 1
        if self._nodes > MAX_SCHEMA_NODES:
            raise TooLarge(f"The OpenAPI document's schemas have over {MAX_SCHEMA_NODES:,} parts once put in place.")
        node = self.follow(node)
        if not isinstance(node, dict | list):
            return node if isinstance(node, str | int | float | None) else str(node)
        if id(node) in within or len(within) > _MAX_DEPTH:
            return {} if isinstance(node, dict) else []
        if isinstance(node, list):
            return [self.inline(item, (*within, id(node))) for item in node]
        return _as_json_schema({str(key): self.inline(item, (*within, id(node))) for key, item in node.items()})


def _as_json_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """OpenAPI 3.0 spells two things its own way."""
    if schema.get("nullable") is True and isinstance(schema.get("type"), str):
        schema["type"] = [schema["type"], "null"]
    for exclusive, limit in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and limit in schema:
            schema[exclusive] = schema.pop(limit)
    return schema
