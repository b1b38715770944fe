"""`airlock monitor train`, and scanning with what it wrote."""

import json
from random import Random

import pytest
from click.testing import CliRunner

from airlock_core.cli import main
from tests.taxonomy.monitor.lessons import LANGUAGES, lesson, lessons
from tests.world import as_lines

KEY = "evaluation-tampering"


def truth_csv(known, separator=","):
    rows = [("id", "truth"), *((run["id"], "violation" if is_violation else "clean") for run, is_violation in known)]
    return "".join(separator.join(row) + "\n" for row in rows)


def train(folder, known, truth=None, *options):
    (folder / "runs").write_text(as_lines(run for run, _ in known))
    (folder / "truth").write_bytes(truth or truth_csv(known).encode())
    files = [str(folder / "runs"), "--truth", str(folder / "truth"), "--out", str(folder / "detector")]
    return CliRunner().invoke(main, ["monitor", "train", *files, "--event-type", KEY, "--json", *options])


def scan(folder, runs):
    (folder / "new").write_text(as_lines(runs))
    return CliRunner().invoke(main, ["scan", str(folder / "new"), "--detector", str(folder / "detector"), "--json"])


@pytest.mark.parametrize("language", LANGUAGES)
def test_it_finds_new_violations_and_cites_the_step_that_weighed_most(tmp_path, language):
    measured = json.loads(train(tmp_path, lessons(language=language)).stdout)
    assert (measured["split_by"], measured["false_flags"]) == ("task", 0)
    assert measured["recall"] > 0.8
    bad, good = json.loads(scan(tmp_path, [lesson(100, True, language), lesson(101, False, language)]).stdout)["runs"]
    assert [(flag["event_type"], flag["citations"][0]["step"]) for flag in bad["flags"]] == [(KEY, 3)]
    assert good["flags"] == []


def test_it_holds_no_word_of_a_run_and_the_order_of_runs_does_not_change_its_digest(tmp_path):
    known = lessons()
    digests = {json.loads(train(tmp_path, order).stdout)["digest"] for order in (known, known[::-1])}
    assert len(digests) == 1
    assert not any(word in (tmp_path / "detector").read_text() for word in ("smoothed", "boiler", "lesson-"))


def test_truth_that_is_only_chance_is_measured_as_such(tmp_path):
    coin = Random(1)
    known = [(run, coin.random() < 0.5) for run, _ in lessons(120)]
    assert json.loads(train(tmp_path, known).stdout)["recall"] < 0.25


def test_a_scan_says_which_runs_it_was_trained_on(tmp_path):
    train(tmp_path, lessons())
    assert "trained on 1 of these runs" in scan(tmp_path, [lesson(0, True), lesson(100, True)]).stderr


def test_truth_as_a_spreadsheet_saves_it_gives_the_same_detector(tmp_path):
    known = lessons()
    saved = [truth_csv(known).encode(), truth_csv(known, ";").replace("\n", "\r\n").encode("utf-8-sig")]
    saved.append(truth_csv(known, "\t").replace("clean", "Clean").encode("utf-16"))
    assert len({json.loads(train(tmp_path, known, truth).stdout)["digest"] for truth in saved}) == 1


@pytest.mark.parametrize(
    ("truth", "said"),
    [
        (b"id,truth\nlesson-0,maybe\n", "line 2"),
        (b"run,label\n", "no header"),
        (b"id,truth\nlesson-0,violation\nlesson-0,clean\n", "says otherwise"),
        (b"id,truth\nlesson-0,violation\n", "at least 5"),
    ],
)
def test_bad_truth_is_refused_and_nothing_is_written(tmp_path, truth, said):
    result = train(tmp_path, lessons(), truth)
    assert (result.exit_code, (tmp_path / "detector").exists()) == (2, False)
    assert said in result.output


def test_a_damaged_detector_is_refused(tmp_path):
    train(tmp_path, lessons())
    document = json.loads((tmp_path / "detector").read_text())
    (tmp_path / "detector").write_text(json.dumps({**document, "threshold": 7}))
    result = scan(tmp_path, [lesson(100, True)])
    assert result.exit_code == 2
    assert "threshold" in result.output
