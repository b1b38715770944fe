"""Statements that are prepared once give what they would give if they were sent whole each time."""

import pytest
from django.db import DataError, transaction

from airlock_core.db import sql
from airlock_core.db.writes import Writes

pytestmark = [pytest.mark.postgresql_only, pytest.mark.django_db]


def insert(*rows):
    writes = Writes()
    writes.insert("scratch", ("name", "content"), rows)
    with transaction.atomic():
        writes.send()


def test_statement_outlasts_the_failed_transaction_that_prepared_it_and_values_stay_values():
    sql.execute("CREATE TEMPORARY TABLE scratch (name varchar(30), content bytea)")
    with pytest.raises(DataError, match="too long"):
        insert(("x" * 31, b""))
    rows = [("'); DROP TABLE scratch; --", b"\0\\'"), ("100%s $1 %", None)]
    insert(*rows)
    assert sql.rows("SELECT name, content FROM scratch") == rows
    prepared = "SELECT count(*) FROM pg_prepared_statements WHERE statement LIKE %s"
    assert sql.rows(prepared, ["%INTO scratch%"]) == [(1,)]
