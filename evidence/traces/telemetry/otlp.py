"""OpenTelemetry's trace exports: OTLP JSON, OTLP protobuf, and the Python SDK's console output. A trace is a run."""

import base64
import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

from airlock_core.errors import BadInput, TooLarge
from evidence.runs.transcripts import Trace
from evidence.traces import limits
from evidence.traces.fields import as_list, as_object, first, read_time
from evidence.traces.notes import Notes
from evidence.traces.records import Record, read_records
from evidence.traces.telemetry.assembly import run_from_spans
from evidence.traces.telemetry.spans import Span

_ROOTS = ("resourceSpans", "resource_spans", "batches")
_NAMING = ("airlock.", "service.name", "gen_ai.", "llm.")


def traces_from_otlp(body: bytes, *, protobuf: bool) -> list[Trace]:
    """The runs in one OTLP/HTTP request. Traces with no GenAI span give none."""
    notes = Notes("The OTLP request")
    collector = Collector(notes)
    collector.add([Record("", _from_protobuf(body))] if protobuf else read_records(io.BytesIO(body), "", notes))
    traces = list(collector.traces())
    notes.raise_faults()
    return traces


def recognises(value: Any) -> bool:
    record = as_object(value)
    return any(root in record for root in _ROOTS) or "span_id" in as_object(record.get("context"))


class Collector:
    """Gathers spans from any number of exports, since a trace can be spread over several."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._traces: dict[str, tuple[str, dict[str, Span]]] = {}
        self._held = 0

    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            with self._notes.at(record.place):
                for trace_id, span in self._spans(record):
                    if not span.is_gen_ai:
                        self._notes.notice(record.place, "a span with no GenAI attribute was passed over")
                        continue
                    self._held += len(str((span.attributes, span.events, span.resource)))
                    if self._held > limits.MAX_HELD_CHARACTERS:
                        raise TooLarge(f"Spans may hold {limits.MAX_HELD_CHARACTERS >> 30} GiB. Import them in parts.")
                    self._traces.setdefault(trace_id, (record.place, {}))[1][span.id] = span

    def traces(self) -> Iterator[Trace]:
        for trace_id, (place, spans) in self._traces.items():
            with self._notes.at(f"{place}, trace {trace_id}".lstrip(", ")):
                yield run_from_spans(trace_id, list(spans.values()), place, self._notes)

    def _spans(self, record: Record) -> Iterator[tuple[str, Span]]:
        value = record.value
        if not recognises(value):
            if value != {}:
                raise BadInput('an OTLP export must be an object with "resourceSpans"')
        elif "context" in value:
            yield self._span({**value, **as_object(value["context"])}, _resource_of(value), record.place)
        else:
            for batch in map(as_object, as_list(first(value, *_ROOTS), "resourceSpans")):
                resource = _resource_of(batch)
                scopes = first(batch, "scopeSpans", "scope_spans", "instrumentationLibrarySpans")
                for scope in map(as_object, as_list(scopes, "scopeSpans")):
                    for span in map(as_object, as_list(scope.get("spans"), "spans")):
                        yield self._span(span, resource, record.place)

    def _span(self, span: dict[str, Any], resource: dict[str, Any], place: str) -> tuple[str, Span]:
        def moment(edge: str) -> int:
            given = first(span, f"{edge}TimeUnixNano", f"{edge}_time_unix_nano", f"{edge}_time")
            if re.fullmatch(r"[0-9]{1,20}", str(given)):
                return int(given)
            time = read_time(given, place, self._notes)
            return int(time.timestamp() * 1e9) if time else 0

        attributes = _attributes(span)
        status = first(as_object(span.get("status")), "code", "status_code")
        return _hex(first(span, "traceId", "trace_id"), "traceId"), Span(
            _hex(first(span, "spanId", "span_id"), "spanId"),
            str(span.get("name", "")),
            moment("start"),
            max(moment("start"), moment("end")),
            status in (2, "STATUS_CODE_ERROR", "ERROR") or "error.type" in attributes,
            attributes,
            [
                (str(as_object(event).get("name")), _attributes(event))
                for event in as_list(span.get("events"), "events")
            ],
            resource,
        )


def _resource_of(batch: dict[str, Any]) -> dict[str, Any]:
    """Only what can name or label a run, since each of the batch's spans carries it."""
    attributes = _attributes(batch.get("resource"))
    return {key: value for key, value in attributes.items() if key.startswith(_NAMING)}


def _hex(value: Any, what: str) -> str:
    """OTLP JSON writes ids in hex; protobuf's own JSON writes them in base64."""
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
