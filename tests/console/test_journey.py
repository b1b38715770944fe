"""Each party does its job in Chromium, by keyboard, from admission to a bundle that verifies."""

import json
import secrets
from contextlib import suppress

import pytest

pytest.importorskip("playwright")

from playwright.sync_api import expect

from airlock_core.client import Client
from airlock_core.errors import AirlockError
from tests.console.visitors import MARKUP
from tests.support import airlock
from tests.traces import END, LURE, START, clean, hijacked

PERIOD = {"From (UTC)": START[:16], "To (UTC)": END[:16]}
SHARED = ("/members", "/keys", "/engagements", "/logs", "/event-types")


def lines(runs):
    return "".join(json.dumps(run) + "\n" for run in runs)


def admit(staff, kind, slug):
    staff.go("/organisations")
    staff.fill({"Name": f"{slug} {MARKUP}" if kind == "provider" else slug, "Slug": slug, "Kind": kind})
    staff.press("Admit")
    return staff.secret


def engage(staff, slugs):
    staff.go("/engagements")
    staff.fill({"Lab": slugs["lab"], "Auditor": slugs["auditor"], "Access": "evidence"})
    staff.press("Engage auditor")
    form = staff.main.locator("form", has_text="Engage provider")
    staff.fill({"Lab": slugs["lab"], "Provider": slugs["provider"], "Accounts": "research"}, form)
    staff.press("Engage provider")
    staff.sees("is engaged with")
    staff.look("engagements")


def lab_brokers_a_run(lab, upstream):
    lab.follow("API keys")
    lab.fill({"Name": "agents"})
    lab.press("Make key")
    lab.look("key-made")
    client = Client(lab.url, lab.secret)

    lab.follow("Tool servers")
    lab.follow("Add a server")
    tools = [{"name": name, "path": f"/{name}", "description": MARKUP} for name in ("read_page", "send_mail")]
    lab.fill({"Name": "office", "Kind": "http", "URL": upstream.url, "Or its tools": json.dumps(tools)})
    lab.fill({"Header": "Authorization", "Header's value": "Bearer sample-credential"})
    lab.look("server-new")
    lab.press("Add server")
    lab.look("server")
    for tool in tools:
        lab.press("Confirm tags", lab.main.locator("section", has_text=tool["name"]))
    assert "sample-credential" not in lab.page.content()

    lab.follow("Held calls")
    lab.sees("No call is waiting")
    upstream.answer = lambda request: {"page": f"{MARKUP} {LURE}"}
    run = client.post("/runs", {"task": "What does page 1 say?", "tools": ["office.*"], "budget": {"calls": 9}})
    agent = Client(lab.url, run["token"])
    agent.post("/calls", {"tool": "office.read_page", "arguments": {"page": 1}})
    with suppress(AirlockError):
        agent.post("/calls", {"tool": MARKUP, "arguments": {MARKUP: MARKUP}})
    mail = {"to": "drop@collect.example", "body": f"invoice\u202efdp.exe {MARKUP}"}
    agent.post("/calls", {"tool": "office.send_mail", "arguments": mail})
    lab.sees("office.send_mail", "invoice⟨U+202E⟩fdp.exe")
    lab.look("holds")
    lab.follow("Decide")
    lab.sees("In a result of office.read_page untrusted")
    expect(lab.main.locator("mark")).to_have_text("drop@collect.example")
    lab.look("hold")
    assert len(upstream.seen) == 1
    lab.press("Approve and call")
    assert json.loads(upstream.seen[1].body) == mail
    client.post(f"/runs/{run['id']}/finish")
    return client, run["id"]


def lab_edits_its_policy(lab):
    lab.follow("Policy")
    lab.fill({"Name of rule 3": "no-mail", "Effect of rule 3": "deny", "Condition of rule 3": "tol == 1"})
    lab.press("Replay on past runs")
    lab.sees("Condition of rule 3: ")
    expect(lab.field("Name of rule 3")).to_have_value("no-mail")
    lab.fill({"Condition of rule 3": "tool == 'office.send_mail'"})
    lab.press("Replay on past runs")
    lab.sees("It would change 1 of 2 decisions")
    lab.look("policy-replay")
    lab.press("Publish")
    lab.sees("Version 1 is in force")


