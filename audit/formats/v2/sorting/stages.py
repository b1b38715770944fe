"""Where the tasks of a stage are done, and where they put their pieces for later stages."""

import gc
import pickle
import sqlite3
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

import zstandard

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


class Piece(NamedTuple):
    topic: str
    bucket: int
    value: Any


Task = Callable[[int], Iterable[Piece]]
"""It is given its number. Done twice, it gives the same pieces."""


class Stages(Protocol):
    def run(self, stage: str, tasks: int, task: Task) -> None:
        """Return once each of the stage's tasks has been done, here or elsewhere."""

    def read(self, topic: str, bucket: int = 0) -> Iterator[Any]:
        """Yield the values of a topic's pieces, in the order of the tasks that gave them."""


def bucket_of(key: str, buckets: int) -> int:
    return zlib.crc32(key.encode()) % buckets


def packed(value: Any) -> bytes:
    return zstandard.compress(pickle.dumps(value, pickle.HIGHEST_PROTOCOL), 1)


def unpacked(data: bytes) -> Any:
    """Give this only what `packed` gave in this process, or what the service has sealed."""
    return pickle.loads(zstandard.decompress(data))


@contextmanager
def collecting_less() -> Iterator[None]:
    """Collect garbage less often within this block.

    A task makes many objects and no cycles, so looking for cycles as often as usual only wastes time.
    """
    usual = gc.get_threshold()
    gc.set_threshold(max(usual[0], _OBJECTS_BETWEEN_COLLECTIONS), *usual[1:])
    try:
        yield
    finally:
        if usual[0] < _OBJECTS_BETWEEN_COLLECTIONS:
            gc.set_threshold(*usual)


class OneAfterAnother:
    """Does every task here. Pieces go to a nameless SQLite database, which spills to disk past its small cache."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.executescript(
            "PRAGMA journal_mode = OFF; CREATE TABLE piece (topic, bucket, data);"
            "CREATE INDEX by_topic ON piece (topic, bucket)"
        )

    @collecting_less()
    def run(self, stage: str, tasks: int, task: Task) -> None:
        for number in range(tasks):
            for topic, bucket, value in task(number):
                with self._database:
                    self._database.execute("INSERT INTO piece VALUES (?, ?, ?)", (topic, bucket, packed(value)))

    def read(self, topic: str, bucket: int = 0) -> Iterator[Any]:
        query = "SELECT rowid FROM piece WHERE topic = ? AND bucket = ? ORDER BY rowid"
        for row in self._database.execute(query, (topic, bucket)).fetchall():
            yield unpacked(self._database.execute("SELECT data FROM piece WHERE rowid = ?", row).fetchone()[0])
