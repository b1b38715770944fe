"""SQLite's busy handler starves some writers, and 3.40 has a race between WAL checkpoints and concurrent
writers. Holding a file lock for the length of every write avoids both."""

import fcntl
import os
from collections.abc import Callable
from typing import Any

from django.db.backends.sqlite3 import base


class DatabaseWrapper(base.DatabaseWrapper):
    _lock: int | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._lock_lone_write)

    def _flock(self, operation: int) -> None:
        if self.is_in_memory_db():
            return
        if self._lock is None:
            self._lock = os.open(f"{self.settings_dict['NAME']}.lock", os.O_CREAT | os.O_RDWR, 0o600)
        fcntl.flock(self._lock, operation)

    def _unlocking(self, step: Callable[[], Any]) -> Any:
        try:
            return step()
        finally:
            if not self.connection.in_transaction:
                self._flock(fcntl.LOCK_UN)

    def _lock_lone_write(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if self.connection.in_transaction or sql[:6].upper() not in ("INSERT", "UPDATE", "DELETE"):
            return execute(sql, *rest)
        self._flock(fcntl.LOCK_EX)
        return self._unlocking(lambda: execute(sql, *rest))

    def empty_write_ahead_log(self) -> None:
        """Empty the write-ahead log.

        It waits only briefly for readers, such as a backup, since every writer waits for it.
        """
        with self.cursor() as cursor:
            cursor.execute("PRAGMA busy_timeout = 1000")
            self._flock(fcntl.LOCK_EX)
            try:
                self._unlocking(lambda: cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)"))
            finally:
                cursor.execute(f"PRAGMA busy_timeout = {self.settings_dict['OPTIONS']['timeout'] * 1000}")

    def _start_transaction_under_autocommit(self) -> None:
        self._flock(fcntl.LOCK_EX)
        self._unlocking(super()._start_transaction_under_autocommit)  # type: ignore[misc]

    def _commit(self) -> None:
        if self.connection is not None:
            self._unlocking(super()._commit)  # type: ignore[misc]

    def _rollback(self) -> None:
        if self.connection is not None:
            self._unlocking(super()._rollback)  # type: ignore[misc]

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            if self._lock is not None:
                os.close(self._lock)
                self._lock = None
