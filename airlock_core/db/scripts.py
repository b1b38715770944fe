"""Several statements that go to PostgreSQL in one round trip.

Planning a statement behind row security takes longer than running it, so each is prepared once on its connection.
"""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

from django.db import connection

from airlock_core.db import sql

_MOST_VALUES_PREPARED = 24
"""A longer list of values has a length that seldom comes again, so its plan is not worth keeping."""

_prepared: WeakKeyDictionary[Any, dict[str, str]] = WeakKeyDictionary()
"""For each of the driver's connections, this gives the command that runs a statement which was prepared on it."""


class Script:
    def __init__(self, cursor: Any) -> None:
        self._cursor = cursor
        self._known = _prepared.setdefault(connection.connection, {})
        self._commands: list[str] = []
        self._values: list[Any] = []

    def add(self, statement: str, values: Sequence[Any] = ()) -> None:
        is_worth_preparing = 0 < len(values) <= _MOST_VALUES_PREPARED
        self._commands.append(self._prepare(statement, values) if is_worth_preparing else statement)
        self._values += values

    def send(self) -> None:
        """Run what was added, if anything. The cursor then has one result for each statement."""
        commands, values, self._commands, self._values = self._commands, self._values, [], []
        if commands:
            self._cursor.execute("; ".join(commands), values)

    def _prepare(self, statement: str, values: Sequence[Any]) -> str:
        if statement not in self._known:
            name = f"airlock_{len(self._known)}"
            numbered = statement % tuple(f"${number}" for number in range(1, len(values) + 1))
            self._cursor.execute(f"PREPARE {name} AS {numbered}")  # It outlasts the transaction, even a failed one.
            self._known[statement] = f"EXECUTE {name}({sql.marks(values)})"
        return self._known[statement]
