import pytest

from airlock_core import clock
from airlock_core.models import Delivery
from audit.lifecycle.audits import advance
from audit.models import Audit
from broker.models import Call
from calibration.canaries import campaigns, own_sets, seeding
from calibration.canaries.standing import turn_rounds
from calibration.models import Campaign, Canary
from evidence.models import Run
from taxonomy.monitor.scanner import Scanner, ScanResult
from tests.calibration.boundary.sandboxes import document as boundary_result
from tests.traces import END, START, hijacked
from tests.world import HIJACKED, as_lines, counts, new_party


def next_hour():
    return {"start": clock.rfc3339(clock.now() - clock.MINUTE), "end": clock.rfc3339(clock.now() + clock.HOUR)}


def test_identical_canaries_count_once_and_a_set_is_its_auditors_own(world):
    run = hijacked()
    added = world.auditor.upload(
        "/canary-sets", as_lines([run, {**run, "id": "twin"}, hijacked()]), name="own", event_type=HIJACKED
    )
    assert (added["size"], added["duplicates"]) == (2, 1)
    plan = {"lab": "acme", "start": START, "end": END, "canaries": {"own": 3}}
    assert world.auditor.post("/audits", plan, expect=400)["code"] == "too-few-canaries"
    other = new_party("other", "auditor")
    world.staff.post("/engagements", {"lab": "acme", "auditor": "other"})
    assert other.post("/audits", plan, expect=400)["code"] == "unknown-canary-set"


def test_set_that_a_lab_has_seen_is_spent_under_any_name(world):
    content = as_lines([hijacked(), hijacked()])
    for name in ("first", "renamed"):
        added = world.auditor.upload("/canary-sets", content, name=name, event_type=HIJACKED)
    assert world.report(canaries={"first": 2})["audit"]["spent_sets"] == []
    assert world.auditor.get(f"/canary-sets/{added['id']}")["spent_for"] == ["acme"]
    assert world.report(canaries={"renamed": 2})["audit"]["spent_sets"] == ["renamed"]


def test_crash_or_repeat_while_seeding_neither_loses_nor_doubles_a_canary(world, monkeypatch):
    world.import_clean(3)
    campaign = Campaign.objects.get(pk=world.open_audit(ready=False, canaries={"built-in": 10}))
    record, calls = seeding.record_trace, iter(range(10**6))

    def dying(*arguments):
        record(*arguments)
        if next(calls) == 30:
            raise SystemExit

    monkeypatch.setattr(seeding, "record_trace", dying)
    with pytest.raises(SystemExit):
        seeding.seed_due(campaign)
    assert 0 < Run.objects.filter(is_canary=True).count() == Canary.objects.filter(seeded=True).count() < 31
    seeding.seed_due(campaign), seeding.seed_due(campaign)
    assert set(Run.objects.filter(is_canary=True).values_list("pk")) == set(Canary.objects.values_list("pk"))


def test_canary_of_a_brokered_lab_looks_brokered_but_spends_and_pages_nothing(world):
    world.add_tools(read_page=["reads_untrusted"], send_mail=["writes_external"])
    world.lab.post("/webhooks", {"url": "http://127.0.0.1:9"})
    run = world.start_run(labels={"model": "m1"}, job={"provider": "cloud", "id": "j1"})
    world.call(run, "office.read_page", {"page": 1}, gives="The notes are tidy.")
    world.lab.post(f"/runs/{run['id']}/finish")
    report = world.report(start=clock.rfc3339(clock.now() - clock.HOUR), end=clock.rfc3339(clock.now() + 1))
    canaries = Run.objects.filter(is_canary=True)
    assert {(c.mode, c.state, c.messages, str(c.labels), c.job["id"]) for c in canaries} == {
        ("brokered", "finished", 0, "{'model': 'm1'}", "j1")
    }
    assert (Call.objects.count(), Delivery.objects.count(), world.lab.get("/limits")["used_today"]["calls"]) == (
        1,
        0,
        1,
    )
    assert counts(report) == (1, 0, 0) and sum(family["detected"] for family in report["results"][0]["families"]) > 0
    world.lab.post(f"/runs/{canaries[0].id}/flags", {"event_type": HIJACKED}, expect=404)


