"""A bound that holds however often one looks, from a mixture martingale and Ville's inequality."""

from fractions import Fraction
from functools import lru_cache

from audit.bounds.bisection import edge
from audit.bounds.counts import Counts


@lru_cache(maxsize=4096)
def flag_rate_limit(suspect: int, total: int, alpha: Fraction) -> float:
    """Return the largest rate whose likelihood is over alpha / 2 of the mean likelihood of all lower rates."""
    if suspect == total:
        return 1.0
    from scipy.special import betainc
    from scipy.stats import beta

    # Up to one shared constant, the likelihood is this Beta density and its integral the distribution function.
    shape = (float(suspect + 1), float(total - suspect + 1))
    share = float(alpha / 2)
    return edge(lambda rate: share * betainc(*shape, rate) < rate * beta.pdf(rate, *shape), low=suspect / total)


def upper(counts: Counts, alpha: Fraction) -> float:
    sensitivity = 1 - flag_rate_limit(counts.canaries - counts.detected, counts.canaries, alpha)
    flag_rate = flag_rate_limit(counts.suspect, counts.total, alpha)
    return flag_rate / sensitivity if flag_rate < sensitivity else 1.0
