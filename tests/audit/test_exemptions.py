"""What a request for an exemption shows, refuses and undoes."""

import pytest

from tests.console.people import person, words
from tests.traces import END, NOON, START
from tests.world import counts

ASKED = {"provider": "cloud", "reason": "No agent."}


@pytest.fixture
def lab(world):
    world.import_clean(2)
    idle = {"partition": "training", "runs": 3}
    world.upload_jobs(
        {"job_id": "j1", **idle, "runs": 2}, {"job_id": "t1", **idle}, {"job_id": "t2", **idle, "start": NOON}
    )
    return world.lab


def test_a_rule_shows_its_jobs_and_hours_and_leaves_in_a_job_with_runs(world, lab):
    world.upload_jobs({"job_id": "t1", "partition": "training", "runs": 3})
    asked = lab.post("/exemptions", {**ASKED, "rule": {"partition": "Training"}})
    assert asked["covered"] == {"jobs": 2, "hours": 36, "untimed_jobs": 0, "jobs_with_runs": 1}
    jobs = world.auditor.get(f"/exemptions/{asked['id']}/jobs")["jobs"]
    assert {job["id"]: job["has_runs"] for job in jobs} == {"j1": True, "t1": False, "t2": False}
    assert lab.post("/exemptions", {**ASKED, "rule": {"service": "to come"}})["covered"]["jobs"] == 0
    assert "2 jobs and 36 hours" in words(person("assay").get("/exemptions"))


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"jobs": ["t1", "t9"]}, "lists 't9'"),
        ({"jobs": ["j1"]}, "has logged runs"),
    ],
)
def test_a_request_that_could_change_nothing_is_refused(lab, asked, said):
    assert said in str(lab.post("/exemptions", {**ASKED, **asked}, expect=400))
    assert lab.get("/exemptions")["results"] == []


def test_a_discrepancy_shows_its_request_and_a_withdrawn_one_counts_again(world, lab):
    def states():
        found = world.auditor.get(f"/labs/acme/reconciliation?start={START}&end={END}")["discrepancies"]
        return {each["job"]: [asked["state"] for asked in each["exemptions"]] for each in found}

    path = f"/exemptions/{lab.post('/exemptions', {**ASKED, 'jobs': ['t1']})['id']}"
    assert states() == {"t1": ["waiting"], "t2": []}
    world.auditor.post(f"{path}/accept")
    audit = world.open_audit()
    assert counts(world.report(audit))[2] == 3
    lab.post(f"{path}/withdraw")
    assert states() == {"t1": ["withdrawn"], "t2": []}
    assert counts(world.report(audit))[2] == 6
    world.auditor.post(f"{path}/accept", expect=409)
