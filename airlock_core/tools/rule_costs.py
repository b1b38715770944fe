"""How many steps a rule's loops can take on given values. The engine cannot be stopped, so this is found beforehand."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

LOOP = re.compile(r"\.\s*(all|exists|exists_one|filter|map)\s*\(\s*([A-Za-z_]\w*)")
_PATH_BEFORE = re.compile(r"(?<![\w.])[A-Za-z_]\w*(?:\.\w+)*$")
_COPIES_A_STEP = 5
"""`map` and `filter` copy their result so far for each item. A copied item takes about a fifth of a step."""


class _Loop(NamedTuple):
    start: int
    end: int
    copies: bool
    path: list[str]
    """What it runs over, if that is a plain name with fields."""


class Loops:
    def __init__(self, code: str) -> None:
        """Read the loops of a rule, whose `code` must have no strings or comments."""
        code = re.sub(r"\s*\.\s*", ".", code)
        found = list(LOOP.finditer(code))
        variables = {match[2] for match in found}
        self._loops = []
        for match in found:
            named = _PATH_BEFORE.search(code[: match.start()])
            path = named[0].split(".") if named and named[0].partition(".")[0] not in variables else []
            self._loops.append(_Loop(match.start(), _closing(code, match.end()), match[1] in ("filter", "map"), path))
        self._literal_items, self._joined_lists = code.count(",") + 1, code.count("+") + 1

    def steps_on(self, values: Mapping[str, Any]) -> int:
        """Bound the rule's steps from above. A loop over an unknown list is taken to run over the longest one."""
        sizes = [_size_at(loop.path, values) for loop in self._loops]
        longest = max(_longest(values.values()), self._literal_items) * self._joined_lists if None in sizes else 0
        counted = [(loop, longest if size is None else size) for loop, size in zip(self._loops, sizes, strict=True)]
        return sum(
            math.prod(items for outer, items in counted if outer.start <= loop.start < outer.end)
            * (1 + own // _COPIES_A_STEP * loop.copies)
            for loop, own in counted
        )


def _closing(code: str, inside: int) -> int:
    depth = 1
    for at in range(inside, len(code)):
        depth += (code[at] == "(") - (code[at] == ")")
        if not depth:
            return at
    return len(code)


def _size_at(path: list[str], values: Any) -> int | None:
    if not path or path[0] not in values:
        return None
    for name in path:
        values = values.get(name) if isinstance(values, Mapping) else None
    return len(values) if isinstance(values, Mapping | list | tuple) else 0


def _longest(values: Iterable[Any]) -> int:
    longest, waiting = 0, list(values)
    while waiting:
        if isinstance(value := waiting.pop(), Mapping | list | tuple):
            longest = max(longest, len(value))
            waiting += value.values() if isinstance(value, Mapping) else value
    return longest
