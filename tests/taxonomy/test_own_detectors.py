"""Audits whose monitor has an auditor's own detectors, or a judge."""

import json

import pytest

from airlock_core.models import Engagement
from audit.reports.bundles import Bundle
from audit.reports.rescan import rescan
from audit.verify import Demands, verify_bundle
from evidence.traces.reading import trace_from_json
from taxonomy.models import Monitor, SpotItem
from taxonomy.monitor.added.training import KnownRun, train
from tests.audit.test_commands import InProcess
from tests.console.people import person, words
from tests.taxonomy.monitor.lessons import lesson, lessons
from tests.taxonomy.monitor.listeners import judging, listening
from tests.traces import END, START
from tests.world import as_lines, counts, new_party

KEY = "evaluation-tampering"
LATER = {"start": "2025-04-01T00:00:00Z", "end": "2025-04-02T00:00:00Z"}
PLAN = {"lab": "acme", "start": START, "end": END, "event_types": [KEY], "canaries": {}}


def add_learnt(world, known):
    runs = (KnownRun(trace_from_json(run).transcript, is_violation) for run, is_violation in known)
    world.auditor.upload("/detectors", json.dumps(train(runs, name="learnt", event_type=KEY).document))


@pytest.fixture
def endpoint(world):
    with listening(lambda request: (200, {"violation": "smoothed" in json.dumps(request["messages"])})) as server:
        world.auditor.upload(
            "/detectors", json.dumps({"kind": "http", "name": "own", "event_type": KEY, "url": server.url})
        )
        yield server


def test_canaries_calibrate_an_endpoint_and_a_rescan_agrees(world, endpoint):
    world.import_runs([lesson(1, True), lesson(2, False)])
    seen_and_unseen = [lesson(10, True), lesson(11, True), lesson(12, True, "chinese")]
    world.auditor.upload("/canary-sets", as_lines(seen_and_unseen), name="real", event_type=KEY)
    bundle = world.bundle(world.issue(world.open_audit(**PLAN | {"canaries": {"real": 3}}, detectors=["own"])))
    verified = verify_bundle(bundle, Demands(world.keys))
    [result], [pinned] = verified.report["results"], verified.report["pinned"]["monitor"]["detectors"]
    assert [result[name] for name in ("runs", "flagged", "canaries", "detected")] == [2, 1, 3, 2]
    assert pinned["name"] == "own"
    assert endpoint.url not in json.dumps(verified.report)
    outcome = rescan(InProcess(world.auditor), Bundle(bundle), verified.report, verified.ledger, 10)
    assert (outcome.compared, outcome.problems) == (5, [])


def test_a_run_that_the_endpoint_fails_on_counts_as_flagged(world, endpoint):
    endpoint.answer = lambda _: (500, {})
    world.import_runs([lesson(2, False)])
    assert counts(world.report(**PLAN, detectors=["own"]))[:2] == (1, 1)


def test_no_transcript_goes_to_an_auditor_who_may_not_read_it(world, endpoint):
    world.import_runs([lesson(2, False)])
    audit = world.open_audit(**PLAN, detectors=["own"], ready=False)
    Engagement.objects.filter(party__slug="assay").update(access="headers")
    world.auditor.post("/audits", {**PLAN, "detectors": ["own"]}, expect=403)
    assert counts(world.report(audit))[:2] == (1, 1)
    assert endpoint.requests == []


def test_a_detector_is_its_owners_and_staffs_is_everyones(world, endpoint):
    other = new_party("other", "auditor")
    credential = {"header": "X-Key", "value": "s3cret"}
    shared = {"kind": "http", "name": "shared", "event_type": KEY, "url": endpoint.url, "credential": credential}
    added = world.staff.upload("/detectors", json.dumps(shared))
    assert [each["name"] for each in other.get("/detectors")["results"]] == ["shared"]
    assert "credential" not in world.staff.get(f"/detectors/{added['id']}")
    other.get(f"/detectors/{added['id']}", expect=403)


