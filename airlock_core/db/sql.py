"""Plain SQL for the few paths where building a query costs more than running it: appends and calls."""

from collections.abc import Sequence
from typing import Any

from django.db import connection


def rows(statement: str, values: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.fetchall()


def rows_of_bytes(statement: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
    """Do as `rows` does, for rows that are mostly bytes. PostgreSQL would otherwise spell those in hexadecimal."""
    if connection.vendor != "postgresql":
        return rows(statement, values)
    from psycopg import Cursor

    connection.ensure_connection()
    with connection.wrap_database_errors, Cursor(connection.connection) as cursor:
        return cursor.execute(statement, values, binary=True).fetchall()


def execute(statement: str, values: Sequence[Any] = ()) -> int:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.rowcount


def marks(values: Sequence[Any]) -> str:
    return ", ".join(["%s"] * len(values))


def for_update() -> str:
    """Return the clause that locks selected rows.

    SQLite has one writer at a time already. `NO KEY` lets rows that refer to this one be inserted meanwhile.
    """
    return " FOR NO KEY UPDATE" if connection.vendor == "postgresql" else ""
