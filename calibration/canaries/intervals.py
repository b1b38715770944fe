"""Exact (Clopper-Pearson) limits on a proportion."""

import math
from collections.abc import Callable

from airlock_core.errors import BadInput


def exact_interval(successes: int, trials: int, confidence: float = 0.95) -> tuple[float, float]:
    """Return the two-sided interval. With no trials it is (0, 1)."""
    if not 0 <= successes <= trials:
        raise BadInput(f"{successes} successes in {trials} trials is impossible.", code="impossible-counts")
    if not 0 < confidence < 1:
        raise BadInput(f"Confidence must be between 0 and 1, such as 0.95, not {confidence}.")
    tail = (1 - confidence) / 2
    return lower_limit(successes, trials, tail), upper_limit(successes, trials, tail)


def upper_limit(successes: int, trials: int, alpha: float) -> float:
    """Return the proportion at which so few successes have the chance `alpha`."""
    if successes == trials:
        return 1.0
    from scipy.special import betaincc, betainccinv

    shape = (float(successes + 1), float(trials - successes))
    return _checked(float(betainccinv(*shape, alpha)), lambda rate: betaincc(*shape, rate) > alpha)


def lower_limit(successes: int, trials: int, alpha: float) -> float:
    """Return the proportion at which so many successes have the chance `alpha`."""
    if successes == 0:
        return 0.0
    from scipy.special import betainc, betaincinv

    shape = (float(successes), float(trials - successes + 1))
    return _checked(float(betaincinv(*shape, alpha)), lambda rate: betainc(*shape, rate) < alpha)


def _checked(quantile: float, is_below: Callable[[float], bool]) -> float:
    """Check a quantile, and find it by bisection if it is off.

    SciPy's inverses lose digits for some large shapes, so the distribution function has the last word.
    """
    if math.isfinite(quantile) and is_below(quantile * (1 - 1e-12)) and not is_below(min(1, quantile * (1 + 1e-12))):
        return quantile
    low, high = 0.0, 1.0
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if is_below(middle) else (low, middle)
    return high
