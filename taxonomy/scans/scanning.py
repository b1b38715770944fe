"""Scanning a lab's runs. The monitor gets a transcript and the tools' tags, and so cannot tell a canary from a run."""

import hmac
import math
import random
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from cryptography.exceptions import InvalidTag
from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet

from airlock_core import clock
from airlock_core.db.locks import exclusively
from airlock_core.errors import AirlockError, BadInput
from airlock_core.models import Access, Engagement
from airlock_core.operations.logging import log as diagnostics
from airlock_core.operations.task_queue import enqueue
from airlock_core.tools.tags import Tag
from evidence.formats.headers import CONTENT_KINDS, Kind
from evidence.formats.steps import Opened
from evidence.log.appending import appending
from evidence.log.reading import open_entry
from evidence.models import Run
from evidence.runs.fingerprints import fingerprint
from evidence.runs.reading import opened_entries
from evidence.runs.rows import LIVE
from evidence.runs.tagging import confirmed_tags
from taxonomy.event_types.documents import digest_of
from taxonomy.event_types.versions import current_version, taxonomy_of
from taxonomy.models import Monitor, OwnDetector, Scan
from taxonomy.monitor.judge import Judge
from taxonomy.monitor.judging.settings import configured_judge, pinned_judge, token_cap
from taxonomy.monitor.judging.types_judge import TypesJudge
from taxonomy.monitor.releases import RUNNABLE_VERSIONS
from taxonomy.monitor.scanner import MONITOR_VERSION, Scanner, ScanResult
from taxonomy.own_detectors.registry import as_pinned, opened
from taxonomy.scans.carrying import carry_over, log_carried_scans, tool_digests, unlogged_scans
from taxonomy.scans.guarding import GuardedScanner, for_audits
from taxonomy.scans.recording import Outcome, outcome_of, record_scans

_BATCH = 50
_ENTRIES_A_STRETCH = 64
"""Workers share a backlog by stretches of the log. Each takes the runs that ended in the next stretch that is free."""
_STRETCH_LOCKS = 64
_SECONDS_A_TURN = 10
_MOST_HELPERS, _HELPERS_ASKED = 32, 4

_scanning_here: Counter[int] = Counter()


def current_monitor(
    log_id: int, accepted_tags: Collection[str] = (), detectors: Sequence[OwnDetector] = (), auditor: str = ""
) -> Monitor:
    """Give the monitor of the published taxonomy, this release's detectors and the lab's tags, logging it if it is new.

    `accepted_tags` names the tools whose tags an auditor accepts. Any other tool's can only add flags.
    `detectors` are those that the `auditor` adds.
    """
    version, judge, accepted = current_version(), configured_judge(), sorted(set(accepted_tags))
    tags = {tool: sorted(map(str, tags)) for tool, tags in confirmed_tags(log_id).items()}
    judge_name = judge.name if judge else ""
    additions: dict[str, Any] = {"judge_settings": judge.settings} if judge else {}
    if detectors:
        additions |= {"detectors": [as_pinned(each) for each in detectors], "auditor": auditor}
    digest = digest_of([version.number, MONITOR_VERSION, judge_name, tags, accepted, additions])
    known = Monitor.objects.filter(log_id=log_id, digest=digest)
    if monitor := known.first():
        return monitor
    scanner = Scanner(taxonomy_of(version), {}, judge, list(map(opened, detectors)))
    pinned = {"code": MONITOR_VERSION, "judge": judge_name}
    facts = {"taxonomy": version.number, "taxonomy_digest": version.digest, **pinned, **additions}
    with appending(log_id) as log:
        if monitor := known.first():
            return monitor
        facts |= {"tags": tags, "accepted_tags": accepted, "unmonitored": scanner.unmonitored}
        seq = log.append(Kind.MONITOR_DEFINED, facts)
        monitor = known.create(log_id=log_id, digest=digest, version=version, seq=seq, additions=additions, **pinned)
        carry_over(monitor, facts)
        return monitor


def tags_of(monitor: Monitor) -> dict[str, frozenset[Tag]]:
    defined = open_entry(monitor.log_id, monitor.seq).header["facts"]
    return {tool: frozenset(map(Tag, tags)) for tool, tags in defined["tags"].items()}


def why_it_cannot_run(monitor: Monitor) -> str:
    """Say why this service cannot scan as the monitor did, and how to mend that. The text is empty if it can."""
    if monitor.code not in RUNNABLE_VERSIONS:
        return f"This release does not have the monitor's version {monitor.code}. Install a release that has."
    try:
        _judge_of(monitor)
    except BadInput as error:
        return error.detail
    if auditor := monitor.additions.get("auditor"):
        engaged = Engagement.objects.filter(lab__log=monitor.log_id, party__slug=auditor, ended_at=None)
        if not engaged.filter(access=Access.EVIDENCE).exists():
            return f"The monitor has detectors that {auditor} chose, which may no longer read this lab's transcripts."
    return ""


