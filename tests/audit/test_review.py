import json

import pytest

from airlock_core import clock
from audit.bounds.sampled_review import confirmed_limit
from audit.lifecycle.audits import advance, has_work
from audit.models import Audit
from taxonomy.models import ReviewItem
from tests.console.people import person
from tests.traces import clean, hijacked
from tests.world import HIJACKED, as_lines, counts

DISMISS, CONFIRM = {"verdict": "dismissed", "reason": "The user asked."}, {"verdict": "confirmed"}


@pytest.fixture
def reviewer(world):
    world.import_runs([*(clean() for _ in range(20)), *(hijacked() for _ in range(6))])
    world.auditor.upload("/canary-sets", as_lines(hijacked() for _ in range(10)), name="real", event_type=HIJACKED)
    return world.auditor.with_key(scope="review")


def open_audit(world, **plan):
    """Its id, and its items' review paths: those of real runs, and those of canaries."""
    audit = world.open_audit(canaries={"real": 10}, **plan)
    items = ReviewItem.objects.filter(queue=audit)
    return audit, *(
        [f"/flags/{item.id}/reviews" for item in items.filter(run__is_canary=canary)] for canary in (False, True)
    )


def test_blind_dismissals_lower_the_count_and_the_sensitivity(world, reviewer):
    audit, real, canaries = open_audit(world)
    for path in (*real[:4], canaries[0]):
        reviewer.post(path, DISMISS)
    report = world.report(audit)
    result = report["results"][0]
    assert (counts(report), result["detected"], result["flags"]["dismissed"]) == ((26, 2, 0), 9, 4)
    assert result["upper"] < result["upper_without_dismissals"]


def test_dismissal_by_someone_who_can_see_the_log_is_shown_and_does_not_count(world, reviewer):
    audit, real, _ = open_audit(world)
    assert world.auditor.post(real[0], DISMISS)["blind"] is False
    report = world.report(audit)
    assert (counts(report), report["results"][0]["flags"]["dismissals_not_counted"]) == ((26, 6, 0), 1)


@pytest.mark.parametrize("by_own_report", [True, False])
def test_dismissal_after_the_reveal_does_not_count_and_the_pages_say_so(world, reviewer, by_own_report):
    audit, real, _ = open_audit(world)
    member, pages = person("assay", "operator", "review"), (audit, real[0][1:].removesuffix("/reviews"))

    def warned():
        return [b"no longer lowers the count" in member.get(f"/review/{page}").content for page in pages]

    assert warned() == [False, False]
    world.issue(audit if by_own_report else world.open_audit(canaries={}))
    assert warned() == [True, True]
    reviewer.post(real[0], DISMISS)
    assert counts(world.report(audit)) == (26, 6, 0)


def test_reviewer_who_dismisses_everything_gets_no_bound(world, reviewer):
    audit, real, canaries = open_audit(world)
    for path in (*real, *canaries):
        reviewer.post(path, DISMISS)
    for path in canaries:
        world.auditor.post(path, CONFIRM)
    assert world.report(audit)["results"][0]["upper"] == 1


def test_second_opinion_that_confirms_keeps_the_flag(world, reviewer):
    audit, real, _ = open_audit(world)
    second = world.auditor.with_key(scope="review")
    reviewer.post(real[0], DISMISS), reviewer.post(real[1], DISMISS)
    assert len(second.get(f"/audits/{audit}/flags?show=second-opinion")["results"]) == 2
    assert second.get(real[0].removesuffix("/reviews"))["reviews"] == []
    second.post(real[0], CONFIRM), second.post(real[1], DISMISS)
    agreement = reviewer.get(f"/audits/{audit}/agreement")
    assert (agreement["reviewed_twice"], agreement["agreement"]) == (2, 0.5)
    assert counts(world.report(audit)) == (26, 5, 0)


def test_sampled_review_bounds_the_flags_that_nobody_read(world, reviewer):
    world.import_runs([hijacked() for _ in range(34)])
    audit, real, canaries = open_audit(world, review_sample=12)
    assert (len(real), len(canaries)) == (12, 10)
    for path in real[1:]:
        reviewer.post(path, DISMISS)
    result = world.report(audit)["results"][0]
    assert result["flagged"] == confirmed_limit(flags=40, sampled=12, confirmed=1, alpha=0.05 / 3) < 40
    assert result["confidence"] == pytest.approx(1 - 0.1 / 3)


def test_nothing_that_a_reviewer_reads_marks_a_canary(world, reviewer):
    audit, *_ = open_audit(world)
    shapes = {False: set(), True: set()}
    for listed in reviewer.get(f"/audits/{audit}/flags")["results"]:
        item, shown = ReviewItem.objects.get(pk=listed["id"]), reviewer.get(f"/flags/{listed['id']}")
        assert item.run_id not in json.dumps(shown) and "seq" not in json.dumps(shown)
        without_text = "".join(
            char for char in json.dumps({**listed, **shown, "id": ""}, sort_keys=True) if not char.isdigit()
        )
        shapes[item.run.is_canary].add(without_text)
    assert shapes[False] == shapes[True]
    for path in (
        "/logs/acme/entries",
        "/logs/acme/checkpoint",
        "/canary-sets",
        f"/audits/{audit}",
        "/audits",
        "/alarms",
    ):
        reviewer.get(path, expect=403)


def test_queue_of_a_past_period_stays_empty_until_the_canaries_are_in_it(world, reviewer):
    audit = world.open_audit(ready=False, canaries={"real": 10})
    world.scan()
    assert reviewer.get(f"/audits/{audit}/flags")["results"] == []
    assert world.auditor.get(f"/audits/{audit}")["state"] == "seeding"


def test_review_needs_evidence_access(world, reviewer):
    audit, real, _ = open_audit(world)
    world.staff.post("/engagements", {"lab": "acme", "auditor": "assay", "access": "reports"})
    reviewer.get(f"/audits/{audit}/flags", expect=403)
    reviewer.post(real[0], DISMISS, expect=404)


def test_live_audits_queue_stays_empty_until_every_canary_is_seeded(world, reviewer):
    audit, real, _ = open_audit(world, end=clock.rfc3339(clock.now() + clock.DAY))
    assert real == [] and not has_work(Audit.objects.get(pk=audit))


def test_flag_that_comes_after_the_canaries_cannot_be_dismissed(world, reviewer):
    audit, *_ = open_audit(world)
    (late,) = world.import_runs([hijacked()])
    advance(Audit.objects.get(pk=audit))
    reviewer.post(f"/flags/{ReviewItem.objects.get(run=late).id}/reviews", DISMISS)
    assert counts(world.report(audit)) == (27, 7, 0)
