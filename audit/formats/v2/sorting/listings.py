"""Hands the inventories' jobs to parts, so that all the names which lead to one job lead to one part."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from audit.formats.v2.sorting.stages import Piece
from audit.inventories.jobs import Job

_JOBS_AT_ONCE = 50_000

Row = tuple[int, int, tuple[Any, ...]]
"""It holds the number of an upload, a job's place in that upload, and the job's fields."""


def _hash_of(name: str) -> int:
    return zlib.crc32(name.encode())


class Names:
    """Groups the names of one job, such as a Slurm array task's two ids.

    It keeps only hashes of the names that have an alias. Two names with one hash share a part, which does no harm.
    """

    def __init__(self, parts: int, pairs: Iterable["array[int]"] = ()) -> None:
        self._parts = parts
        ends = np.concatenate([np.zeros(0, np.uint32), *(np.frombuffer(each, np.uint32) for each in pairs)])
        self._hashes = self._groups = np.unique(ends)
        if len(ends):
            from scipy.sparse import coo_array, csgraph  # they are slow to load, and most inventories have no alias

            places, count = np.searchsorted(self._hashes, ends).astype(np.int32), len(self._hashes)
            links = coo_array((np.ones(len(ends) // 2, bool), (places[::2], places[1::2])), shape=(count, count))
            self._groups = csgraph.connected_components(links, directed=False)[1]

    @property
    def has_aliases(self) -> bool:
        return bool(len(self._hashes))

    def parts_of(self, names: list[str]) -> list[int]:
        hashes = np.fromiter(map(_hash_of, names), np.uint32, len(names))
        if self.has_aliases:
            places = np.searchsorted(self._hashes, hashes) % len(self._hashes)
            hashes = np.where(self._hashes[places] == hashes, self._groups[places], hashes)
        return list((hashes % self._parts).tolist())


def by_part(topic: str, rows: Iterable[Row], names: Names) -> Iterator[Piece]:
    """Give the rows by the parts of their ids, and the pairs of each id with its aliases."""
    unread = iter(rows)
    while some := list(islice(unread, _JOBS_AT_ONCE)):
        found, pairs = defaultdict(list), array("I")
        for part, row in zip(names.parts_of([row[2][0] for row in some]), some, strict=True):
            found[part].append(row)
            for alias in row[2][_ALIASES]:
                pairs.extend((_hash_of(row[2][0]), _hash_of(alias)))
        yield from (Piece(topic, part, each) for part, each in found.items())
        yield Piece(f"aliases of {topic}", 0, pairs)


_ALIASES = Job._fields.index("aliases")
