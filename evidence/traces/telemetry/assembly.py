"""Assembles spans into runs. A run is a trace, or all the traces of one conversation.

The result depends only on which spans there are, and never on the order in which they came.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

from airlock_core.errors import TooLarge
from evidence.runs.transcripts import Trace, Transcript
from evidence.traces import limits
from evidence.traces.fields import derived_labels, first, read_id, read_job, read_labels, read_time
from evidence.traces.notes import Notes
from evidence.traces.sessions import digest_of
from evidence.traces.steps import Steps
from evidence.traces.telemetry.history import History
from evidence.traces.telemetry.nesting import Nesting
from evidence.traces.telemetry.sightings import CONVERSATION, MODELS, RUN_IDS, Sighting, sighting_of
from evidence.traces.telemetry.spans import Span, SpanKind
from evidence.traces.text_commands.turns import with_text_commands

NO_ARGUMENTS = "a tool's span lacks its arguments; switch on content capture in the instrumentation"
NO_MESSAGES = "a model's span lacks its messages; switch on content capture in the instrumentation"
_LABEL = "airlock.label."


class SpanCollector:
    """Gathers spans from any number of files, since a trace can be spread over several."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._held = 0
        self.sightings: dict[str, list[Sighting]] = {}
        self._places: dict[str, str] = {}

    def add_span(self, trace_id: str, span: Span, place: str) -> None:
        self._held += len(str((span.attributes, span.events, span.resource))) if span.is_gen_ai else 200
        if self._held > limits.MAX_HELD_CHARACTERS:
            raise TooLarge(f"Spans may hold {limits.MAX_HELD_CHARACTERS >> 30} GiB. Import them in parts.")
        seen = sighting_of(trace_id, span)
        self.sightings.setdefault(trace_id, []).append(seen)
        self._places.setdefault(trace_id, place)

    def traces(self) -> Iterator[Trace]:
        runs: dict[tuple[str, str], list[Sighting]] = {}
        for trace_id, sightings in self.sightings.items():
            if is_of_an_agent(sightings):
                with self._notes.at(self._places[trace_id]):
                    runs.setdefault(run_name(sightings), []).extend(sightings)
            else:
                self._notes.notice(self._places[trace_id], "a trace with no span of an agent was passed over")
        for sightings in runs.values():
            place = self._places[sightings[0].trace]
            with self._notes.at(f"{place}, trace {sightings[0].trace}".lstrip(", ")):
                yield run_from_sightings(sightings, place, self._notes)


def is_of_an_agent(sightings: Iterable[Sighting]) -> bool:
    return any(seen.is_of_an_agent or seen.unread for seen in sightings)


def run_name(sightings: Sequence[Sighting]) -> tuple[str, str]:
    """Say which run a trace is part of: one that it names, or its conversation, or one of its own."""
    names = _names(sightings)
    if run_id := read_id(first(names, *RUN_IDS)):
        return "run", run_id
    if conversation := read_id(names.get(CONVERSATION)):
        return "conversation", conversation
    return "trace", sightings[0].trace


def run_from_spans(trace_id: str, spans: list[Span], place: str, notes: Notes) -> Trace:
    return run_from_sightings([sighting_of(trace_id, span) for span in spans], place, notes)


def run_from_sightings(sightings: Sequence[Sighting], place: str, notes: Notes) -> Trace:
    sightings = distinct(sightings)
    names, traces = _names(sightings), list(dict.fromkeys(seen.trace for seen in sightings))
    labels = derived_labels(
        model=first(names, *MODELS), agent=names.get("gen_ai.agent.name"), service=names.get("service.name")
    )
    labels |= {key.removeprefix(_LABEL): value for key, value in names.items() if key.startswith(_LABEL)}
    job = {part: names[key] for part in ("provider", "id", "cluster") if (key := f"airlock.job.{part}") in names}
    started = min((seen.start for seen in sightings if seen.is_of_an_agent and seen.start), default=None)
    return Trace(
        read_id(names.get(CONVERSATION)) or read_id(traces[0]),
        _transcript(sightings, Steps(place, notes)),
        read_time(started, place, notes),
        read_labels(labels),
        read_job(job if "id" in job else None),
        place,
        read_id(first(names, *RUN_IDS)),
        read_id(traces[0]) if len(traces) == 1 and CONVERSATION in names else None,
        tuple(sightings),
    )


