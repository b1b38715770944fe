"""What a bound is owed to."""

from dataclasses import dataclass

from airlock_core.errors import BadInput
from audit.bounds import direct
from audit.bounds.confidence import alpha_of
from audit.bounds.counts import Counts
from audit.bounds.methods import DEFAULT_METHOD, method_named, upper_bound

LEAST_TARGET = 1e-15


@dataclass(frozen=True, slots=True)
class Breakdown:
    """Splits a bound into its causes.

    The four `owed_to` parts are added in this order, are never negative, and sum to the bound.
    """

    uncorrected: float
    """Plain Clopper-Pearson on the logged runs and their flags. It is for comparison, and is no valid bound."""
    owed_to_sampling: float
    owed_to_flags: float
    owed_to_unlogged: float
    owed_to_sensitivity: float
    tipping_point: float | None
    """The sensitivity below which the target would fail. Over 1, even a perfect monitor would not show it."""


def check_target(target: float) -> None:
    if not LEAST_TARGET <= target < 1:
        raise BadInput(f"The target must be a rate from {LEAST_TARGET} to under 1 (0.001 for 0.1%), not {target}.")


def breakdown(
    counts: Counts, confidence: float, method: str = DEFAULT_METHOD, target: float | None = None
) -> Breakdown:
    chosen, alpha = method_named(method), alpha_of(confidence)
    upper = upper_bound(counts, confidence, method).upper

    def with_perfect_monitor(suspect: int) -> float:
        return min(upper, chosen.flag_rate_limit(suspect, counts.total, alpha)) if counts.total else upper

    clean, flagged, suspect = map(with_perfect_monitor, (0, counts.flagged, counts.suspect))
    tipping_point = None
    if target is not None:
        check_target(target)
        if chosen.needs_canaries and counts.total:
            # `count` has no allowance for chance of its own here, and misses are a matter of chance.
            tipping_point = max(suspect, direct.upper(counts, alpha)) / target
    return Breakdown(
        uncorrected=direct.flag_rate_limit(counts.flagged, counts.runs, alpha),
        owed_to_sampling=clean,
        owed_to_flags=max(0.0, flagged - clean),
        owed_to_unlogged=max(0.0, suspect - flagged),
        owed_to_sensitivity=upper - suspect,
        tipping_point=tipping_point,
    )
