"""Writing to a log.

    with appending(log_id) as log:
        ...  # any other writes
        log.append(Kind.RUN_NOTED, {}, run=run_id, payload={"text": text})

The block is one transaction, which holds the log's head. So its entries and its other writes are durable together
or not at all, and no two blocks of one lab overlap: a check made inside one still holds when it commits.
"""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from airlock_core import clock
from airlock_core.db import sql
from airlock_core.db.transactions import Read, Rows, beginning_with
from airlock_core.db.writes import Writes
from evidence.formats.headers import FORMAT_VERSION, Facts, Header, Kind, encode
from evidence.formats.merkle import Frontier, leaf_hash, split_hashes
from evidence.log import payloads
from evidence.runs.rows import Private, RunRows

_COLUMNS = ("log_id", "seq", "kind", "run", "header", "hashes", "payload")
_MOVE_HEAD = "UPDATE evidence_log SET size = %s, last_hash = %s, last_time = %s, peaks = %s WHERE id = %s"


RunsQuery = Callable[[int, list[str]], Read]
"""It is given a log and some of its runs."""


def _head_of(log_id: int) -> Read:
    return f"SELECT size, last_hash, last_time, peaks, sealed_key FROM evidence_log WHERE id = %s{sql.for_update()}", [
        log_id
    ]


def keys_of_runs(log_id: int, runs: list[str]) -> Read:
    return f"SELECT id, sealed_key FROM evidence_run WHERE log_id = %s AND id IN ({sql.marks(runs)})", [log_id, *runs]


class WriteBuffer(Protocol):
    """Keeps some table's rows in memory for a block, so that the writers of a group commit share their statements."""

    def __init__(self, log: "Appender") -> None: ...

    def flush(self, writes: Writes) -> None: ...


Buffer = TypeVar("Buffer", bound=WriteBuffer)


class _Open(threading.local):
    def __init__(self) -> None:
        self.appenders: dict[int, Appender] = {}


_open = _Open()


class Appender:
    def __init__(self, log_id: int, head: tuple[Any, ...] | None = None) -> None:
        size, last_hash, last_time, peaks, sealed_log_key = head or sql.rows(*_head_of(log_id))[0]
        self.log_id = log_id
        self.time: int = max(clock.now(), last_time)
        """The time that this block's entries carry. It never goes back, even if a node's clock does."""
        self._tree = Frontier(size, split_hashes(bytes(peaks)))
        self._last_hash = bytes(last_hash)
        self._rows: list[tuple[Any, ...]] = []
        self._runs = RunRows(log_id)
        self._ciphers: dict[str | None, AESGCM | None] = {}
        self._sealed_keys: dict[str | None, bytes | None] = {None: sealed_log_key}
        self._buffers: dict[type, Any] = {}
        self.expected_runs: Collection[str] = ()
        """Runs that this block is about to write for. Whoever reads one of their rows reads them all."""
        self.read_ahead: dict[RunsQuery, Rows] = {}
        """These were read for the expected runs together with the head, and hold until the next flush."""
        self.may_commit = False

    def rows_of_runs(self, query: RunsQuery, run: str, known: Collection[str | None]) -> Rows:
        """Read a run's rows, and with them those of the expected runs that are not `known` yet."""
        if run in self.expected_runs and query in self.read_ahead:
            return self.read_ahead.pop(query)
        return sql.rows(*query(self.log_id, [each for each in {run, *self.expected_runs} if each not in known]))

    @property
    def size(self) -> int:
        return self._tree.size

    def append(self, kind: Kind, facts: Facts, *, run: str | None = None, payload: Any = None) -> int:
        """Append an entry and return its sequence number. A payload for a run that was erased is not kept."""
        seq, stored, name = self._tree.size, None, str(kind)
        previous = self._last_hash.hex()
        header: Header = {
            "v": FORMAT_VERSION,
            "seq": seq,
            "time": self.time,
            "kind": name,
            "prev": previous,
            "facts": facts,
        }
        if payload is not None and (cipher := self._cipher(run)):
            stored, header["payload"] = payloads.pack(cipher, payload)
        if run:
            header["run"] = run
        leaf = encode(header)
        if run:
            self._runs.note(run, kind, seq, facts)
        self._last_hash = leaf_hash(leaf)
        self._rows.append((self.log_id, seq, name, run, leaf, self._tree.add(self._last_hash), stored))
        return seq

    def register_run(self, run: str, facts: Facts, payload: Any, private: Private) -> int:
        """Append a run's first entry, and give the run a key of its own."""
        self._ciphers[run], sealed_key = payloads.new_key()
        seq = self.append(Kind.RUN_REGISTERED, facts, run=run, payload=payload)
        self._runs.add(run, seq, facts, private, sealed_key)
        return seq

    def know_key(self, run: str, sealed_key: bytes | None) -> None:
        """Remember a run's sealed key, which saves a query for a caller that read the run's row inside this block."""
        self._sealed_keys[run] = sealed_key

    def _cipher(self, run: str | None) -> AESGCM | None:
        if run not in self._ciphers:
            if run and run not in self._sealed_keys:
                self._sealed_keys.update(self.rows_of_runs(keys_of_runs, run, self._sealed_keys))
            self._ciphers[run] = payloads.cipher_of(self._sealed_keys[run])
        return self._ciphers[run]

    def buffer(self, kind: type[Buffer]) -> Buffer:
        """Return this block's buffer of that kind. The next flush writes what it holds, and drops it."""
        if kind not in self._buffers:
            self._buffers[kind] = kind(self)
        return self._buffers[kind]

    def flush(self, *, last: bool = False) -> None:
        """Make what was appended or buffered visible to this transaction's own queries. The `last` may commit it."""
        writes = Writes()
        if self._rows:
            writes.insert("evidence_entry", _COLUMNS, self._rows)
            self._runs.flush(writes)
            head = (self._tree.size, self._last_hash, self.time, b"".join(self._tree.peaks), self.log_id)
            writes.change(_MOVE_HEAD, [head])
        for buffer in self._buffers.values():
            buffer.flush(writes)
        self._rows, self._buffers, self.read_ahead = [], {}, {}
        commits, self.may_commit = last and self.may_commit, self.may_commit and not last
        writes.send(commit=commits)


@contextmanager
def appending(log_id: int, runs: Collection[str] = (), ahead: Collection[RunsQuery] = ()) -> Iterator[Appender]:
    """Yield an appender for the log.

    `runs` are those that the block expects to write for, and the queries in `ahead` are made for them at once.
    """
    if log_id in _open.appenders:
        yield _open.appenders[log_id]
        return
    with beginning_with([_head_of(log_id), *(query(log_id, list(runs)) for query in ahead)]) as (found, may_commit):
        appender = _open.appenders[log_id] = Appender(log_id, found[0][0])
        appender.expected_runs, appender.may_commit = runs, may_commit
        appender.read_ahead = dict(zip(ahead, found[1:], strict=True))
        try:
            yield appender
            appender.flush(last=True)
        finally:
            del _open.appenders[log_id]


def append(log_id: int, kind: Kind, facts: Facts, *, run: str | None = None, payload: Any = None) -> int:
    with appending(log_id) as log:
        return log.append(kind, facts, run=run, payload=payload)
