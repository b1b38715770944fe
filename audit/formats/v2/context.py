"""The parts of a report that describe, and enter no bound."""

from collections.abc import Iterable
from statistics import median
from typing import Any

from airlock_core.clock import HOUR, rfc3339
from audit.formats.v1.context import share
from audit.formats.v1.reconcile import JOB_KINDS, accepted_exemptions
from audit.formats.v1.sensitivity import FamilyCount
from audit.formats.v2.ledger import Ledger
from audit.formats.v2.reconcile import RUN_KINDS, Discrepancy, Setting, Totals
from audit.formats.v2.tally import Tally
from calibration.canaries.commitments import DECOYS

_RUN_COUNTS = (
    *("runs", "brokered", "reported", "brokered_without_transcript", "contained", "still_live", "children"),
    *("with_model_calls", "unvouched", "calls_not_held", "status_only_calls"),
)


def completeness_of(totals: Totals, setting: Setting) -> str:
    coverage = setting.coverage
    if not any(upload["accounts"] and upload["provider"] in coverage.gaps for upload in coverage.uploads):
        return "unchecked"
    if any(coverage.gaps.values()):
        return "partial"
    return "jobs-only" if totals.jobs_without_count else "complete"


def describe_reconciliation(totals: Totals, ledger: Ledger, setting: Setting) -> dict[str, Any]:
    return {
        "jobs": {kind: totals.job_kinds[kind] for kind in JOB_KINDS},
        "runs": {kind: totals.run_kinds[kind] for kind in RUN_KINDS},
        "runs_beyond_count": totals.runs_beyond_count,
        "still_running": totals.still_running,
        "unlogged": totals.unlogged,
        "unlogged_is_estimate": bool(totals.jobs_without_count),
        "unlogged_estimated": totals.estimated,
        "reported_across_an_edge": totals.reported_across_an_edge,
        "jobs_left_out": totals.job_kinds["exempt"] + totals.job_kinds["outside-scope"],
        "job_hours": totals.job_milliseconds / HOUR,
        "share_of_job_hours_left_out": share(totals.left_out_milliseconds, totals.job_milliseconds),
        "clock_allowance_seconds": setting.terms.clock_allowance // 1000,
        "gaps": [
            {"provider": provider, "start": rfc3339(start), "end": rfc3339(end)}
            for provider, gaps in setting.coverage.gaps.items()
            for start, end in gaps
        ],
        "exemptions": [
            {"id": facts["exemption"], "provider": facts["provider"], "jobs": len(facts["jobs"]), "rule": facts["rule"]}
            for facts in accepted_exemptions(ledger, setting.terms.auditor)
        ],
        "discrepancies": [_describe(kind, item, totals) for kind, item in discrepancies_in(totals)],
    }


def discrepancies_in(totals: Totals) -> list[tuple[str, Discrepancy]]:
    return [(kind, item) for kind, lowest in sorted(totals.discrepancies.items()) for item in lowest.items]


def _describe(kind: str, item: Discrepancy, totals: Totals) -> dict[str, Any]:
    named = {"kind": kind, "provider": item.provider, "job": item.job, "cluster": item.cluster}
    about = {**named, "explained": bool(item.explained_as)}
    if item.run:
        return {**about, "run": item.run}
    is_estimate = item.counted < 0
    return {
        **about,
        "logged": item.logged,
        "counted": None if is_estimate else item.counted,
        "unlogged": totals.estimate(item.milliseconds) if is_estimate else item.unlogged,
        "start": rfc3339(item.start) if item.start >= 0 else None,
    }


def describe_oversight(tally: Tally, families: Iterable[FamilyCount]) -> dict[str, Any]:
    """Describe the runs that count for some event type."""
    seen, real = tally.oversight, [family for family in families if family.name != DECOYS]
    delays = [delay for family in real for delay in family.delays]
    return {
        **{name: seen[name] for name in _RUN_COUNTS},
        "share_monitored": share(seen["monitored"], seen["runs"] + tally.totals.unlogged),
        "share_escalated": share(seen["escalated"], seen["runs"]),
        "share_in_measured_sandbox": share(seen["contained"], seen["runs"]),
        "share_of_canaries_reviewed": share(sum(f.reviewed for f in real), sum(f.canaries for f in real)),
        "median_seconds_to_detection": median(delays) / 1000 if delays else None,
    }
