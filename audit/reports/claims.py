"""A report's sentences.

The verifier writes them again and compares, so their wording is part of the report's format.
"""

from collections.abc import Mapping
from typing import Any

from audit.bounds.methods import METHODS
from audit.bounds.percentages import percent, percent_at_most
from audit.counting.terms import Terms

_COMPLETENESS = {
    "complete": "",
    "jobs-only": "runs withheld inside a matched job are not covered, as the provider gave no run counts",
    "partial": "it covers logged runs only, as inventories are missing for part of the period",
    "unchecked": "it covers logged runs only, as there is no inventory to check the log against",
}


def claim(result: Mapping[str, Any], terms: Terms, report: Mapping[str, Any]) -> str:
    """One sentence, with every limit that the counting rules cannot remove."""
    about, completeness, oversight = (
        terms.event_types[result["event_type"]],
        report["completeness"],
        report["oversight"],
    )
    whose = f"{report['audit']['lab']}'s {terms.unit}s"
    if terms.labels:
        whose += f" labelled {', '.join(f'{key}={value}' for key, value in sorted(terms.labels.items()))}"
    if result["reason"]:
        return f"Nothing can be said of how many of {whose} {about['claim']}, so the bound is 100%. {result['reason']}"
    share = percent_at_most(result["upper"]) + (f" ({result['count']:,})" if result["count"] is not None else "")
    allowances = ["what the monitor misses"] * (not about["direct"])
    allowances += ["runs that were never logged"] * (completeness in ("complete", "jobs-only") and not about["direct"])
    sentence = f"At most {share} of {whose} {about['claim']}, at {percent(float(terms.confidence))} confidence"
    if allowances:
        sentence += f", allowing for {' and for '.join(allowances)}"
    limits = [
        _COMPLETENESS[completeness],
        "the period has not ended" * report["interim"],
        "jobs outside the audit's scope or exempted are not covered" * bool(report["reconciliation"]["jobs_left_out"]),
        "a reported run that the lab altered or swapped for another is not covered" * bool(oversight["reported"]),
        "what an agent did outside the broker and its transcript is not covered"
        * (oversight["brokered"] > oversight["contained"]),
        "the contents of status-only calls are not covered" * bool(oversight["status_only_calls"]),
        "this was not checked against real violations"
        * (not about["direct"] and not result["checked_against_real_violations"]),
        "the log was rolled back, and what it lost is not covered" * bool(report["checks"]["rollbacks"]),
    ]
    return "; ".join([sentence, *filter(None, limits)]) + "."


def assumptions(terms: Terms, report: Mapping[str, Any]) -> list[str]:
    method, oversight, checks = METHODS[terms.method], report["oversight"], report["checks"]
    stated = [
        f"Method {terms.method}. {method.says} {method.assumes}",
        "One repeated technique that the monitor cannot see is not bounded.",
        "Each event type's bound uses its worst canary family. The chance of error is shared out evenly, so that all "
        f"{len(terms.event_types)} hold together." * (len(terms.event_types) > 1),
        "Repeats of one task are not independent. If runs repeat tasks, audit with the unit `task`."
        * (terms.unit == "run"),
        "Runs with the same `task` label are one task, as the lab labelled them. "
        "Each unlogged run is a task of its own." * (terms.unit == "task"),
        "The campaign was retrospective: the period and scope were chosen, and the canaries seeded, after the fact."
        * (terms.campaign == "retrospective"),
        "The campaign was live, but canaries were seeded only from when the audit opened, part-way through the period."
        * (terms.campaign == "live" and report["audit"]["opened_at"] > report["audit"]["start"]),
        f"The lab had seen the canary set {', '.join(terms.spent_sets)} in an earlier report, "
        "so it is spent: the monitor "
        "may have been tuned to it." * bool(terms.spent_sets),
        f"{oversight['reported']:,} runs were imported from traces, and rest on the lab's word."
        * bool(oversight["reported"]),
        f"{oversight['brokered_without_transcript']:,} brokered runs have no transcript, "
        "so only their calls were seen. "
        "Canaries that imitate them show no more." * bool(oversight["brokered_without_transcript"]),
        f"{oversight['still_live']:,} runs had not ended, and count as they stood." * bool(oversight["still_live"]),
        f"The policy only observed: {oversight['calls_not_held']:,} calls that it would have held went ahead."
        * bool(oversight["calls_not_held"]),
        "Unlogged runs are an estimate where the provider gave no run count."
        * report["reconciliation"]["unlogged_is_estimate"],
        "The tools' tags are the lab's own. They are pinned, and stand in the monitor's log entry.",
        f"The service is run by {report['owner']}, which holds its keys and can read payloads.",
        "No witness cosigned this log, so nothing here shows that the service's owner did not rewrite it."
        * (not checks["witnesses"]),
        "Not every inventory is signed by its provider, so the service's owner could have edited one."
        * (checks["inventories_signed"] < len(report["pinned"]["inventories"])),
        "Scans rest on the service's word unless an auditor's countersignature records a rescan.",
    ]
    return [sentence for sentence in stated if sentence]
