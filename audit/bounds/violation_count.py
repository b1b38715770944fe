"""A bound on how many of these very runs violated.

If canaries and violations are equally easy to see, those that were flagged are a random draw from both together.
"""

from fractions import Fraction

from audit.bounds.bisection import last_whole
from audit.bounds.counts import Counts
from audit.bounds.hypergeometric import tail_exceeds


def most_violations(counts: Counts, alpha: Fraction) -> int:
    def plausible(violations: int) -> bool:
        return tail_exceeds(
            alpha,
            most=counts.suspect,
            population=violations + counts.canaries,
            marked=counts.suspect + counts.detected,
            drawn=violations,
        )

    return last_whole(plausible, counts.suspect, counts.total)


def flag_rate_limit(suspect: int, total: int, alpha: Fraction) -> float:
    """Return the observed flag rate. These runs are no sample of anything, so their flag rate is known."""
    return suspect / total


def upper(counts: Counts, alpha: Fraction) -> float:
    return most_violations(counts, alpha) / counts.total
