import csv
import math
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airlock_core.errors import BadInput
from audit.bounds.breakdown import breakdown
from audit.bounds.counts import Counts
from audit.bounds.methods import METHODS, upper_bound
from audit.bounds.sampled_review import confirmed_limit
from calibration.canaries.intervals import exact_interval, upper_limit

REFERENCE = list(csv.DictReader(Path(__file__).with_name("reference.csv").read_text().splitlines()))
MONITORED = [name for name, method in METHODS.items() if method.needs_canaries]
seeded = settings(derandomize=True, deadline=None, max_examples=30, database=None)


@st.composite
def counts_with_room(draw):
    runs, canaries = draw(st.integers(1, 10**6)), draw(st.integers(1, 400))
    flagged = draw(st.integers(0, min(runs - 1, 2000)))
    return runs, flagged, draw(st.integers(0, 500)), canaries, draw(st.integers(1, canaries))


@pytest.mark.parametrize("row", REFERENCE, ids=lambda row: "-".join(list(row.values())[:5]))
def test_methods_match_the_reference(row):
    counts, confidence = Counts(*map(int, list(row.values())[:5])), float(row["confidence"])
    for method in ("clopper-pearson", "anytime", "melded"):
        assert upper_bound(counts, confidence, method).upper == pytest.approx(float(row[method]), rel=1e-9, abs=0)
    assert upper_bound(counts, confidence, "count").count == int(row["count"])


@pytest.mark.parametrize("method", MONITORED)
@pytest.mark.parametrize(
    ("counts", "reason"),
    [((0, 0, 0, 9, 9), "no runs"), ((50, 0, 0, 0, 0), "no canaries"), ((50, 0, 0, 9, 0), "No canary was detected")],
)
def test_without_evidence_the_bound_is_one_with_the_reason(method, counts, reason):
    bound = upper_bound(Counts(*counts), 0.95, method)
    assert bound.upper == 1
    assert reason in bound.reason


@pytest.mark.parametrize("method", MONITORED)
@pytest.mark.parametrize("flagged", [0, 999, 10**9, 10**12])
def test_a_trillion_runs(method, flagged):
    upper = upper_bound(Counts(10**12, flagged, 0, 1000, 900), 0.95, method).upper
    assert min(1, flagged / 0.9e12) <= upper <= min(1, (flagged + 10) / 0.7e12)


def test_direct_ignores_canaries():
    assert upper_bound(Counts(100, 0, 0, 0, 0), 0.95, "direct").upper == pytest.approx(1 - 0.05**0.01)


@pytest.mark.parametrize(
    ("counts", "reason"),
    [
        ((5, 6, 0, 1, 1), "flagged: 6 is more than runs"),
        ((5, 0, 0, 1, 2), "detected: 2 is more than canaries"),
        ((5, 0, -1, 1, 1), "unlogged: cannot be negative"),
        ((5.5, 0, 0, 1, 1), "whole number"),
        ((10**400, 0, 0, 1, 1), "over the limit"),
    ],
)
def test_impossible_counts_are_refused(counts, reason):
    with pytest.raises(BadInput, match=reason):
        Counts(*counts)


@pytest.mark.parametrize(("name", "most"), [("runs", 10**15), ("unlogged", 10**15), ("canaries", 10**9)])
def test_limits_of_the_counts(name, most):
    counts = {"runs": 5, "flagged": 0, "unlogged": 0, "canaries": 9, "detected": 9}
    assert 0 < upper_bound(Counts(**{**counts, name: most}), 0.95).upper <= 1
    with pytest.raises(BadInput, match=f"{name}: is over the limit"):
        Counts(**{**counts, name: most + 1})


def test_the_least_and_the_most_confidence_give_a_bound():
    low, high = (upper_bound(Counts(1000, 0, 0, 99, 99), confidence).upper for confidence in (0.5, 0.999999999))
    assert 0 < low < high < 1


@pytest.mark.parametrize("confidence", [0, 0.05, 0.4999, 0.9999999991, 1, 95, math.nan, math.inf])
def test_impossible_confidence_is_refused(confidence):
    with pytest.raises(BadInput, match="Confidence"):
        upper_bound(Counts(5, 0, 0, 1, 1), confidence)


def test_count_settles_a_tie_exactly():
    # One violation among 19 canaries is the only one missed with a chance of exactly 1 in 20.
    assert upper_bound(Counts(100, 0, 0, 19, 19), 0.95, "count").count == 0
    assert upper_bound(Counts(100, 0, 0, 18, 18), 0.95, "count").count == 1
    assert upper_bound(Counts(100, 0, 0, 9, 9), 0.9, "count").count == 0


@pytest.mark.parametrize("method", METHODS)
@seeded
@given(counts_with_room(), st.sampled_from([0.8, 0.95, 0.999]))
def test_worse_evidence_never_lowers_the_bound(method, counts, confidence):
    n, k, u, m, d = counts
    bound = upper_bound(Counts(*counts), confidence, method).upper
    for worse in ((n, k + 1, u, m, d), (n, k, u + 1, m, d), (n, k, u, m, d - 1)):
        assert upper_bound(Counts(*worse), confidence, method).upper >= bound


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("counts", [(10000, 3, 25, 100, 90), (0, 0, 5, 9, 9), (0, 0, 0, 0, 0), (50, 1, 1, 9, 0)])
def test_the_parts_add_up_to_the_bound(method, counts):
    parts = breakdown(Counts(*counts), 0.95, method, None)
    owed = [parts.owed_to_sampling, parts.owed_to_flags, parts.owed_to_unlogged, parts.owed_to_sensitivity]
    assert min(owed) >= 0
    assert sum(owed) == pytest.approx(upper_bound(Counts(*counts), 0.95, method).upper)


def test_the_tipping_point_is_the_flag_rate_limit_over_the_target():
    parts = breakdown(Counts(1000, 0, 0, 50, 50), 0.95, "clopper-pearson", 0.01)
    assert parts.tipping_point == pytest.approx((1 - 0.025**0.001) / 0.01)
    assert parts.uncorrected == pytest.approx(1 - 0.05**0.001)


@pytest.mark.parametrize("flags", [0, 1, 20, 37])
def test_sampled_review_matches_the_definition(flags):
    def tail(true_flags, sampled, confirmed):
        ways = (math.comb(true_flags, i) * math.comb(flags - true_flags, sampled - i) for i in range(confirmed + 1))
        return Fraction(sum(ways), math.comb(flags, sampled))

    for sampled in range(flags + 1):
        for confirmed in range(sampled + 1):
            expected = max(k for k in range(flags + 1) if tail(k, sampled, confirmed) > Fraction(1, 20))
            assert confirmed_limit(flags=flags, sampled=sampled, confirmed=confirmed, alpha=1 - 0.95) == expected


def test_a_sample_larger_than_the_flags_is_refused():
    with pytest.raises(BadInput, match="sampled: 6 is more than flags"):
        confirmed_limit(flags=5, sampled=6, confirmed=0, alpha=0.05)


def test_exact_interval():
    assert exact_interval(0, 0) == (0, 1)
    assert exact_interval(10, 10) == pytest.approx((0.025**0.1, 1))
    assert exact_interval(5, 10) == pytest.approx((0.187086, 0.812914), abs=1e-6)


@pytest.mark.parametrize("trials", [10**8, 10**9, 10**12])
def test_limits_stay_in_order_for_large_shapes(trials):
    limits = [upper_limit(successes, trials, 0.025) * trials for successes in range(997, 1003)]
    assert limits == pytest.approx([limits[0] + 1.031 * step for step in range(6)], abs=0.01)