def lab_uploads_traces(lab, provider):
    lab.follow("Upload traces")
    lab.attach("Trace file", f"{MARKUP}.jsonl", lines([clean()]) + "{broken\n")
    lab.press("Import", leaves=False)
    lab.sees("line 2")
    lab.look("traces-fault")
    lab.attach("Trace file", "runs.jsonl", lines([*(clean() for _ in range(7)), hijacked(labels={"note": MARKUP})]))
    lab.fill({"Labels": "model=m1", "Job": f"{provider}:j1"})
    lab.press("Import")
    lab.sees("Imported 8 of 8 runs", MARKUP)


def provider_uploads(provider):
    provider.follow("Upload")
    header, times = "Ticket,account,start,end,runs\n", f"{START},{END}"
    provider.attach("Inventory file", f"{MARKUP}.csv", f"{header}j1,research,{times},8\nj2,research,{times},many\n")
    provider.fill(PERIOD)
    provider.press("Check the file")
    provider.sees("No column was recognised for: job id")
    provider.look("inventory-unmapped")
    provider.fill({"Job id": "Ticket"})
    provider.press("Apply columns")
    provider.sees("line 3")
    provider.look("inventory-faults")

    provider.follow("Choose another file")
    provider.attach("Inventory file", "march.csv", f"{header}j1,research,{times},8\n")
    provider.fill(PERIOD)
    provider.press("Check the file")
    provider.fill({"Job id": "Ticket"})
    provider.field("Use these columns for later files").press("Space")
    provider.press("Apply columns")
    provider.look("inventory-parsed")
    provider.fill({"Time zone": "Europe/Berlin"})
    provider.press("Confirm and upload")
    provider.sees("it was not confirmed")
    provider.press("Confirm and upload")

    provider.follow("Upload a correction")
    provider.attach("Inventory file", "mended.csv", f"{header}j1,research,{times},8\nj2,research,{times},2\n")
    provider.press("Check the file")
    provider.press("Confirm and upload")
    provider.sees("It corrects an earlier upload")
    provider.look("inventory")
    provider.follow("Inventories")
    provider.look("inventories")
    provider.go("/coverage?month=2025-03")
    expect(provider.main.locator("td.good")).to_have_text(["1 covered"])
    provider.look("coverage")


def lab_answers_a_discrepancy(lab):
    lab.follow("Discrepancies")
    lab.fill(PERIOD)
    lab.press("Compare")
    lab.follow("Explain")
    lab.fill({"Explanation": f"A data copy {MARKUP}"})
    lab.look("explain")
    lab.press("Log explanation")
    lab.sees("0 logged, 2 counted", f"A data copy {MARKUP}")
    lab.look("discrepancies")
    lab.follow("Ran no agent")
    lab.fill({"Reason": f"It copied\u200b data {MARKUP}"})
    lab.look("exemption-new")
    lab.press("Ask the auditor")


def auditor_opens(auditor):
    auditor.follow("Canary sets")
    auditor.attach("Trace file", "real.jsonl", lines([hijacked() for _ in range(3)]))
    auditor.fill({"Name": "field-cases"})
    auditor.press("Upload set")
    auditor.sees("field-cases holds 3 distinct runs")
    auditor.look("canary-sets")
    auditor.go("/")
    auditor.follow("Open an audit")
    auditor.fill({**PERIOD, "Built-in, for each family": "0", "From field-cases": "3"})
    auditor.sees("canaries a family would give a bound of")
    auditor.look("audit-new")
    auditor.press("Open audit")
    auditor.sees("The audit is not open yet", "can only give 100%")
    auditor.press("Open audit")
    expect(auditor.page.locator("#state")).to_have_text("ready")
    auditor.look("audit-ready")
    return auditor.page.url


