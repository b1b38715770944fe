"""A backup: a zip with every table as JSON Lines, in a form that SQLite and PostgreSQL both take.

It names the migrations that it was made at. A later release restores to those, and then migrates on.
"""

import base64
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from airlock_core.db import sql
from airlock_core.db.roles import may_migrate
from airlock_core.db.writes import Writes
from airlock_core.errors import BadInput, Conflict

_MADE_BY_MIGRATIONS = ("django_content_type", "auth_permission")
_BYTES_AT_ONCE = 4 << 20


def _tables(registry: Any) -> dict[str, Any]:
    found = {
        model._meta.db_table: model for model in registry.get_models(include_auto_created=True) if not model._meta.proxy
    }
    return {table: model for table, model in found.items() if table not in _MADE_BY_MIGRATIONS}


@contextmanager
def _one_moment() -> Iterator[None]:
    """Read from a snapshot that holds up no writer."""
    sql.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" if connection.vendor == "postgresql" else "BEGIN")
    try:
        yield
    finally:
        sql.execute("ROLLBACK")


def _spelled(value: Any) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def write_tables(archive: zipfile.ZipFile) -> dict[str, Any]:
    """Write the tables to the archive, and return what the manifest says of them."""
    counts = {}
    with _one_moment():
        for table, model in _tables(apps).items():
            columns, counts[table] = [field.attname for field in model._meta.concrete_fields], 0
            with archive.open(f"{table}.jsonl", "w", force_zip64=True) as stream:
                stream.write(json.dumps(columns).encode() + b"\n")
                for row in model._base_manager.values_list(*columns).iterator(chunk_size=100):
                    stream.write(json.dumps(row, default=_spelled).encode() + b"\n")
                    counts[table] += 1
    return {"migrations": MigrationExecutor(connection).loader.graph.leaf_nodes(), "rows": counts}


def load_tables(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> None:
    """Load all of the archive's tables, or none."""
    if not may_migrate():
        raise BadInput("Restore as the database's owner, and then run `airlock migrate --grant ROLE`.")
    executor, made_at = MigrationExecutor(connection), [tuple(node) for node in manifest["migrations"]]
    if not set(made_at) <= executor.loader.graph.nodes.keys():
        raise BadInput("This backup was made by a later release of Airlock. Restore it with that one.")
    existing = set(connection.introspection.table_names())
    if any(model._base_manager.exists() for table, model in _tables(apps).items() if table in existing):
        advice = "Restore into one that no airlock command has used, not even `migrate`, or into a new AIRLOCK_HOME."
        raise Conflict(f"The database is not empty. {advice}", code="not-empty")
    executor.migrate(made_at)
    tables = _tables(executor.loader.project_state(made_at).apps)
    with transaction.atomic():
        for table, expected in manifest["rows"].items():
            if _load(archive, table, tables[table]) != expected:
                raise BadInput(f"The backup's table {table} does not have the {expected:,} rows that it should.")
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            sql.execute(statement)


def _load(archive: zipfile.ZipFile, table: str, model: Any) -> int:
    loaded, writes = 0, Writes()
    with archive.open(f"{table}.jsonl") as stream:
        fields = [model._meta.get_field(name) for name in json.loads(stream.readline())]
        while lines := stream.readlines(_BYTES_AT_ONCE):
            rows = [
                [_stored(field, value) for field, value in zip(fields, json.loads(line), strict=True)] for line in lines
            ]
            writes.insert(table, [field.column for field in fields], rows)
            writes.send()
            loaded += len(rows)
    return loaded


def _stored(field: Any, value: Any) -> Any:
    if isinstance(field, models.BinaryField):
        return None if value is None else base64.b64decode(value)
    if isinstance(field, models.JSONField):
        return None if value is None and field.null else json.dumps(value)
    return field.get_db_prep_save(field.to_python(value), connection)
