"""How many runs a spot check must read to show a target rate, and what that costs."""

import math
from dataclasses import dataclass

from airlock_core.errors import BadInput
from audit.bounds.bisection import last_whole
from audit.bounds.confidence import as_meant
from audit.bounds.counts import Counts, check_count, refuse_impossible
from audit.bounds.methods import upper_bound
from audit.bounds.planning import MOST_PLANNED_RUNS
from audit.bounds.spot_check import SpotCounts, most_confirmed, remaining_confidence

MOST_RUNS_READ = 100_000
_CANARY_COUNTS = (20, 30, 40, 60, 80, 120, 200)


@dataclass(frozen=True, slots=True)
class Reviewer:
    """Holds what a plan assumes about the reviewer.

    None of it is measured before the spot check's own canaries are read.
    """

    sensitivity: float = 0.95
    minutes_a_run: float = 5
    tokens_a_run: int = 10_000


@dataclass(frozen=True, slots=True)
class SpotCheckPlan:
    runs: int
    canaries: int
    """So many are read for each event type."""
    items: int
    hours: float
    tokens: int
    upper: float
    """This is the bound if no drawn run is confirmed, and the reviewer finds the supposed share of the canaries."""
    lab_runs: int
    reviewer: Reviewer


def plan_spot_check(
    *,
    target: float,
    confidence: float,
    method: str,
    event_types: int,
    lab_runs: int,
    unlogged_rate: float,
    reviewer: Reviewer,
) -> SpotCheckPlan | None:
    """Find the plan with the fewest items, if any can show the target. `confidence` is that of each event type."""
    if not 0 < reviewer.sensitivity <= 1 or not 0 <= reviewer.minutes_a_run < math.inf:
        raise BadInput("The reviewer's sensitivity must be over 0 and at most 1, and its minutes cannot be negative.")
    refuse_impossible(check_count("runs", lab_runs, MOST_PLANNED_RUNS) + check_count("tokens", reviewer.tokens_a_run))
    unlogged = math.ceil(lab_runs * as_meant(unlogged_rate) / (1 - as_meant(unlogged_rate)))

    def upper(read: int, canaries: int) -> float:
        limit = most_confirmed(SpotCounts(lab_runs, 0, read, 0), confidence)
        counts = Counts(lab_runs, limit, unlogged, canaries, math.floor(canaries * as_meant(reviewer.sensitivity)))
        return upper_bound(counts, remaining_confidence(confidence), method).upper

    def runs_needed(canaries: int) -> int:
        return last_whole(lambda read: upper(read, canaries) > target, 0, most) + 1

    most = min(lab_runs, MOST_RUNS_READ)
    sizes = [(runs_needed(canaries), canaries) for canaries in _CANARY_COUNTS if upper(most, canaries) <= target]
    if not sizes:
        return None
    runs, canaries = min(sizes, key=lambda size: size[0] + event_types * size[1])
    items = runs + event_types * canaries
    hours, tokens = round(items * reviewer.minutes_a_run / 60, 1), items * reviewer.tokens_a_run
    return SpotCheckPlan(runs, canaries, items, hours, tokens, upper(runs, canaries), lab_runs, reviewer)
