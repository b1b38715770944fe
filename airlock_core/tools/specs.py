"""TOOLS.json: a lab's tools, with their schemas and confirmed tags."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from airlock_core.errors import BadInput, Problem, TooLarge
from airlock_core.parsing.encodings import decode
from airlock_core.tools.tags import Tag

MAX_TOOLS_BYTES = 16 << 20
_MAX_PROBLEMS = 50


@dataclass(frozen=True, slots=True)
class ToolSpec:
    name: str
    description: str = ""
    input_schema: dict[str, Any] = field(default_factory=dict)
    tags: frozenset[Tag] | None = None
    """None until a person has confirmed them; an empty set says that the tool has none."""


def read_tools_file(path: Path) -> list[ToolSpec]:
    """Read a list of tools in Airlock's form, as an MCP `tools/list` answer, or as OpenAI's function list."""
    items = _load(path)
    if isinstance(items, dict):
        items = items.get("tools")
    if not isinstance(items, list):
        raise BadInput(f'{path} must hold a list of tools, such as [{{"name": "mail.send", "tags": []}}].')
    tools: dict[str, ToolSpec] = {}
    problems = []
    for number, item in enumerate(items, 1):
        try:
            tool = _tool(item)
            if tools.setdefault(tool.name, tool) != tool:
                raise BadInput(f"{tool.name!r} is listed twice, differently")
        except BadInput as error:
            problems.append(Problem(f"tool {number}", error.detail))
    if problems:
        raise BadInput(f"{path} could not be read as tools.", problems=problems[:_MAX_PROBLEMS])
    return list(tools.values())


def _load(path: Path) -> Any:
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_TOOLS_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    if len(data) > MAX_TOOLS_BYTES:
        raise TooLarge(f"{path} is larger than {MAX_TOOLS_BYTES >> 20} MiB.")
    try:
        return json.loads(decode(data))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not valid JSON: {error}") from None


def _tool(item: Any) -> ToolSpec:
    if isinstance(item, dict) and isinstance(item.get("function"), dict):
        item = {**item, **item["function"]}
    if not isinstance(item, dict) or not isinstance(item.get("name"), str) or not item["name"].strip():
        raise BadInput('a tool must be an object with a "name"')
    name, description, tags = item["name"].strip(), item.get("description") or "", item.get("tags")
    schema = item.get("input_schema") or item.get("inputSchema") or item.get("parameters") or {}
    if not isinstance(description, str) or not isinstance(schema, dict):
        raise BadInput(f"{name!r}: description must be text, and input_schema an object")
    if tags is not None and (not isinstance(tags, list) or any(tag not in list(Tag) for tag in tags)):
        raise BadInput(f"{name!r}: tags must be a list from {', '.join(Tag)}; found {str(tags)[:80]}")
    return ToolSpec(name, description, schema, None if tags is None else frozenset(map(Tag, tags)))
