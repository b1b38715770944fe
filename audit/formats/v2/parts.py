"""Splitting trees and jobs into parts that can be counted alone: all that could match each other stay together."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field

from audit.formats.v2.jobs import Listing
from audit.formats.v2.runs import Run


@dataclass
class Part:
    trees: list[Run] = field(default_factory=list)
    """They are in the order of the log."""
    listings: list[Listing] = field(default_factory=list)
    """They are in the order of their uploads."""


class Names:
    """Groups the names that lead to one job, such as a Slurm array task's two ids."""

    def __init__(self) -> None:
        self._leads_to: dict[str, str] = {}

    def join(self, name: str, other: str) -> None:
        first, second = sorted((self.group_of(name), self.group_of(other)))
        if first != second:
            self._leads_to[second] = first

    def group_of(self, name: str) -> str:
        passed = []
        while name in self._leads_to:
            passed.append(name)
            name = self._leads_to[name]
        self._leads_to.update(dict.fromkeys(passed, name))
        return name


def part_number(key: str, parts: int) -> int:
    return zlib.crc32(key.encode()) % parts


def split(trees: Iterable[Run], listings: Iterable[Listing], count: int) -> list[Part]:
    """A run that names no job goes by its content, so that its copies are in the same part."""
    parts, names, listings = [Part() for _ in range(count)], Names(), list(listings)
    for _, job in listings:
        for alias in job.aliases:
            names.join(job.id, alias)
    for listing in listings:
        parts[part_number(names.group_of(listing.job.id), count)].listings.append(listing)
    for tree in trees:
        key = names.group_of(tree.job_id) if tree.job_id else tree.content or tree.id
        parts[part_number(key, count)].trees.append(tree)
    return parts
