"""Reduces a span to what it shows of a run. That is plain data, so it can wait for the rest of its trace."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any

from evidence.traces.telemetry.spans import Span, SpanKind, conversation, outer_conversation
from evidence.traces.telemetry.tool_spans import Execution, execution_of

CONVERSATION = "gen_ai.conversation.id"
RUN_IDS = ("airlock.run.id", "airlock.run_id", "airlock.run")
MODELS = (
    "gen_ai.request.model",
    "gen_ai.response.model",
    "llm.model_name",
    "ai.model.id",
    "langfuse.observation.model.name",
)
_NAMES = {CONVERSATION, *MODELS, "gen_ai.agent.name", "service.name"}
_PREFIXED = re.compile(r"(?:ai\.telemetry\.metadata|langfuse\.\w+\.metadata|traceloop\.association\.properties)\.")
_TOOL_ATTRIBUTE = re.compile(r"(?:^|[._])tool[._]?(?:call[._]?)?(?:name|args|arguments|input)$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Sighting:
    trace: str
    id: str
    parent: str
    """This is empty for the outermost span of a process."""
    start: int
    end: int
    kind: str
    names: dict[str, Any] = field(default_factory=dict)
    """These attributes name or label the run."""
    inputs: list[Any] = field(default_factory=list)
    outputs: list[Any] = field(default_factory=list)
    is_outline: bool = False
    """Its messages are only a workflow's input and output, which count if no model's span has any."""
    execution: Execution | None = None
    unread: str = ""

    @property
    def is_of_an_agent(self) -> bool:
        return self.kind != SpanKind.PLAIN


def sighting_of(trace_id: str, span: Span) -> Sighting:
    kind = span.kind
    seen = Sighting(
        trace_id, span.id, span.parent, span.start, span.end, kind.value, _names_of(span), unread=_gap(span)
    )
    if tool := span.tool:
        return replace(seen, execution=execution_of(span, tool))
    inputs, outputs = conversation(span) if kind is not SpanKind.PLAIN else ([], [])
    if inputs or outputs or kind is not SpanKind.AGENT:
        return replace(seen, inputs=inputs, outputs=outputs)
    inputs, outputs = outer_conversation(span)
    return replace(seen, inputs=inputs, outputs=outputs, is_outline=True)


def _names_of(span: Span) -> dict[str, Any]:
    """Return the span's naming attributes.

    Some libraries take a program's own attributes only as metadata, which they write behind a prefix.
    """
    pairs = ((_PREFIXED.sub("", key, 1), value) for key, value in (span.resource | span.attributes).items())
    return {key: value for key, value in pairs if key in _NAMES or key.startswith("airlock.")}


def _gap(span: Span) -> str:
    if span.kind is SpanKind.UNKNOWN:
        return f"a span of the kind {span.operation[:40]!r} was not understood"
    if not span.is_gen_ai and span.kind is SpanKind.PLAIN and any(map(_TOOL_ATTRIBUTE.search, span.attributes)):
        return "a span seems to be a tool's, under a convention that is not known"
    if span.kind is SpanKind.MODEL and span.dropped_attributes:
        return "the exporter dropped attributes of a model's span; raise OTEL_ATTRIBUTE_COUNT_LIMIT"
    return ""


def dump_sightings(sightings: Iterable[Sighting]) -> dict[str, Any]:
    """Write sightings as JSON. Each model's span repeats the history, so each message is written once."""
    numbers: dict[str, int] = {}

    def numbered(messages: list[Any]) -> list[int]:
        return [numbers.setdefault(json.dumps(message), len(numbers)) for message in messages]

    rows = [
        _fields_of(seen)
        | {"inputs": numbered(seen.inputs), "outputs": numbered(seen.outputs)}
        | {"execution": seen.execution and _fields_of(seen.execution)}
        for seen in sightings
    ]
    return {"messages": list(numbers), "sightings": rows}


def _fields_of(value: Any) -> dict[str, Any]:
    return {each.name: getattr(value, each.name) for each in fields(value)}


def load_sightings(dumped: dict[str, Any]) -> list[Sighting]:
    messages = list(map(json.loads, dumped["messages"]))
    return [
        Sighting(
            **row
            | {side: [messages[number] for number in row[side]] for side in ("inputs", "outputs")}
            | {"execution": row["execution"] and Execution(**row["execution"])}
        )
        for row in dumped["sightings"]
    ]
