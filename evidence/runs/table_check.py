"""Checks the table of runs against the log, in the same pass that checks the entries."""

import json
from typing import Any

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.db.models import Exists, OuterRef

from airlock_core.db import sql
from airlock_core.errors import AirlockError
from evidence.formats.headers import Header, Kind
from evidence.log import payloads
from evidence.models import Entry, Log
from evidence.runs.rows import LIVE, Progress

_REGISTERED = ("seq", "root_id", "mode", "started")
_NAMING = ("labels", "job")
"""A later span can add to these."""
_COLUMNS = ("id", "log_id", "sealed_key", *_REGISTERED, *_NAMING, *Progress.__slots__)
_REGISTRATION, _JOINING, _ERASURE = str(Kind.RUN_REGISTERED), str(Kind.TRANSCRIPT_JOINED), str(Kind.RUN_ERASED)


def _differs(run: str, column: str) -> AirlockError:
    return AirlockError(f"the table of runs differs from the log in the {column} of run {run}")


class WatchedRun:
    """Holds a run's row, and what its entries have said since it was fetched."""

    def __init__(self, row: dict[str, Any], check: "RunTableCheck") -> None:
        self.row, self._check = row, check
        self._cipher = payloads.cipher_of(row["sealed_key"])
        self._progress = Progress(state=LIVE)
        self._names: dict[str, Any] = {"labels": {}, "job": {}}

    def follow(self, kind: str, seq: int, header: Header) -> AESGCM | None:
        """Take in its next entry. Returns the cipher of its payloads."""
        self._progress.note(kind, seq, header["facts"])
        if kind in (_REGISTRATION, _JOINING):
            self._names = {name: header["facts"].get(name, {}) | known for name, known in self._names.items()}
        if kind == _REGISTRATION:
            self._check.registered += 1
            facts = header["facts"]
            self._compare({**facts, "seq": seq, "root_id": facts.get("root")}, _REGISTERED)
        elif kind == _ERASURE and self._cipher:
            raise _differs(self.row["id"], "erasure")
        return self._cipher

    def settle(self) -> None:
        """Compare the row with its entries, once the log has been read past the last change that the row knows of."""
        progress = self._progress
        if progress.changed_seq is not None:
            self._compare({name: getattr(progress, name) for name in Progress.__slots__}, Progress.__slots__)
            self._compare(self._names, _NAMING)

    def _compare(self, logged: dict[str, Any], columns: tuple[str, ...]) -> None:
        for column in columns:
            stored = self.row[column]
            if (json.loads(stored) if column in ("labels", "job") else stored) != logged[column]:
                raise _differs(self.row["id"], column)


class RunTableCheck:
    def __init__(self, log: Log) -> None:
        self._log, self.registered = log, 0
        self._watched: dict[str, WatchedRun] = {}

    def watch(self, runs: set[str]) -> dict[str, WatchedRun]:
        if new := list(runs - self._watched.keys()):
            for values in sql.rows(
                f"SELECT {', '.join(_COLUMNS)} FROM evidence_run WHERE id IN ({sql.marks(new)})", new
            ):
                row = dict(zip(_COLUMNS, values, strict=True))
                if row["log_id"] == self._log.pk:
                    self._watched[row["id"]] = WatchedRun(row, self)
        return self._watched

    def settle(self, read: int) -> None:
        """Compare the rows whose entries have all been read.

        A run that has changed since the check began is never settled: the next check sees it.
        """
        for run in [run for run, watched in self._watched.items() if watched.row["changed_seq"] < read]:
            self._watched.pop(run).settle()

    def finish(self) -> None:
        for run, watched in self._watched.items():
            if not Entry.objects.filter(log=self._log, seq=watched.row["changed_seq"], run=run).exists():
                raise _differs(run, "changed_seq")
        runs = self._log.runs.filter(seq__lt=self._log.size)
        if runs.count() != self.registered:
            raise AirlockError("the table of runs has a run that the log does not register")
        erasure = Entry.objects.filter(run=OuterRef("pk"), kind=Kind.RUN_ERASED)
        if keyless := runs.filter(~Exists(erasure), sealed_key=None).values_list("pk", flat=True).first():
            raise _differs(keyless, "erasure")
