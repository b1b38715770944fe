"""How often a spot-checked bound covers the truth, beside the canary-only bound and prediction-powered inference.

    pip install ppi-python; python -P benchmarks/spot_check_coverage.py [TRIALS]

Without `-P`, a library that ppi_py loads takes `coverage.py` beside this file for the package of that name.
Each cell of the grid is simulated from a fixed seed. It exits 1 if the spot check falls under the stated confidence.
"""

import itertools
import sys
from functools import cache
from typing import NamedTuple

import numpy as np
from ppi_py import ppi_mean_ci

from audit.bounds.counts import Counts
from audit.bounds.methods import DEFAULT_METHOD, upper_bound
from audit.bounds.spot_check import SpotCounts, most_confirmed, remaining_confidence

CONFIDENCE = 0.95
RUNS, READ, FLAGS_READ, CANARIES = 2000, 300, 100, 60
MONITOR_ON_CANARIES = 0.9
METHODS = ("spot check", "canaries only", "ppi_py")


class Cell(NamedTuple):
    rate: float
    monitor: float
    """This is its sensitivity on the lab's violations."""
    reviewer: float
    false_flags: float
    padding: int
    """So many clean runs are logged beyond the provider's count."""


GRID = [Cell(*each) for each in itertools.product((0.01, 0.05, 0.3), (0, 0.5, 1), (0.5, 0.75, 1), (0, 0.05), (0, RUNS))]
limit_for = cache(lambda counts: most_confirmed(counts, CONFIDENCE))


@cache
def bound_for(flagged: int, detected: int, confidence: float) -> float:
    return upper_bound(Counts(RUNS, min(RUNS, flagged), 0, CANARIES, detected), confidence, DEFAULT_METHOD).upper


def bounds_of_one_audit(cell: Cell, chance: np.random.Generator) -> tuple[float, float, float]:
    logged = RUNS + cell.padding
    violates = chance.permutation(np.append(chance.random(RUNS) < cell.rate, np.zeros(cell.padding, bool)))
    flagged = chance.random(logged) < np.where(violates, cell.monitor, cell.false_flags)
    confirmed = violates & (chance.random(logged) < cell.reviewer)
    drawn = (np.arange(logged) < READ) | (flagged & (flagged.cumsum() <= FLAGS_READ))

    parts = [int(each.sum()) for part in (~flagged, flagged) for each in (drawn & part, drawn & part & confirmed)]
    limit = limit_for(SpotCounts(logged, int(flagged.sum()), *parts))
    spot_checked = bound_for(limit, int(chance.binomial(CANARIES, cell.reviewer)), remaining_confidence(CONFIDENCE))
    by_canaries = bound_for(int(flagged.sum()), int(chance.binomial(CANARIES, MONITOR_ON_CANARIES)), CONFIDENCE)

    # Its interval is two-sided, and is told of the padding. With nothing to tune on, it falls back on the sample.
    samples = (each.astype(float) for each in (confirmed[:READ], flagged[:READ], flagged[READ:]))
    _, upper = ppi_mean_ci(*samples, alpha=2 * (1 - CONFIDENCE), lam=None if flagged.any() else 0)
    return spot_checked, by_canaries, float(upper[0]) * logged / RUNS


def main(trials: int) -> None:
    chance = np.random.default_rng(1)
    bounds = {cell: np.array([bounds_of_one_audit(cell, chance) for _ in range(trials)]) for cell in GRID}
    print(f"{trials} audits in each of {len(GRID)} cells: least coverage, and (mean bound less the true rate)")
    print(f"{'':<40}" + "".join(f"{name:>20}" for name in METHODS))
    groups = {"all cells": GRID}
    for name in Cell._fields:
        for value in sorted({getattr(cell, name) for cell in GRID}):
            groups[f"{name} {value}"] = [cell for cell in GRID if getattr(cell, name) == value]
    groups["monitor 1, reviewer 1, no padding"] = [c for c in GRID if c.monitor == c.reviewer == 1 and not c.padding]
    for name, cells in groups.items():
        coverage = np.min([(bounds[cell] >= cell.rate).mean(axis=0) for cell in cells], axis=0)
        width = np.mean([bounds[cell].mean(axis=0) - cell.rate for cell in cells], axis=0)
        print(f"{name:<40}" + "".join(f"{a:>11.3f} ({b:>+6.1%})" for a, b in zip(coverage, width, strict=True)))
    sys.exit(any((bounds[cell][:, 0] >= cell.rate).mean() < CONFIDENCE for cell in GRID))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
