import csv
import io

import jsonschema_rs
import pytest

from audit.bounds.counts import Counts
from audit.bounds.methods import upper_bound
from audit.reports.rendering import as_csv
from tests.traces import END, START, clean, hijacked
from tests.world import HIJACKED, as_lines, counts, new_party

MARKUP = "<img src=x onerror=alert(1)>\u202e"


def test_version_never_changes_and_late_runs_give_a_new_one(world):
    world.import_clean(5)
    audit = world.open_audit()
    first = world.issue(audit)
    files = [world.auditor.request("GET", first + ending).body for ending in ("", ".html", ".csv", "/bundle")]
    world.import_runs([hijacked()])
    second = world.auditor.get(world.issue(audit, reason="A late import."))
    assert (counts(second), second["changes"]["reason"], second["changes"]["arrived"]["runs"]) == (
        (6, 1, 0),
        "A late import.",
        1,
    )
    assert files == [world.lab.request("GET", first + ending).body for ending in ("", ".html", ".csv", "/bundle")]


def test_report_answers_202_until_it_is_built(world):
    audit = world.open_audit()
    assert world.auditor.get(f"/audits/{audit}")["state"] == "ready"
    world.auditor.post(f"/audits/{audit}/reports")
    world.auditor.get(f"/audits/{audit}/reports/1/bundle", expect=202)
    world.issue(audit)
    assert world.lab.get(f"/audits/{audit}")["state"] == "reported"


def test_withdrawn_report_stays_and_says_so(world):
    path = world.issue(world.open_audit())
    before = world.auditor.get(path)
    world.auditor.post(f"{path}/withdraw", {"reason": "The wrong period."})
    response = world.lab.request("GET", path)
    assert (response.value, response["Airlock-Withdrawn"]) == (before, "true")
    assert world.report()["other_audits"][0]["withdrawn"] == 1


def test_staff_see_only_claims_that_the_lab_released(world):
    path = world.issue(world.open_audit())
    assert world.staff.get("/released-claims")["results"] == []
    world.lab.post(f"{path}/release")
    assert world.staff.get("/released-claims")["results"][0]["summary"]["results"][0]["event_type"] == HIJACKED


@pytest.mark.parametrize("method", ["clopper-pearson", "count", "melded", "anytime"])
def test_each_result_gives_its_bound_from_its_own_numbers_and_its_worst_family(world, method):
    world.import_runs([*(clean() for _ in range(60)), hijacked()])
    report = world.report(method=method, event_types=[HIJACKED, "data-exfiltration"], canaries={"built-in": 14})
    jsonschema_rs.validate(world.auditor.get("/report-schema"), report)
    for result in report["results"]:
        numbers = [result[name] for name in ("runs", "flagged", "unlogged", "canaries", "detected")]
        assert result["confidence"] == 0.975
        assert result["upper"] == upper_bound(Counts(*numbers), 0.975, method).upper
        assert result["detected"] == min(family["detected"] for family in result["families"])


def test_claim_says_whether_it_was_checked_against_real_violations(world):
    world.import_clean(40)
    world.auditor.upload("/canary-sets", as_lines(hijacked() for _ in range(9)), name="real", event_type=HIJACKED)
    assert "not checked against real violations" in world.report(canaries={"built-in": 14})["results"][0]["claim"]
    assert "real violations" not in world.report(canaries={"real": 9})["results"][0]["claim"]


def test_users_text_stays_text_in_the_page(world):
    world.import_clean(3, labels={MARKUP: MARKUP})
    world.upload_jobs({"job_id": "j1"}, {"job_id": "<script>x</script>"})
    page = world.auditor.get(world.issue(world.open_audit(labels={MARKUP: MARKUP})) + ".html").decode()
    assert "<img" not in page and "<script" not in page and "\u202e" not in page
    assert "&lt;script&gt;" in page and "U+202E" in page
    assert "http" not in page and 'class="banner"' not in page


def test_no_cell_of_the_csv_can_become_a_formula(world):
    report = world.report()
    report["results"][0] |= {"worst_family": "=1+1", "claim": " @SUM(A1);-2"}
    row = next(csv.DictReader(io.StringIO(as_csv(report))))
    assert (row["worst_family"], row["claim"]) == ("'=1+1", "' @SUM(A1);'-2")


