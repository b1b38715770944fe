"""How often each bound covers the truth, by exact enumeration: python benchmarks/coverage.py [--plot FILE.svg]

Nothing is simulated. Every outcome is weighted by its binomial probability. Exits 1 if one of Airlock's methods
falls under the stated confidence anywhere on the grid.
"""

import argparse
import itertools
import sys
from bisect import bisect_left
from functools import cache, partial
from pathlib import Path

import numpy as np
from scipy.stats import binom, hypergeom, norm

from audit.bounds.counts import Counts
from audit.bounds.methods import upper_bound
from audit.bounds.sampled_review import confirmed_limit
from calibration.canaries.intervals import upper_limit

CONFIDENCE = 0.95
ALPHA = 1 - CONFIDENCE
RATES = (0.0005, 0.002, 0.01, 0.03, 0.1)
SENSITIVITIES = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)
RUNS = (100, 1_000, 10_000)
CANARIES = (10, 30, 100)
OURS = ("clopper-pearson", "count", "melded", "anytime")
REVIEWED = 50
FALSE_FLAG_RATES = (0.0, 0.01)
NEGLIGIBLE = 1e-9
"""Outcomes rarer than this are scored as not covered."""


def flags_alone(runs, flagged, canaries, detected):
    return upper_limit(flagged, runs, ALPHA)


def point_sensitivity(runs, flagged, canaries, detected):
    return upper_limit(flagged, runs, ALPHA) * canaries / detected if detected else 1


def rogan_gladen(runs, flagged, canaries, detected):
    """With a Wald interval, and no false flags."""
    if not detected:
        return 1
    apparent, sensitivity = flagged / runs, detected / canaries
    rate = apparent / sensitivity
    variance = apparent * (1 - apparent) / runs + rate**2 * sensitivity * (1 - sensitivity) / canaries
    return rate + norm.ppf(CONFIDENCE) * variance**0.5 / sensitivity


@cache
def airlock_bound(method, confidence, runs, flagged, canaries, detected):
    return upper_bound(Counts(runs, flagged, 0, canaries, detected), confidence, method).upper


@cache
def ours(method, confidence=CONFIDENCE):
    return partial(airlock_bound, method, confidence)


@cache
def fewest_flags_that_cover(bound, truth, runs, canaries):
    """For each number of canaries detected. Bounds rise with the flags, so all larger counts cover too."""
    candidates = range(min(runs, int(1.1 * truth * runs) + 2) + 1)
    return np.array(
        [
            bisect_left(candidates, True, key=lambda flagged, d=detected: bound(runs, flagged, canaries, d) >= truth)
            for detected in range(canaries + 1)
        ]
    )


def scored(method, rate, runs):
    """The truth, the trials that can give a true flag, and the chance that one is a violation.

    `count` is scored against a fixed number of violations, and the others against the rate.
    """
    if method == "count":
        violations = max(1, round(rate * runs))
        return violations / runs, violations, 1.0
    return rate, runs, rate


def coverage(method, bound, rate, sensitivity, runs, canaries):
    truth, trials, violating = scored(method, rate, runs)
    needed = fewest_flags_that_cover(bound, truth, runs, canaries)
    detections = binom.pmf(range(canaries + 1), canaries, sensitivity)
    return float(detections @ binom.sf(needed - 1, trials, violating * sensitivity))


def likely(trials, chance):
    outcomes = np.arange(trials + 1)
    weights = binom.pmf(outcomes, trials, chance)
    return outcomes[weights > NEGLIGIBLE], weights[weights > NEGLIGIBLE]


@cache
def review_limits(flags):
    sampled = min(flags, REVIEWED)
    limit = partial(confirmed_limit, flags=flags, sampled=sampled, alpha=ALPHA / 3)
    return np.array([limit(confirmed=confirmed) for confirmed in range(sampled + 1)])


@cache
def review_outcomes(true_flags, flags):
    """The chance of each number confirmed in the sample."""
    sampled = min(flags, REVIEWED)
    if sampled == flags:
        return np.eye(1, sampled + 1, true_flags)[0]
    return np.exp(hypergeom.logpmf(np.arange(sampled + 1), flags, true_flags, sampled))


@cache
def reviewed_flags(trials, chance, runs, false_flag_rate):
    """The chance that the count which replaces the flags after a sampled review is at least 0, 1, 2..."""
    mass = np.zeros(runs + 2)
    for true_flags, weight in zip(*likely(trials, chance), strict=True):
        for false_flags, false_weight in zip(*likely(runs - true_flags, false_flag_rate), strict=True):
            if weight * false_weight > NEGLIGIBLE:
                flags = int(true_flags + false_flags)
                np.add.at(mass, review_limits(flags), weight * false_weight * review_outcomes(true_flags, flags))
    return mass[::-1].cumsum()[::-1]


def coverage_with_review(method, rate, sensitivity, runs, canaries):
    truth, trials, violating = scored(method, rate, runs)
    needed = fewest_flags_that_cover(ours(method, 1 - 2 * ALPHA / 3), truth, runs, canaries)
    detections = binom.pmf(range(canaries + 1), canaries, sensitivity)
    return min(
        float(detections @ reviewed_flags(trials, violating * sensitivity, runs, false_flag_rate)[needed])
        for false_flag_rate in FALSE_FLAG_RATES
    )


def least_by_sensitivity(cover):
    grid = list(itertools.product(RATES, RUNS, CANARIES))
    return [min(cover(rate, level, runs, canaries) for rate, runs, canaries in grid) for level in SENSITIVITIES]


def plot(curves, path):
    import matplotlib

    matplotlib.use("svg")
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "coverage"})
    from matplotlib import pyplot

    figure, panels = pyplot.subplots(1, 2, figsize=(10, 4), layout="constrained")
    for panel, title, mine in zip(panels, ("Simpler bounds", "Airlock (note the scale)"), (False, True), strict=True):
        for name, curve in curves.items():
            if (name in OURS) == mine:
                panel.plot(SENSITIVITIES, curve, marker="o", label=name)
        panel.axhline(CONFIDENCE, color="black", linestyle="--", linewidth=1, label="stated confidence")
        panel.set(title=title, xlabel="True sensitivity", ylabel="Least coverage", ylim=(0.92 if mine else -0.03, None))
        panel.legend(fontsize="small", loc="lower left" if mine else "center left", ncols=3 if mine else 1)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, help="write the plot here (needs matplotlib)")
    arguments = parser.parse_args()
    bounds = {
        "Clopper-Pearson on flags alone": flags_alone,
        "Rogan-Gladen, Wald interval": rogan_gladen,
        "Divided by point sensitivity": point_sensitivity,
        **{method: ours(method) for method in OURS},
    }
    curves, holds = {}, True
    print(f"{'Least coverage':<32}{'as flagged':>12}{'sampled review':>16}")
    for name, bound in bounds.items():
        curves[name] = least_by_sensitivity(partial(coverage, name, bound))
        line = f"{name:<32}{min(curves[name]):>12.4f}"
        if name in OURS:
            reviewed = min(least_by_sensitivity(partial(coverage_with_review, name)))
            holds &= min(reviewed, *curves[name]) >= CONFIDENCE
            line += f"{reviewed:>16.4f}"
        print(line, flush=True)
    if arguments.plot:
        plot(curves, arguments.plot)
    sys.exit(0 if holds else 1)


if __name__ == "__main__":
    main()
