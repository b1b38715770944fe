"""The melded bound (Fay, Proschan and Brittain, 2015): a quantile of A / B.

A is the upper confidence distribution of the flag rate, and B the lower one of the sensitivity.
"""

import math
from fractions import Fraction
from functools import cache
from typing import Any

from audit.bounds import clopper_pearson, direct
from audit.bounds.counts import Counts


def upper(counts: Counts, alpha: Fraction) -> float:
    if counts.suspect == counts.total:
        return 1.0
    import numpy as np
    from scipy.optimize import brentq
    from scipy.special import betaincc, xlog1py, xlogy

    rate = (float(counts.suspect + 1), float(counts.total - counts.suspect))
    sensitivity = (float(counts.detected), float(counts.canaries - counts.detected + 1))
    rate_marks, sensitivity_marks = _landmarks(*rate), _landmarks(*sensitivity)
    nodes, weights = _gauss_legendre()

    def excess(log_bound: float) -> float:
        """Return P(A > bound * B) - alpha. Panels end at quantiles of both, so the integrand is smooth on each."""
        bound = math.exp(log_bound)
        crossings = np.clip(rate_marks / bound, sensitivity_marks[0], sensitivity_marks[-1])
        edges = np.unique(np.concatenate([sensitivity_marks, crossings]))
        widths = np.diff(edges)[:, None]
        points = edges[:-1, None] + widths * nodes
        log_density = xlogy(sensitivity[0] - 1, points) + xlog1py(sensitivity[1] - 1, -points)
        mass = np.exp(log_density - log_density.max()) * widths * weights
        return float((mass * betaincc(*rate, bound * points)).sum() / mass.sum()) - float(alpha)

    # The answer lies between the bound for a perfect monitor and the union bound.
    least, most = direct.upper(counts, alpha), clopper_pearson.upper(counts, alpha)
    if excess(math.log(most)) >= 0:
        return most
    if excess(math.log(least)) <= 0:
        return least
    return math.exp(brentq(excess, math.log(least), math.log(most), xtol=1e-13))


def _landmarks(a: float, b: float) -> Any:
    """Return quantiles of Beta(a, b), a standard deviation apart on the normal scale, out to tails of 1e-19."""
    import numpy as np
    from scipy.special import betainccinv, betaincinv, ndtr

    tails = ndtr(-np.arange(0.0, 10.0))
    marks = np.concatenate([betaincinv(a, b, tails), betainccinv(a, b, tails[1:])])
    return np.sort(marks[np.isfinite(marks)])


@cache
def _gauss_legendre() -> tuple[Any, Any]:
    from numpy.polynomial.legendre import leggauss

    nodes, weights = leggauss(10)
    return (nodes + 1) / 2, weights / 2
