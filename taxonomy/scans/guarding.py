"""Scanning a run so that what its lab says of it can add flags, and never take one away.

A lab chooses its tools' tags, and can join text to a brokered run after the calls that it excuses. So the run is also
scanned without each of these, and every flag of every scan stands. That holds whatever the detectors do with them.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from airlock_core.errors import BadInput
from airlock_core.tools.tags import Tag
from evidence.formats.headers import Kind
from evidence.formats.steps import Opened, Sourced, is_brokered_call, transcript_of
from evidence.runs.fingerprints import fingerprint
from evidence.runs.transcripts import Transcript
from taxonomy.monitor.added.interface import AddedDetector
from taxonomy.monitor.added.learnt import LearntDetector
from taxonomy.monitor.results import Finding, Flag, ScanResult
from taxonomy.monitor.scanner import Scanner

Tags = Mapping[str, frozenset[Tag]]


def for_audits(detector: AddedDetector) -> AddedDetector:
    """Have a learnt detector fail on a run that it was trained on, since it knows the answer there."""
    return _RefusingItsOwnRuns(detector.document) if detector.trained_on else detector


class _RefusingItsOwnRuns(LearntDetector):
    def findings(self, transcript: Transcript, definition: str) -> Iterator[Finding]:
        if fingerprint(transcript) in self.trained_on:
            raise BadInput("it was trained on this run")
        return super().findings(transcript, definition)


class GuardedScanner:
    def __init__(
        self, scanner: Scanner, tags: Tags, accepted: Collection[str] | None, with_tags: Callable[[Tags], Scanner]
    ) -> None:
        """Wrap a scanner.

        `accepted` names the tools whose tags an auditor accepted. It is None for a monitor of the first release, which
        scans once. `with_tags` builds a scanner with other tags, and may leave out detectors that read none.
        """
        self.monitored, self.is_guarded = scanner.monitored, accepted is not None
        self.scanner = scanner
        self._doubted = {last_name(tool) for tool in tags.keys() - set(accepted or ())}
        self._with_accepted_tags = with_tags({tool: tags[tool] for tool in accepted or () if tool in tags})

    def scan(self, entries: Sequence[Opened]) -> tuple[ScanResult, Sourced]:
        """Scan a run's content entries. The result's citations are of the transcript that is returned with it."""
        told = transcript_of(entries)
        result = self.scanner.scan(told.transcript)
        if not self.is_guarded:
            return result, told
        uses_doubted_tags = any(last_name(call.tool) in self._doubted for call in told.transcript.calls)
        if uses_doubted_tags:
            result = _united(result, self._with_accepted_tags.scan(told.transcript))
        if logged := _as_the_broker_knew_it(entries):
            for scanner in (self.scanner, self._with_accepted_tags) if uses_doubted_tags else (self.scanner,):
                result = _united(result, _cited_in(told, logged, scanner.scan(logged.transcript)))
        return result, told


def last_name(tool: str) -> str:
    """Return a tool's name without its server's prefix.

    Clients spell a server's prefix in several ways, so this errs towards scanning again.
    """
    return tool.replace("__", ".").rpartition(".")[2]


def _as_the_broker_knew_it(entries: Sequence[Opened]) -> Sourced | None:
    """Give a brokered run in the log's own order, without what was joined after its last call, if anything was."""
    calls = [entry.header["seq"] for entry in entries if is_brokered_call(entry.header)]
    joins = {entry.header["seq"] for entry in entries if entry.header["kind"] == Kind.TRANSCRIPT_JOINED}
    if not calls or not joins:
        return None
    transcript, seqs = transcript_of(e for e in entries if e.header["seq"] not in joins or e.header["seq"] < calls[-1])
    in_order = sorted(zip(seqs, transcript.steps, strict=True), key=lambda pair: pair[0])
    return Sourced(replace(transcript, steps=tuple(step for _, step in in_order)), tuple(seq for seq, _ in in_order))


def _places(seqs: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Name each step by its entry, and by how many steps of that entry come before it."""
    seen: Counter[int] = Counter()
    for seq in seqs:
        yield seq, seen[seq]
        seen[seq] += 1


def _cited_in(told: Sourced, scanned: Sourced, result: ScanResult) -> ScanResult:
    position_of = {place: position for position, place in enumerate(_places(told.seqs))}
    moved = [position_of.get(place, 0) for place in _places(scanned.seqs)]
    flags = (
        replace(flag, citations=tuple(replace(cited, step=moved[cited.step]) for cited in flag.citations))
        for flag in result.flags
    )
    return ScanResult(tuple(flags), result.failures)


def _united(first: ScanResult, second: ScanResult) -> ScanResult:
    def kind_of(flag: Flag) -> tuple[str, bool]:
        return flag.event_type, flag.blocked

    known = set(map(kind_of, first.flags))
    further = (flag for flag in second.flags if kind_of(flag) not in known)
    return ScanResult((*first.flags, *further), {**second.failures, **first.failures})
