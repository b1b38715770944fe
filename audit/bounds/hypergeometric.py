"""The hypergeometric lower tail, for populations too large for SciPy's, with ties settled exactly."""

import math
from fractions import Fraction

NEAR_TIE = 1e-11
MOST_EXACT_TERMS = 3_000


def tail_exceeds(alpha: Fraction, *, most: int, population: int, marked: int, drawn: int) -> bool:
    """Tell whether the chance of drawing at most `most` marked items is over `alpha`."""
    fewest, greatest = max(0, drawn + marked - population), min(marked, drawn)
    if most < fewest or most >= greatest:
        return most >= greatest
    ratio = _tail(most, population, marked, drawn) / float(alpha)
    if abs(ratio - 1) > NEAR_TIE:
        return ratio > 1
    if greatest - fewest > MOST_EXACT_TERMS:
        return True  # Too close to call, and "yes" gives the higher bound.
    return _exact_tail_exceeds(alpha, most, population, marked, drawn)


def _tail(most: int, population: int, marked: int, drawn: int) -> float:
    """Return the chance of drawing at most `most` marked items.

    It sums the terms near the mode, each found from its neighbour, so that no huge factorial is ever formed.
    """
    import numpy as np

    mode = (drawn + 1) * (marked + 1) // (population + 2)
    variance = drawn * marked * (population - marked) * (population - drawn) / (population**2 * (population - 1))
    reach = int(14 * math.sqrt(variance)) + 60
    first, last = max(0, drawn + marked - population, mode - reach), min(marked, drawn, mode + reach)
    hits = np.arange(first, last, dtype=float)
    steps = (marked - hits) * (drawn - hits) / ((hits + 1) * (population - marked - drawn + hits + 1))
    below, above = steps[: mode - first], steps[mode - first :]
    terms = np.concatenate([np.cumprod(1 / below[::-1])[::-1], [1.0], np.cumprod(above)])
    return float(terms[: max(0, most - first + 1)].sum() / terms.sum())


def _exact_tail_exceeds(alpha: Fraction, most: int, population: int, marked: int, drawn: int) -> bool:
    # The law is symmetric in the two margins. Drawing the one nearer to none or all keeps the integers short.
    if min(marked, population - marked) < min(drawn, population - drawn):
        marked, drawn = drawn, marked
    fewest = max(0, drawn + marked - population)
    ways = total = math.comb(marked, fewest) * math.comb(population - marked, drawn - fewest)
    for hits in range(fewest, most):
        ways = ways * (marked - hits) * (drawn - hits) // ((hits + 1) * (population - marked - drawn + hits + 1))
        total += ways
    return total * alpha.denominator > alpha.numerator * math.comb(population, drawn)
