"""Adding up the tallies of parts. The sum is the same however the parts were cut, and in whatever order they come."""

import heapq
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, Generic, Self, TypeVar

Item = TypeVar("Item", bound=tuple)


@dataclass
class Summed:
    """Lets records be added field by field.

    The fields may be numbers, counters, sets, other such records, and dictionaries of them.
    """

    def add(self, other: Self) -> None:
        for each in fields(self):
            setattr(self, each.name, _sum(getattr(self, each.name), getattr(other, each.name)))


def _sum(own: Any, other: Any) -> Any:
    if isinstance(own, int):
        return own + other
    if isinstance(own, Counter | set):
        own.update(other)
    elif isinstance(own, dict):
        for key, value in other.items():
            own[key] = _sum(own[key], value) if key in own else value
    else:
        own.add(other)
    return own


Record = TypeVar("Record", bound=Summed)


def total_of(records: Iterable[Record]) -> Record:
    """Add up one or more records, keeping only the running total."""
    remaining = iter(records)
    total = next(remaining)
    for record in remaining:
        total.add(record)
    return total


@dataclass
class Lowest(Generic[Item]):
    """Keeps the lowest `size` of all the items that were offered, in order."""

    size: int
    items: list[Item] = field(default_factory=list)

    def offer(self, items: Iterable[Item]) -> Self:
        self.items = heapq.nsmallest(self.size, [*self.items, *items])
        return self

    def add(self, other: "Lowest[Item]") -> None:
        self.offer(other.items)