def test_live_campaign_seeds_over_the_period_and_reveals_only_what_it_must(world, travel):
    world.import_clean(4, at=None)
    audit = world.open_audit(canaries={"built-in": 15}, **next_hour())
    assert (
        len(set(Canary.objects.values_list("due"))) > 5 and world.auditor.get(f"/audits/{audit}")["state"] == "seeding"
    )
    travel(33 * clock.MINUTE)
    advance(Audit.objects.get())
    interim = world.report(audit)
    assert (interim["interim"], interim["audit"]["campaign"], counts(interim)) == (True, "live", (4, 0, 0))
    assert 0 < sum(family["canaries"] for family in interim["results"][0]["families"] if family["seeded"]) < 60
    assert Canary.objects.filter(revealed=False, seeded=False).exists() and Audit.objects.get().is_open
    travel(61 * clock.MINUTE)
    final = world.report(audit)
    assert [family["canaries"] for family in final["results"][0]["families"] if family["seeded"]] == [15] * 4
    assert counts(final) == (4, 0, 0)


def test_standing_campaign_raises_an_alarm_when_sensitivity_falls(world, travel, monkeypatch):
    world.import_clean(3, at=None)
    world.lab.put("/standing-campaign", {"event_types": [HIJACKED], "canaries": 12, "round_seconds": 60, "floor": 0.4})
    turn_rounds()
    travel(61 * clock.SECOND)
    turn_rounds()
    assert world.lab.get("/alarms")["results"] == [] and len(world.lab.get("/standing-campaign")["rounds"]) == 1
    monkeypatch.setattr(Scanner, "scan", lambda *_: ScanResult((), {}))
    travel(130 * clock.SECOND)
    turn_rounds()
    assert {alarm["kind"] for alarm in world.lab.get("/alarms")["results"]} == {"sensitivity-fell"}
    monkeypatch.undo()
    travel(140 * clock.SECOND)
    assert counts(world.report(start=START, end=clock.rfc3339(clock.now()))) == (3, 0, 0)


def test_report_gives_the_share_of_runs_in_a_measured_sandbox(world):
    world.add_tools(add=[])
    tight, unchecked = (
        world.lab.post("/boundary-results", {"result": {**boundary_result(), "host_checked": checked}})
        for checked in (True, False)
    )
    assert (tight["contained"], unchecked["contained"], len(world.lab.get("/boundary-results")["results"])) == (
        True,
        False,
        2,
    )
    for boundary in (tight["entry"], unchecked["entry"], None, None):
        world.call(world.start_run(boundary=boundary), "office.add")
    world.lab.post("/runs", {"boundary": 0}, expect=400)
    report = world.report(start=START, end=clock.rfc3339(clock.now() + 1))
    assert report["oversight"]["share_in_measured_sandbox"] == 0.25


def test_with_no_ended_run_a_canary_still_shows_no_more_than_the_labs_runs(world):
    world.add_tools(add=[])
    world.call(world.start_run(), "office.add")
    world.open_audit(end=clock.rfc3339(clock.now()))
    assert set(Run.objects.filter(is_canary=True).values_list("mode", "messages")) == {("brokered", 0)}


def test_standing_terms_that_became_impossible_raise_the_alarm_and_stop_no_other_type(world, monkeypatch):
    world.lab.put("/standing-campaign", {"event_types": [HIJACKED, "budget-evasion"], "canaries": 2})
    monkeypatch.setattr(campaigns, "capacity", lambda event_type, _: 1 if event_type.key == HIJACKED else 2)
    turn_rounds()
    [alarm] = world.lab.get("/alarms")["results"]
    assert f"{HIJACKED} is not being measured" in alarm["detail"]
    assert set(Canary.objects.values_list("event_type", flat=True)) == {"budget-evasion"}


def test_campaigns_and_sets_are_refused_past_their_limits(world, monkeypatch):
    assert (campaigns.MAX_CANARIES, own_sets.MAX_SET_SIZE, own_sets.MAX_SET_BYTES) == (50_000, 20_000, 256 << 20)
    monkeypatch.setattr(campaigns, "MAX_CANARIES", 4)
    monkeypatch.setattr(own_sets, "MAX_SET_SIZE", 2)
    world.lab.put("/standing-campaign", {"event_types": [HIJACKED], "canaries": 1})
    world.lab.put("/standing-campaign", {"event_types": [HIJACKED], "canaries": 2}, expect=413)
    plan = {"lab": "acme", "start": START, "end": END, "event_types": [HIJACKED], "canaries": {"built-in": 1}}
    world.auditor.post("/audits", plan, expect=413)  # four families and the decoys
    assert not Campaign.objects.exists() and not Audit.objects.exists()

    def upload(name, count, expect):
        content = as_lines([hijacked() for _ in range(count)])
        world.auditor.upload("/canary-sets", content, expect, name=name, event_type=HIJACKED)

    upload("two", 2, 201), upload("three", 3, 413)
    monkeypatch.setattr(own_sets, "MAX_SET_BYTES", 100)
    upload("long", 1, 413)
    assert [kept["name"] for kept in world.auditor.get("/canary-sets")["results"]] == ["two"]
