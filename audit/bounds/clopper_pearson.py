"""The default method: an exact limit on the flag rate, over an exact limit on the sensitivity."""

from fractions import Fraction

from audit.bounds.counts import Counts
from calibration.canaries.intervals import lower_limit, upper_limit


def flag_rate_limit(suspect: int, total: int, alpha: Fraction) -> float:
    return upper_limit(suspect, total, float(alpha / 2))


def upper(counts: Counts, alpha: Fraction) -> float:
    """Return the upper limit of the flag rate divided by the lower limit of the sensitivity, capped at 1.

    Each limit fails with a chance of at most alpha / 2, so their ratio fails with a chance of at most alpha.
    """
    sensitivity = lower_limit(counts.detected, counts.canaries, float(alpha / 2))
    return min(1.0, flag_rate_limit(counts.suspect, counts.total, alpha) / sensitivity)
