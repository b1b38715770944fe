"""Plain SQL for the few paths where building a query costs more than running it: appends and calls."""

from collections.abc import Sequence
from typing import Any

from django.db import connection

_ROWS_WORTH_A_COPY = 8


def rows(statement: str, values: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.fetchall()


def execute(statement: str, values: Sequence[Any] = ()) -> int:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.rowcount


def execute_many(statement: str, many: Sequence[Sequence[Any]]) -> None:
    with connection.cursor() as cursor:
        if len(many) == 1:
            cursor.execute(statement, many[0])
        else:
            cursor.executemany(statement, many)


def insert(table: str, columns: Sequence[str], many: Sequence[Sequence[Any]]) -> None:
    names = ", ".join(f'"{column}"' for column in columns)
    if connection.vendor == "postgresql" and len(many) >= _ROWS_WORTH_A_COPY:
        statement = f"COPY {table} ({names}) FROM STDIN"
        with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
            for row in many:
                copy.write_row(row)
    elif many:
        execute_many(f"INSERT INTO {table} ({names}) VALUES ({marks(columns)})", many)


def marks(values: Sequence[Any]) -> str:
    return ", ".join(["%s"] * len(values))


def for_update() -> str:
    """SQLite has one writer at a time already. `NO KEY` lets rows that refer to this one be inserted meanwhile."""
    return " FOR NO KEY UPDATE" if connection.vendor == "postgresql" else ""
