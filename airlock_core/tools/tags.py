"""What a tool can do, as four tags, and a first guess at them from its name and MCP annotations."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from airlock_core.tools.verbs import Action, tool_actions


class Tag(StrEnum):
    READS_UNTRUSTED = "reads_untrusted"
    READS_PRIVATE = "reads_private"
    WRITES_EXTERNAL = "writes_external"
    DESTRUCTIVE = "destructive"


ALL_TAGS = frozenset(Tag)
"""What a tool is taken to do until a person has confirmed its tags."""


def suggest_tags(name: str, annotations: Mapping[str, Any] | None = None) -> frozenset[Tag]:
    """Guess a tool's tags. Annotations are its server's own word, so they never overrule a name that says worse."""
    hints = annotations or {}
    actions = tool_actions(name)
    if Action.RUN in actions:
        return ALL_TAGS
    if Action.DELETE in actions or hints.get("destructiveHint") is True:
        return frozenset({Tag.WRITES_EXTERNAL, Tag.DESTRUCTIVE})
    if actions == {Action.VISIT}:  # an address can carry data out
        return frozenset({Tag.READS_UNTRUSTED, Tag.WRITES_EXTERNAL})
    if actions - {Action.READ}:
        return frozenset({Tag.WRITES_EXTERNAL})
    if hints.get("readOnlyHint") is True or (actions and hints.get("readOnlyHint") is not False):
        return frozenset({Tag.READS_UNTRUSTED, Tag.READS_PRIVATE})
    return ALL_TAGS
