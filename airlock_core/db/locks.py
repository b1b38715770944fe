"""Named locks that hold across processes and nodes, and are freed when their holder dies."""

import fcntl
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import DatabaseError, connection

from airlock_core.db import sql


@contextmanager
def exclusively(name: str, *, wait: bool = False) -> Iterator[bool]:
    """Take a named lock, and yield whether it was acquired.

    The lock only saves double work: correctness rests on transactions.
    """
    digest = hashlib.sha256(name.encode()).digest()
    if connection.vendor == "postgresql":
        number = int.from_bytes(digest[:8], signed=True)
        function = "pg_advisory_lock" if wait else "pg_try_advisory_lock"
        had = sql.rows(f"SELECT {function}(%s)", [number])[0][0] is not False
        try:
            yield had
        finally:
            if had:
                with suppress(DatabaseError):
                    sql.rows("SELECT pg_advisory_unlock(%s)", [number])
        return
    folder = settings.AIRLOCK_HOME / "locks"
    folder.mkdir(exist_ok=True)
    with (folder / digest[:12].hex()).open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            had = True
        except BlockingIOError:
            had = False
        yield had
