"""The second wall. Every other test of a request on PostgreSQL also runs behind it."""

import pytest
from django.apps import apps
from django.db import ProgrammingError, connection, transaction

from airlock_core.db import sql
from airlock_core.models import Organisation
from evidence.log import row_security
from evidence.models import RetentionLock, Run
from evidence.runs import reading
from tests.servers import SERVICE_ROLE
from tests.traces import hijacked
from tests.world import new_party

SHARED_OR_OWNED_BY_AN_ORGANISATION = {
    *("audit.Upload", "audit.ColumnMapping", "audit.SharedClaims", "calibration.CanarySet", "calibration.Specimen"),
    *("taxonomy.TaxonomyVersion", "taxonomy.Draft", "taxonomy.OwnDetector"),
}


def test_every_table_of_a_labs_is_behind_the_wall():
    above_the_core = ("evidence", "broker", "plans", "taxonomy", "calibration", "audit")
    tables = {model for label in above_the_core for model in apps.get_app_config(label).get_models()}
    outside = {model._meta.label for model in tables - row_security.conditions().keys()}
    assert outside == SHARED_OR_OWNED_BY_AN_ORGANISATION


def test_view_that_forgets_whose_rows_it_reads_shows_another_labs_only_without_the_wall(world, monkeypatch):
    other = new_party("other", "lab")
    own, foreign = world.start_run(tools=[])["id"], other.post("/runs")["id"]
    monkeypatch.setattr(reading, "own_runs", lambda actor: Run.objects.all())
    world.lab.get(f"/runs/{own}")
    world.lab.get(f"/runs/{foreign}", expect=404 if connection.vendor == "postgresql" else 200)
    assert Run.objects.count() == 2, "the wall is lifted when the request ends"


@pytest.mark.postgresql_only
def test_stranger_can_neither_read_nor_write_any_of_a_labs_rows(world):
    world.add_tools(add=[])
    world.call(world.start_run(), "office.add")
    world.import_runs([hijacked()])
    world.issue(world.open_audit(canaries={"built-in": 1}))
    stranger, lab_log = Organisation.objects.get(slug=new_party("stranger", "auditor").slug), world.lab.log.pk
    sql.execute(f"SET ROLE {SERVICE_ROLE}")
    everything = filled_tables()
    with row_security.confined_to(Organisation.objects.get(slug="assay")):
        assert filled_tables() == everything > {"broker_grant", "broker_tool", "audit_report", "taxonomy_reviewitem"}
    with row_security.confined_to(stranger):
        assert filled_tables() == {"evidence_log", "evidence_entry"}
        assert sql.rows("SELECT name FROM evidence_log") == [("_consortium",)]
        assert Run.objects.update(state="failed") == 0
        with pytest.raises(ProgrammingError, match="row-level security"), transaction.atomic():
            RetentionLock.objects.create(log_id=lab_log, holder="stranger", start=0, end=1)


def filled_tables():
    return {model._meta.db_table for model in row_security.conditions() if model._base_manager.exists()}
