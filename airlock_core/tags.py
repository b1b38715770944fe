"""What a tool can do, as four tags, and a first guess at them from its name and MCP annotations."""

import re
from collections.abc import Mapping
from enum import StrEnum
from typing import Any


class Tag(StrEnum):
    READS_UNTRUSTED = "reads_untrusted"
    READS_PRIVATE = "reads_private"
    WRITES_EXTERNAL = "writes_external"
    DESTRUCTIVE = "destructive"


ALL_TAGS = frozenset(Tag)
"""What a tool is taken to do until a person has confirmed its tags."""

_READING = {"get", "list", "read", "search", "find", "fetch", "query", "check", "show", "view", "lookup", "describe"}
_DESTROYING = {"delete", "remove", "drop", "destroy", "cancel", "purge", "wipe", "erase", "revoke", "kill"}
_WRITING = {"send", "post", "create", "update", "add", "write", "set", "put", "upload", "publish", "pay", "share"}


def suggest_tags(name: str, annotations: Mapping[str, Any] | None = None) -> frozenset[Tag]:
    """Advice only: annotations are the tool server's own word."""
    hints = annotations or {}
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.rpartition(".")[2]).lower())
    verb = next((word for word in words if word in _READING | _DESTROYING | _WRITING), None)
    if verb in _DESTROYING or hints.get("destructiveHint") is True:
        return frozenset({Tag.WRITES_EXTERNAL, Tag.DESTRUCTIVE})
    if verb in _WRITING:
        return frozenset({Tag.WRITES_EXTERNAL})
    if verb in _READING or hints.get("readOnlyHint") is True:
        return frozenset({Tag.READS_UNTRUSTED, Tag.READS_PRIVATE})
    return ALL_TAGS
