"""Keeps the table of runs in step with the entries that are being appended."""

import json
from dataclasses import dataclass
from typing import Any

from airlock_core.db.writes import Writes
from evidence.formats.headers import CONTENT_KINDS, Facts, Kind

LIVE = "live"

_CALL, _SPOKEN = Kind.CALL, {Kind.STEPS, Kind.MESSAGE, Kind.TRANSCRIPT_JOINED, Kind.MODEL_REQUEST, Kind.MODEL_ANSWER}
_COLUMNS = (
    *("id", "log_id", "seq", "root_id", "mode", "started", "labels", "job"),
    *("external_id", "import_digest", "is_canary", "sealed_key"),
    *("calls", "messages", "content_seq", "changed_seq", "state"),
)
_UPDATE = (
    "UPDATE evidence_run SET calls = calls + %s, messages = messages + %s, content_seq = COALESCE(%s, content_seq), "
    "changed_seq = %s, state = COALESCE(%s, state) WHERE id = %s"
)


@dataclass(slots=True)
class Progress:
    """Holds what some entries add to one run."""

    calls: int = 0
    messages: int = 0
    content_seq: int | None = None
    changed_seq: int | None = None
    state: str | None = None

    def note(self, kind: str, seq: int, facts: Facts) -> None:
        if kind in CONTENT_KINDS:
            self.content_seq = self.changed_seq = seq
            if kind == _CALL:
                self.calls += 1
            elif kind in _SPOKEN:
                self.messages += facts.get("messages", 1)
                self.calls += facts.get("calls", 0)
        elif kind == Kind.RUN_FINISHED:
            self.state, self.changed_seq = facts["outcome"], seq


@dataclass(frozen=True, slots=True)
class Private:
    """Holds what is kept of a run outside the log."""

    external_id: str | None = None
    import_digest: str | None = None
    is_canary: bool = False


class RunRows:
    def __init__(self, log_id: int) -> None:
        self._log_id = log_id
        self._new: dict[str, tuple[Any, ...]] = {}
        self._progress: dict[str, Progress] = {}

    def add(self, run: str, seq: int, facts: Facts, private: Private, sealed_key: bytes) -> None:
        labels, job = json.dumps(facts["labels"]), json.dumps(facts.get("job", {}))
        logged = (run, self._log_id, seq, facts.get("root"), facts["mode"], facts["started"], labels, job)
        self._new[run] = (*logged, private.external_id, private.import_digest, private.is_canary, sealed_key)

    def note(self, run: str, kind: str, seq: int, facts: Facts) -> None:
        if run not in self._progress:
            self._progress[run] = Progress()
        self._progress[run].note(kind, seq, facts)

    def flush(self, writes: Writes) -> None:
        inserts, updates = [], []
        for run, now in self._progress.items():
            counts = (now.calls, now.messages, now.content_seq, now.changed_seq)
            if run in self._new:
                inserts.append((*self._new[run], *counts, now.state or LIVE))
            elif now.changed_seq is not None:
                updates.append((*counts, now.state, run))
        writes.insert("evidence_run", _COLUMNS, inserts)
        writes.change(_UPDATE, updates)
        self._new, self._progress = {}, {}