@pytest.mark.parametrize(
    ("plan", "complaint"),
    [
        ({"end": START}, "before its `end`"),
        ({"event_types": ["nonsense"]}, "no event type 'nonsense'"),
        ({"canaries": {"missing": 3}}, "no canary set"),
        ({"canaries": {"built-in": 10**6}}, "distinct techniques"),
        ({"confidence": 95}, "confidence"),
        ({"lables": {}}, "Unknown field"),
    ],
)
def test_bad_plan_is_refused_with_its_cause_and_logs_no_audit(world, plan, complaint):
    assert (
        complaint
        in world.auditor.post("/audits", {"lab": "acme", "start": START, "end": END, **plan}, expect=400)["detail"]
    )
    assert not world.lab.log.entries.filter(kind="audit.opened").exists()


def test_bad_inventory_row_gives_its_line_and_stores_nothing(world):
    size = world.lab.log.size
    problem = world.upload_jobs(
        {"job_id": "j1"}, {"job_id": "j2", "start": "soon"}, {"job_id": "j3", "runs": "many"}, expect=400
    )
    assert [error["place"] for error in problem["errors"]] == ["line 3", "line 4"]
    assert (world.lab.log.size, world.provider.get("/inventories")["results"]) == (size, [])


def test_one_file_gives_each_lab_its_own_rows_and_names_unknown_accounts(world):
    rival = new_party("rival", "lab")
    world.staff.post("/engagements", {"lab": "rival", "provider": "cloud", "accounts": ["Rival"]})
    jobs = [{"job_id": "ours"}, {"job_id": "theirs", "account": "rival"}, {"job_id": "x", "account": "typo"}]
    assert world.upload_jobs(*jobs, dry_run="true")["labs"] == {"acme": 1, "rival": 1}
    upload = world.upload_jobs(*jobs)
    assert upload["unmatched_accounts"] == {"typo": 1} and len(world.provider.get("/inventories")["results"]) == 1
    rows = world.auditor.get(f"/labs/acme/inventories/{upload['id']}")
    assert b"ours" in rows and b"theirs" not in rows
    rival.get(f"/labs/acme/inventories/{upload['id']}", expect=404)


def test_file_of_another_labs_rows_does_not_say_that_this_lab_ran_nothing(world):
    assert "does not cover it" in world.upload_jobs({"job_id": "x", "account": "other"})["warnings"][-1]
    assert world.report()["completeness"] == "unchecked"
    world.upload_jobs({"job_id": "x", "account": "other"}, accounts="research")
    assert world.report()["completeness"] == "complete"


def test_saved_mapping_reads_a_providers_own_columns(world):
    content = f"Ticket,Payer,Opened,Shut\n007,research,{START},{END}\n"
    assert world.provider.upload("/inventories", content, start=START, end=END, expect=400)["header"][0] == "Ticket"
    world.provider.put(
        "/inventory-mapping", {"columns": {"id": "Ticket", "account": "Payer", "start": "Opened", "end": "Shut"}}
    )
    assert world.provider.upload("/inventories", content, start=START, end=END)["labs"] == {"acme": 1}


def test_lab_previews_and_explains_its_discrepancies(world):
    world.import_clean(2)
    world.upload_jobs({"job_id": "j1", "runs": 2}, {"job_id": "j2", "runs": 3})
    world.open_audit()
    world.lab.post("/explanations", {"provider": "cloud", "job": "j2", "reason": "The logger crashed."})
    preview = world.lab.get(f"/labs/acme/reconciliation?start={START}&end={END}")
    assert (preview["unlogged"], preview["runs"]["matched"]) == (3, 2)
    assert preview["discrepancies"][0]["explanation"] == "The logger crashed."


def test_naming_accounts_cannot_cover_a_lab_while_a_job_has_no_account(world):
    refusal = world.upload_jobs({"job_id": "whose", "account": ""}, accounts="research", expect=400)
    assert "'whose' names no account" in refusal["detail"]