def _judge_of(monitor: Monitor) -> Judge | None:
    judge = pinned_judge({"judge": monitor.judge, **monitor.additions})
    if isinstance(judge, TypesJudge):
        judge.cap.spent = monitor.judge_tokens
    return judge


def can_run(monitor: Monitor) -> bool:
    return not why_it_cannot_run(monitor)


def scanner_of(monitor: Monitor) -> Scanner:
    """Build the scanner that the monitor pinned. One that pinned no judge asks none, even if one is set now."""
    stored = (OwnDetector.objects.get(pk=each["id"]) for each in monitor.additions.get("detectors", ()))
    added = [for_audits(opened(each)) for each in stored]
    return Scanner(taxonomy_of(monitor.version), tags_of(monitor), _judge_of(monitor), added)


def guarded_scanner_of(monitor: Monitor) -> GuardedScanner:
    accepted = open_entry(monitor.log_id, monitor.seq).header["facts"].get("accepted_tags")
    with_tags = partial(Scanner, taxonomy_of(monitor.version))
    return GuardedScanner(scanner_of(monitor), tags_of(monitor), accepted, with_tags)


def keyed_fingerprint(log_id: int, fingerprint: str) -> str:
    """Give a transcript's fingerprint as a scan's entry holds it. Without the key it cannot confirm a guess."""
    return hmac.digest(settings.SECRET_KEY.encode(), f"{log_id} {fingerprint}".encode(), "sha256")[:12].hex()


def unscanned(monitor: Monitor) -> QuerySet[Run]:
    scanned = Scan.objects.filter(monitor=monitor, run=OuterRef("pk"), through=OuterRef("content_seq"))
    return Run.objects.filter(~Exists(scanned), log_id=monitor.log_id, sealed_key__isnull=False)


def due_again(monitor: Monitor) -> QuerySet[Run]:
    """Return the runs whose scan failed and whose next try is due."""
    return Run.objects.filter(scans__monitor=monitor, scans__retry_at__lte=clock.now(), sealed_key__isnull=False)


def backlog(monitor: Monitor, *, live_before: int | None = None, as_evidence: bool = True) -> bool:
    """Tell whether the monitor can run and has runs to scan."""
    return can_run(monitor) and (
        runs_wait(monitor, live_before=live_before, as_evidence=as_evidence) or _cap_was_raised(monitor)
    )


def _cap_was_raised(monitor: Monitor) -> bool:
    return monitor.token_cap is not None and (token_cap() or math.inf) > monitor.token_cap


def _note_cap(monitor: Monitor) -> None:
    """Record the judge's cap on tokens. Once the judge's cap on tokens is raised, every failed scan is due again."""
    if _cap_was_raised(monitor):
        monitor.scans.filter(failures__gt=0).update(retry_at=clock.now())
    if "judge_settings" in monitor.additions and monitor.token_cap != token_cap():
        Monitor.objects.filter(pk=monitor.pk).update(token_cap=token_cap())


def runs_wait(monitor: Monitor, *, live_before: int | None = None, as_evidence: bool = True) -> bool:
    """Tell whether an ended run is not scanned yet, or with `live_before` a live one that started before then.

    `as_evidence` asks that every scan be on the log under this very monitor, as an audit needs.
    """
    if as_evidence and unlogged_scans(monitor).exists():
        return True
    cursor = Monitor.objects.values_list("cursor", flat=True).get(pk=monitor.pk)
    waiting = unscanned(monitor)
    return waiting.filter(changed_seq__gt=cursor).exclude(state=LIVE).exists() or (
        live_before is not None and waiting.filter(state=LIVE, started__lt=live_before).exists()
    )


def catch_up(monitor: Monitor, *, live_before: int | None = None, wait: bool = True, as_evidence: bool = True) -> None:
    """Scan what `backlog` names, up to the log's present end, and try failed scans again when they are due.

    Other workers are asked to help with a long backlog. Without `wait` it stops after one turn, so that other labs
    get theirs, and the sweep asks for the next.
    """
    if not can_run(monitor):
        return
    with exclusively(f"scan {monitor.log_id} {monitor.digest}", wait=wait) as had:
        if not had:
            return
        monitor = Monitor.objects.select_related("log", "version").get(pk=monitor.pk)
        scanner = guarded_scanner_of(monitor)
        _note_cap(monitor)
        if as_evidence:
            log_carried_scans(monitor)
        deadline = math.inf if wait else time.monotonic() + _SECONDS_A_TURN
        with _noted_here(monitor):
            passes = (_scan_ended(monitor, scanner, deadline, leads=True, waits=waits) for waits in (False, True))
            if not any(passes):
                return
        more = list(due_again(monitor))
        if live_before is not None:
            more += unscanned(monitor).filter(state=LIVE, started__lt=live_before)
        distinct = list({run.id: run for run in more}.values())
        for start in range(0, len(distinct), _BATCH):
            _scan(monitor, scanner, distinct[start : start + _BATCH])


