"""Holds the write buffer of model calls' rows, and of the digests of what their runs have logged."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import islice
from typing import Any, NamedTuple

from django.db.models import QuerySet

from airlock_core.db import sql
from airlock_core.db.writes import Writes
from broker.models import ModelCall
from evidence.log.appending import Appender

_DIGESTS_A_QUERY = 5000
_READ = (
    "SELECT due, reserved_tokens, reserved_cost, input_tokens, output_tokens, cost FROM broker_modelcall WHERE id = %s"
)
_CLOSE = "UPDATE broker_modelcall SET due = NULL, input_tokens = %s, output_tokens = %s, cost = %s WHERE id = %s"
_ADD_USAGE = """
UPDATE broker_grant
SET input_tokens = input_tokens + %s, output_tokens = output_tokens + %s, model_cost = model_cost + %s
WHERE run_id = %s"""
_REMEMBER = "INSERT INTO broker_seenpart (run_id, digest, owed) VALUES (%s, %s, %s) ON CONFLICT DO NOTHING"


class NewModelCall(NamedTuple):
    id: str
    log_id: int
    lineage: str
    model: str
    time: int
    due: int
    reserved_tokens: int
    reserved_cost: int
    input_tokens: int
    output_tokens: int
    cost: int


class Charged(NamedTuple):
    """Holds what a call has been charged so far."""

    due: int | None
    reserved_tokens: int
    reserved_cost: int
    input_tokens: int
    output_tokens: int
    cost: int


class ModelCallRows:
    def __init__(self, log: Appender) -> None:
        self._log = log
        self._new: list[NewModelCall] = []
        self._closed: list[tuple[int, int, int, str]] = []
        self._usage: list[tuple[int, int, int, str]] = []
        self._seen: dict[str, dict[int, str | None]] = defaultdict(dict)

    def add(self, call: NewModelCall) -> None:
        self._new.append(call)

    def charged(self, call_id: str) -> Charged:
        """Read the row of a call that an earlier block opened."""
        return Charged._make(sql.rows(_READ, [call_id])[0])

    def close(self, call_id: str, input_tokens: int, output_tokens: int, cost: int) -> None:
        self._closed.append((input_tokens, output_tokens, cost, call_id))

    def add_usage(self, runs: Iterable[str], input_tokens: int, output_tokens: int, cost: int) -> None:
        self._usage += [(input_tokens, output_tokens, cost, run) for run in runs]

    def open_calls(self) -> QuerySet[ModelCall]:
        """Return the log's open calls as they stand, with all that this block has added or closed."""
        self._log.flush()
        return ModelCall.objects.filter(due__gt=0, log_id=self._log.log_id)

    def remember(self, run: str, digests: Iterable[int], owed: Any = None) -> None:
        self._seen[run] |= dict.fromkeys(digests, json.dumps(owed) if owed else None)

    def known_among(self, run: str, digests: Collection[int]) -> dict[int, str | None]:
        """Give the digests that the run has logged, each with the results that are owed if it is continued."""
        known, unread = dict(self._seen.get(run, {})), iter(digests)
        while some := list(islice(unread, _DIGESTS_A_QUERY)):
            listed = ", ".join(map(str, map(int, some)))
            known.update(
                sql.rows(f"SELECT digest, owed FROM broker_seenpart WHERE run_id = %s AND digest IN ({listed})", [run])
            )
        return known

    def flush(self, writes: Writes) -> None:
        writes.insert("broker_modelcall", NewModelCall._fields, self._new)
        writes.change(_CLOSE, self._closed)
        writes.change(_ADD_USAGE, self._usage)
        writes.change(_REMEMBER, [(run, *pair) for run, seen in self._seen.items() for pair in seen.items()])
