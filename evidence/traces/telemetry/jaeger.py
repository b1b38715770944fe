"""Reads Jaeger's JSON, as its interface downloads it and its query service gives it."""

from collections.abc import Iterable
from typing import Any

from airlock_core.errors import BadInput
from evidence.traces.fields import as_list, as_object, first
from evidence.traces.records import Record
from evidence.traces.telemetry.assembly import SpanCollector
from evidence.traces.telemetry.otlp import hex_id, naming
from evidence.traces.telemetry.spans import Span


def recognises(value: Any) -> bool:
    return any("traceID" in trace and "spans" in trace for trace in _traces_in(value))


def _traces_in(value: Any) -> list[dict[str, Any]]:
    listed = as_object(value).get("data")
    return list(map(as_object, listed if isinstance(listed, list) else [value]))


class Collector(SpanCollector):
    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            with self._notes.at(record.place):
                for trace in _traces_in(record.value):
                    if not recognises(trace):
                        raise BadInput('a trace of Jaeger\'s must be an object with "traceID" and "spans"')
                    for span in map(as_object, as_list(trace["spans"], "spans")):
                        trace_id = hex_id(span.get("traceID") or trace["traceID"], "traceID").zfill(32)
                        self.add_span(trace_id, _span(span, as_object(trace.get("processes"))), record.place)


def _span(span: dict[str, Any], processes: dict[str, Any]) -> Span:
    process = as_object(span.get("process") or processes.get(str(span.get("processID"))))
    tags, start = _tags(span.get("tags")), _nanoseconds(span.get("startTime"))
    references = map(as_object, as_list(span.get("references"), "references"))
    parent = next((reference.get("spanID") for reference in references if reference.get("refType") == "CHILD_OF"), None)
    parent = parent or span.get("parentSpanID")
    logs = [_tags(as_object(log).get("fields")) for log in as_list(span.get("logs"), "logs")]
    return Span(
        hex_id(span.get("spanID"), "spanID"),
        str(span.get("operationName", "")),
        start,
        start + _nanoseconds(span.get("duration")),
        tags.get("error") in (True, "true") or tags.get("otel.status_code") == "ERROR" or "error.type" in tags,
        tags,
        [(str(first(fields, "event", "message")), fields) for fields in logs],
        naming({"service.name": process.get("serviceName"), **_tags(process.get("tags"))}),
        hex_id(parent, "parent") if parent else "",
        bool(tags.get("otel.dropped_attributes_count")),
    )


def _tags(pairs: Any) -> dict[str, Any]:
    return {str(pair.get("key")): pair.get("value") for pair in map(as_object, as_list(pairs, "tags"))}


def _nanoseconds(microseconds: Any) -> int:
    text = str(microseconds or 0)
    if not (text.isascii() and text.isdigit() and len(text) < 18):
        raise BadInput(f"a span's time must be a number of microseconds, not {text[:40]!r}")
    return int(text) * 1000
