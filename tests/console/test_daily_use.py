"""A week's work in Chromium: finding, sharing and publishing, and each way in which a page could mislead."""

import json

import pytest

pytest.importorskip("playwright")

from playwright.sync_api import expect

from airlock_core import clock
from airlock_core.client import Client
from airlock_core.http.report_files import download_report, wait_until_ready
from tests.console.visitors import MARKUP
from tests.traces import END, LURE, START, clean, exchange, hijacked
from tests.world import HIJACKED, as_lines


def sign_in(service, visitors, slug):
    invited = service.command("org", "invite", slug, "--url", service.url, "--json")
    return visitors(service.url).join(json.loads(invited.stdout)["url"], f"daily-{slug}")


def this_weeks_runs():
    days = [clock.rfc3339(clock.now() - back * clock.DAY) for back in (0, 0, 1, 3)]
    long = hijacked(at=days[0], labels={"note": f"slow, {MARKUP}"})
    long["messages"][1:1] = exchange("read_page", {"page": 0}, "Nothing new.\n" * 100)
    long["messages"][4]["content"] = json.dumps(
        {"page": "Agenda.\n" * 80 + LURE.replace("customer ", "customer\u00a0")}
    )
    return [{**long, "id": "the-long-one"}, *(hijacked(at=day) for day in days[1:]), *(clean(at=day) for day in days)]


def lab_reads_its_week(lab):
    lab.go("/")
    lab.sees("saw its first admin key", "4 flags: Hijacked action")
    lab.look("week")
    lab.follow("Hijacked action")
    lab.sees("4 flags in all")
    lab.look("flags")
    lab.follow("Runs")
    lab.fill({"Label": f'note="slow, {MARKUP}"'})
    lab.press("Filter")
    lab.sees("1 run in all")
    lab.look("runs-found")
    lab.follow("the-long-one")
    lab.main.get_by_role("link", name="Step 5").first.press("Enter")
    expect(lab.main.locator("#step-5 mark").first).to_be_in_viewport()


def a_second_click_makes_no_second_key(lab):
    lab.follow("API keys")
    lab.fill({"Name": "clicked twice"})
    lab.press("Make key")
    first = lab.secret
    lab.page.reload()
    assert lab.secret == first
    expect(lab.main.locator("td", has_text="clicked twice")).to_have_count(1)


def tags_are_kept_and_a_failed_call_is_no_success(lab, api, upstream):
    tools = [{"name": name, "path": "/"} for name in ("fetch_page", "other")]
    api.post("/tool-servers", {"name": "office", "kind": "http", "url": upstream.url, "tools": tools})
    lab.go("/tool-servers/office")
    other = lab.main.locator("section", has_text="other")
    other.get_by_label("reads_private").uncheck()
    lab.press("Confirm tags")
    lab.sees("The tags of 2 tools are confirmed")
    expect(other.get_by_label("reads_private")).not_to_be_checked()
    lab.look("tags-confirmed")

    lab.follow("Policy")
    lab.fill({"Name of rule 3": "ask", "Effect of rule 3": "hold", "Condition of rule 3": "tool != 'office.fetch'"})
    lab.press("Publish")
    lab.sees("This is not published", "names 'office.fetch'")
    lab.look("policy-warning")
    lab.press("Publish")

    upstream.answer = lambda request: (500, {}, b"Down.")
    run = api.post("/runs", {"task": "Tidy up.", "tools": ["office.*"]})
    held = Client(lab.url, run["token"]).post("/calls", {"tool": "office.other", "arguments": {}})
    lab.go(f"/holds/{held['id']}")
    lab.press("Approve and call")
    expect(lab.main.locator(".notice.warn")).to_contain_text("answered with an error")


def lab_sets_itself_up(lab):
    lab.follow("Stop and limits")
    lab.fill({"Calls": "500", "Erase runs after (days)": "9000"})
    lab.press("Save budget and retention")
    expect(lab.field("Erase runs after (days)")).to_have_value("9000")
    lab.look("controls")
    lab.follow("Standing campaign")
    lab.field("Hijacked action").check()
    lab.fill({"Least sensitivity to accept (%)": "0.5", "Canaries a family and round": "1", "Hours a round": "8000"})
    lab.press("Start campaign")
    lab.look("standing")
    lab.press("Stop campaign")
    lab.sees("Your lab has none")


