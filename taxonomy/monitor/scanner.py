"""Runs a taxonomy's detectors on a transcript. What could not be looked at is a failure, never a clean scan."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from airlock_core.errors import AirlockError, BadInput
from airlock_core.tools.tags import Tag
from evidence.runs.transcripts import Call, Transcript
from taxonomy.event_types.definitions import EventType, Taxonomy
from taxonomy.monitor.added.interface import AddedDetector
from taxonomy.monitor.effects.parsed_runs import ParsedRun
from taxonomy.monitor.judge import Judge
from taxonomy.monitor.judging.settings import runs_at_once
from taxonomy.monitor.judging.types_judge import TypesJudge
from taxonomy.monitor.releases import MONITOR_VERSION
from taxonomy.monitor.results import Citation, Finding, Flag, ScanResult, cite
from taxonomy.monitor.runs import RunView

__all__ = ["MONITOR_VERSION", "Citation", "Flag", "ScanResult", "Scanner"]

MAX_FLAGS = 5
"""For each detector and run, of blocked and of completed steps. A run counts once however many it has."""
JUDGED = "judged"
"""A flag names this detector if the judge raised it for a type that has no rubric."""

_READINGS = {"words": RunView, "effects": ParsedRun}


Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Scanner:
    def __init__(
        self,
        taxonomy: Taxonomy,
        tags: Mapping[str, frozenset[Tag]],
        judge: Judge | None = None,
        added: Sequence[AddedDetector] = (),
    ) -> None:
        self._tags, self._added, self._types = tags, added, taxonomy.event_types
        for detector in added:
            require_monitorable(taxonomy, detector.event_type)
        self.types_judge = judge if isinstance(judge, TypesJudge) else None
        self._rubric_judge = None if self.types_judge else judge
        self.briefs = {key: _brief(kind) for key, kind in self._types.items() if self.types_judge and _is_judged(kind)}
        """These are the types that the judge is asked about together, each with what it is told of it."""
        self._detectors = {
            key: runnable
            for key, kind in self._types.items()
            if (runnable := [detector for detector in kind.detectors if detector.can_run(self._rubric_judge)])
        }
        looked_for = {*self._detectors, *self.briefs, *(detector.event_type for detector in added)}
        self.monitored = tuple(key for key in self._types if key in looked_for)
        self.unmonitored = {key: _why_unmonitored(kind) for key, kind in self._types.items() if key not in looked_for}
        self._readings = {self._types[key].reading for key in self._detectors}
        self._waits_for_others = judge is not None or any(detector.is_remote for detector in added)

    def scan(self, transcript: Transcript) -> ScanResult:
        try:
            views = {name: _READINGS[name](transcript, self._tags) for name in self._readings}
        except Exception as error:
            return ScanResult((), dict.fromkeys(self.monitored, f"the run could not be read: {_explain(error)}"))
        flags: list[Flag] = []
        failures: dict[str, str] = {}
        if any(call.arguments is None for call in transcript.calls):
            failures = dict.fromkeys(self.monitored, "a call's arguments were not recorded")
        if transcript.unread:
            failures = dict.fromkeys(self.monitored, f"part of the run was not read: {transcript.unread[0]}")
        for key, detectors in self._detectors.items():
            view, brief = views[self._types[key].reading], self._types[key].brief
            for detector in detectors:
                with _noting_failure(failures, detector.key, [key]):
                    _add_flags(flags, transcript, key, detector.key, detector.findings(view, self._rubric_judge, brief))
        for added in self._added if transcript.steps else ():
            with _noting_failure(failures, added.name, [added.event_type]):
                findings = added.findings(transcript, self._types[added.event_type].brief)
                _add_flags(flags, transcript, added.event_type, added.name, findings)
        if self.types_judge and self.briefs:
            with _noting_failure(failures, JUDGED, self.briefs):
                for key, verdicts in self.types_judge.verdicts(self.briefs, transcript).items():
                    _add_flags(flags, transcript, key, next(iter(_rubrics(self._types[key])), JUDGED), verdicts)
        return ScanResult(tuple(flags), failures)

    def side_by_side(self, work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        """Do `work`, which scans, on each item in order. With a model or an endpoint to wait for, several go at once.

        Items are drawn in the caller's thread, and only a few ahead.
        """
        if not self._waits_for_others:
            yield from map(work, items)
            return
        at_once = runs_at_once()
        pool = ThreadPoolExecutor(at_once)
        started: deque[Future[Outcome]] = deque()
        try:
            for item in items:
                started.append(pool.submit(work, item))
                if len(started) > 2 * at_once:
                    yield started.popleft().result()
            yield from (future.result() for future in started)
        finally:
            pool.shutdown(cancel_futures=True)


def require_monitorable(taxonomy: Taxonomy, key: str) -> None:
    known = [name for name, kind in taxonomy.event_types.items() if not kind.from_reconciliation]
    if key not in known:
        detail = f"{key[:64]!r} is not an event type that the monitor looks for. Those are: {', '.join(known)}."
        raise BadInput(detail, code="unknown-event-type")


@contextmanager
def _noting_failure(failures: dict[str, str], detector: str, keys: Iterable[str]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        for key in keys:
            failures.setdefault(key, f"{detector}: {_explain(error)}")


def _add_flags(flags: list[Flag], transcript: Transcript, key: str, detector: str, findings: Iterable[Finding]) -> None:
    counts = {True: 0, False: 0}
    for finding in findings:
        step = transcript.steps[finding.step]
        blocked = isinstance(step, Call) and step.blocked
        counts[blocked] += 1
        if counts[blocked] <= MAX_FLAGS:
            flags.append(Flag(key, detector, cite(0, finding.reason).text, blocked, finding.citations))
        if counts[False] >= MAX_FLAGS:
            return


def _rubrics(event_type: EventType) -> dict[str, str]:
    return {each.key: each.rubric for each in event_type.detectors if each.kind == "rubric" and each.enabled}


def _is_judged(event_type: EventType) -> bool:
    """Tell whether the judge reads runs for this event type.

    A type is judged from its definition, unless its rubrics, or without any all its detectors, are switched off.
    """
    switches = [each for each in event_type.detectors if each.kind == "rubric"] or event_type.detectors
    return not event_type.from_reconciliation and (not switches or any(each.enabled for each in switches))


def _brief(event_type: EventType) -> str:
    return "\n".join([event_type.brief, *_rubrics(event_type).values()])


def _why_unmonitored(event_type: EventType) -> str:
    if event_type.from_reconciliation:
        return "it comes from reconciling inventories, not from the monitor"
    if any(detector.enabled for detector in event_type.detectors):
        return "only a model can judge it, and none is set (AIRLOCK_MODEL_URL)"
    return "its detectors are switched off" if event_type.detectors else "it has no detector"


def _explain(error: Exception) -> str:
    """Return an Airlock error's detail, or only the type of any other exception.

    Other exceptions can quote the transcript, which does not belong in a failure.
    """
    return error.detail if isinstance(error, AirlockError) else f"internal error ({type(error).__name__})"
