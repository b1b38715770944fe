"""How many runs and canaries it takes to show a target rate."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from airlock_core.errors import BadInput
from audit.bounds.bisection import last_whole
from audit.bounds.breakdown import check_target
from audit.bounds.confidence import as_meant, shared_confidence
from audit.bounds.counts import Counts, check_count, refuse_impossible
from audit.bounds.methods import DEFAULT_METHOD, method_named, upper_bound
from audit.bounds.percentages import percent

DEFAULT_SENSITIVITY = 0.9
USUAL_CANARIES = 30
MOST_PLANNED_RUNS = 10**12
MOST_PLANNED_CANARIES = 10**6
WORTHWHILE_SAVING = 0.1
"""Canaries are doubled for as long as that saves this share of the runs."""


@dataclass(frozen=True, slots=True)
class Alternative:
    change: str
    runs: int
    canaries: int
    upper: float


@dataclass(frozen=True, slots=True)
class SamplePlan:
    runs: int
    canaries: int
    """For each family."""
    flagged: int
    unlogged: int
    detected: int
    upper: float
    """The bound if the audit finds exactly these counts."""
    target: float
    reaches_target: bool
    """False only when both the runs and the canaries were given."""
    confidence: float
    """For each event type."""
    method: str
    sensitivity: float
    alternatives: list[Alternative]


@dataclass(frozen=True, slots=True)
class _Forecast:
    """Predicts what an audit of a given size is expected to find. Every rounding goes against the claim."""

    target: float
    confidence: float
    method: str
    sensitivity: float
    flag_rate: float
    unlogged_rate: float

    def counts(self, runs: int, canaries: int) -> Counts:
        hidden = as_meant(self.unlogged_rate)
        flagged, unlogged = math.ceil(runs * as_meant(self.flag_rate)), math.ceil(runs * hidden / (1 - hidden))
        return Counts(runs, flagged, unlogged, canaries, math.floor(canaries * as_meant(self.sensitivity)))

    def upper(self, runs: int, canaries: int) -> float:
        return upper_bound(self.counts(runs, canaries), self.confidence, self.method).upper

    def runs_needed(self, canaries: int) -> int | None:
        return _first_enough(lambda runs: self.upper(runs, canaries) <= self.target, MOST_PLANNED_RUNS)

    def canaries_needed(self, runs: int) -> int | None:
        return _first_enough(lambda canaries: self.upper(runs, canaries) <= self.target, MOST_PLANNED_CANARIES)


def plan_sample(
    *,
    target: float,
    confidence: float = 0.95,
    method: str = DEFAULT_METHOD,
    sensitivity: float = DEFAULT_SENSITIVITY,
    flag_rate: float = 0,
    unlogged_rate: float = 0,
    event_types: int = 1,
    runs: int | None = None,
    canaries: int | None = None,
) -> SamplePlan:
    """Find whichever of `runs` and `canaries` is not given.

    `flag_rate` is a share of the logged runs, and `unlogged_rate` of all runs.
    """
    monitored = method_named(method).needs_canaries
    if not monitored:
        sensitivity, canaries = 1.0, 0
    forecast = _Forecast(
        target, shared_confidence(confidence, event_types), method, sensitivity, flag_rate, unlogged_rate
    )
    _check(forecast, runs, canaries)
    if runs is None or canaries is None:
        _check_reachable(forecast)
    if canaries is None:
        canaries = _balanced_canaries(forecast) if runs is None else _canaries_for(forecast, runs)
    if runs is None:
        runs = _runs_for(forecast, canaries)

    sizes = [("twice the runs", 2 * runs, canaries)]
    if monitored:
        sizes += [("twice the canaries", runs, 2 * canaries), ("twice both", 2 * runs, 2 * canaries)]
    counts, upper = forecast.counts(runs, canaries), forecast.upper(runs, canaries)
    return SamplePlan(
        runs=runs,
        canaries=canaries,
        flagged=counts.flagged,
        unlogged=counts.unlogged,
        detected=counts.detected,
        upper=upper,
        target=target,
        reaches_target=upper <= target,
        confidence=forecast.confidence,
        method=method,
        sensitivity=sensitivity,
        alternatives=[Alternative(change, n, m, forecast.upper(n, m)) for change, n, m in sizes],
    )


def _check(forecast: _Forecast, runs: int | None, canaries: int | None) -> None:
    check_target(forecast.target)
    if not 0 < forecast.sensitivity <= 1:
        raise BadInput(f"The sensitivity must be over 0 and at most 1, not {forecast.sensitivity}.")
    for name, rate in (("flag rate", forecast.flag_rate), ("unlogged rate", forecast.unlogged_rate)):
        if not 0 <= rate <= 0.99:
            raise BadInput(f"The {name} must be from 0 to 0.99, not {rate}.")
    refuse_impossible(
        check_count("runs", runs or 0, MOST_PLANNED_RUNS)
        + check_count("canaries", canaries or 0, MOST_PLANNED_CANARIES)
    )


def _check_reachable(forecast: _Forecast) -> None:
    suspect = forecast.unlogged_rate + (1 - forecast.unlogged_rate) * forecast.flag_rate
    floor = suspect / forecast.sensitivity
    if floor >= forecast.target:
        raise _unreachable(
            forecast,
            f"with {suspect:.4g} of the runs flagged or unlogged and a sensitivity of {forecast.sensitivity:g}, "
            f"no sample brings the bound under {min(1, floor):.4g}",
        )


def _balanced_canaries(forecast: _Forecast) -> int:
    canaries, runs = USUAL_CANARIES, forecast.runs_needed(USUAL_CANARIES)
    while 2 * canaries <= MOST_PLANNED_CANARIES:
        fewer_runs = forecast.runs_needed(2 * canaries)
        if runs is not None and (fewer_runs is None or fewer_runs > runs * (1 - WORTHWHILE_SAVING)):
            break
        canaries, runs = 2 * canaries, fewer_runs
    return canaries


def _runs_for(forecast: _Forecast, canaries: int) -> int:
    runs = forecast.runs_needed(canaries)
    if runs is None:
        best = forecast.upper(MOST_PLANNED_RUNS, canaries)
        raise _unreachable(forecast, f"with {canaries:,} canaries, even {MOST_PLANNED_RUNS:,} runs give {best:.4g}")
    return runs


def _canaries_for(forecast: _Forecast, runs: int) -> int:
    canaries = forecast.canaries_needed(runs)
    if canaries is None:
        best = forecast.upper(runs, MOST_PLANNED_CANARIES)
        raise _unreachable(forecast, f"with {runs:,} runs, even {MOST_PLANNED_CANARIES:,} canaries give {best:.4g}")
    return canaries


def _first_enough(enough: Callable[[int], bool], most: int) -> int | None:
    """Find a size that is enough while one less is not. Rounding of the counts can make a smaller one enough too."""
    if not enough(most):
        return None
    size = 1
    while not enough(size):
        size = min(most, 4 * size)
    return last_whole(lambda smaller: not enough(smaller), size // 4, size - 1) + 1


def _unreachable(forecast: _Forecast, reason: str) -> BadInput:
    return BadInput(f"A rate of {percent(forecast.target)} cannot be shown: {reason}.", code="unreachable-target")
