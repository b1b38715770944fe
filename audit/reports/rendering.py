"""A report as one self-contained HTML page, and as CSV."""

import csv
import io
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.template.loader import render_to_string

from audit.formats.v2.claims import who_read

_COLUMNS = ("event_type", "runs", "flagged", "unlogged", "canaries", "detected", "confidence", "method", "upper")
_MORE_COLUMNS = ("worst_family", "upper_without_dismissals", "upper_without_exemptions", "claim")
_SINCE_FORMAT_2 = ("assurance", "flagged_is_limit", "upper_without_padding")

JOB_WORDS = {
    "matched": ("Matched", "its logged runs count"),
    "unlogged-job": ("No logged run", "its runs are unlogged, and count as flagged"),
    "fewer-runs": ("Fewer runs than the provider counted", "the difference is unlogged"),
    "more-runs": ("More runs than the provider counted", "clean ones beyond the count are left out"),
    "no-runs": ("Ran no agent, by the provider's count", "no runs"),
    "never-started": ("Never started", "no runs"),
    "outside-scope": ("Outside the scope", "left out"),
    "exempt": ("Exempted by the auditor", "left out"),
}
RUN_WORDS = {
    "matched": ("Matched to a job", "counted"),
    "uncovered": ("At a time that no inventory covers", "counted"),
    "no-job": ("No job behind it", "counted only if flagged"),
    "outside-job-time": ("Outside its job's time", "counted only if flagged"),
    "claimed-across-labs": ("Its job is listed under another lab", "counted only if flagged"),
    "outside-scope": ("Its job is outside the scope", "counted only if flagged"),
    "other-labels": ("With other labels, which the lab could choose", "counted only if flagged"),
    "stub": ("No message, and no call that the broker would consider", "counted only if flagged"),
    "began-earlier": ("Began before the period, and acted in it", "counted only if flagged"),
}
ASSURANCE_WORDS = {
    "spot-checked": ("Spot-checked", "Reviewers read a random sample of all runs, whatever the monitor said of them."),
    "own-canaries": (
        "Own canaries",
        "The bound holds only if the lab's violations are no harder for the monitor to find than the auditor's set.",
    ),
    "built-in-canaries": (
        "Built-in canaries",
        "The bound holds only if the lab's violations are no harder for the monitor to find than canaries that were "
        "written with it. Real violations have often been much harder.",
    ),
    "counted": ("Counted", "This comes from the inventories, and needs no monitor."),
}


def report_schema() -> dict[str, Any]:
    return json.loads(Path(__file__).with_name("report.schema.json").read_text())


def in_words(reconciled: Mapping[str, Any]) -> dict[str, Any]:
    """Describe each kind of job, run and discrepancy in words: what it is, and how it counts."""
    words = {**RUN_WORDS, **JOB_WORDS}
    return {
        "jobs": [(*JOB_WORDS[kind], count) for kind, count in reconciled["jobs"].items() if count],
        "runs": [(*RUN_WORDS[kind], count) for kind, count in reconciled["runs"].items() if count],
        "discrepancies": [{**item, "words": words[item["kind"]]} for item in reconciled["discrepancies"]],
    }


def assurance_of(result: Mapping[str, Any]) -> str:
    """Give a result's assurance. Format 1 did not state one, but its fields tell it."""
    if "assurance" in result:
        return result["assurance"]
    if result["method"] == "direct":
        return "counted"
    return "own-canaries" if result["checked_against_real_violations"] else "built-in-canaries"


def overview_of(report: Mapping[str, Any]) -> dict[str, Any]:
    """Give what a report's first screen shows: each result with its assurance and findings, and what is not covered."""
    results = [
        {**result, "assured": ASSURANCE_WORDS[assurance_of(result)][0], "found": _found(result, report)}
        for result in report["results"]
    ]
    conditions = {ASSURANCE_WORDS[assurance_of(result)]: None for result in report["results"]}
    limits = "; ".join(report.get("limits", ()))
    for result in results:
        result["is_conditional"] = result["claim"].startswith("If ") or "assurance" not in result
    if any(result.get("spot_check") and result["is_conditional"] for result in results):
        advice = (
            "The reviewers were measured only on built-in canaries, so the bound holds only if the lab's violations "
        )
        conditions["Conditional", advice + "are no harder for them to see."] = None
    return {"results": results, "conditions": list(conditions), "not_covered": f"{limits[:1].upper()}{limits[1:]}"}


def _found(result: Mapping[str, Any], report: Mapping[str, Any]) -> str:
    """Say what was seen, in counts. An estimate is called one."""
    about = "about " if report["reconciliation"].get("unlogged_estimated") else ""
    unlogged = f"{about}{result['unlogged']:,} unlogged"
    if result["method"] == "direct":
        return f"{unlogged}, beside {result['runs']:,} logged"
    if check := result.get("spot_check"):
        read = check["unflagged_read"] + check["flagged_read"]
        found = f"{check['confirmed_by_reviewers']:,} confirmed of {read:,} drawn"
        doubtful = check["confirmed_unseen"] + check["late"]
        found += f", {doubtful:,} not cleared or late" if doubtful else ""
    elif sample := result["flags"]["sample"]:
        found = f"{sample['confirmed']:,} upheld of {sample['drawn']:,} flags drawn from {sample['flags']:,}"
    else:
        found = f"{result['flagged']:,} flagged of {result['runs']:,}"
    return f"{found}, {unlogged}" if result["unlogged"] else found


def as_html(report: Mapping[str, Any]) -> str:
    reconciled = report["reconciliation"]
    shown = {**report, **in_words(reconciled), **overview_of(report), "job_total": sum(reconciled["jobs"].values())}
    readers = [*(report.get("spot_check") or {}).get("readers", ()), *report.get("flag_readers", ())]
    return render_to_string("audit/report/page.html", {**shown, "who_read": who_read(readers)})


def as_csv(report: Mapping[str, Any]) -> str:
    audit, stream = report["audit"], io.StringIO()
    shared = {name: audit[name] for name in ("lab", "auditor", "start", "end")}
    shared |= {name: report[name] for name in ("version", "completeness", "sample_data")}
    estimated = report["reconciliation"].get("unlogged_estimated")
    writer = csv.writer(stream)
    writer.writerow([*_COLUMNS, *shared, *_MORE_COLUMNS, *_SINCE_FORMAT_2, "unlogged_estimated"])
    for result in report["results"]:
        first, last = ([result.get(name) for name in names] for names in (_COLUMNS, _MORE_COLUMNS + _SINCE_FORMAT_2))
        writer.writerow(map(_inert, [*first, *shared.values(), *last, estimated]))
    return stream.getvalue()


def _inert(cell: Any) -> Any:
    """Escape a cell so that a spreadsheet does not take it for a formula.

    A formula begins with one of these characters, at the start of the cell or after another locale's separator.
    """
    if not isinstance(cell, str):
        return cell
    return re.sub(r"(^|[;,\t\r\n])(\s*[=+\-@＝＋－＠])", r"\1'\2", cell)
