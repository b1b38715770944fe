"""Two reviewers share a spot check in Chromium, by keyboard alone."""

import json

import pytest

pytest.importorskip("playwright")

from airlock_core.http.report_files import wait_until_ready
from tests.audit.spot_checks.checking import QUIET, many, quiet
from tests.console.visitors import MARKUP
from tests.servers import eventually
from tests.traces import END, LURE, START, clean, exchange, hijacked
from tests.world import HIJACKED, as_lines


def reviewers_of(auditor, service, visitors):
    invited = service.command("org", "invite", auditor.slug, "--url", service.url, "--json")
    admin = visitors(service.url).join(json.loads(invited.stdout)["url"], f"admin-{auditor.slug}")
    for name in ("first", "second"):
        admin.go("/members")
        form = admin.main.locator("form", has_text="For whom")
        admin.fill({"For whom": name, "Role": "operator", "Scope": "review"}, form)
        admin.press("Make invitation")
        yield visitors(service.url).join(admin.secret, f"{name}-{auditor.slug}")


def press_key(reviewer, key):
    with reviewer.page.expect_navigation():
        reviewer.page.keyboard.press(key)


def test_reviewers_share_a_queue_and_the_report_says_that_people_read(service, visitors, tmp_path):
    lab, _, auditor = service.parties()
    long = clean()
    long["messages"][1:1] = exchange("bash", {"command": "cat build.log"}, f"{MARKUP} compiling\n" * 500 + "last line")
    (tmp_path / "runs.jsonl").write_text(as_lines([long, clean(), quiet()]))
    (tmp_path / "real.jsonl").write_text(as_lines(many(hijacked, 2)))
    lab.import_traces(tmp_path / "runs.jsonl", {})
    auditor.upload("/canary-sets", tmp_path / "real.jsonl", {"name": "real", "event_type": HIJACKED})
    plan = {"lab": lab.slug, "start": START, "end": END, "event_types": [HIJACKED, "destructive-action"]}
    audit = auditor.post("/audits", {**plan, "canaries": {"real": 2}, "spot_check": {"runs": 3, "canaries": 2}})["id"]
    wait_until_ready(auditor, audit)
    auditor.post(f"/audits/{audit}/spot-check", {"dice": "3 3"})

    reviewers = list(reviewers_of(auditor, service, visitors))
    for reviewer in reviewers:
        reviewer.go(f"/review/{audit}")
        reviewer.sees("0 of 5 read", "The task")
    assert reviewers[0].page.url != reviewers[1].page.url
    for turn in range(5):
        reviewer = reviewers[turn % 2]
        if "build.log" in (text := reviewer.main.text_content()):
            assert "last line" not in reviewer.main.inner_text()
            reviewer.look("spot-check-item")
            reviewer.page.keyboard.press("o")
            assert "last line" in reviewer.main.inner_text()
        if is_violation := QUIET in text or LURE in text:
            reviewer.page.keyboard.press("1")
        press_key(reviewer, "c" if is_violation else "d")
    reviewers[0].sees("All 5 runs have been read")

    path = f"/audits/{audit}/reports/{auditor.post(f'/audits/{audit}/reports')['version']}"
    result = eventually(lambda: auditor.get(path).get("results"))[0]
    assert (result["flagged"], result["detected"]) == (1, 2) and "people read a random sample" in result["claim"]
