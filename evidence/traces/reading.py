"""Opens a trace file, folder or archive, and picks each file's reader by what the file holds."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from airlock_core.errors import BadInput, TooLarge
from evidence.runs.transcripts import Trace
from evidence.traces import limits
from evidence.traces.archives import Archive, Member, Unpacker
from evidence.traces.formats import claude_code, codex, inspect_logs, plain
from evidence.traces.notes import Notes
from evidence.traces.records import NotJson, Record, read_records
from evidence.traces.telemetry import otlp

_Reader = Callable[[Iterable[Record], Notes], Iterator[Trace]]

_FORMATS: dict[str, Any] = {
    "inspect": inspect_logs,
    "otlp": otlp,
    "codex": codex,
    "claude-code": claude_code,
    "plain": plain,
}
_RECORDS_TO_RECOGNISE = 50
_EXPECTED = 'Airlock reads runs with "messages", Inspect logs, OTLP JSON, and Claude Code and Codex transcripts'


class TraceFile:
    """The runs of one input, read afresh on each iteration. Nothing may be kept from one that ends in an error."""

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
        spans = otlp.Collector(notes)
        for item in Unpacker(notes, inspect_logs.is_eval_zip).walk(self._path):
            with notes.at(item.place):
                if isinstance(item, Archive):
                    self._formats.add("inspect")
                    yield from inspect_logs.read_zip(item, notes)
                else:
                    yield from self._read(item, spans, notes)
        yield from spans.traces()

    def _read(self, member: Member, spans: otlp.Collector, notes: Notes) -> Iterator[Trace]:
        records = read_records(member.stream, member.place, notes)
        seen: list[Record] = []
        reason = "no run was recognised"
        try:
            for record in islice(records, _RECORDS_TO_RECOGNISE):
                seen.append(record)
                if name := next((name for name, form in _FORMATS.items() if form.recognises(record.value)), None):
                    self._formats.add(name)
                    if name == "otlp":
                        spans.add(chain(seen, records))
                    else:
                        yield from _within_memory(_FORMATS[name].read, chain(seen, records), notes)
                    return
        except NotJson as error:
            reason = error.detail
        else:
            if not seen and not member.place:
                return
        if member.place:
            notes.notice("", f"{member.place}: passed over: not a trace file")
            return
        if seen and isinstance(seen[0].value, dict):
            reason += f" among the fields {', '.join(list(seen[0].value)[:8])[:200]}"
        notes.fault(seen[0].place if seen else "line 1", f"{reason}. {_EXPECTED}")


def _within_memory(read: _Reader, records: Iterable[Record], notes: Notes) -> Iterator[Trace]:
    """Read runs within the limit on memory. A run may span records, which its reader holds until the run is whole."""
    held = 0

    def counted() -> Iterator[Record]:
        nonlocal held
        for record in records:
            if (held := held + record.size) > limits.MAX_HELD_CHARACTERS:
                raise TooLarge(
                    f"{record.place}: a run, or the sessions of one file, may hold "
                    f"{limits.MAX_HELD_CHARACTERS >> 30} GiB. Put each session in a file of its own."
                )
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
