"""The triggers by which the database itself refuses to change the log.

They are put in place after every migration, since SQLite drops a table's triggers when Django remakes it.
"""

from django.db.backends.base.base import BaseDatabaseWrapper

from airlock_core.db.roles import APPEND_ONLY_TABLES

_REFUSAL = "the log is append-only"


def protect(connection: BaseDatabaseWrapper) -> None:
    statements = _postgresql if connection.vendor == "postgresql" else _sqlite
    with connection.cursor() as cursor:
        for table in sorted(APPEND_ONLY_TABLES.keys() & set(connection.introspection.table_names())):
            for statement in statements(table):
                cursor.execute(statement)


def is_protected(connection: BaseDatabaseWrapper) -> bool:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT count(*) FROM pg_trigger WHERE tgname = 'append_only' AND tgenabled = 'A'")
            return cursor.fetchone()[0] >= len(APPEND_ONLY_TABLES)
        cursor.execute("SELECT count(*) FROM sqlite_master WHERE type = 'trigger' AND name GLOB 'evidence_*_no_*'")
        return cursor.fetchone()[0] == 3 * len(APPEND_ONLY_TABLES)


def _postgresql(table: str) -> list[str]:
    """Return the statements that make a PostgreSQL table append-only.

    A statement trigger sees TRUNCATE, which a row trigger does not, and ALWAYS holds in replica mode too.
    """
    return [
        "CREATE OR REPLACE FUNCTION evidence_refuse() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE EXCEPTION '{_REFUSAL}' USING ERRCODE = 'integrity_constraint_violation'; END $$",
        f"CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
        "FOR EACH STATEMENT EXECUTE FUNCTION evidence_refuse()",
        f"ALTER TABLE {table} ENABLE ALWAYS TRIGGER append_only",
    ]


def _sqlite(table: str) -> list[str]:
    """Return the statements that make an SQLite table append-only.

    INSERT OR REPLACE fires no delete trigger, so an insert over an existing key or rowid is refused too.
    """
    key, refuse = APPEND_ONLY_TABLES[table], f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
    taken = (
        f"EXISTS (SELECT 1 FROM {table} WHERE log_id = NEW.log_id AND {key} = NEW.{key}) "
        f"OR EXISTS (SELECT 1 FROM {table} WHERE rowid = NEW.rowid)"
    )
    return [
        f"CREATE TRIGGER IF NOT EXISTS {table}_no_update BEFORE UPDATE ON {table} {refuse}",
        f"CREATE TRIGGER IF NOT EXISTS {table}_no_delete BEFORE DELETE ON {table} {refuse}",
        f"CREATE TRIGGER IF NOT EXISTS {table}_no_replace BEFORE INSERT ON {table} WHEN {taken} {refuse}",
    ]
