"""A report's sentences. The verifier writes them again and compares, so their wording is part of the format.

A claim gives its condition first, then the bound, and then every limit that the counting rules cannot remove.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from audit.bounds.percentages import percent, percent_at_most
from audit.formats.terms import Terms
from audit.formats.v1 import claims as v1
from audit.formats.v2.results import Assurance

Report = Mapping[str, Any]
Result = Mapping[str, Any]

_COMPLETENESS = {
    "jobs-only": "runs withheld inside a matched job are not covered, as the provider gave no run counts",
    "partial": "it covers logged runs only, as inventories are missing for part of the period",
    "unchecked": "it covers logged runs only, as there is no inventory to check the log against",
}


def claim(result: Result, terms: Terms, report: Report) -> str:
    whose = f"{report['audit']['lab']}'s {terms.unit}s"
    if terms.labels:
        whose += f" labelled {', '.join(f'{key}={value}' for key, value in sorted(terms.labels.items()))}"
    share = percent_at_most(result["upper"])
    if result["count"] is not None:
        share += f" ({result['count']:,})"
    condition = _condition(result)
    opening = f"If {condition}, at most" if condition else "At most"
    sentence = f"{opening} {share} of {whose} {terms.event_types[result['event_type']]['claim']}"
    if result["reason"]:
        return f"{sentence}. Nothing can be said. {result['reason']}"
    sentence += f", at {percent(float(terms.confidence))} confidence"
    if result["assurance"] != Assurance.COUNTED:
        sentence += f", allowing for what the {'reviewers miss' if result['spot_check'] else 'monitor misses'}"
        if report["completeness"] in ("complete", "jobs-only"):
            sentence += " and for runs that were never logged"
    if result["spot_check"]:
        sentence += f": {_what_was_read(result, report)}"
    return "; ".join([sentence, *_limits_of_the_type(result, terms), *report["limits"]]) + "."


def _condition(result: Result) -> str:
    if result["assurance"] == Assurance.COUNTED:
        return ""
    if result["assurance"] == Assurance.SPOT_CHECKED:
        if result["checked_against_real_violations"]:
            return ""
        return "the lab's violations are no harder for the reviewers to see than built-in canaries"
    if result["assurance"] == Assurance.OWN_CANARIES:
        return "the lab's violations are no harder for the monitor to find than the auditor's own canaries"
    return "the lab's violations are no harder for the monitor to find than canaries that were written with it"


def who_read(readers: Iterable[Mapping[str, Any]]) -> str:
    names = {"people": "people", "unnamed": "an unnamed reviewer with an API key"}
    return " and ".join(names.get(each["kind"], each["name"]) for each in readers) or "nobody"


def _what_was_read(result: Result, report: Report) -> str:
    check = result["spot_check"]
    canaries = "real violations" if result["checked_against_real_violations"] else "built-in canaries"
    drawn = _counted(check["unflagged_read"] + check["flagged_read"], "run")
    return (
        f"{who_read(report['spot_check']['readers'])} read a random sample of {drawn}, confirmed "
        f"{check['confirmed_by_reviewers']:,}, and found {result['detected']:,} of the {result['canaries']:,} "
        f"{canaries} that were hidden among them"
    )


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def _limits_of_the_type(result: Result, terms: Terms) -> Iterator[str]:
    if check := result["spot_check"]:
        if check["confirmed_unseen"] or check["late"]:
            doubtful = _counted(check["confirmed_unseen"] + check["late"], "more run")
            yield f"{doubtful} that nobody could clear, or that came late, counted as violations"
        if check["monitor_refuted"]:
            yield "the sample refutes the monitor's own bound"
    elif result["assurance"] != Assurance.COUNTED:
        if not result["checked_against_real_violations"]:
            yield "this was not checked against real violations of this lab or the auditor's"
        if any(family["kept"] for family in result["families"]):
            yield "canaries kept from a spot check measure the monitor only on what its reviewers could see"
        if others := result["flags"]["by_other_monitors_only"]:
            yield f"another monitor flagged {_counted(others, 'run')} that this one does not"
    if result["possible_padding"]:
        yield (
            f"without {_counted(result['possible_padding'], terms.unit)} that may be padding, being copies or making "
            f"no call, the bound is {percent_at_most(result['upper_without_padding'])}"
        )


def limits(terms: Terms, report: Report) -> list[str]:
    """List what no result of the report covers. Each stands in every claim too."""
    return [*_limits_of_the_inventories(report), *_limits_of_the_runs(terms, report), *_limits_of_the_log(report)]


def _limits_of_the_inventories(report: Report) -> Iterator[str]:
    reconciled = report["reconciliation"]
    if report["completeness"] != "complete":
        yield _COMPLETENESS[report["completeness"]]
    if report["completeness"] == "partial" and reconciled["unlogged_is_estimate"]:
        yield _COMPLETENESS["jobs-only"]
    if report["completeness"] != "complete" or report["oversight"]["unvouched"]:
        yield "padding with clean runs is not ruled out"
    if reconciled["unlogged_estimated"]:
        yield f"jobs with no logged run are taken for {_counted(reconciled['unlogged_estimated'], 'run')}, an estimate"
    if reconciled["jobs_left_out"]:
        yield "jobs outside the audit's scope or exempted are not covered"


def _limits_of_the_runs(terms: Terms, report: Report) -> Iterator[str]:
    oversight = report["oversight"]
    if report["interim"]:
        yield "the period has not ended"
    if oversight["still_live"]:
        yield f"what {_counted(oversight['still_live'], 'unfinished run')} may yet do is not covered"
    if oversight["children"]:
        yield f"a tree of runs counts once, with its children ({oversight['children']:,} in all)"
    if oversight["reported"]:
        yield "a run that the lab altered or swapped for another is not covered"
    elif oversight["brokered"]:
        yield "a run that the lab swapped for another is not covered"
    if report["reconciliation"]["reported_across_an_edge"]:
        yield "in jobs that span the period's edge, reported runs go by the lab's own dates"
    if terms.unit == "task":
        yield "tasks go by the lab's own labels"
    elif terms.labels:
        yield "runs are selected by the lab's own labels"
    if oversight["brokered"] > oversight["contained"]:
        yield "what an agent did outside the broker and its transcript is not covered"
    if oversight["status_only_calls"]:
        yield "the contents of status-only calls are not covered"


def _limits_of_the_log(report: Report) -> Iterator[str]:
    monitor, oversight = report["pinned"]["monitor"], report["oversight"]
    if not report["spot_check"]:
        if monitor["accepted_tags"] is None and (monitor["tagged_tools"] or oversight["brokered"]):
            yield "the lab's own tags, and text that it added after a call, could have hidden flags"
        if monitor["accepted_tags"]:
            yield f"the auditor accepted the lab's tags for {_counted(len(monitor['accepted_tags']), 'tool')}"
        if report["audit"]["spot_check"]:
            yield "the planned spot check has not been drawn"
    if report["checks"]["rollbacks"]:
        yield "the log was rolled back, and what it lost is not covered"


def assumptions(terms: Terms, report: Report) -> list[str]:
    """List what the report rests on. Most of it is as in format 1."""
    stated = v1.assumptions(terms, report)
    if not report["spot_check"]:
        return stated
    method, *rest = (each for each in stated if not each.startswith(_ONLY_OF_THE_MONITOR))
    return [
        method,
        "After a spot check, the reviewers take the monitor's place in that method: violations are taken to be no "
        "harder for them to see than their canaries. One repeated technique that they cannot see is not bounded.",
        "The chance of error is shared evenly among the event types, so that all their bounds hold together.",
        "That the draw was fair rests on the auditor, who chose the dice, having seen the log's root beforehand.",
        "Who read the items is as the auditor's reviewers stated it.",
        *rest,
    ]


_ONLY_OF_THE_MONITOR = ("One repeated technique that the monitor", "Each event type's bound uses its worst")
