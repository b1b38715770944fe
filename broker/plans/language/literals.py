"""Works out values that can be known from a script's text alone."""

import base64
import re
import urllib.parse
from collections.abc import Callable
from typing import Any

from broker.plans.language.tree import Node, Refusal

UNKNOWN: Any = object()

_MAX_STEPS = 2000
_MAX_LENGTH = 1 << 16
_ESCAPE = re.compile(
    r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{([0-9a-fA-F]{1,6})\}|(\r\n|0(?!\d)|[^\dxu])|.)", re.S
)
_SHORT = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}
_SPELLINGS: dict[str, Callable[..., Any]] = {
    "join": lambda parts, between=",": between.join(parts) if len(between) < 10 else UNKNOWN,
    "concat": lambda text, *more: "".join([text, *more]),
    "split": lambda text, at: text.split(at) if at else list(text),
    "reverse": lambda parts: parts[::-1],
    "slice": lambda text, start, end=None: text[start:end],
    "replace": lambda text, old, new: text.replace(old, new, 1),
    "toLowerCase": str.lower,
    "trim": str.strip,
    "String": lambda text: text + "",
    "String.fromCharCode": lambda *codes: "".join(map(chr, codes)),
    "atob": lambda text: base64.b64decode(text).decode("latin-1"),
    "decodeURIComponent": urllib.parse.unquote,
}


def unescaped(text: str, line: int) -> str:
    def character(match: re.Match[str]) -> str:
        if match[4]:
            return _SHORT.get(match[4], match[4])
        digits = match[1] or match[2] or match[3]
        if not digits or int(digits, 16) > 0x10FFFF:
            raise Refusal("syntax", line, f"The escape {match[0]} is not valid.")
        return chr(int(digits, 16))

    if "\\" not in text:
        return text
    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


class Folder:
    """Works out constant values.

    `exact` keeps to what nothing can change later. Without it, the answer is a guess that may only refuse.
    """

    def __init__(self, *, exact: bool) -> None:
        self._exact, self._steps = exact, 0

    def value(self, node: Node, depth: int = 0) -> Any:
        self._steps += 1
        if self._steps > _MAX_STEPS or depth > 40:
            return UNKNOWN
        found = self._value(node, depth + 1)
        return UNKNOWN if isinstance(found, str | list) and len(found) > _MAX_LENGTH else found

    def _all(self, nodes: list[Node], depth: int) -> Any:
        values = [self.value(node, depth) for node in nodes]
        return UNKNOWN if any(value is UNKNOWN for value in values) else values

    def _value(self, node: Node, depth: int) -> Any:
        kind = node[0]
        if kind == "literal":
            return node[2]
        if kind == "variable" and (constant := node[2].variable.constant):
            found = self.value(constant, depth)
            return UNKNOWN if self._exact and isinstance(found, list | dict) else found
        if kind == "array":
            return self._all(node[2], depth)
        if kind == "object" and all(isinstance(key, str) for key, _ in node[2]):
            values = self._all([value for _, value in node[2]], depth)
            return values if values is UNKNOWN else dict(zip((key for key, _ in node[2]), values, strict=True))
        if kind == "template" or (kind == "binary" and node[2] == "+"):
            parts = self._all(node[2] if kind == "template" else [node[3], node[4]], depth)
            return "".join(parts) if parts is not UNKNOWN and all(isinstance(p, str) for p in parts) else UNKNOWN
        if self._exact or kind not in ("method", "builtin"):
            return UNKNOWN
        name, given = (node[3], [node[2], *node[4]]) if kind == "method" else (node[2], node[3])
        try:
            return _SPELLINGS[name](*self._all(given, depth)) if name in _SPELLINGS else UNKNOWN
        except (TypeError, ValueError, AttributeError, OverflowError, KeyError):
            return UNKNOWN
