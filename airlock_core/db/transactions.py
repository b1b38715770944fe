"""A transaction whose BEGIN travels with its first reads, and whose COMMIT with its last writes.

On PostgreSQL each round trip costs more than the statements in it. SQLite has none, and takes them one by one.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction

from airlock_core.db import sql
from airlock_core.db.scripts import Script

Read = tuple[str, Sequence[Any]]
Rows = list[tuple[Any, ...]]


@contextmanager
def beginning_with(reads: Sequence[Read]) -> Iterator[tuple[list[Rows], bool]]:
    """Give each read's rows, and whether the block may end the transaction itself with `Writes.send(commit=True)`."""
    is_own = connection.vendor == "postgresql" and not connection.in_atomic_block and connection.get_autocommit()
    with transaction.atomic():
        if not is_own:
            yield [sql.rows(*read) for read in reads], False
            return
        # The driver then sends no BEGIN of its own. Its commit and rollback still end a transaction that is open.
        connection.connection.autocommit = True
        with connection.cursor() as cursor, connection.wrap_database_errors:
            script = Script(cursor)
            script.add("BEGIN")
            for statement, values in reads:
                script.add(statement, values)
            script.send()
            found = [cursor.fetchall() for _ in reads if cursor.nextset()]
        yield found, True
