"""The table of calls, for one block of a log: new calls and their outcomes are written when it is flushed."""

from typing import NamedTuple

from airlock_core.db.writes import Writes
from evidence.appending import Appender


class NewCall(NamedTuple):
    id: str
    log_id: int
    run_id: str
    seq: int
    last_seq: int
    tool: str
    decision: str
    state: str
    price: int
    time: int
    due: int | None
    request_print: str
    idempotency_key: str | None
    awaits_collection: bool


class CallRows:
    def __init__(self, log: Appender) -> None:
        self._new: list[NewCall] = []
        self._closed: list[tuple[str, int, str]] = []

    def add(self, call: NewCall) -> None:
        self._new.append(call)

    def close(self, call_id: str, state: str, seq: int) -> None:
        self._closed.append((state, seq, call_id))

    def has_key(self, idempotency_key: str) -> bool:
        return any(call.idempotency_key == idempotency_key for call in self._new)

    def flush(self, writes: Writes) -> None:
        writes.insert("broker_call", NewCall._fields, self._new)
        writes.change("UPDATE broker_call SET state = %s, last_seq = %s, due = NULL WHERE id = %s", self._closed)
