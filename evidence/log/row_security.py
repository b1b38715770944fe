"""Row-level security on PostgreSQL: a second guard between tenants, behind `access.py`.

While a tenant's request is served, the database shows it only the rows of the logs that it was ever engaged with, and
of the consortium's. Workers and staff are not confined, and the tables' owner is exempt, so `pg_dump` is whole.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.apps import apps
from django.db import Error, connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import ForeignKey, Model

from airlock_core.db import sql
from airlock_core.models import Kind, Organisation
from evidence.models import Log

_VISIBLE = "(SELECT NULLIF(current_setting('airlock.logs', true), '')::bigint[])"
_CONFINE = """
SELECT set_config('airlock.logs', ARRAY(
    SELECT id FROM evidence_log WHERE lab_id IS NULL OR lab_id = %s
    OR lab_id IN (SELECT lab_id FROM airlock_core_engagement WHERE party_id = %s)
)::text, false)"""


@contextmanager
def confined_to(organisation: Organisation) -> Iterator[None]:
    if connection.vendor != "postgresql" or organisation.kind == Kind.CONSORTIUM:
        yield
        return
    sql.execute(_CONFINE, [organisation.pk] * 2)
    try:
        yield
    finally:
        try:
            sql.execute("RESET airlock.logs")
        except Error:
            connection.close()  # or the thread's next request would be shown too little


def conditions() -> dict[type[Model], str]:
    """Return the condition under which a row is visible, for every table that leads to a log by required keys.

    The tables are found from the models, so that no new one is forgotten.
    """
    found: dict[type[Model], str] = {Log: _in_sight("id")}
    while True:
        further = {
            model: _through(key)
            for model in apps.get_models()
            for key in model._meta.concrete_fields
            if model not in found and isinstance(key, ForeignKey) and not key.null and key.related_model in found
        }
        if not further:
            return found
        found |= further


def _in_sight(column: str) -> str:
    return f"COALESCE({column} = ANY({_VISIBLE}::bigint[]), true)"


def _through(key: ForeignKey) -> str:
    if key.related_model is Log:
        return _in_sight(f'"{key.column}"')
    own, above = key.model._meta.db_table, key.target_field
    parent = f'SELECT FROM {above.model._meta.db_table} above WHERE above."{above.column}" = {own}."{key.column}"'
    return f"CASE WHEN {_VISIBLE} IS NULL THEN true ELSE EXISTS ({parent}) END"


def enable_row_security(database: BaseDatabaseWrapper) -> None:
    """Turn on row-level security. This runs after every migration, since one may have added a table."""
    if database.vendor != "postgresql":
        return
    existing = set(database.introspection.table_names())
    for model, condition in conditions().items():
        if (table := model._meta.db_table) in existing:
            with transaction.atomic(database.alias), database.cursor() as cursor:
                cursor.execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
                cursor.execute(f"DROP POLICY IF EXISTS own_logs ON {table}")
                cursor.execute(f"CREATE POLICY own_logs ON {table} USING ({condition})")


def row_security_applies() -> bool:
    """Tell whether row-level security applies to the role that the service runs as."""
    tables = [model._meta.db_table for model in conditions()]
    return sql.rows("SELECT bool_and(row_security_active(name)) FROM unnest(%s::text[]) name", [tables])[0][0]
