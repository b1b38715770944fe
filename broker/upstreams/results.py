"""Builds MCP tool results, the one form in which every call's outcome is logged."""

from typing import Any

from airlock_core.errors import Unreachable


def error_result(text: str) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": text}], "isError": True}


def checked_result(result: Any) -> dict[str, Any]:
    """Return an MCP server's result, whole, less what only concerns the connection that it came on."""
    from mcp_types import CallToolResult

    if not isinstance(result, dict):
        raise Unreachable("Its reply is not a tool result.", code="malformed-reply")
    if result.get("resultType", "complete") != "complete":
        return error_result("The tool asked for more input (input_required), which cannot be given through Airlock.")
    kept = {"content": [], **{key: value for key, value in result.items() if key != "resultType"}}
    if isinstance(meta := kept.pop("_meta", None), dict):
        own = {key: value for key, value in meta.items() if not key.startswith("io.modelcontextprotocol/")}
        kept |= {"_meta": own} if own else {}
    try:
        CallToolResult.model_validate(kept)
    except ValueError:
        raise Unreachable("Its reply is not a valid tool result.", code="malformed-reply") from None
    return kept