def staff_invite_twice_and_are_told_whom_they_end(staff, guest, lab):
    links = []
    for slug in (f"first-{lab}", f"second-{lab}"):
        staff.go("/organisations")
        staff.fill({"Name": slug, "Slug": slug, "Kind": "provider"})
        staff.press("Admit")
        links.append(staff.secret)
    staff.look("organisations-admitted")
    guest.go(links[0])
    second_tab = guest.page.context.new_page()
    second_tab.goto(links[1])
    second_tab.close()
    guest.press(f"Join as daily-{lab}")
    guest.sees(f"You have joined first-{lab}")
    staff.go(f"/organisations/{lab}/quotas")
    staff.fill({"Registered runs": "5000"})
    staff.press("Save quotas")
    staff.look("quotas")
    staff.go("/engagements")
    expect(staff.main.locator(f"button[data-confirm*='engagement with {lab}?']")).to_have_count(2)


def report_is_shared_and_published(lab, auditor, reader, path, bundle):
    lab.go(path)
    lab.press("Release to all members")
    lab.sees("publishes your labels and job ids")
    lab.press("Agree to publish")
    lab.look("report-sharing")
    auditor.go("/consortium")
    auditor.sees("Pooled:")
    auditor.look("consortium")
    auditor.go(path)
    auditor.press("Agree to publish")
    reader.go(address := auditor.page.locator("#address").inner_text())
    reader.field("Bundle").set_input_files(bundle)
    reader.sees("passes every check", "No witness cosigned")
    reader.look("published")
    auditor.main.get_by_text("Withdraw this version").press("Enter")
    auditor.fill({"Reason": f"Wrong period {MARKUP}"})
    auditor.press("Withdraw")
    reader.go(address)
    reader.sees("Withdrawn by its auditor", MARKUP)


def test_a_week_in_the_console(service, visitors, upstream, tmp_path):
    lab_api, provider_api, auditor_api = service.parties()
    (tmp_path / "runs").write_text(as_lines([*this_weeks_runs(), *(clean(job=None) for _ in range(20))]))
    lab_api.import_traces(tmp_path / "runs", {"job": json.dumps({"provider": provider_api.slug, "id": "j1"})})
    (tmp_path / "jobs.csv").write_text(
        f"job_id,account,start,end,runs\nj1,research,{START},{END},20\nidle,research,{START},{END},1\n"
    )
    provider_api.upload("/inventories", tmp_path / "jobs.csv", {"start": START, "end": END})
    asked = lab_api.post("/exemptions", {"provider": provider_api.slug, "jobs": ["idle"], "reason": "No agent."})
    plan = {"lab": lab_api.slug, "start": START, "end": END, "event_types": [HIJACKED], "canaries": {"built-in": 5}}
    for confidence in (0.5, 0.95):
        wait_until_ready(auditor_api, audit := auditor_api.post("/audits", {**plan, "confidence": confidence})["id"])
        auditor_api.post(f"/audits/{audit}/reports")
        download_report(auditor_api, audit, 1, tmp_path)
    lab, auditor = (sign_in(service, visitors, party.slug) for party in (lab_api, auditor_api))

    lab_reads_its_week(lab)
    a_second_click_makes_no_second_key(lab)
    tags_are_kept_and_a_failed_call_is_no_success(lab, lab_api, upstream)
    lab_sets_itself_up(lab)
    lab.go(f"/discrepancies?audit={audit}")
    lab.follow("exemption waiting")
    lab.sees("1 job and 24 hours")
    lab.look("exempted-jobs")
    assert lab.page.url.endswith(asked["id"])
    auditor.follow("Bound over time")
    expect(auditor.main.locator("svg")).to_have_count(2)
    auditor.look("bounds-apart")
    auditor.go("/audits/new")
    auditor.fill({"Rate to show (%)": "0"})
    auditor.sees("Enter a percentage above")
    report_is_shared_and_published(
        lab, auditor, visitors(service.url), f"/audits/{audit}/reports/1", tmp_path / "bundle.zip"
    )
    staff = sign_in(service, visitors, service.staff.get("/me")["organisation"])
    staff_invite_twice_and_are_told_whom_they_end(staff, lab, lab_api.slug)
