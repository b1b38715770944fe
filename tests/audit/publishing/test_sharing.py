"""Publishing a report, and the consortium's table."""

import json

import pytest

from audit.bounds.counts import Counts
from audit.bounds.methods import upper_bound
from audit.publishing.pooling import bound_at
from tests.audit.forging import members_of
from tests.audit.publishing.stored import BUNDLES
from tests.console.people import browser, person, words
from tests.traces import clean, hijacked
from tests.world import HIJACKED, as_lines, new_party


@pytest.fixture
def path(world):
    world.import_clean(2)
    return world.issue(world.open_audit())


def test_a_report_is_public_only_once_both_agree_and_then_for_good(world, path):
    assert world.lab.post(f"{path}/publish")["public_path"] is None
    world.lab.send("DELETE", f"{path}/publish")
    assert world.auditor.post(f"{path}/publish")["public_path"] is None
    assert "would publish version 1" in words(person("acme").get("/"))
    address = world.lab.post(f"{path}/publish")["public_path"]
    assert world.auditor.get(path)["results"][0]["claim"] in words(browser().get(address))
    world.lab.send("DELETE", f"{path}/publish", expect=409)
    assert browser().get(f"/published/{path.split('/')[2]}").status_code == 404


def test_only_the_lab_publishes_the_bundle(world, path):
    world.auditor.post(f"{path}/publish", {"bundle": True}, expect=403)
    world.auditor.post(f"{path}/publish")
    address = world.lab.post(f"{path}/publish")["public_path"]
    assert browser().get(f"{address}/bundle.zip").status_code == 404
    world.lab.post(f"{path}/publish", {"bundle": True})
    assert browser().get(f"{address}/bundle.zip").getvalue() == world.lab.get(f"{path}/bundle")


def test_a_withdrawal_shows_on_the_public_page_and_the_full_report_and_leaves_the_table(world, path):
    world.lab.post(f"{path}/release", {"to": "members"})
    world.auditor.post(f"{path}/publish")
    address = world.lab.post(f"{path}/publish")["public_path"]
    world.auditor.post(f"{path}/withdraw", {"reason": "Wrong <b>period."})
    for page in (browser().get(address).content, world.lab.get(f"{path}.html")):
        assert b"so do not rely on it. The reason: Wrong &lt;b&gt;period." in page
    assert world.provider.get("/consortium-table")["event_types"] == []


def test_what_was_released_to_staff_alone_is_seen_by_staff_alone(world, path):
    world.lab.post(f"{path}/release")
    assert new_party("other", "lab").get("/consortium-table")["event_types"] == []
    assert world.staff.get("/consortium-table")["event_types"][0]["claims"][0]["staff_only"]


def test_the_pool_weighs_by_runs_and_shares_alpha_among_all_member_labs(world):
    labs = {"acme": world.lab, **{slug: new_party(slug, "lab") for slug in ("bolt", "by-task", "silent")}}
    world.auditor.upload("/canary-sets", as_lines(hijacked() for _ in range(12)), name="real", event_type=HIJACKED)
    for slug, count, plan in (("acme", 30, {}), ("bolt", 60, {"confidence": 0.5}), ("by-task", 5, {"unit": "task"})):
        world.staff.post("/engagements", {"lab": slug, "auditor": "assay"})
        world.import_runs([clean() for _ in range(count)], labs[slug])
        labs[slug].post(
            f"{world.issue(world.open_audit(lab=slug, canaries={'real': 12}, **plan))}/release", {"to": "members"}
        )
    [table] = labs["silent"].get("/consortium-table")["event_types"]
    own = {runs: upper_bound(Counts(runs, 0, 0, 12, 12), 1 - 0.05 / 4).upper for runs in (30, 60)}
    assert table["pooled"]["upper"] == pytest.approx((30 * own[30] + 60 * own[60]) / 90)
    assert (table["pooled"]["labs"], len(table["claims"])) == (["acme", "bolt"], 3)
    assert "Claims by task, or of no runs, are left out" in words(person("cloud").get("/consortium"))


@pytest.mark.parametrize("name", BUNDLES)
def test_a_bound_computed_again_is_the_reports_own_and_rises_with_the_confidence(name):
    report = json.loads(members_of(BUNDLES[name])["report.json"])
    shared = 1 - (1 - report["audit"]["confidence"]) / len(report["results"])
    for result in report["results"]:
        assert bound_at(result, shared) == pytest.approx(result["upper"])
        assert bound_at(result, 0.9999) > result["upper"] or result["upper"] == 1