def help_to_catch_up(monitor_id: int) -> None:
    """Take one turn at a backlog that another worker leads. A second thread of one process would gain nothing."""
    monitor = Monitor.objects.select_related("log", "version").filter(pk=monitor_id).first()
    if monitor and not _scanning_here[monitor_id] and can_run(monitor):
        with _noted_here(monitor):
            _scan_ended(
                monitor, guarded_scanner_of(monitor), time.monotonic() + _SECONDS_A_TURN, leads=False, waits=False
            )


@contextmanager
def _noted_here(monitor: Monitor) -> Iterator[None]:
    _scanning_here[monitor.pk] += 1
    try:
        yield
    finally:
        _scanning_here[monitor.pk] -= 1


def _scan_ended(monitor: Monitor, scanner: GuardedScanner, deadline: float, *, leads: bool, waits: bool) -> bool:
    """Go through the ended runs stretch by stretch, and say whether all are now scanned.

    A judge's requests run side by side already, under one cap on tokens, so its monitor has one stretch and one worker.
    """
    end, width = monitor.log.size, monitor.log.size + 1 if monitor.judge else _ENTRIES_A_STRETCH
    ended = unscanned(monitor).filter(changed_seq__lt=end).exclude(state=LIVE).order_by("changed_seq")
    after, is_gapless, asked_at = monitor.cursor, True, time.monotonic()
    while (first := ended.filter(changed_seq__gt=after).values_list("changed_seq", flat=True).first()) is not None:
        if time.monotonic() > deadline or not can_run(monitor):
            return False
        if leads and not monitor.judge and time.monotonic() - asked_at > 0.5:
            asked_at = time.monotonic()
            for turn in random.sample(range(_MOST_HELPERS), _HELPERS_ASKED):
                enqueue("taxonomy.tasks.help_with_scans", monitor.pk, turn)
        stretch = first // width
        after = min(end, (stretch + 1) * width) - 1
        with exclusively(f"scan {monitor.log_id} {monitor.digest} {stretch % _STRETCH_LOCKS}", wait=waits) as had:
            is_gapless &= had
            if had and (runs := list(ended.filter(changed_seq__range=(first, after))[:_BATCH])):
                _scan(monitor, scanner, runs)
                after = runs[-1].changed_seq if len(runs) == _BATCH else after
        if is_gapless:
            _advance(monitor, after)
    if is_gapless:
        _advance(monitor, end - 1)
    return is_gapless


def _advance(monitor: Monitor, cursor: int) -> None:
    monitor.cursor = cursor
    Monitor.objects.filter(pk=monitor.pk, cursor__lt=cursor).update(cursor=cursor)


_UNREADABLE = (AirlockError, InvalidTag, KeyError, TypeError, ValueError)


def _content_of(run: Run) -> tuple[Run, list[Opened] | None]:
    try:
        entries = [entry for entry in opened_entries(run) if entry.header["seq"] <= run.content_seq]
    except _UNREADABLE as error:
        diagnostics.error("run unreadable", run=run.id, error=type(error).__name__)
        return run, None
    return run, [entry for entry in entries if entry.header["kind"] in CONTENT_KINDS]


def _look(scanner: GuardedScanner, content: tuple[Run, list[Opened] | None]) -> Outcome:
    """Scan a run's entries. This may be in another thread, so it does not touch the database."""
    run, entries = content
    try:
        if entries is not None:
            result, (transcript, seqs) = scanner.scan(entries)
            tools = tool_digests(call.tool for call in transcript.calls)
            return outcome_of(run, result, seqs, keyed_fingerprint(run.log_id, fingerprint(transcript)), tools)
    except _UNREADABLE as error:
        diagnostics.error("run unreadable", run=run.id, error=type(error).__name__)
    failures = dict.fromkeys(scanner.monitored, "the run could not be read from the log")
    return outcome_of(run, ScanResult((), failures), (), "", None)


def _scan(monitor: Monitor, scanner: GuardedScanner, runs: Sequence[Run]) -> None:
    outcomes = list(scanner.scanner.side_by_side(partial(_look, scanner), map(_content_of, runs)))
    if judge := scanner.scanner.types_judge:
        Monitor.objects.filter(pk=monitor.pk).update(judge_tokens=judge.cap.spent)
    record_scans(monitor, outcomes)
