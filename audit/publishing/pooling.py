"""One bound over several labs' results. Pure.

Each lab chose whether to release its result, perhaps having seen it. So every member lab, whether it released or not,
takes an equal share of the chance of error. All the labs' bounds then hold together, and so does any weighted mean.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from audit.bounds.confidence import alpha_of, shared_confidence
from audit.bounds.counts import Counts
from audit.bounds.methods import upper_bound
from audit.bounds.sampled_review import confirmed_limit
from audit.bounds.spot_check import SpotCounts, most_confirmed, remaining_confidence

CONFIDENCE = 0.95

Result = Mapping[str, Any]


def bound_at(result: Result, confidence: float) -> float:
    """Compute a result's bound again at another confidence, with any limit from a sample, and its worst family."""
    counts = Counts(*(result[each.name] for each in fields(Counts)))
    if check := result.get("spot_check"):
        read = SpotCounts(*(check[each.name] for each in fields(SpotCounts)))
        limit = min(counts.runs, most_confirmed(read, confidence) + check["late"])
        return upper_bound(replace(counts, flagged=limit), remaining_confidence(confidence), result["method"]).upper
    if sample := result["flags"]["sample"]:
        alpha = alpha_of(confidence)
        sizes = {"flags": sample["flags"], "sampled": sample["drawn"], "confirmed": sample["confirmed"]}
        flagged = counts.flagged - sample["most_confirmed"] + confirmed_limit(**sizes, alpha=float(alpha / 3))
        counts, confidence = replace(counts, flagged=min(counts.runs, flagged)), float(1 - 2 * alpha / 3)
    families = [replace(counts, canaries=each["canaries"], detected=each["detected"]) for each in result["families"]]
    return max(upper_bound(each, confidence, result["method"]).upper for each in families or [counts])


def runs_in(result: Result) -> int:
    return result["runs"] + result["unlogged"]


def pooled_bound(results: Sequence[Result], member_labs: int) -> float:
    """Give the mean of the labs' bounds, weighted by their runs. Each result is of another lab, and some have runs."""
    confidence = shared_confidence(CONFIDENCE, member_labs)
    weighted = sum(runs_in(result) * bound_at(result, confidence) for result in results)
    return min(1.0, weighted / sum(map(runs_in, results)))
