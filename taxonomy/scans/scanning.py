"""Scanning a lab's runs. The monitor gets a transcript and the tools' tags, and so cannot tell a canary from a run."""

import hmac
from collections.abc import Collection, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidTag
from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet

from airlock_core import clock
from airlock_core.db.locks import exclusively
from airlock_core.errors import AirlockError
from airlock_core.http.webhooks import announce
from airlock_core.operations.logging import log as diagnostics
from airlock_core.tools.tags import Tag
from evidence.formats.headers import CONTENT_KINDS, Kind
from evidence.log.appending import Appender, appending
from evidence.log.reading import open_entry
from evidence.models import Run
from evidence.runs.fingerprints import fingerprint
from evidence.runs.reading import opened_entries
from evidence.runs.rows import LIVE
from evidence.runs.tagging import confirmed_tags
from taxonomy.event_types.documents import digest_of
from taxonomy.event_types.versions import current_version, taxonomy_of
from taxonomy.models import Monitor, RunFlag, Scan
from taxonomy.monitor.judge import judge_from_environment
from taxonomy.monitor.releases import RUNNABLE_VERSIONS
from taxonomy.monitor.scanner import MONITOR_VERSION, Scanner, ScanResult
from taxonomy.scans.guarding import GuardedScanner

_BATCH = 50
_RETRY_SECONDS = (30, 300, 3600)


def _judge_name() -> str:
    judge = judge_from_environment()
    return judge.name if judge else ""


def current_monitor(log_id: int, accepted_tags: Collection[str] = ()) -> Monitor:
    """Give the monitor of the published taxonomy, this release's detectors and the lab's tags, logging it if it is new.

    `accepted_tags` names the tools whose tags an auditor accepts. Any other tool's can only add flags.
    """
    version, judge, accepted = current_version(), _judge_name(), sorted(set(accepted_tags))
    tags = {tool: sorted(map(str, tags)) for tool, tags in confirmed_tags(log_id).items()}
    digest = digest_of([version.number, MONITOR_VERSION, judge, tags, accepted])
    known = Monitor.objects.filter(log_id=log_id, digest=digest)
    if monitor := known.first():
        return monitor
    scanner = Scanner(taxonomy_of(version), {}, judge_from_environment())
    facts = {"taxonomy": version.number, "taxonomy_digest": version.digest, "code": MONITOR_VERSION, "judge": judge}
    with appending(log_id) as log:
        if monitor := known.first():
            return monitor
        facts |= {"tags": tags, "accepted_tags": accepted, "unmonitored": scanner.unmonitored}
        seq = log.append(Kind.MONITOR_DEFINED, facts)
        return known.create(log_id=log_id, digest=digest, version=version, code=MONITOR_VERSION, judge=judge, seq=seq)


def tags_of(monitor: Monitor) -> dict[str, frozenset[Tag]]:
    defined = open_entry(monitor.log_id, monitor.seq).header["facts"]
    return {tool: frozenset(map(Tag, tags)) for tool, tags in defined["tags"].items()}


def why_it_cannot_run(monitor: Monitor) -> str:
    """Say why this service cannot scan as the monitor did, and how to mend that. The text is empty if it can."""
    if monitor.code not in RUNNABLE_VERSIONS:
        return f"This release does not have the monitor's version {monitor.code}. Install a release that has."
    if monitor.judge and monitor.judge != _judge_name():
        return f"The monitor's judge is {monitor.judge}, which this service is no longer set to use. Set it again."
    return ""


def can_run(monitor: Monitor) -> bool:
    return not why_it_cannot_run(monitor)


def scanner_of(monitor: Monitor) -> Scanner:
    """Build the scanner that the monitor pinned. One that pinned no judge asks none, even if one is set now."""
    return Scanner(taxonomy_of(monitor.version), tags_of(monitor), judge_from_environment() if monitor.judge else None)


def guarded_scanner_of(monitor: Monitor) -> GuardedScanner:
    accepted = open_entry(monitor.log_id, monitor.seq).header["facts"].get("accepted_tags")
    with_tags = partial(Scanner, taxonomy_of(monitor.version))
    return GuardedScanner(scanner_of(monitor), tags_of(monitor), accepted, with_tags)


def keyed_fingerprint(log_id: int, fingerprint: str) -> str:
    """Give a transcript's fingerprint as a scan's entry holds it. Without the key it cannot confirm a guess."""
    return hmac.digest(settings.SECRET_KEY.encode(), f"{log_id} {fingerprint}".encode(), "sha256")[:12].hex()


def _unscanned(monitor: Monitor) -> QuerySet[Run]:
    scanned = Scan.objects.filter(monitor=monitor, run=OuterRef("pk"), through=OuterRef("content_seq"))
    return Run.objects.filter(~Exists(scanned), log_id=monitor.log_id, sealed_key__isnull=False)


def due_again(monitor: Monitor) -> QuerySet[Run]:
    """Return the runs whose scan failed and whose next try is due."""
    return Run.objects.filter(scans__monitor=monitor, scans__retry_at__lte=clock.now(), sealed_key__isnull=False)