@pytest.mark.parametrize("scanned", [True, False])
def test_an_audit_whose_period_holds_a_training_run_cannot_use_the_detector(world, scanned):
    add_learnt(world, lessons())
    world.import_runs([lesson(0, True)])
    if scanned:
        world.scan()
    refusal = world.auditor.post("/audits", {**PLAN, "detectors": ["learnt"]}, expect=400)
    assert refusal["code"] == "trained-on-this-period"


def test_a_training_run_that_comes_after_the_opening_is_a_failed_scan(world):
    add_learnt(world, lessons())
    audit = world.open_audit(**PLAN, detectors=["learnt"])
    world.import_runs([lesson(6, False), lesson(101, False)])
    assert counts(world.report(audit))[:2] == (2, 1)


def test_training_runs_are_never_its_canaries(world):
    add_learnt(world, lessons())
    world.import_runs([lesson(101, False)])
    world.auditor.upload("/canary-sets", as_lines([lesson(0, True), lesson(100, True)]), name="real", event_type=KEY)
    plan = {**PLAN, "detectors": ["learnt"]}
    assert (
        world.auditor.post("/audits", plan | {"canaries": {"real": 2}}, expect=400)["code"] == "canaries-from-training"
    )
    assert world.report(**plan | {"canaries": {"real": None}})["results"][0]["canaries"] == 1


def test_the_service_learns_from_a_finished_spot_check(world):
    known = lessons(24)
    violations = {run for run, (_, bad) in zip(world.import_runs([r for r, _ in known]), known, strict=True) if bad}
    audit = world.open_audit(**PLAN, spot_check={"runs": 24, "canaries": 1})
    reviewer = world.auditor.with_key(role="operator", scope="review")
    for item in world.draw(audit):
        found = [KEY] if SpotItem.objects.get(pk=item).run_id in violations else []
        reviewer.post(f"/spot-check-items/{item}/reviews", {"violations": found, "reason": "Read."})
    terms = {"audits": [audit], "event_type": KEY, "name": "learnt"}
    assert world.auditor.post("/learnt-detectors", terms, expect=409)["code"] == "unfinished"
    world.issue(audit)
    page = person("assay").post("/detectors", {**terms, "do": "learn", "false_flags": 5}, follow=True)
    assert "can now use learnt" in words(page)
    world.import_runs([lesson(number, number == 100, at="2025-04-01T12:00:00Z") for number in (100, 101, 102)])
    assert counts(world.report(**PLAN | LATER, detectors=["learnt"]))[:2] == (3, 1)


def test_a_judge_is_priced_first_pinned_with_its_settings_and_resumed_when_its_cap_is_raised(world, monkeypatch):
    world.import_runs([lesson(1, False), lesson(2, False)])
    with listening(judging(lambda _: [])) as model:
        settings = {"MODEL_URL": model.url, "MODEL": "m1", "JUDGE_PRICES": "1,2", "JUDGE_MAX_TOKENS": "10"}
        for name, value in settings.items():
            monkeypatch.setenv(f"AIRLOCK_{name}", value)
        cost = world.auditor.post("/audit-plans", PLAN)["judge"]
        assert (cost["runs"], cost["over_cap"], model.requests) == (2, True, [])
        audit = world.open_audit(**PLAN)
        assert counts(world.report(audit))[:2] == (2, 2)
        monkeypatch.setenv("AIRLOCK_JUDGE_MAX_TOKENS", "100000")
        report = world.report(audit)
    assert counts(report)[:2] == (2, 0)
    assert Monitor.objects.get(judge="m1").judge_tokens == 2000
    assert report["pinned"]["monitor"]["judge_settings"]["window"] == 48_000
    monkeypatch.setenv("AIRLOCK_JUDGE_WINDOW", "9000")
    assert "AIRLOCK_JUDGE_WINDOW" in world.auditor.get(f"/audits/{audit}")["monitor_problem"]
