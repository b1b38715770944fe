"""Fits a tool's definition and results to the client's version of MCP, which may be older than its server's.

A client refuses a whole list of tools for one definition that its version does not allow.
"""

import json
from typing import Any

from mcp_types.version import MODERN_PROTOCOL_VERSIONS


def fitted_definition(definition: dict[str, Any], version: str) -> dict[str, Any]:
    fitted = {key: value for key, value in definition.items() if key != "outputSchema"}
    fitted["inputSchema"] = _as_object_schema(definition["inputSchema"])
    if isinstance(output := definition.get("outputSchema"), dict):
        if output.get("type") == "object":
            fitted["outputSchema"] = _as_object_schema(output)
        elif version in MODERN_PROTOCOL_VERSIONS:
            fitted["outputSchema"] = _with_valid_dialect(output)
    return fitted


def fitted_result(result: dict[str, Any], version: str) -> dict[str, Any]:
    """Fit a tool's result to the client's protocol version.

    Before 2026-07-28, structured content can only be an object. Any other value is given as text.
    """
    if version in MODERN_PROTOCOL_VERSIONS or isinstance(result.get("structuredContent", {}), dict):
        return result
    fitted = dict(result)
    as_text = {"type": "text", "text": json.dumps(fitted.pop("structuredContent"), ensure_ascii=False)}
    return {**fitted, "content": fitted.get("content") or [as_text]}


def _with_valid_dialect(schema: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in schema.items() if key != "$schema" or isinstance(value, str)}


def _as_object_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Spell a schema as every version takes it: of the type object, with an object for each property's schema."""
    fitted = {**_with_valid_dialect(schema), "type": "object"}
    if isinstance(properties := fitted.pop("properties", None), dict):
        fitted["properties"] = {name: _as_object(part) for name, part in properties.items()}
    if isinstance(required := fitted.pop("required", None), list):
        fitted["required"] = [name for name in required if isinstance(name, str)]
    return fitted


def _as_object(schema: Any) -> dict[str, Any]:
    if isinstance(schema, dict):
        return schema
    return {"not": {}} if schema is False else {}
