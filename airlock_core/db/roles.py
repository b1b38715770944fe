"""PostgreSQL roles. A table's owner can drop its triggers, so the service should run as a role that owns nothing."""

from django.db import connection, transaction

from airlock_core.db import sql
from airlock_core.errors import BadInput

APPEND_ONLY_TABLES = {"evidence_entry": "seq", "evidence_checkpoint": "size"}
"""Each with the column that numbers a log's rows."""


def may_migrate() -> bool:
    if connection.vendor != "postgresql":
        return True
    return bool(sql.rows("SELECT has_schema_privilege(current_schema(), 'CREATE')")[0][0]) and not _tables("NOT ")


def owns_the_log() -> bool:
    return connection.vendor != "postgresql" or bool(_tables(""))


def _tables(negation: str) -> list[tuple[str]]:
    query = f"SELECT tablename FROM pg_tables WHERE tablename = %s AND {negation}pg_has_role(tableowner, 'MEMBER')"
    return sql.rows(query, [min(APPEND_ONLY_TABLES)])


@transaction.atomic
def grant_service_rights(role: str) -> None:
    """Grant a role all that the service needs, but on the log only reading and appending."""
    from psycopg.sql import Identifier

    if connection.vendor != "postgresql" or not sql.rows("SELECT 1 FROM pg_roles WHERE rolname = %s", [role]):
        raise BadInput(f"--grant needs PostgreSQL, and a role {role!r} in it.")
    names = (role, sql.rows("SELECT current_schema()")[0][0])
    grantee, schema = (Identifier(name).as_string().replace("%", "%%") for name in names)
    sql.execute(f"GRANT USAGE ON SCHEMA {schema} TO {grantee}")
    sql.execute(f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {schema} TO {grantee}")
    sql.execute(f"GRANT USAGE ON ALL SEQUENCES IN SCHEMA {schema} TO {grantee}")
    sql.execute(f"REVOKE UPDATE, DELETE ON {', '.join(APPEND_ONLY_TABLES)} FROM {grantee}")
