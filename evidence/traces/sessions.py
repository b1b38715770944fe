"""Helps the readers whose runs are spread over several files: sessions, their sub-agents and their forks."""

import hashlib
import heapq
import json
import os
import pickle
import tempfile
import weakref
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import IO, Any, Protocol, TypeVar

from airlock_core.errors import TooLarge
from evidence.runs.transcripts import Trace
from evidence.traces import limits
from evidence.traces.records import Record

T = TypeVar("T")


class Collector(Protocol):
    """Takes every file of one format in an input, and gives their runs once the input has ended."""

    def add(self, records: Iterable[Record]) -> None: ...

    def traces(self) -> Iterator[Trace]: ...


def collected(collector: Collector, records: Iterable[Record]) -> Iterator[Trace]:
    """Read the runs of one file by itself."""
    collector.add(records)
    yield from collector.traces()


class Shelf:
    """Keeps records by session in a temporary file, so that only the session being read is in memory."""

    def __init__(self) -> None:
        self._file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._offsets: defaultdict[Any, list[int]] = defaultdict(list)
        self._sizes: Counter[Any] = Counter()

    def __contains__(self, session: Hashable) -> bool:
        return session in self._offsets

    def __len__(self) -> int:
        return len(self._offsets)

    def sessions(self) -> list[Any]:
        return list(self._offsets)

    def put(self, session: Hashable, record: Record) -> None:
        self._sizes[session] += record.size
        if self._sizes[session] > limits.MAX_HELD_CHARACTERS:
            raise TooLarge(f"{record.place}: a run may hold {limits.MAX_HELD_CHARACTERS >> 30} GiB.")
        pickled = pickle.dumps(record)
        self._offsets[session].append(self._file.seek(0, os.SEEK_END))
        self._file.write(pickled)

    def records(self, session: Hashable) -> list[Record]:
        found = []
        for offset in self._offsets.get(session, ()):
            self._file.seek(offset)
            found.append(pickle.load(self._file))  # Only this object has ever written to the file.
        return found


def digest_of(*values: Any) -> bytes:
    return hashlib.blake2b(json.dumps(values, sort_keys=True).encode(), digest_size=12).digest()


def in_time_order(streams: Iterable[list[T]], time_of: Callable[[T], Any]) -> Iterator[T]:
    """Interleave streams by their items' ISO times, keeping each one's own order. Ties go to the earlier stream."""

    def timed(stream: list[T]) -> Iterator[tuple[str, T]]:
        latest = ""
        for item in stream:
            latest = max(latest, str(time_of(item) or ""))
            yield latest, item

    return (item for _, item in heapq.merge(*map(timed, streams), key=lambda pair: pair[0]))


def family_of(session: T, children: dict[T, list[T]]) -> list[T]:
    """Return a session and all that descend from it, each once."""
    family, known = [session], {session}
    for member in family:
        for child in children.get(member, ()):
            if child not in known:
                known.add(child)
                family.append(child)
    return family


def families(sessions: list[T], parents: dict[T, Any]) -> Iterator[list[T]]:
    """Group sessions under those whose parent is not among them. Even in a cycle of parents, none is lost."""
    children: dict[T, list[T]] = defaultdict(list)
    present, given = set(sessions), set[T]()
    for session in sessions:
        if session in parents:
            children[parents[session]].append(session)
    roots = [session for session in sessions if session not in parents or parents[session] not in present]
    for root in [*roots, *sessions]:
        if root not in given:
            family = [member for member in family_of(root, children) if member not in given]
            given.update(family)
            yield family
