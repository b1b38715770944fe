"""What providers owe and upload, where engagements change and jobs are listed in pieces."""

from airlock_core import clock
from audit.overview.lab_status import due_gaps, provider_engagements
from tests.traces import END, NOON, START, clean
from tests.world import counts, new_party


def test_changing_an_engagements_accounts_keeps_its_gaps_due_and_the_old_accounts_rows(world, travel):
    began = clock.now()
    travel(60 * clock.DAY)
    (before,) = due_gaps(provider_engagements()).values()
    world.staff.post("/engagements", {"lab": "acme", "provider": "cloud", "accounts": ["evals"]})
    (after,) = due_gaps(provider_engagements()).values()
    assert after[0][0] == before[0][0]
    window = {"start": clock.rfc3339(began), "end": clock.rfc3339(began + clock.DAY)}
    assert world.upload_jobs({"job_id": "j1", **window}, **window)["labs"] == {"acme": 1}


def test_correction_for_some_accounts_leaves_another_labs_jobs(world):
    new_party("rival", "lab")
    world.staff.post("/engagements", {"lab": "rival", "provider": "cloud", "accounts": ["rival"]})
    first = world.upload_jobs({"job_id": "j1", "runs": 3}, {"job_id": "r1", "account": "rival"})
    corrected = world.upload_jobs({"job_id": "r2", "account": "rival"}, supersedes=first["id"], accounts="rival")
    assert "says nothing of acme" in " ".join(corrected["warnings"])
    assert counts(world.report()) == (0, 0, 3)


def test_provider_whose_engagement_has_ended_uploads_what_it_still_owes(world):
    (engagement,) = world.provider.get("/engagements")["results"]
    world.staff.post(f"/engagements/{engagement['id']}/end")
    assert world.upload_jobs({"job_id": "j1", "runs": 3})["labs"] == {"acme": 1}
    report = world.report()
    assert (counts(report), report["completeness"]) == ((0, 0, 3), "complete")


def test_explanation_stays_on_its_own_cluster(world):
    world.upload_jobs({"job_id": "7", "cluster": "east", "runs": 1}, {"job_id": "7", "cluster": "west", "runs": 1})
    world.lab.post("/explanations", {"provider": "cloud", "cluster": "east", "job": "7", "reason": "A backup."})
    listed = world.report()["reconciliation"]["discrepancies"]
    assert {each["cluster"]: bool(each["explained"]) for each in listed} == {"east": True, "west": False}


def test_job_that_two_adjacent_exports_cut_in_two_is_one_job(world):
    world.import_runs([clean(at="2025-03-01T06:00:00Z")])
    world.upload_jobs({"job_id": "j1", "end": NOON}, end=NOON)
    world.upload_jobs({"job_id": "j1", "start": NOON}, start=NOON)
    report = world.report(start=START, end=END)
    assert (counts(report), report["reconciliation"]["jobs"]["matched"]) == ((1, 0, 0), 1)
