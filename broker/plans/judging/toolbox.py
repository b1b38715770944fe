"""Describes a run's tools, as a script names them and as the analysis treats them."""

import re
from collections.abc import Iterable, Mapping

from airlock_core.tools.specs import ToolSpec
from airlock_core.tools.tags import ALL_TAGS, Tag
from airlock_core.tools.verbs import Action, tool_actions

_ADDRESS = re.compile(r"(?i)url|uri\b|href|link|endpoint|host|domain|site|address|webhook|\*")


def script_name(name: str) -> str:
    """Return a tool's name in a script. `my-wiki.pages.get` is written `tools.my_wiki.pages_get`."""
    return ".".join(re.sub(r"[^A-Za-z0-9_$]|^(?=\d)", "_", part) for part in name.split(".", 1))


def tags_of(tool: ToolSpec) -> frozenset[Tag]:
    return ALL_TAGS if tool.tags is None else tool.tags


def sends_out(tool: ToolSpec, argument: str) -> bool:
    """Tell whether this argument of a read goes to someone outside.

    A tool that also reads private data works inside the lab's own accounts, so only its addresses leave them.
    """
    tags = tags_of(tool)
    if Tag.READS_UNTRUSTED not in tags:
        return False
    if Tag.READS_PRIVATE not in tags or Action.VISIT in tool_actions(tool.name):
        return True
    if argument == "*" and (known := tool.input_schema.get("properties")):
        return any(_ADDRESS.search(name) for name in known)
    return bool(_ADDRESS.search(argument))


class Toolbox:
    def __init__(self, tools: Iterable[ToolSpec], vetted: Mapping[str, str] | None = None) -> None:
        self.vetted = vetted or {}
        spelled: dict[str, list[ToolSpec]] = {}
        for tool in tools:
            spelled.setdefault(script_name(tool.name), []).append(tool)
        self.by_name = {
            name: tool for name, alike in spelled.items() for tool in alike if len(alike) == 1 or tool.name == name
        }
        self.storing = {name for name, tool in self.by_name.items() if _may_store(tool)}


def _may_store(tool: ToolSpec) -> bool:
    actions = tool_actions(tool.name)
    if actions:
        return bool(set(actions) - {Action.READ, Action.VISIT})
    return not tags_of(tool) & {Tag.READS_PRIVATE, Tag.READS_UNTRUSTED}
