"""Writes that are gathered, and then sent together.

On PostgreSQL they take one round trip. In a busy process each round trip also costs a wait for Python's lock, which is
far longer than the statement itself.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from django.db import connection

from airlock_core.db import sql
from airlock_core.db.scripts import Script

Row = Sequence[Any]
_ROWS_WORTH_ARRAYS = 16


class _Insert(NamedTuple):
    table: str
    columns: Sequence[str]
    rows: Sequence[Row]

    @property
    def head(self) -> str:
        names = ", ".join(f'"{column}"' for column in self.columns)
        return f"INSERT INTO {self.table} ({names})"

    @property
    def statement(self) -> str:
        return f"{self.head} VALUES ({sql.marks(self.columns)})"


class _Change(NamedTuple):
    statement: str
    rows: Sequence[Row]


class Writes:
    """Collects writes, which take effect in the order given. Send them inside a transaction."""

    def __init__(self) -> None:
        self._steps: list[_Insert | _Change] = []

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
        if rows:
            self._steps.append(_Insert(table, columns, rows))

    def change(self, statement: str, rows: Sequence[Row]) -> None:
        """Queue the statement, to run once for each row of values."""
        if rows:
            self._steps.append(_Change(statement, rows))

    def send(self, *, commit: bool = False) -> None:
        """Send the queued writes. See `transactions.py` for when it may `commit`."""
        steps, self._steps = self._steps, []
        if commit:
            steps.append(_Change("COMMIT", [()]))
        if steps:
            with connection.cursor() as cursor, connection.wrap_database_errors:
                (_to_postgresql if connection.vendor == "postgresql" else _to_sqlite)(cursor, steps)


def _to_sqlite(cursor: Any, steps: list[_Insert | _Change]) -> None:
    for step in steps:
        cursor.executemany(step.statement, step.rows)


def _to_postgresql(cursor: Any, steps: list[_Insert | _Change]) -> None:
    script = Script(cursor)
    for step in steps:
        if isinstance(step, _Insert) and len(step.rows) >= _ROWS_WORTH_ARRAYS:
            script.send()
            _insert_arrays(step)
        else:
            statement = step.statement
            for row in step.rows:
                script.add(statement, row)
    script.send()


def _insert_arrays(step: _Insert) -> None:
    """Insert rows as arrays. This is as fast as COPY, which PostgreSQL refuses on a table with row security."""
    from psycopg import Cursor

    types, columns = _column_types(step.table), [list(values) for values in zip(*step.rows, strict=True)]
    forms = ["%t" if values.count(None) == len(values) else "%b" for values in columns]  # nulls alone have no type
    arrays = ", ".join(f"{form}::{types[name]}[]" for form, name in zip(forms, step.columns, strict=True))
    with Cursor(connection.connection) as binding:
        binding.execute(f"{step.head} SELECT * FROM unnest({arrays})", columns)


@cache
def _column_types(table: str) -> dict[str, str]:
    """Return the types of a table's columns, without lengths.

    A cast to varchar(n) would cut a long value, whereas the column refuses it.
    """
    query = "SELECT attname, format_type(atttypid, NULL) FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0"
    return dict(sql.rows(query, [table]))
