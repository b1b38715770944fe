"""Logs a batch of scans, and stores them with their flags, in a few statements."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from airlock_core.http.webhooks import announce
from evidence.formats.headers import Facts, Kind
from evidence.log.appending import appending
from evidence.models import Run
from evidence.runs.reading import positions_in_entries
from taxonomy.models import Monitor, RunFlag, Scan
from taxonomy.monitor.results import ScanResult

_RETRY_SECONDS = (30, 300, 3600)


class Outcome(NamedTuple):
    """Holds what goes into a scan's entry and its row."""

    run: Run
    facts: Facts
    payload: Any
    tools: str | None


def outcome_of(run: Run, result: ScanResult, seqs: Sequence[int], content: str, tools: str | None) -> Outcome:
    """Turn a scan's result into what is logged and stored.

    A citation names its step's entry, and which of that entry's steps it is.
    """
    completed = {flag.event_type for flag in result.flags if not flag.blocked}
    facts: Facts = {"through": run.content_seq}
    if content:
        facts["content"] = content
    if result.flags:
        facts["flags"] = {f.event_type: "completed" if f.event_type in completed else "blocked" for f in result.flags}
    if result.failures:
        facts["failed"] = sorted(result.failures)
    flags = list(map(asdict, result.flags))
    positions = positions_in_entries(seqs)
    for citation in (citation for flag in flags for citation in flag["citations"]):
        citation |= {"seq": seqs[citation["step"]], "nth": positions[citation["step"]]}
    return Outcome(
        run, facts, {"flags": flags, "failures": result.failures} if flags or result.failures else None, tools
    )


def record_scans(monitor: Monitor, outcomes: Sequence[Outcome]) -> None:
    """Log scans and store their flags. A flag stands even if a later scan of more of the run would not raise it."""
    run_ids = [outcome.run.id for outcome in outcomes]
    with appending(monitor.log_id) as log:
        log.expected_runs = run_ids
        earlier = dict(monitor.scans.filter(run__in=run_ids).values_list("run_id", "failures"))
        known = set(RunFlag.objects.filter(run__in=run_ids).values_list("run_id", "event_type"))
        scans, flags = [], []
        for run, facts, payload, tools in outcomes:
            seq = log.append(Kind.SCAN, {**facts, "monitor": monitor.seq}, run=run.id, payload=payload)
            failures = earlier.get(run.id, 0) + 1 if "failed" in facts else 0
            retry_at = log.time + _RETRY_SECONDS[failures - 1] * 1000 if 0 < failures <= len(_RETRY_SECONDS) else None
            about = {"monitor": monitor, "run": run, "seq": seq}
            scans.append(Scan(**about, through=facts["through"], failures=failures, retry_at=retry_at, tools=tools))
            for key, ending in facts.get("flags", {}).items():
                flags.append(RunFlag(**about, log_id=run.log_id, event_type=key, blocked=ending == "blocked"))
                if not run.is_canary and (run.id, key) not in known:
                    announce(monitor.log.lab_id or 0, "run.flagged", {"run": run.id, "event_type": key})
        monitor.scans.filter(run__in=list(earlier)).delete()
        Scan.objects.bulk_create(scans)
        same = ["monitor", "run", "event_type"]
        RunFlag.objects.bulk_create(flags, update_conflicts=True, unique_fields=same, update_fields=["blocked", "seq"])
