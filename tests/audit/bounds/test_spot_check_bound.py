import csv
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from airlock_core.cli import main

REFERENCE = list(csv.DictReader(Path(__file__).with_name("spot-checks.csv").read_text().splitlines()))


def bound(counts):
    return CliRunner().invoke(main, ["bound", *(f"--{name.replace('_', '-')}={n}" for name, n in counts), "--json"])


@pytest.mark.parametrize("row", REFERENCE)
def test_command_matches_the_reference(row):
    *counts, (_, limit), (_, upper) = row.items()
    answer = json.loads(bound(counts).stdout)
    assert (answer["limit"], answer["upper"]) == (int(limit), pytest.approx(float(upper), rel=1e-9, abs=0))


@pytest.mark.parametrize(
    "wrong", [{"unflagged_read": 91}, {"unflagged_confirmed": 21}, {"flagged_read": 11}, {"flagged_confirmed": 6}]
)
def test_impossible_counts_are_refused(wrong):
    counts = {"runs": 100, "flagged": 10, "canaries": 9, "detected": 9, "unflagged_read": 20, "unflagged_confirmed": 1}
    counts |= {"flagged_read": 5, "flagged_confirmed": 5}
    assert (bound(counts.items()).exit_code, bound({**counts, **wrong}.items()).exit_code) == (0, 2)
