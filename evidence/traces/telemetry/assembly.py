"""One trace's spans as one run. Each model span repeats the history so far, and a tool span repeats a call."""

import hashlib
import json
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import islice
from typing import Any

from evidence.runs.transcripts import Call, Message, Result, Step, Trace
from evidence.traces.fields import derived_labels, first, read_id, read_job, read_labels, read_time
from evidence.traces.messages import add_messages
from evidence.traces.notes import Notes
from evidence.traces.steps import Steps, as_text, read_arguments
from evidence.traces.telemetry.spans import Span, conversation

_LABEL = "airlock.label."
_PAIRED_WITHIN = 256


def run_from_spans(trace_id: str, spans: list[Span], place: str, notes: Notes) -> Trace:
    moments = [(span.start, 1, number) for number, span in enumerate(spans)]
    moments += [(span.end, 0 if span.end > span.start else 2, number) for number, span in enumerate(spans)]
    history = _History(place, notes)
    for _, phase, number in sorted(moments):
        span = spans[number]
        if span.tool is None:
            inputs, outputs = conversation(span)
            history.merge(inputs if phase == 1 else inputs + outputs)
        elif phase == 1:
            history.start_tool(span, span.tool)
        else:
            history.end_tool(span)
    steps = Steps(place, notes)
    for step in history.steps:
        if isinstance(step, Message):
            steps.say(step.role, step.text)
        elif isinstance(step, Call):
            steps.call(step.id, step.tool, step.arguments)
        else:
            steps.result(step.call_id, step.text, is_error=step.is_error)
    if not steps.steps or any(call.arguments is None for call in steps.transcript().calls):
        notes.notice(place, "spans lack their messages or arguments; switch on content capture in the instrumentation")
    values: dict[str, Any] = {}
    for span in sorted(spans, key=lambda span: -span.start):
        values |= span.resource | span.attributes
    labels = derived_labels(
        model=first(values, "gen_ai.request.model", "gen_ai.response.model", "llm.model_name"),
        agent=values.get("gen_ai.agent.name"),
        service=values.get("service.name"),
    )
    labels |= {key.removeprefix(_LABEL): value for key, value in values.items() if key.startswith(_LABEL)}
    job = {part: values[key] for part in ("provider", "id", "cluster") if (key := f"airlock.job.{part}") in values}
    started = read_time(min(span.start for span in spans) or None, place, notes)
    return Trace(read_id(trace_id), steps.transcript(), started, read_labels(labels), read_job(job), place)


class _History:
    def __init__(self, place: str, notes: Notes) -> None:
        self.steps: list[Step] = []
        self._place, self._notes = place, notes
        self._known: dict[Any, int] = {}
        self._results: set[tuple[int, str]] = set()
        self._answered: set[int] = set()
        self._executed: dict[str, int] = {}
        # Calls seen so far in only one of the two ways, by tool.
        self._unexecuted: defaultdict[str, dict[int, str]] = defaultdict(dict)
        self._unannounced: defaultdict[str, dict[int, str]] = defaultdict(dict)

    def merge(self, messages: list[Any]) -> None:
        view = _View(self._place, self._notes)
        add_messages(view, messages)
        repeats: Counter[Any] = Counter()
        positions: dict[str, int] = {}
        for step in view.steps:
            if isinstance(step, Result):
                if step.call_id not in positions:
                    positions[step.call_id] = self._known.get(step.call_id, -1)
                self._answer(positions[step.call_id], step)
                continue
            content = step if isinstance(step, Message) else (view.given[step.id], step.tool, _canonical(step))
            repeats[content] += 1
            key = (content, repeats[content])
            if key not in self._known:
                if isinstance(step, Message):
                    self._known[key] = self._append(step)
                else:
                    derived = hashlib.sha256(ascii(key).encode()).hexdigest()[:16]
                    given = view.given[step.id]
                    call = replace(step, id=given or derived)
                    self._known[key] = self._pair(call, given, self._unannounced, self._unexecuted)
            if isinstance(step, Call):
                positions[step.id] = self._known[key]

    def start_tool(self, span: Span, tool: str) -> None:
        given = as_text(first(span.attributes, "gen_ai.tool.call.id", "tool_call.id"))
        raw = first(
            span.attributes, "gen_ai.tool.call.arguments", "gen_ai.tool.arguments", "tool_arguments", "input.value"
        )
        call = Call(given or span.id, tool, None if raw is None else read_arguments(raw))
        self._executed[span.id] = self._pair(call, given, self._unexecuted, self._unannounced)

    def end_tool(self, span: Span) -> None:
        result = first(span.attributes, "gen_ai.tool.call.result", "tool_response", "output.value")
        if result is not None or span.failed:
            text = as_text(span.attributes.get("error.type") if result is None else result)
            self._answer(self._executed[span.id], Result("", text, span.failed))

    def _pair(self, call: Call, given: str, others: Any, own: Any) -> int:
        """Join a call to its other sighting, if there is one among the latest."""
        for position, other_id in reversed(list(islice(reversed(others[call.tool].items()), _PAIRED_WITHIN))):
            other = self.steps[position]
            assert isinstance(other, Call)
            alike = call.arguments is None or other.arguments is None or call.arguments == other.arguments
            if given == other_id if given and other_id else alike:
                del others[call.tool][position]
                if other.arguments is None:
                    self.steps[position] = replace(other, arguments=call.arguments)
                return position
        position = self._known[call.id] = self._append(call)
        own[call.tool][position] = given
        return position

    def _answer(self, position: int, result: Result) -> None:
        if position in self._answered or (position, f"{result.call_id} {result.text}") in self._results:
            return
        if position < 0:
            self._results.add((position, f"{result.call_id} {result.text}"))
            self._append(result)
        else:
            self._answered.add(position)
            self._append(replace(result, call_id=getattr(self.steps[position], "id", "")))

    def _append(self, step: Step) -> int:
        self.steps.append(step)
        return len(self.steps) - 1


class _View(Steps):
    """One span's steps, with the ids that its calls were given."""

    def __init__(self, place: str, notes: Notes) -> None:
        super().__init__(place, notes)
        self.given: dict[str, str] = {}

    def call(self, given_id: Any, tool: Any, arguments: Any, *, blocked: bool = False, refusal: str = "") -> str:
        call_id = super().call(given_id, tool, arguments)
        self.given[call_id] = as_text(given_id)
        return call_id


def _canonical(call: Call) -> str:
    return json.dumps(call.arguments, sort_keys=True)
