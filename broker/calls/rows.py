"""Holds the write buffer of the table of calls. Inside a block of the log, every read of that table goes through it."""

from typing import NamedTuple

from django.db.models import QuerySet

from airlock_core.db import sql
from airlock_core.db.writes import Writes
from broker.models import Call
from evidence.log.appending import Appender

_FORGET_PROPOSALS = """
UPDATE broker_call SET awaits_collection = false WHERE run_id = %s AND awaits_collection AND is_local AND due IS NULL"""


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
    is_local: bool = False


class CallRows:
    def __init__(self, log: Appender) -> None:
        self._log = log
        self._new: list[NewCall] = []
        self._closed: list[tuple[str, int, str]] = []
        self._moved_on: set[str] = set()

    def add(self, call: NewCall) -> None:
        self._new.append(call)

    def close(self, call_id: str, state: str, seq: int) -> None:
        self._closed.append((state, seq, call_id))

    def forget_proposals(self, run: str) -> None:
        """Note that a run's agent has acted on the local calls that were decided so far."""
        self._moved_on.add(run)

    def has_key(self, idempotency_key: str) -> bool:
        return any(call.idempotency_key == idempotency_key for call in self._new)

    def with_key(self, idempotency_key: str) -> tuple[str, str] | None:
        """Return the id and the fingerprint of the call that was made under this key, if one was."""
        if self.has_key(idempotency_key):
            self._log.flush()
        found = sql.rows("SELECT id, request_print FROM broker_call WHERE idempotency_key = %s", [idempotency_key])
        return found[0] if found else None

    def query(self) -> QuerySet[Call]:
        """Return the log's calls as they stand, with all that this block has added or closed."""
        self._log.flush()
        return Call.objects.filter(log_id=self._log.log_id)

    def flush(self, writes: Writes) -> None:
        writes.change(_FORGET_PROPOSALS, [(run,) for run in self._moved_on])
        writes.insert("broker_call", NewCall._fields, self._new)
        writes.change("UPDATE broker_call SET state = %s, last_seq = %s, due = NULL WHERE id = %s", self._closed)
