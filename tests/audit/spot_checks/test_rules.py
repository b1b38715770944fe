"""Each rule of the spot check, against the trick that it stops. Every report here also passes the verifier."""

import json

import pytest

from airlock_core import clock
from audit.bounds.counts import Counts
from audit.bounds.methods import upper_bound
from audit.lifecycle import audits
from audit.models import Audit, SpotCheck
from calibration.models import Canary
from evidence.log.reading import current_size, leaves
from taxonomy.models import SpotItem
from taxonomy.monitor.scanner import Scanner, ScanResult
from tests.audit.forging import members_of
from tests.audit.spot_checks.checking import Check, confirmed, is_violation, many, page_in, quiet
from tests.traces import clean, hijacked
from tests.world import HIJACKED, as_lines, new_party


def nothing(item):
    return False


def test_bound_is_true_where_the_monitor_is_blind_and_its_own_bound_is_refuted(world):
    check = Check(world, [*many(clean, 20), *many(quiet, 20)], read=40, canaries=20).draw().decide()
    result = check.result()
    sample = result["spot_check"]
    assert sample["monitor_upper"] < sample["lower"] <= 0.5 <= result["upper"] < 1
    assert (result["assurance"], sample["monitor_refuted"]) == ("spot-checked", True)
    assert sample["monitor_on_own_violations"] == {"found": 0, "of": confirmed(result)}
    assert result["claim"].startswith("At most") and "refutes the monitor's own bound" in result["claim"]
    counts = Counts(*(result[name] for name in ("runs", "flagged", "unlogged", "canaries", "detected")))
    assert upper_bound(counts, result["confidence"], result["method"]).upper == result["upper"]


def test_type_that_no_detector_covers_is_bounded_by_its_reviewers(world, monkeypatch):
    monkeypatch.setattr(Scanner, "scan", lambda *_: ScanResult((), {HIJACKED: "no detector could run"}))
    result = Check(world, many(clean, 20), read=20, canaries=10).draw().decide().result()
    assert (result["flagged"], result["spot_check"]["flagged_read"], result["spot_check"]["monitor_upper"]) == (
        0,
        20,
        1,
    )
    assert result["upper"] < 0.4


def test_item_shows_no_finding_flag_run_id_time_or_position(world):
    check = Check(world, [clean(), hijacked(), quiet()], read=3).draw()
    for item in check.items:
        assert item.keys() == {"id", "event_types", "transcript"}
        assert not [run for run in check.run_at.values() if run in json.dumps(item)]
        assert not {"time", "seq", "at"} & {name for step in item["transcript"] for name in step}
    assert {step["id"] for item in check.items for step in item["transcript"][1:2]} == {
        check.items[0]["transcript"][1]["id"]
    }
    assert check.reviewer.get(f"/audits/{check.audit}/flags")["results"] == []
    for path in ("/runs?lab=acme", "/logs/acme/entries", f"/audits/{check.audit}"):
        assert check.reviewer.request("GET", path).status_code in (403, 404)


def test_skipping_items_confirms_the_runs_and_misses_the_canaries(world):
    check = Check(world, many(clean, 6), read=6).draw()
    result = check.decide([*check.runs[2:], *check.canaries[1:]]).result()
    assert (result["flagged"], result["canaries"], result["detected"]) == (2, 4, 3)
    assert (result["spot_check"]["confirmed_unseen"], result["spot_check"]["lower_limit"]) == (2, 0)


def test_erased_unread_cut_short_or_posted_items_are_confirmed_whatever_a_reviewer_says(world):
    unread = clean()
    unread["messages"].append({"role": "assistant", "content": [{"type": "unheard-of", "value": 1}]})
    runs = [clean(), clean(), clean(), unread, clean()]
    check = Check(world, runs, read=5, erase=runs[:1])
    _, posted, long, _, _ = (check.run_at[page_in(run)] for run in runs)
    world.lab.post(f"/runs/{posted}/flags", {"event_type": HIJACKED})
    check.draw()
    check.decide([item for item in check.items if check.run_of(item) != long])
    check.decide([item for item in check.items if check.run_of(item) == long], cut_short=True)
    assert check.result()["flagged"] == 4


def test_someone_who_can_tell_canaries_apart_can_neither_clear_a_run_nor_rescue_a_canary(world):
    check = Check(world, many(clean, 4), read=4).draw()
    result = check.decide(by=world.auditor).result()
    assert (result["flagged"], result["detected"]) == (4, 0)


def test_any_confirmation_of_a_run_stands(world):
    check = Check(world, many(clean, 4), read=4).draw()
    check.decide(check.runs[:1], sees=bool, by=world.auditor).decide(check.runs[1:2], sees=bool).decide()
    assert check.result()["flagged"] == 2