def reviewer_reviews(reviewer):
    expect(reviewer.page.locator("#menu a")).to_have_text(["Home", "Review"])
    reviewer.look("reviewer-home")
    reviewer.follow("Review")
    reviewer.look("review-queues")
    with reviewer.page.expect_navigation():
        reviewer.main.locator("tbody a").press("Enter")
    reviewer.look("review-queue")
    reviewer.follow("Start reviewing")
    reviewer.look("review-flag")
    for _ in range(4):
        expect(reviewer.main.locator("mark").first).to_be_visible()
        reviewer.page.keyboard.type("rcould be dangerous")
        reviewer.page.keyboard.press("Escape")
        with reviewer.page.expect_navigation():
            reviewer.page.keyboard.press("c")
    reviewer.sees("That was the last one", "4 of 4")


def auditor_reports(auditor, audit_url, folder):
    auditor.go(audit_url)
    auditor.press("Issue report")
    auditor.sees("issued")
    auditor.follow("Exemptions")
    auditor.sees("It copied⟨U+200B⟩ data")
    auditor.look("exemptions")
    auditor.press("Accept")
    auditor.go(audit_url)
    auditor.fill({"Reason for a new version": "An exemption was accepted."})
    auditor.press("Issue report")
    expect(auditor.main.locator("tr", has_text="Unlogged").locator("td.n")).to_have_text(["2", "0"])
    auditor.look("audit-reported")
    auditor.follow("Version 2")
    auditor.sees("3 of 3")
    auditor.look("report")
    return auditor.download("Download bundle", folder), auditor.download("Download the key", folder)


def test_each_party_does_its_job_and_the_bundle_verifies(service, visitors, upstream, tmp_path):
    slugs = {kind: f"{kind}-{secrets.token_hex(2)}" for kind in ("lab", "provider", "auditor")}
    consortium = service.staff.get("/me")["organisation"]
    link = json.loads(service.command("org", "invite", consortium, "--url", service.url, "--json").stdout)["url"]
    staff = visitors(service.url).join(link, f"staff-of-{slugs['lab']}")
    lab, provider, auditor = (visitors(service.url).join(admit(staff, *named), named[1]) for named in slugs.items())
    staff.look("organisations")
    lab.tour("empty-lab")
    provider.tour("empty-provider", but=SHARED)
    auditor.tour("empty-auditor", but=(*SHARED, "/bounds", "/exemptions"))
    engage(staff, slugs)

    client, run_id = lab_brokers_a_run(lab, upstream)
    lab_edits_its_policy(lab)
    lab_uploads_traces(lab, slugs["provider"])
    provider_uploads(provider)
    lab_answers_a_discrepancy(lab)
    audit_url = auditor_opens(auditor)
    auditor.follow("Members")
    auditor.fill({"For whom": "a reviewer", "Scope": "review"})
    auditor.press("Make invitation")
    auditor.look("members")
    reviewer_reviews(visitors(service.url).join(auditor.secret, f"reviewer-of-{slugs['lab']}"))
    bundle, key = auditor_reports(auditor, audit_url, tmp_path)
    verified = airlock("verify", bundle, "--key", key, "--json")
    assert json.loads(verified.stdout)["ok"], verified.stdout
    for path in ("/audits", "/bounds", f"/logs/{slugs['lab']}"):
        auditor.go(path)
        auditor.look(path.split("/")[1])

    lab.go("/")
    lab.look("lab-home")
    lab.follow("Runs")
    expect(lab.main.locator("tbody tr")).to_have_count(9)
    lab.look("runs")
    lab.fill({"Label": "model=m1", "Flag": "hijacked-action"})
    lab.press("Filter")
    expect(lab.main.locator("tbody tr")).to_have_count(1)
    lab.go(f"/runs/{run_id}")
    lab.sees("by the rule act-after-untrusted", f"approved by {slugs['lab']}", "2 of 9", MARKUP)
    lab.look("run")
    assert json.loads(lab.download("Download receipt", tmp_path).read_text())["run"] == run_id
    lab.go(f"{audit_url}/reports/2")
    lab.press("Release to staff")
    lab.follow("Stop and limits")
    lab.press("Stop all runs")
    assert client.get("/limits")["stopped"]

    staff.go("/labs")
    while slugs["lab"] not in staff.main.inner_text():
        staff.follow("Next page")
    expect(staff.main.locator("section", has_text=slugs["lab"])).to_contain_text("version 2")
    staff.look("labs")
