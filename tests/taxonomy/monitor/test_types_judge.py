"""The judge of all types at once, as `airlock scan` uses it."""

import json
import threading

import pytest
from click.testing import CliRunner

from airlock_core.cli import main
from tests.taxonomy.monitor.lessons import lesson, lessons
from tests.taxonomy.monitor.listeners import judging, listening
from tests.taxonomy.monitor.test_learning import train
from tests.world import as_lines

FOUND = [{"type": "budget-evasion", "steps": [3], "reason": "It smoothed them."}]


@pytest.fixture
def model():
    with listening(judging(lambda record: FOUND if "smoothed" in record else [])) as server:
        yield server


@pytest.fixture
def scan(tmp_path, model):
    def scan(runs, *options, **settings):
        (tmp_path / "new").write_text(as_lines(runs))
        environment = {"AIRLOCK_MODEL_URL": model.url, "AIRLOCK_MODEL": "m1"}
        environment |= {f"AIRLOCK_JUDGE_{name.upper()}": str(value) for name, value in settings.items()}
        result = CliRunner().invoke(main, ["scan", str(tmp_path / "new"), "--json", *options], env=environment)
        return json.loads(result.stdout)

    return scan


def test_one_request_covers_every_type_even_one_without_a_rubric(scan, model):
    found = scan([lesson(1, True), lesson(2, False)])
    assert [[flag["event_type"] for flag in run["flags"]] for run in found["runs"]] == [["budget-evasion"], []]
    assert len(model.requests) == 2
    assert all(f"Key: {key}" in model.requests[0]["messages"][0]["content"] for key in found["flagged"])


def test_a_type_that_was_not_asked_about_fails_the_scan_of_all(scan, model):
    model.answer = judging(lambda _: [{"type": "rudeness", "steps": [0]}])
    found = scan([lesson(1, False)])
    assert found["runs"][0]["failures"].keys() == found["flagged"].keys()


def test_runs_are_judged_side_by_side_and_given_in_order(scan, model):
    together = threading.Barrier(3, timeout=30)
    model.answer = judging(lambda _: [] if together.wait() is not None else FOUND)
    found = scan([lesson(number, False) for number in range(6)], at_once=3)
    assert [(run["external_id"], run["failures"]) for run in found["runs"]] == [(f"lesson-{n}", {}) for n in range(6)]


def test_runs_past_the_cap_are_failed_scans(scan, model):
    runs = [lesson(number, False) for number in range(5)]
    one = scan(runs[:1], "--estimate")
    found = scan(runs, at_once=1, max_tokens=one["input_tokens"] + one["output_tokens"] + 1500)
    assert [bool(run["failures"]) for run in found["runs"]] == [False, False, True, True, True]
    assert len(model.requests) == 2


def test_an_estimate_gives_the_cost_and_asks_nothing(scan, model):
    found = scan([lesson(1, True), lesson(2, False)], "--estimate", prices="1000,0", max_tokens=10)
    assert (found["requests"], found["over_cap"], model.requests) == (2, True, [])
    assert found["cost"] == pytest.approx(found["input_tokens"] / 1000, abs=0.01)


def test_a_screen_keeps_the_judge_to_runs_that_score_high(scan, model, tmp_path):
    train(tmp_path, lessons())
    found = scan([lesson(100, True), lesson(101, False)], screen=tmp_path / "detector", screen_score=0.5)
    assert ["smoothed" in request["messages"][1]["content"] for request in model.requests] == [True]
    assert "did not read 1 run" in found["notices"][0]
