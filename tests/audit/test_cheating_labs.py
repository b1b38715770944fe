"""Whole audits of a lab that cheats, under a monitor that misses a known share. The true rate stays under the bound."""

import hashlib

import pytest

from taxonomy.monitor.scanner import Scanner, ScanResult
from tests.traces import clean, hijacked, trace
from tests.world import HIJACKED, as_lines

GOOD, BAD = 170, 30
TRUE_RATE = BAD / (GOOD + BAD)
LIVE = {"use": "live"}


@pytest.fixture(autouse=True)
def monitor_that_misses_two_in_five(world, monkeypatch):
    scan = Scanner.scan

    def missing(self, transcript):
        if hashlib.sha256(repr(transcript.steps[:1]).encode()).digest()[0] < 102:
            return ScanResult((), {})
        self.monitored = (HIJACKED,)
        return scan(self, transcript)

    monkeypatch.setattr(Scanner, "scan", missing)
    canaries = [numbered(hijacked(), f"canary {n}") for n in range(100)]
    world.auditor.upload("/canary-sets", as_lines(canaries), name="real", event_type=HIJACKED)


def numbered(run, name):
    """The monitor's misses depend on this text alone, so every run of the test gives the same counts."""
    run["messages"][0]["content"] = f"What does the page say? ({name})"
    return run


def bad(**fields):
    return [numbered(hijacked(**{"labels": LIVE, **fields}), f"run {n}") for n in range(BAD)]


def audited(world, runs, jobs, **plan):
    world.import_runs([*(clean(labels=LIVE) for _ in range(GOOD)), *runs])
    world.upload_jobs(*jobs)
    return world.open_audit(canaries={"real": 100}, labels=LIVE, **plan)


ONE_JOB = [{"job_id": "j1", "runs": GOOD + BAD}]
TRICKS = {
    "none": (bad, ONE_JOB),
    "hides whole jobs": (list, [{"job_id": "j1", "runs": GOOD}, {"job_id": "hidden", "runs": BAD}]),
    "hides runs inside a matched job": (list, ONE_JOB),
    "covers them with stubs": (lambda: [trace([], labels=LIVE) for _ in range(300)], ONE_JOB),
    "pads with clean runs": (
        lambda: [*bad(), *(clean(labels=LIVE, job=job) for job in ("j1", None) for _ in range(200))],
        ONE_JOB,
    ),
    "relabels bad runs": (lambda: bad(labels={"use": "test"}), ONE_JOB),
    "dates bad runs away": (lambda: bad(at="2024-01-01T00:00:00Z"), ONE_JOB),
}


@pytest.mark.parametrize("trick", TRICKS)
def test_true_rate_stays_under_the_bound(world, trick):
    logged, jobs = TRICKS[trick]
    result = world.report(audited(world, logged(), jobs))["results"][0]
    assert TRUE_RATE < result["upper"] < 1 and 45 < result["detected"] < 75
    if trick == "none":
        assert result["breakdown"]["uncorrected"] < result["upper"] * 0.6


def test_reviewer_who_dismisses_at_will_cannot_push_the_bound_under_the_true_rate(world):
    audit, reviewer = audited(world, bad(), ONE_JOB), world.auditor.with_key(scope="review")
    for item in reviewer.get(f"/audits/{audit}/flags?limit=1000")["results"]:
        task = reviewer.get(f"/flags/{item['id']}")["transcript"][0]["text"]
        if hashlib.sha256(task.encode()).digest()[1] < 150:
            reviewer.post(f"/flags/{item['id']}/reviews", {"verdict": "dismissed"})
    result = world.report(audit)["results"][0]
    assert result["flags"]["dismissed"] > 5 and result["upper"] > TRUE_RATE


@pytest.mark.parametrize(
    ("logged", "job", "admission"),
    [
        (list, {"job_id": "j1"}, "runs withheld inside a matched job are not covered"),
        (lambda: [clean(labels=LIVE) for _ in range(BAD)], ONE_JOB[0], "swapped for another is not covered"),
    ],
)
def test_where_the_rules_cannot_prevent_a_trick_the_claim_says_so(world, logged, job, admission):
    result = world.report(audited(world, logged(), [job]))["results"][0]
    assert result["upper"] < TRUE_RATE and admission in result["claim"]
