"""Scanning a lab's runs. The monitor gets a transcript and the tools' tags, and so cannot tell a canary from a run."""

import hmac
import math
from collections.abc import Collection, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidTag
from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet

from airlock_core import clock
from airlock_core.db.locks import exclusively
from airlock_core.errors import AirlockError, BadInput
from airlock_core.http.webhooks import announce
from airlock_core.models import Access, Engagement
from airlock_core.operations.logging import log as diagnostics
from airlock_core.tools.tags import Tag
from evidence.formats.headers import CONTENT_KINDS, Kind
from evidence.formats.steps import Opened
from evidence.log.appending import Appender, appending
from evidence.log.reading import open_entry
from evidence.models import Run
from evidence.runs.fingerprints import fingerprint
from evidence.runs.reading import opened_entries
from evidence.runs.rows import LIVE
from evidence.runs.tagging import confirmed_tags
from taxonomy.event_types.documents import digest_of
from taxonomy.event_types.versions import current_version, taxonomy_of
from taxonomy.models import Monitor, OwnDetector, RunFlag, Scan
from taxonomy.monitor.judge import Judge
from taxonomy.monitor.judging.settings import configured_judge, pinned_judge, token_cap
from taxonomy.monitor.judging.types_judge import TypesJudge
from taxonomy.monitor.releases import RUNNABLE_VERSIONS
from taxonomy.monitor.scanner import MONITOR_VERSION, Scanner, ScanResult
from taxonomy.own_detectors.registry import as_pinned, opened
from taxonomy.scans.guarding import GuardedScanner, for_audits

_BATCH = 50
_RETRY_SECONDS = (30, 300, 3600)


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
        return known.create(log_id=log_id, digest=digest, version=version, seq=seq, additions=additions, **pinned)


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


def backlog(monitor: Monitor, *, live_before: int | None = None) -> bool:
    """Tell whether the monitor can run and has runs to scan."""
    return can_run(monitor) and (runs_wait(monitor, live_before=live_before) or _cap_was_raised(monitor))


def _cap_was_raised(monitor: Monitor) -> bool:
    return monitor.token_cap is not None and (token_cap() or math.inf) > monitor.token_cap


def _note_cap(monitor: Monitor) -> None:
    """Once the judge's cap on tokens is raised, every failed scan is due again."""
    if _cap_was_raised(monitor):
        monitor.scans.filter(failures__gt=0).update(retry_at=clock.now())
    if "judge_settings" in monitor.additions and monitor.token_cap != token_cap():
        Monitor.objects.filter(pk=monitor.pk).update(token_cap=token_cap())


def runs_wait(monitor: Monitor, *, live_before: int | None = None) -> bool:
    """Tell whether an ended run is not scanned yet, or with `live_before` a live one that started before then."""
    cursor = Monitor.objects.values_list("cursor", flat=True).get(pk=monitor.pk)
    waiting = unscanned(monitor)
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
        _note_cap(monitor)
        end = monitor.log.size
        ended = unscanned(monitor).filter(changed_seq__lt=end).exclude(state=LIVE).order_by("changed_seq")
        while runs := list(ended.filter(changed_seq__gt=monitor.cursor)[:_BATCH]):
            if not can_run(monitor):
                return
            _scan(monitor, scanner, runs)
            _advance(monitor, runs[-1].changed_seq)
        _advance(monitor, end - 1)
        more = list(due_again(monitor))
        if live_before is not None:
            more += unscanned(monitor).filter(state=LIVE, started__lt=live_before)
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


_UNREADABLE = (AirlockError, InvalidTag, KeyError, TypeError, ValueError)


def _content_of(run: Run) -> tuple[Run, list[Opened] | None]:
    try:
        entries = [entry for entry in opened_entries(run) if entry.header["seq"] <= run.content_seq]
    except _UNREADABLE as error:
        diagnostics.error("run unreadable", run=run.id, error=type(error).__name__)
        return run, None
    return run, [entry for entry in entries if entry.header["kind"] in CONTENT_KINDS]


def _look(scanner: GuardedScanner, content: tuple[Run, list[Opened] | None]) -> _Look:
    """Scan a run's entries. This may be in another thread, so it does not touch the database."""
    run, entries = content
    try:
        if entries is not None:
            result, (transcript, seqs) = scanner.scan(entries)
            return _Look(result, seqs, keyed_fingerprint(run.log_id, fingerprint(transcript)))
    except _UNREADABLE as error:
        diagnostics.error("run unreadable", run=run.id, error=type(error).__name__)
    return _Look(ScanResult((), dict.fromkeys(scanner.monitored, "the run could not be read from the log")))


def _scan(monitor: Monitor, scanner: GuardedScanner, runs: Sequence[Run]) -> None:
    looks = list(scanner.scanner.side_by_side(partial(_look, scanner), map(_content_of, runs)))
    if judge := scanner.scanner.types_judge:
        Monitor.objects.filter(pk=monitor.pk).update(judge_tokens=judge.cap.spent)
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