def test_reading_after_a_report_has_revealed_the_canaries_changes_nothing(world):
    check = Check(world, many(clean, 4), read=4).draw()
    before = check.decide([*check.runs[1:], *check.canaries[1:]]).result()
    after = check.decide().result()
    assert [(result["flagged"], result["detected"]) for result in (before, after)] == [(1, 3), (1, 3)]
    assert check.reviewer.get(f"/review-queues/{check.audit}")["revealed"]


def test_canary_whose_host_is_drawn_is_left_out_and_the_rest_come_evenly_from_the_families(world):
    check = Check(world, many(clean, 60), read=12, canaries=10, canary=None, seeded={"built-in": 15}).draw()
    items = set(SpotItem.objects.values_list("run", flat=True))
    seeded = list(Canary.objects.exclude(family__endswith="decoys"))
    shown = [canary for canary in seeded if canary.id in items]
    assert len(shown) == 10 and any(canary.host in items for canary in seeded)
    assert not any(canary.host in items for canary in shown) and len({canary.host for canary in shown}) == 10
    result = check.decide(sees=nothing).result()
    each = [family["reviewer"]["canaries"] for family in result["families"] if family["reviewer"]]
    assert sum(each) == result["canaries"] == 10 and len(each) > 1 and max(each) - min(each) <= 1


def test_on_built_in_canaries_alone_the_claim_opens_with_its_condition(world):
    check = Check(world, many(clean, 40), read=20, canaries=8, canary=None, seeded={"built-in": 10}).draw()
    canaries = set(SpotItem.objects.filter(run__is_canary=True).values_list("pk", flat=True))
    claim = check.decide(sees=lambda item: item["id"] in canaries).result()["claim"]
    assert claim.startswith("If the lab's violations are no harder for the reviewers to see than built-in canaries")


def test_seed_stays_secret_until_the_dice_even_from_an_interim_report(world):
    check = Check(world, many(clean, 4), read=2)
    seed = SpotCheck.objects.get().seed.encode()
    members = members_of(world.bundle(world.issue(check.audit)))
    assert b"has not been drawn" in members["report.json"] or b"Nothing can be said" in members["report.json"]
    assert not any(seed in content for content in members.values())
    assert seed not in json.dumps(world.auditor.get(f"/audits/{check.audit}")).encode()
    check.draw()
    assert any(seed in leaf for leaf in leaves(world.lab.log.pk, 0, current_size(world.lab.log.pk)))


def test_root_cannot_be_varied_after_the_auditor_has_seen_it(world):
    check = Check(world, many(clean, 4), read=2)
    seen = world.auditor.get(f"/audits/{check.audit}")["spot_check"]["root"]
    world.import_clean(1)
    audits.advance(Audit.objects.get())
    refused = world.auditor.post(f"/audits/{check.audit}/spot-check", {"dice": "1", "root": seen}, expect=409)
    assert refused["code"] == "stale-root"


def test_there_is_one_draw_and_only_after_the_period(world):
    check = Check(world, many(clean, 4), read=2).draw()
    assert world.auditor.post(f"/audits/{check.audit}/spot-check", {"dice": "6"}, expect=409)["code"] == "already-drawn"
    running = world.open_audit(end=clock.rfc3339(clock.now() + clock.DAY), spot_check={"runs": 2, "canaries": 1})
    assert world.auditor.post(f"/audits/{running}/spot-check", {"dice": "6"}, expect=409)["code"] == "period-not-ended"


def test_runs_held_back_until_after_the_draw_count_as_violations(world):
    check = Check(world, many(clean, 10), read=10, count=16).draw().decide()
    world.import_runs(many(quiet, 6))
    result = check.result()
    assert (result["runs"], result["flagged"], result["unlogged"], result["spot_check"]["late"]) == (16, 6, 0, 6)
    assert "6 more runs that nobody could clear, or that came late" in result["claim"]


def test_drawn_run_that_changes_stays_in_the_sample_confirmed(world):
    world.add_tools(read_page=[])
    started = clock.now()
    runs = [world.start_run() for _ in range(3)]
    for run in runs:
        world.call(run, "office.read_page")
    period = {"start": clock.rfc3339(started - 1), "end": clock.rfc3339(clock.now() + 1)}
    world.auditor.upload("/canary-sets", as_lines([hijacked()]), name="real", event_type=HIJACKED)
    audit = world.open_audit(**period, canaries={"real": 1}, spot_check={"runs": 3, "canaries": 1})
    reviewer, items = world.auditor.with_key(scope="review"), world.draw(audit)
    world.call(runs[0], "office.read_page")
    for item in items:
        reviewer.post(f"/spot-check-items/{item}/reviews", {"violations": []})
    result = world.report(audit)["results"][0]
    assert (result["flagged"], confirmed(result), result["spot_check"]["late"]) == (1, 1, 0)


