"""Reads Langfuse's JSON: a downloaded trace, a page of its API, or exported rows of observations and traces."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from airlock_core.errors import BadInput
from evidence.runs.transcripts import Trace
from evidence.traces.fields import as_object, first, read_name, read_time
from evidence.traces.notes import Notes
from evidence.traces.records import Record
from evidence.traces.steps import read_arguments
from evidence.traces.telemetry.assembly import SpanCollector
from evidence.traces.telemetry.otlp import naming
from evidence.traces.telemetry.spans import Span

_TYPES = {"SPAN", "GENERATION", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL"}
_LISTS = ("data", "traces", "observations")


def recognises(value: Any) -> bool:
    return any(_is_observation(row) or _is_trace(row) for row in _rows_in(value))


def _rows_in(value: Any) -> Iterator[dict[str, Any]]:
    record = as_object(value)
    if "messages" in record:
        return
    if "id" in record and not isinstance(record.get("traces"), list):
        yield record
    if isinstance(record.get("trace"), dict):
        yield from _rows_in({"observations": [], **record["trace"]})
    for key in _LISTS:
        for item in record[key] if isinstance(record.get(key), list) else ():
            yield from _rows_in(item)


def _is_observation(row: dict[str, Any]) -> bool:
    is_placed = first(row, "traceId", "trace_id") is not None and first(row, "startTime", "start_time") is not None
    return is_placed and str(row.get("type")) in _TYPES


def _is_trace(row: dict[str, Any]) -> bool:
    has_own_fields = row.keys() & {"observations", "htmlPath", "bookmarked"}
    return "timestamp" in row and bool(has_own_fields) and not row.keys() & {"traceId", "trace_id"}


class Collector(SpanCollector):
    def __init__(self, notes: Notes) -> None:
        super().__init__(notes)
        self._with_observations: set[str] = set()

    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            with self._notes.at(record.place):
                if not isinstance(record.value, dict):
                    raise BadInput("a record of a Langfuse export must be an object")
                own = first(as_object(record.value.get("trace")) or record.value, "id")
                for row in _rows_in(record.value):
                    self._add_row(row, own, record.place)

    def _add_row(self, row: dict[str, Any], own_trace: Any, place: str) -> None:
        is_trace = "type" not in row and not row.keys() & {"traceId", "trace_id"}
        trace_id = read_name(row["id"] if is_trace else first(row, "traceId", "trace_id") or own_trace, "a trace's id")
        start = self._nanoseconds(first(row, "startTime", "start_time", "timestamp"), place)
        end = self._nanoseconds(first(row, "endTime", "end_time"), place)
        metadata = as_object(read_arguments(row.get("metadata")))
        attributes = {
            **as_object(metadata.get("attributes")),
            **{key: value for key, value in metadata.items() if key.startswith(("airlock.", "gen_ai."))},
            "langfuse.observation.type": "agent" if is_trace else str(row.get("type")).lower(),
            "langfuse.observation.input": row.get("input"),
            "langfuse.observation.output": None if is_trace else row.get("output"),
            "langfuse.observation.model.name": first(row, "model", "provided_model_name"),
        }
        span = Span(
            "trace" if is_trace else str(row["id"]),
            str(row.get("name") or ""),
            start - 1 if is_trace and start else start,
            max(start, end),
            row.get("level") == "ERROR",
            {key: value for key, value in attributes.items() if value is not None},
            [],
            naming(as_object(metadata.get("resourceAttributes"))),
            "" if is_trace else str(first(row, "parentObservationId", "parent_observation_id") or "trace"),
        )
        self.add_span(trace_id, span, place)
        if not is_trace:
            self._with_observations.add(trace_id)

    def _nanoseconds(self, given: Any, place: str) -> int:
        """Read a time as nanoseconds. Langfuse's times are in UTC, whether or not they say so."""
        time = read_time(given, place, Notes(place))
        return round(time.timestamp() * 1e6) * 1000 if time else 0

    def traces(self) -> Iterator[Trace]:
        for trace_id in self.sightings.keys() - self._with_observations:
            reason = "the export has the trace without its observations; download it with them"
            self.sightings[trace_id] = [replace(seen, unread=reason) for seen in self.sightings[trace_id]]
        return super().traces()
