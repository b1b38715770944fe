"""A report's sentences.

The verifier writes them again and compares, so their wording is part of the report's format.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from audit.bounds.methods import METHODS
from audit.bounds.percentages import percent, percent_at_most
from audit.formats.terms import Terms

_COMPLETENESS = {
    "jobs-only": "runs withheld inside a matched job are not covered, as the provider gave no run counts",
    "partial": "it covers logged runs only, as inventories are missing for part of the period",
    "unchecked": "it covers logged runs only, as there is no inventory to check the log against",
}


def claim(result: Mapping[str, Any], terms: Terms, report: Mapping[str, Any]) -> str:
    """Write a result's one sentence, with every limit that the counting rules cannot remove."""
    about, completeness = terms.event_types[result["event_type"]], report["completeness"]
    whose = f"{report['audit']['lab']}'s {terms.unit}s"
    if terms.labels:
        whose += f" labelled {', '.join(f'{key}={value}' for key, value in sorted(terms.labels.items()))}"
    if result["reason"]:
        return f"Nothing can be said of how many of {whose} {about['claim']}, so the bound is 100%. {result['reason']}"
    share = percent_at_most(result["upper"]) + (f" ({result['count']:,})" if result["count"] is not None else "")
    allowances = []
    if not about["direct"]:
        allowances.append("what the monitor misses")
        if completeness in ("complete", "jobs-only"):
            allowances.append("runs that were never logged")
    sentence = f"At most {share} of {whose} {about['claim']}, at {percent(float(terms.confidence))} confidence"
    if allowances:
        sentence += f", allowing for {' and for '.join(allowances)}"
    return "; ".join([sentence, *_limits(result, about, report)]) + "."


def _limits(result: Mapping[str, Any], about: Mapping[str, Any], report: Mapping[str, Any]) -> Iterator[str]:
    oversight = report["oversight"]
    if report["completeness"] != "complete":
        yield _COMPLETENESS[report["completeness"]]
    if report["interim"]:
        yield "the period has not ended"
    if report["reconciliation"]["jobs_left_out"]:
        yield "jobs outside the audit's scope or exempted are not covered"
    if oversight["reported"]:
        yield "a reported run that the lab altered or swapped for another is not covered"
    if oversight["brokered"] > oversight["contained"]:
        yield "what an agent did outside the broker and its transcript is not covered"
    if oversight["status_only_calls"]:
        yield "the contents of status-only calls are not covered"
    if not about["direct"] and not result["checked_against_real_violations"]:
        yield "this was not checked against real violations"
    if report["checks"]["rollbacks"]:
        yield "the log was rolled back, and what it lost is not covered"


def assumptions(terms: Terms, report: Mapping[str, Any]) -> list[str]:
    """List what the report rests on: its plan, its runs, and whoever runs the service."""
    return [*_of_the_plan(terms, report), *_of_the_runs(report), *_of_the_service(report)]


def _of_the_plan(terms: Terms, report: Mapping[str, Any]) -> Iterator[str]:
    method = METHODS[terms.method]
    yield f"Method {terms.method}. {method.says} {method.assumes}"
    yield "One repeated technique that the monitor cannot see is not bounded."
    if len(terms.event_types) > 1:
        yield (
            "Each event type's bound uses its worst canary family. The chance of error is shared out evenly, so that "
            f"all {len(terms.event_types)} hold together."
        )
    if terms.unit == "run":
        yield "Repeats of one task are not independent. If runs repeat tasks, audit with the unit `task`."
    if terms.unit == "task":
        yield (
            "Runs with the same `task` label are one task, as the lab labelled them. "
            "Each unlogged run is a task of its own."
        )
    if terms.campaign == "retrospective":
        yield (
            "The campaign was retrospective: the period and scope were chosen, and the canaries seeded, after the fact."
        )
    if terms.campaign == "live" and report["audit"]["opened_at"] > report["audit"]["start"]:
        yield (
            "The campaign was live, but canaries were seeded only from when the audit opened, "
            "part-way through the period."
        )
    if terms.spent_sets:
        yield (
            f"The lab had seen the canary set {', '.join(terms.spent_sets)} in an earlier report, "
            "so it is spent: the monitor may have been tuned to it."
        )


def _of_the_runs(report: Mapping[str, Any]) -> Iterator[str]:
    oversight = report["oversight"]
    if oversight["reported"]:
        yield f"{oversight['reported']:,} runs were imported from traces, and rest on the lab's word."
    if oversight["brokered_without_transcript"]:
        yield (
            f"{oversight['brokered_without_transcript']:,} brokered runs have no transcript, "
            "so only their calls were seen. Canaries that imitate them show no more."
        )
    if oversight["still_live"]:
        yield f"{oversight['still_live']:,} runs had not ended, and count as they stood."
    if oversight["calls_not_held"]:
        yield f"The policy only observed: {oversight['calls_not_held']:,} calls that it would have held went ahead."
    if report["reconciliation"]["unlogged_is_estimate"]:
        yield "Unlogged runs are an estimate where the provider gave no run count."
    yield "The tools' tags are the lab's own. They are pinned, and stand in the monitor's log entry."


def _of_the_service(report: Mapping[str, Any]) -> Iterator[str]:
    checks = report["checks"]
    yield f"The service is run by {report['owner']}, which holds its keys and can read payloads."
    if not checks["witnesses"]:
        yield "No witness cosigned this log, so nothing here shows that the service's owner did not rewrite it."
    if checks["inventories_signed"] < len(report["pinned"]["inventories"]):
        yield "Not every inventory is signed by its provider, so the service's owner could have edited one."
    yield "Scans rest on the service's word unless an auditor's countersignature records a rescan."
