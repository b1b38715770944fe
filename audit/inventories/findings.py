"""Collects what is wrong with a file, and what its sender should know about how it was read."""

from collections import Counter
from typing import NoReturn

from airlock_core.errors import BadInput, Problem
from audit.inventories.limits import MOST_PROBLEMS


class BadValue(Exception):
    """Reports a fault in one row or record. Whoever knows its place turns it into a problem, and reads on."""


def quoted(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


class Findings:
    def __init__(self, name: str) -> None:
        self.name = name
        self.problems: list[Problem] = []
        self._notices: Counter[str] = Counter()
        self._first_places: dict[str, str] = {}

    def problem(self, place: str, message: object) -> None:
        if len(self.problems) == MOST_PROBLEMS:
            raise BadInput(
                f"{self.name} has over {MOST_PROBLEMS:,} errors. These are the first.", problems=self.problems
            )
        self.problems.append(Problem(place, str(message)))

    def notice(self, message: str, place: str = "") -> None:
        """Record a notice. Repeats of one message are counted."""
        self._notices[message] += 1
        self._first_places.setdefault(message, place)

    def notices(self) -> list[str]:
        return [self._worded(message, times) for message, times in self._notices.items()]

    def _worded(self, message: str, times: int) -> str:
        place = self._first_places[message]
        if not place:
            return f"{message}."
        return f"{message} ({place})." if times == 1 else f"{message} ({place} and {times - 1:,} more)."

    def refuse(self, place: str, message: object) -> NoReturn:
        """Refuse the file for a fault past which nothing can be read."""
        self.problem(place, message)
        raise self._error()

    def raise_problems(self) -> None:
        if self.problems:
            raise self._error()

    def _error(self) -> BadInput:
        count = len(self.problems)
        errors = "errors" if count > 1 else "error"
        return BadInput(f"{self.name} has {count:,} {errors}.", problems=self.problems)
