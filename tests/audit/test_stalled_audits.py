"""An audit whose pinned monitor can no longer run says so, and goes on once it can."""

import inspect

import pytest

from airlock_core.errors import Conflict
from airlock_core.http.report_files import wait_until_ready
from audit.lifecycle.audits import advance
from audit.models import Audit
from audit.tasks import sweep_audits
from taxonomy.models import Monitor
from tests.console.people import person, words
from tests.world import counts


def alarms(world):
    inspect.unwrap(sweep_audits.run)()  # as a task it would close the connection that holds the test's transaction
    return [(alarm["kind"], alarm["subject"]) for alarm in world.auditor.get("/alarms")["results"]]


@pytest.mark.parametrize("pinned", [{"code": "withdrawn"}, {"judge": "retired-model"}], ids=["version", "judge"])
def test_audit_stalls_while_runs_wait_for_a_monitor_that_cannot_run(world, pinned):
    world.import_clean(2)
    audit_id = world.open_audit()
    working = Monitor.objects.values("code", "judge").get()
    assert world.auditor.get(f"/audits/{audit_id}")["monitor_problem"] is None and alarms(world) == []

    Monitor.objects.update(**pinned)
    audit = world.auditor.get(f"/audits/{audit_id}")
    assert audit["state"] == "ready" and next(iter(pinned.values())) in audit["monitor_problem"]
    assert alarms(world) == alarms(world) == [("monitor-cannot-run", audit_id)]

    world.import_clean(1)
    assert world.auditor.get(f"/audits/{audit_id}")["state"] == "stalled"
    with pytest.raises(Conflict, match=next(iter(pinned.values()))):
        wait_until_ready(world.auditor, audit_id)

    Monitor.objects.update(**working)
    advance(Audit.objects.get())
    assert wait_until_ready(world.auditor, audit_id)["state"] == "ready" and alarms(world) == []


def test_stalled_audit_can_be_reported_with_its_unscanned_runs_as_flagged(world):
    world.import_clean(2)
    audit_id = world.open_audit()
    Monitor.objects.update(code="withdrawn")
    world.import_clean(1)
    assert alarms(world)
    assert counts(world.report(audit_id)) == (3, 1, 0) and alarms(world) == []


def test_setting_a_judge_does_not_stop_an_audit_that_pinned_none(world, monkeypatch):
    audit_id = world.open_audit()
    monkeypatch.setenv("AIRLOCK_MODEL_URL", "http://127.0.0.1:9/v1")
    monkeypatch.setenv("AIRLOCK_MODEL", "new-model")
    world.import_clean(2)
    advance(Audit.objects.get())
    assert counts(world.report(audit_id)) == (2, 0, 0)


def test_audits_page_and_the_labs_home_page_say_that_the_monitor_cannot_run(world):
    audit_id, auditor = world.open_audit(), person("assay")
    assert "cannot run" not in words(auditor.get(f"/audits/{audit_id}"))
    Monitor.objects.update(code="withdrawn")
    inspect.unwrap(sweep_audits.run)()  # as a task it would close the connection that holds the test's transaction
    assert "does not have the monitor's version withdrawn" in words(auditor.get(f"/audits/{audit_id}"))
    assert f"The monitor of audit {audit_id} cannot run" in words(person("acme").get("/"))
