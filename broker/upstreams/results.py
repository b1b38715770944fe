"""Builds MCP tool results, the one form in which every call's outcome is logged, and reads lists of tools."""

from collections.abc import Awaitable, Callable
from typing import Any

from airlock_core.errors import Unreachable

MAX_PAGES = 100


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


async def all_tools(page_at: Callable[[Any], Awaitable[Any]]) -> list[Any]:
    """Gather an MCP server's tools from the pages of its list. The first page's cursor is None."""
    tools: list[Any] = []
    cursor = None
    for _ in range(MAX_PAGES):
        page = await page_at(cursor)
        if not isinstance(page, dict) or not isinstance(page.get("tools"), list):
            raise Unreachable("Its reply is not a list of tools.", code="malformed-reply")
        tools += page["tools"]
        if not (cursor := page.get("nextCursor")):
            return tools
    raise Unreachable(f"Its list of tools goes on past {MAX_PAGES} pages.")
