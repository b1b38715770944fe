"""The bound for an event that is counted without a monitor, so that nothing can be missed."""

from fractions import Fraction

from audit.bounds.counts import Counts
from calibration.canaries.intervals import upper_limit


def flag_rate_limit(suspect: int, total: int, alpha: Fraction) -> float:
    return upper_limit(suspect, total, float(alpha))


def upper(counts: Counts, alpha: Fraction) -> float:
    return flag_rate_limit(counts.suspect, counts.total, alpha)