def backlog(monitor: Monitor, *, live_before: int | None = None) -> bool:
    """Tell whether the monitor can run and has runs to scan."""
    return can_run(monitor) and runs_wait(monitor, live_before=live_before)


def runs_wait(monitor: Monitor, *, live_before: int | None = None) -> bool:
    """Tell whether an ended run is not scanned yet, or with `live_before` a live one that started before then."""
    cursor = Monitor.objects.values_list("cursor", flat=True).get(pk=monitor.pk)
    waiting = _unscanned(monitor)
    return waiting.filter(changed_seq__gt=cursor).exclude(state=LIVE).exists() or (
        live_before is not None and waiting.filter(state=LIVE, started__lt=live_before).exists()
    )


def catch_up(monitor: Monitor, *, live_before: int | None = None, wait: bool = True) -> None:
    """Scan what `backlog` names, up to the log's present end, and try failed scans again when they are due."""
    if not can_run(monitor):
        return
    with exclusively(f"scan {monitor.log_id} {monitor.digest}", wait=wait) as had:
        if not had:
            return
        monitor = Monitor.objects.select_related("log", "version").get(pk=monitor.pk)
        scanner = guarded_scanner_of(monitor)
        end = monitor.log.size
        ended = _unscanned(monitor).filter(changed_seq__lt=end).exclude(state=LIVE).order_by("changed_seq")
        while runs := list(ended.filter(changed_seq__gt=monitor.cursor)[:_BATCH]):
            _scan(monitor, scanner, runs)
            _advance(monitor, runs[-1].changed_seq)
        _advance(monitor, end - 1)
        more = list(due_again(monitor))
        if live_before is not None:
            more += _unscanned(monitor).filter(state=LIVE, started__lt=live_before)
        distinct = list({run.id: run for run in more}.values())
        for start in range(0, len(distinct), _BATCH):
            _scan(monitor, scanner, distinct[start : start + _BATCH])


def _advance(monitor: Monitor, cursor: int) -> None:
    monitor.cursor = cursor
    Monitor.objects.filter(pk=monitor.pk, cursor__lt=cursor).update(cursor=cursor)


class _Look(NamedTuple):
    result: ScanResult
    seqs: Sequence[int] = ()
    content: str = ""


def _look(scanner: GuardedScanner, run: Run) -> _Look:
    try:
        entries = [entry for entry in opened_entries(run) if entry.header["seq"] <= run.content_seq]
        result, (transcript, seqs) = scanner.scan([each for each in entries if each.header["kind"] in CONTENT_KINDS])
    except (AirlockError, InvalidTag, KeyError, TypeError, ValueError) as error:
        diagnostics.error("run unreadable", run=run.id, error=type(error).__name__)
        return _Look(ScanResult((), dict.fromkeys(scanner.monitored, "the run could not be read from the log")))
    return _Look(result, seqs, keyed_fingerprint(run.log_id, fingerprint(transcript)))


def _scan(monitor: Monitor, scanner: GuardedScanner, runs: Sequence[Run]) -> None:
    looks = [_look(scanner, run) for run in runs]
    with appending(monitor.log_id) as log:
        earlier = {scan.run_id: scan for scan in monitor.scans.filter(run__in=runs)}
        scans = []
        for run, look in zip(runs, looks, strict=True):
            seq, result = _log_scan(log, monitor, run, look), look.result
            failures = (earlier[run.id].failures if run.id in earlier else 0) + 1 if result.failures else 0
            retry_at = log.time + _RETRY_SECONDS[failures - 1] * 1000 if 0 < failures <= len(_RETRY_SECONDS) else None
            scans.append(
                Scan(monitor=monitor, run=run, through=run.content_seq, seq=seq, failures=failures, retry_at=retry_at)
            )
        monitor.scans.filter(run__in=list(earlier)).delete()
        Scan.objects.bulk_create(scans)


def _log_scan(log: Appender, monitor: Monitor, run: Run, look: _Look) -> int:
    """Log a scan and store its flags. A flag stands even if a later scan of more of the run would not raise it."""
    result, seqs, content = look
    blocked = {flag.event_type: True for flag in result.flags} | {
        f.event_type: False for f in result.flags if not f.blocked
    }
    facts: dict[str, Any] = {"monitor": monitor.seq, "through": run.content_seq}
    if content:
        facts["content"] = content
    if blocked:
        facts["flags"] = {key: "blocked" if was_blocked else "completed" for key, was_blocked in blocked.items()}
    if result.failures:
        facts["failed"] = sorted(result.failures)
    flags = [
        {**asdict(f), "citations": [{**asdict(c), "seq": seqs[c.step]} for c in f.citations]} for f in result.flags
    ]
    payload = {"flags": flags, "failures": result.failures} if flags or result.failures else None
    seq = log.append(Kind.SCAN, facts, run=run.id, payload=payload)
    for key, was_blocked in blocked.items():
        if not run.is_canary and not run.flags.filter(event_type=key).exists():
            announce(monitor.log.lab_id or 0, "run.flagged", {"run": run.id, "event_type": key})
        flag = {"log_id": run.log_id, "blocked": was_blocked, "seq": seq}
        RunFlag.objects.update_or_create(monitor=monitor, run=run, event_type=key, defaults=flag)
    return seq