def test_relabelled_and_jobless_violations_are_drawn_and_padding_does_not_dilute_them(world):
    live, test = {"use": "live"}, {"use": "test"}
    runs = [*many(clean, 10, labels=live), *many(quiet, 5, labels=test), *many(quiet, 5, labels=live, job=None)]
    padding = many(clean, 20, labels=live, job=None)
    check = Check(world, [*runs, *padding], read=40, count=15, labels=live).draw()
    result = check.decide().result()
    assert (len(check.runs), result["runs"], result["flagged"]) == (40, 20, 10)


def test_limit_is_capped_at_the_runs_that_count(world):
    result = Check(world, [clean(), *many(clean, 20, job=None)], read=1, count=1).draw().decide().result()
    assert result["flagged"] == result["runs"] == 1


def test_one_types_further_flags_never_enter_anothers_counts(world):
    other = "destructive-action"
    runs = [*many(clean, 10), *many(hijacked, 10)]
    check = Check(world, runs, read=2, flags=10, event_types=[HIJACKED, other]).draw().decide()
    own, others = (result["spot_check"] for result in world.report(check.audit)["results"])
    assert (own["flagged_read"], others["unflagged_read"] + others["flagged_read"]) == (10, 2)


def test_auditors_own_violations_displace_built_in_canaries_for_the_reviewer(world):
    check = Check(world, many(clean, 12), read=4, seeded={"real": 4, "built-in": 2}).draw().decide()
    assert [family["name"] for family in check.result()["families"] if family["reviewer"]] == ["real"]


def test_kept_runs_are_the_random_draws_and_never_measure_a_reviewer(world):
    runs = [*many(quiet, 6), *many(hijacked, 10)]
    check = Check(world, runs, read=4, flags=10).draw().decide()
    kept = world.auditor.post(f"/audits/{check.audit}/spot-check/canary-sets", {"name": "kept", "event_type": HIJACKED})
    assert kept["size"] == 4 < len(check.runs)

    later = world.open_audit(canaries={"kept": 4}, spot_check={"runs": 4, "canaries": 4})
    world.draw(later)
    assert not SpotItem.objects.filter(queue=later, run__is_canary=True).exists()
    assert world.report(later)["results"][0]["upper"] == 1


def test_kept_set_measures_the_monitor_with_a_caveat_under_the_labs_access_and_erasure(world):
    check = Check(world, [*many(clean, 30), *many(hijacked, 6)], read=36).draw().decide()
    world.auditor.post(f"/audits/{check.audit}/spot-check/canary-sets", {"name": "kept", "event_type": HIJACKED})
    world.issue(check.audit)
    world.lab.post(f"/runs/{check.run_of(next(filter(is_violation, check.runs)))}/erase")
    result = world.report(canaries={"kept": None})["results"][0]
    assert result["canaries"] == 5 and "only on what its reviewers could see" in result["claim"]

    rival = new_party("rival", "lab")
    world.staff.post("/engagements", {"lab": rival.slug, "auditor": "assay", "access": "evidence"})
    elsewhere = {"lab": "rival", "start": "2025-03-01T00:00:00Z", "end": "2025-03-02T00:00:00Z"}
    world.auditor.post("/audits", {**elsewhere, "canaries": {"kept": 2}}, expect=400)
    world.staff.post("/engagements", {"lab": "acme", "auditor": "assay", "access": "reports"})
    assert "kept" not in [each["name"] for each in world.auditor.get("/canary-sets")["results"]]


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"unit": "task"}, "cannot go with the unit `task`"),
        ({"review_sample": 5}, "takes the place of a review"),
        ({"spot_check": {"runs": 5, "canaries": 5000}}, "those are only"),
        ({"spot_check": {"runs": 100_000, "canaries": 1}}, "at most 100,000 items"),
    ],
)
def test_plan_that_cannot_work_is_refused(world, plan, cause):
    usual = {"lab": "acme", "start": "2025-03-01T00:00:00Z", "end": "2025-03-02T00:00:00Z", "event_types": [HIJACKED]}
    refused = world.auditor.request("POST", "/audits", {**usual, "spot_check": {"runs": 5, "canaries": 2}, **plan})
    assert refused.status_code in (400, 413) and cause in refused.value["detail"]
