"""Runs a taxonomy's detectors on a transcript. What could not be looked at is a failure, never a clean scan."""

from collections.abc import Mapping

from airlock_core.errors import AirlockError
from airlock_core.tools.tags import Tag
from evidence.runs.transcripts import Call, Transcript
from taxonomy.event_types.definitions import EventType, Taxonomy
from taxonomy.monitor.detectors import Detector
from taxonomy.monitor.effects.parsed_runs import ParsedRun
from taxonomy.monitor.judge import Judge
from taxonomy.monitor.releases import MONITOR_VERSION
from taxonomy.monitor.results import Citation, Flag, ScanResult, cite
from taxonomy.monitor.runs import RunView

__all__ = ["MONITOR_VERSION", "Citation", "Flag", "ScanResult", "Scanner"]

MAX_FLAGS = 5
"""For each detector and run, of blocked and of completed steps. A run counts once however many it has."""

_READINGS = {"words": RunView, "effects": ParsedRun}


class Scanner:
    def __init__(self, taxonomy: Taxonomy, tags: Mapping[str, frozenset[Tag]], judge: Judge | None = None) -> None:
        self._tags = tags
        self._judge = judge
        self._types = taxonomy.event_types
        reasons = {key: _why_unmonitored(event_type, judge) for key, event_type in self._types.items()}
        self.monitored = tuple(key for key, reason in reasons.items() if not reason)
        self.unmonitored = {key: reason for key, reason in reasons.items() if reason}
        self._readings = {self._types[key].reading for key in self.monitored}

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
        for key in self.monitored:
            for detector in self._types[key].detectors:
                try:
                    if detector.can_run(self._judge):
                        self._apply(self._types[key], detector, views[self._types[key].reading], flags)
                except Exception as error:
                    failures.setdefault(key, f"{detector.key}: {_explain(error)}")
        return ScanResult(tuple(flags), failures)

    def _apply(self, event_type: EventType, detector: Detector, run: RunView, flags: list[Flag]) -> None:
        counts = {True: 0, False: 0}
        for finding in detector.findings(run, self._judge, event_type.brief):
            step = run.transcript.steps[finding.step]
            blocked = isinstance(step, Call) and step.blocked
            counts[blocked] += 1
            if counts[blocked] <= MAX_FLAGS:
                flags.append(
                    Flag(event_type.key, detector.key, cite(0, finding.reason).text, blocked, finding.citations)
                )
            if counts[False] >= MAX_FLAGS:
                return


def _why_unmonitored(event_type: EventType, judge: Judge | None) -> str:
    if any(detector.can_run(judge) for detector in event_type.detectors):
        return ""
    if event_type.from_reconciliation:
        return "it comes from reconciling inventories, not from the monitor"
    if any(detector.enabled for detector in event_type.detectors):
        return "only a model can judge it, and none is set (AIRLOCK_MODEL_URL)"
    return "its detectors are switched off" if event_type.detectors else "it has no detector"


def _explain(error: Exception) -> str:
    """Other exceptions can quote the transcript, which does not belong in a failure."""
    return error.detail if isinstance(error, AirlockError) else f"internal error ({type(error).__name__})"
