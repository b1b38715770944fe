"""Tells which spans lie inside which."""

from collections import defaultdict
from collections.abc import Sequence

from evidence.traces.telemetry.sightings import Sighting

_Key = tuple[str, str]


class Nesting:
    """Numbers the spans in the order of a walk through their tree, so that ancestry is a comparison of numbers."""

    def __init__(self, sightings: Sequence[Sighting]) -> None:
        by_key = {(seen.trace, seen.id): seen for seen in sightings}
        children: defaultdict[_Key | None, list[_Key]] = defaultdict(list)
        for key, seen in by_key.items():
            children[(seen.trace, seen.parent) if (seen.trace, seen.parent) in by_key else None].append(key)
        self._first: dict[_Key, int] = {}
        self._last: dict[_Key, int] = {}
        self._depth: dict[_Key, int] = {}
        self._in_a_tool: set[_Key] = set()
        pending = [(key, 0) for key in children[None]]
        while pending:
            key, depth = pending.pop()
            if key in self._first:
                self._last[key] = len(self._first)
                continue
            self._first[key], self._depth[key] = len(self._first), depth
            pending += [(key, depth), *((child, depth + 1) for child in children[key])]
            if by_key[key].execution or key in self._in_a_tool:
                self._in_a_tool.update(children[key])

    def depth(self, seen: Sighting) -> int:
        return self._depth.get((seen.trace, seen.id), 0)

    def is_in_a_tool(self, seen: Sighting) -> bool:
        return (seen.trace, seen.id) in self._in_a_tool

    def is_ancestor(self, outer: Sighting, inner: Sighting) -> bool:
        key, position = (outer.trace, outer.id), self._first.get((inner.trace, inner.id), -1)
        return key in self._first and self._first[key] < position < self._last[key]

    def encloses(self, outer: Sighting, inner: Sighting) -> bool:
        """Tell whether one span encloses another.

        Two instrumentations of one request are often siblings, so their times count too.
        """
        in_time = outer.trace == inner.trace and outer.start <= inner.start and inner.end <= outer.end
        return in_time or self.is_ancestor(outer, inner)
