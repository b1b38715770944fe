"""Puts the parts that a schema refers to in their places, within a budget."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from airlock_core.errors import BadInput, TooLarge

_MAX_DEPTH = 40
_CHARACTERS_A_PART = 64
_DYNAMIC = ("$dynamicRef", "$recursiveRef")


class Inliner:
    """Puts references in place.

    A cycle is cut to "anything". A long text counts as several parts, since each use of it will be written out.
    """

    def __init__(self, document: Mapping[str, Any], max_parts: int) -> None:
        self._document, self._max_parts, self.parts = document, max_parts, 0

    def count(self, node: Any) -> None:
        self.parts += 1 + (len(node) // _CHARACTERS_A_PART if isinstance(node, str) else 0)
        if self.parts > self._max_parts:
            raise TooLarge(f"The document has over {self._max_parts:,} parts once its references are put in place.")

    def follow(self, node: Any) -> Any:
        """Return what a reference leads to.

        A reference that leads nowhere raises a LookupError, a TypeError or a ValueError.
        """
        for _ in range(_MAX_DEPTH):
            if not isinstance(node, dict) or not isinstance(node.get("$ref"), str):
                return node
            self.count(node["$ref"])
            start, *steps = unquote(node["$ref"]).split("/")
            if start != "#":
                raise BadInput("The document refers to another file. Bundle it into one.", code="bad-openapi")
            node = self._document
            for step in steps:
                node = node[int(step) if isinstance(node, list) else step.replace("~1", "/").replace("~0", "~")]
        raise ValueError

    def inline(self, node: Any, within: tuple[int, ...] = ()) -> Any:
        if isinstance(node, dict) and isinstance(node.get("$ref"), str):
            inlined = self.inline(self.follow(node), within)
            is_read_only = node.get("readOnly") is True and isinstance(inlined, dict)
            return {**inlined, "readOnly": True} if is_read_only else inlined
        if not isinstance(node, dict | list | str | int | float | None):
            node = str(node)
        self.count(node)
        if not isinstance(node, dict | list):
            return node
        if id(node) in within or len(within) > _MAX_DEPTH:
            return {} if isinstance(node, dict) else []
        within = (*within, id(node))
        if isinstance(node, list):
            return [self.inline(item, within) for item in node]
        kept = ((str(key), item) for key, item in node.items() if key not in _DYNAMIC)
        return _as_json_schema({self.inline(key): self.inline(item, within) for key, item in kept})


def _as_json_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """Rewrite an OpenAPI schema as JSON Schema. OpenAPI 3.0 spells two things its own way."""
    if schema.get("nullable") is True and isinstance(schema.get("type"), str):
        schema["type"] = [schema["type"], "null"]
    for exclusive, limit in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and limit in schema:
            schema[exclusive] = schema.pop(limit)
    return schema
