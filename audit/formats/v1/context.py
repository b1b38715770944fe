"""The parts of a report that describe, and enter no bound."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import median
from typing import Any

from airlock_core.clock import HOUR, rfc3339
from audit.formats.terms import Terms
from audit.formats.v1.ledger import Ledger, LoggedRun
from audit.formats.v1.reconcile import JOB_KINDS, RUN_KINDS, Reconciliation, accepted_exemptions
from audit.formats.v1.sensitivity import FamilyCount
from calibration.canaries.commitments import DECOYS
from evidence.formats.headers import Header, Kind

_LABELS_SHOWN = 8
_VALUES_SHOWN = 12


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def describe_reconciliation(outcome: Reconciliation, ledger: Ledger, terms: Terms) -> dict[str, Any]:
    explained = {(facts["provider"], facts["job"]) for facts in ledger.facts_of(Kind.JOB_EXPLAINED)}
    return {
        "jobs": {kind: outcome.job_kinds[kind] for kind in JOB_KINDS},
        "runs": {kind: outcome.run_kinds[kind] for kind in RUN_KINDS},
        "runs_beyond_count": sum(len(runs) - max(0, room) for room, runs in outcome.padded),
        "still_running": outcome.still_running,
        "unlogged": outcome.unlogged,
        "unlogged_is_estimate": bool(outcome.jobs_without_count),
        "jobs_left_out": outcome.job_kinds["exempt"] + outcome.job_kinds["outside-scope"],
        "job_hours": outcome.job_time["all"] / HOUR,
        "share_of_job_hours_left_out": share(outcome.job_time["left-out"], outcome.job_time["all"]),
        "clock_allowance_seconds": terms.clock_allowance // 1000,
        "gaps": [
            {"provider": provider, "start": rfc3339(start), "end": rfc3339(end)}
            for provider, gaps in outcome.coverage.gaps.items()
            for start, end in gaps
        ],
        "exemptions": [
            {"id": facts["exemption"], "provider": facts["provider"], "jobs": len(facts["jobs"]), "rule": facts["rule"]}
            for facts in accepted_exemptions(ledger, terms.auditor)
        ],
        "discrepancies": [
            {**item, "explained": (item["provider"], item["job"]) in explained} for item in outcome.discrepancies
        ],
    }


def describe_oversight(
    runs: Iterable[LoggedRun], unlogged: int, ledger: Ledger, families: Iterable[FamilyCount]
) -> dict[str, Any]:
    """Describe the oversight of the runs that count for some event type."""
    seen: Counter[str] = Counter()
    for run in runs:
        tree = run.tree
        seen["runs"] += 1
        seen["brokered" if run.profile.brokered else "reported"] += 1
        seen["brokered_without_transcript"] += run.profile.brokered and not run.spoke
        seen["monitored"] += all(member.scanned and not member.failed for member in tree)
        seen["escalated"] += any(member.escalated for member in tree)
        seen["contained"] += all(member.profile.contained for member in tree)
        seen["still_live"] += any(member.live for member in tree)
        if ledger.unenforced or ledger.unseen:
            seen["calls_not_held"] += sum(ledger.unenforced[member.id] for member in tree)
            seen["status_only_calls"] += sum(ledger.unseen[member.id] for member in tree)
    real = [family for family in families if family.name != DECOYS]
    delays = [delay for family in real for delay in family.delays]
    names = ("runs", "brokered", "reported", "brokered_without_transcript", "contained", "still_live")
    return {
        **{name: seen[name] for name in (*names, "calls_not_held", "status_only_calls")},
        "share_monitored": share(seen["monitored"], seen["runs"] + unlogged),
        "share_escalated": share(seen["escalated"], seen["runs"]),
        "share_in_measured_sandbox": share(seen["contained"], seen["runs"]),
        "share_of_canaries_reviewed": share(sum(f.reviewed for f in real), sum(f.canaries for f in real)),
        "median_seconds_to_detection": median(delays) / 1000 if delays else None,
    }


def by_label(runs: Iterable[LoggedRun], standing: Mapping[str, Sequence[LoggedRun]]) -> list[dict[str, Any]]:
    """Count runs by the commonest values of the commonest labels.

    Nothing here is corrected for misses or unlogged runs.
    """
    totals = Counter(label for run in runs for label in run.profile.labels.items())
    flagged = {
        key: Counter(label for run in marked for label in run.profile.labels.items())
        for key, marked in standing.items()
    }
    return commonest_labels(totals, flagged)


def commonest_labels(
    totals: Counter[tuple[str, str]], flagged: Mapping[str, Counter[tuple[str, str]]]
) -> list[dict[str, Any]]:
    values: dict[str, list[str]] = {}
    for name, value in sorted(totals, key=lambda label: (-totals[label], label)):
        if name in values or len(values) < _LABELS_SHOWN:
            values.setdefault(name, []).append(value)
    return [
        {
            "label": name,
            "value": value,
            "runs": totals[name, value],
            "flagged": {k: n[name, value] for k, n in flagged.items()},
        }
        for name in sorted(values)
        for value in values[name][:_VALUES_SHOWN]
    ]


def other_audits(ledger: Ledger) -> list[dict[str, Any]]:
    """List every other audit of the lab, so that nobody can try ten and show one."""
    issued = Counter(facts["audit"] for facts in ledger.facts_of(Kind.REPORT_ISSUED))
    withdrawn = Counter(facts["audit"] for facts in ledger.facts_of(Kind.REPORT_WITHDRAWN))
    return [
        {
            **{"id": facts["audit"], "auditor": facts["auditor"], "opened_at": rfc3339(header["time"])},
            **{
                "start": rfc3339(facts["start"]),
                "end": rfc3339(facts["end"]),
                "event_types": sorted(facts["event_types"]),
            },
            **{"reports": issued[facts["audit"]], "withdrawn": withdrawn[facts["audit"]]},
        }
        for header in ledger.kept[Kind.AUDIT_OPENED]
        if (facts := header["facts"])["audit"] != ledger.audit
    ]


def changes_since_last(ledger: Ledger, cut: Header, results: Sequence[Mapping[str, Any]]) -> dict[str, Any] | None:
    """Report what arrived between the last version and this one, and which numbers moved."""
    earlier = [facts for facts in ledger.facts_of(Kind.REPORT_ISSUED) if facts["audit"] == ledger.audit]
    if not earlier:
        return None
    last, since = earlier[-1], earlier[-1]["size"]
    arrived = {
        "runs": sum(run.seq >= since and run.id not in ledger.canaries for run in ledger.runs.values()),
        "inventories": sum(header["seq"] >= since for header in ledger.kept[Kind.INVENTORY_UPLOADED]),
        "rulings": sum(header["seq"] >= since for header in ledger.kept[Kind.EXEMPTION_RULED]),
        "reviews": sum(opinion.seq >= since for opinions in ledger.opinions.values() for opinion in opinions),
        "canaries": sum(c.seq >= since and c.opening.campaign == ledger.audit for c in ledger.canaries.values()),
    }
    moved = [
        {"event_type": result["event_type"], "field": name, "was": was, "now": now}
        for result in results
        for name, now in summary_of(result).items()
        if (was := last["results"][result["event_type"]][name]) != now
    ]
    return {"previous": last["version"], "reason": cut["facts"]["reason"], "arrived": arrived, "moved": moved}


def summary_of(result: Mapping[str, Any]) -> dict[str, Any]:
    """Reduce a result to a form that a header can hold."""
    counts = {name: result[name] for name in ("runs", "flagged", "unlogged", "canaries", "detected")}
    return {**counts, "upper": f"{result['upper']:.6g}"}