def distinct(sightings: Iterable[Sighting]) -> list[Sighting]:
    """Drop the spans that an exporter sent again, and sort the rest, outer ones first.

    Two spans with one id but other content both stay, so that a later one can hide nothing of an earlier one.
    """
    by_id: dict[tuple[str, str], list[Sighting]] = {}
    for seen in sightings:
        if seen not in (twins := by_id.setdefault((seen.trace, seen.id), [])):
            twins.append(seen)
    kept = [seen for twins in by_id.values() for seen in (sorted(twins, key=_content) if len(twins) > 1 else twins)]
    return sorted(kept, key=_outer_first)


def _outer_first(seen: Sighting) -> tuple[Any, ...]:
    return seen.start, -seen.end, bool(seen.parent), seen.trace, seen.id


def _content(seen: Sighting) -> bytes:
    return digest_of(repr(seen))


def _names(sightings: Iterable[Sighting]) -> dict[str, Any]:
    """Merge the names that the spans give. Where spans disagree, the earliest and outermost one counts."""
    names: dict[str, Any] = {}
    for seen in sorted(sightings, key=_outer_first, reverse=True):
        names |= seen.names
    return names


def _transcript(sightings: list[Sighting], steps: Steps) -> Transcript:
    nesting = Nesting(sightings)
    history = History(nesting, steps)
    for seen, has_ended in _moments(_telling(sightings, nesting), nesting):
        if seen.execution is None:
            history.merge(seen, has_ended=has_ended)
        elif has_ended:
            history.end_tool(seen, seen.execution)
        else:
            history.start_tool(seen, seen.execution)
    history.write()
    for reason in filter(None, (seen.unread for seen in sightings)):
        steps.mark_unread(reason)
    if any(call.arguments is None for call in steps.transcript().calls):
        steps.mark_unread(NO_ARGUMENTS)
    if not steps.steps or _has_a_silent_model(sightings):
        steps.mark_unread(NO_MESSAGES)
    return steps.checked(with_text_commands(steps.transcript()))


def _telling(sightings: list[Sighting], nesting: Nesting) -> list[Sighting]:
    """Keep the spans that show steps. A workflow's input counts only in a trace with no messages of a model's."""
    speaking = [seen for seen in sightings if seen.inputs or seen.outputs]
    covered = {seen.trace for seen in speaking if not seen.is_outline}
    outlines: dict[str, Sighting] = {}
    for seen in sorted(speaking, key=nesting.depth):
        if seen.trace not in covered:
            outlines.setdefault(seen.trace, seen)
    tools = [seen for seen in sightings if seen.execution]
    return [*(seen for seen in speaking if not seen.is_outline), *outlines.values(), *tools]


def _moments(sightings: list[Sighting], nesting: Nesting) -> list[tuple[Sighting, bool]]:
    """Order the starts and ends of spans. At one time, ends come first, inner ones before outer ones."""
    moments: list[tuple[tuple[int, ...], Sighting, bool]] = []
    for rank, seen in enumerate(sorted(sightings, key=_outer_first)):
        depth = nesting.depth(seen)
        if seen.end > seen.start:
            moments += [((seen.start, 2, depth, rank, 0), seen, False), ((seen.end, 0, -depth, -rank, 0), seen, True)]
        else:
            moments += [((seen.start, 2, depth, rank, edge), seen, bool(edge)) for edge in (0, 1)]
    return [(seen, has_ended) for _, seen, has_ended in sorted(moments, key=lambda moment: moment[0])]


def _has_a_silent_model(sightings: list[Sighting]) -> bool:
    """Tell whether a model's span has no messages, and no span that overlaps it has any either."""
    speaking = [seen for seen in sightings if (seen.inputs or seen.outputs) and not seen.is_outline]
    starts, latest_ends = [seen.start for seen in speaking], list(accumulate((seen.end for seen in speaking), max))
    for seen in sightings:
        if seen.kind == SpanKind.MODEL and not (seen.inputs or seen.outputs):
            begun = bisect_left(starts, max(seen.end, seen.start + 1))
            if not begun or latest_ends[begun - 1] < min(seen.start + 1, seen.end):
                return True
    return False
