"""Opens a trace file, folder or archive, and picks each file's reader by what the file holds."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from airlock_core.errors import BadInput, TooLarge
from evidence.runs.transcripts import Trace
from evidence.traces import limits
from evidence.traces.archives import Archive, Member, Unpacker
from evidence.traces.formats import (
    atif,
    claude_code,
    codex,
    gemini_cli,
    inspect_logs,
    mini_swe_agent,
    openhands,
    plain,
    swe_agent,
)
from evidence.traces.notes import Notes
from evidence.traces.records import NotJson, Record, records_and_damage, refusing_damage
from evidence.traces.sessions import Collector
from evidence.traces.telemetry import jaeger, langfuse, otlp

_Reader = Callable[[Iterable[Record], Notes], Iterator[Trace]]

_FORMATS: dict[str, Any] = {
    "inspect": inspect_logs,
    "otlp": otlp,
    "jaeger": jaeger,
    "langfuse": langfuse,
    "atif": atif,
    "mini-swe-agent": mini_swe_agent,
    "openhands": openhands,
    "swe-agent": swe_agent,
    "gemini-cli": gemini_cli,
    "codex": codex,
    "claude-code": claude_code,
    "plain": plain,
}
"""They are tried in this order. Each has `recognises`, and `read` or, if a run may span files, a `Collector`."""
_WRITTEN_WHILE_RUNNING = ("claude-code", "codex", "gemini-cli")
"""These agents do tear lines, so a damaged one marks its run as unread and does not refuse the input."""
_RECORDS_TO_RECOGNISE = 50
_EXPECTED = f'Airlock reads runs with "messages", and the formats {", ".join(list(_FORMATS)[:-1])}'


class TraceFile:
    """Yields the runs of one input, read afresh on each iteration.

    Nothing may be kept from an iteration that ends in an error.
    """

    def __init__(self, path: Path, name: str) -> None:
        self._path = path
        self._name = name
        self._notes = Notes(name)
        self._formats: set[str] = set()

    @property
    def format(self) -> str:
        """Name the input's format.

        It is `mixed` for a folder or archive of several, which is known once it has been read.
        """
        if not self._formats:
            next(iter(self), None)
        return next(iter(self._formats)) if len(self._formats) == 1 else "mixed"

    @property
    def notices(self) -> list[str]:
        return self._notes.notices

    def __iter__(self) -> Iterator[Trace]:
        notes = self._notes = Notes(self._name)
        empty = True
        for trace in self._traces(notes):
            empty = False
            yield trace
        notes.raise_faults()
        if empty:
            raise BadInput(" ".join([f"{self._name} holds no run.", *notes.notices[:3]]), code="no-runs")

    def _traces(self, notes: Notes) -> Iterator[Trace]:
        collectors: dict[str, Collector] = {}
        for item in Unpacker(notes, inspect_logs.is_eval_zip).walk(self._path):
            with notes.at(item.place):
                if isinstance(item, Archive):
                    self._formats.add("inspect")
                    yield from inspect_logs.read_zip(item, notes)
                else:
                    yield from self._read(item, collectors, notes)
        for collector in collectors.values():
            yield from collector.traces()

    def _read(self, member: Member, collectors: dict[str, Collector], notes: Notes) -> Iterator[Trace]:
        records = records_and_damage(member.stream, member.place, notes)
        seen: list[Record] = []
        reason = "no run was recognised"
        try:
            for record in islice(records, _RECORDS_TO_RECOGNISE):
                seen.append(record)
                if name := next((name for name, form in _FORMATS.items() if form.recognises(record.value)), None):
                    self._formats.add(name)
                    yield from _read_as(name, chain(seen, records), collectors, notes)
                    return
        except NotJson as error:
            reason = error.detail
        else:
            seen = list(refusing_damage(seen, notes))
            if not seen and not member.place:
                return
        if member.place:
            notes.notice("", f"{member.place}: passed over: not a trace file")
            return
        if seen and isinstance(seen[0].value, dict):
            reason += f" among the fields {', '.join(list(seen[0].value)[:8])[:200]}"
        notes.fault(seen[0].place if seen else "line 1", f"{reason}. {_EXPECTED}")


def _read_as(name: str, records: Iterable[Record], collectors: dict[str, Collector], notes: Notes) -> Iterator[Trace]:
    form = _FORMATS[name]
    if name not in _WRITTEN_WHILE_RUNNING:
        records = refusing_damage(records, notes)
    if not hasattr(form, "Collector"):
        yield from _within_memory(form.read, records, notes)
        return
    if name not in collectors:
        collectors[name] = form.Collector(notes)
    collectors[name].add(records)


def _within_memory(read: _Reader, records: Iterable[Record], notes: Notes) -> Iterator[Trace]:
    """Read runs within the limit on memory. A run may span records, which its reader holds until the run is whole."""
    held = 0

    def counted() -> Iterator[Record]:
        nonlocal held
        for record in records:
            if (held := held + record.size) > limits.MAX_HELD_CHARACTERS:
                raise TooLarge(f"{record.place}: a run may hold {limits.MAX_HELD_CHARACTERS >> 30} GiB.")
            yield record

    for trace in read(counted(), notes):
        held = 0
        yield trace


def open_traces(path: Path, *, name: str | None = None) -> TraceFile:
    if not path.exists():
        raise BadInput(f"{name or path}: no such file or folder")
    return TraceFile(path, name or str(path))


def trace_from_json(value: Any) -> Trace:
    """Read one run in the plain form, with its messages in any dialect."""
    notes = Notes("The run")
    with notes.at(""):
        trace = plain.read_run(value, "", notes)
    notes.raise_faults()
    return trace


def unread_of(trace: Trace) -> dict[str, list[str]]:
    """Return the field by which a list of runs says what of this one was not read. A whole run has none."""
    return {"unread": list(trace.transcript.unread)} if trace.transcript.unread else {}


def unread_warning(unread: int, total: int) -> str:
    return f"{unread:,} of {total:,} runs were not read whole. They cannot scan clean, so audits count them as flagged."
