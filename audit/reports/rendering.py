"""A report as one self-contained HTML page, and as CSV."""

import csv
import io
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django.template.loader import render_to_string

_COLUMNS = ("event_type", "runs", "flagged", "unlogged", "canaries", "detected", "confidence", "method", "upper")
_MORE_COLUMNS = ("worst_family", "upper_without_dismissals", "upper_without_exemptions", "claim")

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
    "other-labels": ("Reported, with other labels", "counted only if flagged"),
    "stub": ("No call and no message", "counted only if flagged"),
}


def report_schema() -> dict[str, Any]:
    return json.loads(Path(__file__).with_name("report.schema.json").read_text())


def in_words(reconciled: Mapping[str, Any]) -> dict[str, Any]:
    """Each kind of job, run and discrepancy with what it is, and how it counts."""
    words = {**RUN_WORDS, **JOB_WORDS}
    return {
        "jobs": [(*JOB_WORDS[kind], count) for kind, count in reconciled["jobs"].items() if count],
        "runs": [(*RUN_WORDS[kind], count) for kind, count in reconciled["runs"].items() if count],
        "discrepancies": [{**item, "words": words[item["kind"]]} for item in reconciled["discrepancies"]],
    }


def as_html(report: Mapping[str, Any]) -> str:
    reconciled = report["reconciliation"]
    shown = {**report, **in_words(reconciled), "job_total": sum(reconciled["jobs"].values())}
    return render_to_string("audit/report/page.html", shown)


def as_csv(report: Mapping[str, Any]) -> str:
    audit, stream = report["audit"], io.StringIO()
    shared = {name: audit[name] for name in ("lab", "auditor", "start", "end")}
    shared |= {name: report[name] for name in ("version", "completeness", "sample_data")}
    writer = csv.writer(stream)
    writer.writerow([*_COLUMNS, *shared, *_MORE_COLUMNS])
    for result in report["results"]:
        writer.writerow(
            map(
                _inert,
                [*(result[name] for name in _COLUMNS), *shared.values(), *(result[name] for name in _MORE_COLUMNS)],
            )
        )
    return stream.getvalue()


def _inert(cell: Any) -> Any:
    """A spreadsheet takes a cell that begins with one of these for a formula, also after another locale's separator."""
    if not isinstance(cell, str):
        return cell
    return re.sub(r"(^|[;,\t\r\n])(\s*[=+\-@＝＋－＠])", r"\1'\2", cell)
