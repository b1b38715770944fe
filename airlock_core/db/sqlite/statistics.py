"""Tells SQLite's query planner the shape of the tables that grow with a lab's runs.

Without statistics it expects `log_id = ?` to leave ten rows, and so reads all a lab's runs to find three by their ids.
Those that ANALYZE gathers go stale as a lab grows, so these are fixed, as SQLite's manual suggests for applications.
"""

from collections.abc import Iterator
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper

_LARGE_TABLES = (
    *("evidence_entry", "evidence_run", "evidence_checkpoint", "taxonomy_scan", "taxonomy_runflag"),
    *("broker_call", "broker_modelcall"),
)
_COLUMNS_WITH_FEW_VALUES = {"log_id", "monitor_id", "mode", "state", "kind", "failures"}
_ROWS_OF_A_TABLE, _ROWS_OF_A_PARTIAL_INDEX, _ROWS_OF_A_KEY = 1_000_000, 100_000, 4


def fix_statistics(connection: BaseDatabaseWrapper) -> None:
    """Store the statistics. This runs after every migration, since one may have added an index."""
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE sqlite_master")  # This makes the table of statistics, and reads no other.
        cursor.execute("DELETE FROM sqlite_stat1")
        rows = [(table, *index) for table in _LARGE_TABLES for index in _statistics_of(cursor, table)]
        cursor.executemany("INSERT INTO sqlite_stat1 VALUES (%s, %s, %s)", rows)
        cursor.execute("ANALYZE sqlite_master")  # This loads them.


def _statistics_of(cursor: Any, table: str) -> Iterator[tuple[str, str]]:
    """Yield each index's name, with its number of rows and how many are left after each of its columns is matched."""
    indexes = cursor.execute('SELECT name, "unique", partial FROM pragma_index_list(%s)', [table]).fetchall()
    for index, is_unique, is_partial in indexes:
        counts = [_ROWS_OF_A_PARTIAL_INDEX if is_partial else _ROWS_OF_A_TABLE]
        for (column,) in cursor.execute("SELECT name FROM pragma_index_info(%s) ORDER BY seqno", [index]).fetchall():
            counts.append(max(1, counts[-1] // 4) if column in _COLUMNS_WITH_FEW_VALUES else _ROWS_OF_A_KEY)
        if is_unique:
            counts[-1] = 1
        yield index, " ".join(map(str, counts)) + " noskipscan"
