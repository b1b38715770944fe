"""Reads OpenTelemetry's trace exports: OTLP JSON, OTLP protobuf, and the Python SDK's console output."""

import base64
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from airlock_core.errors import BadInput
from evidence.runs.transcripts import Trace
from evidence.traces.fields import as_list, as_object, first, read_time
from evidence.traces.notes import Notes
from evidence.traces.records import Record, read_records
from evidence.traces.telemetry.assembly import SpanCollector
from evidence.traces.telemetry.sightings import Sighting
from evidence.traces.telemetry.spans import Span, SpanKind

_ROOTS = ("resourceSpans", "resource_spans", "batches")
_NAMING = ("airlock.", "service.name", "gen_ai.", "llm.")
_HAS_REMOTE_PARENT = 0x300
REJECTED = "a span of it was rejected"


@dataclass(frozen=True, slots=True)
class Batch:
    """Holds one OTLP/HTTP request's sightings by trace, and why each span that could not be read was rejected."""

    traces: dict[str, list[Sighting]]
    rejected: list[str]


def traces_from_otlp(body: bytes, *, protobuf: bool) -> list[Trace]:
    """Return the runs in one OTLP/HTTP request. Traces with no GenAI span give none."""
    notes = Notes("The OTLP request")
    collector = Collector(notes)
    collector.add(_records_in(body, protobuf, notes))
    traces = list(collector.traces())
    notes.raise_faults()
    return traces


def read_batch(body: bytes, *, protobuf: bool) -> Batch:
    """Read a request. A bad span costs no other, and leaves its own trace marked as not read whole."""
    notes = Notes("The OTLP request")
    collector, rejected = SpanCollector(notes), []
    for record in _records_in(body, protobuf, notes):
        for fields, resource in _spans_in(record.value):
            trace_id = None
            try:
                trace_id = _trace_of(fields)
                collector.add_span(trace_id, _span(fields, resource, "", notes), "")
            except (BadInput, RecursionError) as error:
                rejected.append(getattr(error, "detail", "a span is nested too deeply"))
                if trace_id:
                    collector.sightings.setdefault(trace_id, []).append(_rejection(trace_id))
    notes.raise_faults()
    return Batch(collector.sightings, rejected)


def _rejection(trace_id: str) -> Sighting:
    """Return what stands in a trace for spans that were rejected."""
    return Sighting(trace_id, "rejected", "rejected", 0, 0, SpanKind.PLAIN, unread=REJECTED)


def _records_in(body: bytes, protobuf: bool, notes: Notes) -> Iterable[Record]:
    return [Record("", _from_protobuf(body))] if protobuf else read_records(io.BytesIO(body), "", notes)


def recognises(value: Any) -> bool:
    record = as_object(as_object(value).get("result")) or as_object(value)  # Jaeger's API wraps it in a result.
    return any(root in record for root in _ROOTS) or "span_id" in as_object(record.get("context"))


class Collector(SpanCollector):
    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            with self._notes.at(record.place):
                for fields, resource in _spans_in(record.value):
                    self.add_span(_trace_of(fields), _span(fields, resource, record.place, self._notes), record.place)


def _spans_in(value: Any) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Yield each span's fields, with the attributes of its resource."""
    if not recognises(value):
        if value != {}:
            raise BadInput('an OTLP export must be an object with "resourceSpans"')
    elif "context" in value:
        yield {**value, **as_object(value["context"])}, naming(_attributes(value.get("resource")))
    else:
        for batch in map(as_object, as_list(first(as_object(value.get("result")) or value, *_ROOTS), "resourceSpans")):
            resource = naming(_attributes(batch.get("resource")))
            scopes = first(batch, "scopeSpans", "scope_spans", "instrumentationLibrarySpans")
            for scope in map(as_object, as_list(scopes, "scopeSpans")):
                yield from ((as_object(span), resource) for span in as_list(scope.get("spans"), "spans"))


def _trace_of(span: dict[str, Any]) -> str:
    return hex_id(first(span, "traceId", "trace_id"), "traceId")


def _span(span: dict[str, Any], resource: dict[str, Any], place: str, notes: Notes) -> Span:
    def moment(edge: str) -> int:
        given = first(span, f"{edge}TimeUnixNano", f"{edge}_time_unix_nano", f"{edge}_time")
        if re.fullmatch(r"[0-9]{1,20}", str(given)):
            return int(given)
        time = read_time(given, place, notes)
        return int(time.timestamp() * 1e9) if time else 0

    attributes = _attributes(span)
    status = first(as_object(span.get("status")), "code", "status_code")
    parent, flags = first(span, "parentSpanId", "parent_span_id", "parent_id"), span.get("flags")
    is_remote = isinstance(flags, int) and flags & _HAS_REMOTE_PARENT == _HAS_REMOTE_PARENT
    parent = as_object(span.get("parent")).get("span_id") or parent
    return Span(
        hex_id(first(span, "spanId", "span_id"), "spanId"),
        str(span.get("name", "")),
        moment("start"),
        max(moment("start"), moment("end")),
        status in (2, "STATUS_CODE_ERROR", "ERROR") or "error.type" in attributes,
        attributes,
        [(str(as_object(event).get("name")), _attributes(event)) for event in as_list(span.get("events"), "events")],
        resource,
        hex_id(parent, "parentSpanId") if str(parent or "").strip("0x") and not is_remote else "",
        bool(first(span, "droppedAttributesCount", "dropped_attributes_count")),
    )


def naming(resource: dict[str, Any]) -> dict[str, Any]:
    """Keep only what can name or label a run, since each of the resource's spans carries it."""
    return {key: value for key, value in resource.items() if key.startswith(_NAMING)}


def hex_id(value: Any, what: str) -> str:
    """Return an id in hex. OTLP JSON writes it so, and protobuf's own JSON writes it in base64."""
    text = str(value or "").removeprefix("0x")
    if re.fullmatch(r"[0-9a-fA-F]{1,64}", text):
        return text.lower()
    if re.fullmatch(r"[\w+/-]{11}=|[\w+/-]{22}==", text, re.ASCII):
        return base64.urlsafe_b64decode(text).hex()
    raise BadInput(f"a span's {what} must be in hex, not {text[:40]!r}")


def _attributes(owner: Any, key: str = "attributes") -> dict[str, Any]:
    pairs = as_object(owner).get(key)
    if isinstance(pairs, dict):
        return pairs
    return {str(pair.get("key")): _value(pair.get("value")) for pair in map(as_object, as_list(pairs, key))}


def _value(typed: Any) -> Any:
    if not isinstance(typed, dict):
        return typed
    for kind, value in typed.items():
        if kind.startswith("array"):
            return [_value(item) for item in as_list(as_object(value).get("values"), "values")]
        if kind.startswith("kvlist"):
            return _attributes(value, "values")
        return int(value) if kind.startswith("int") and re.fullmatch(r"-?[0-9]{1,19}", str(value)) else value
    return None


def _from_protobuf(body: bytes) -> dict[str, Any]:
    from google.protobuf.json_format import MessageToDict  # type: ignore[import-untyped,unused-ignore]
    from google.protobuf.message import DecodeError  # type: ignore[import-untyped,unused-ignore]
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    try:
        return MessageToDict(ExportTraceServiceRequest.FromString(body))
    except DecodeError:
        raise BadInput("The body is not an OTLP trace export in protobuf.", code="bad-traces") from None
