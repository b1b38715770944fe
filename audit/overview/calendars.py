"""A provider's coverage of one lab, day by day in UTC. Pure."""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime

from airlock_core import clock


@dataclass(frozen=True)
class Day:
    number: int
    state: str
    """`covered`, `partial`, `gap`, or `not due` for an uncovered day before the engagement or not yet over."""


@dataclass(frozen=True)
class Month:
    first: date
    weeks: list[list[Day | None]]


def shifted(month: date, by: int) -> date:
    year, index = divmod(month.year * 12 + month.month - 1 + by, 12)
    return date(year, index + 1, 1)


def start_of(day: date) -> int:
    return clock.from_datetime(datetime(day.year, day.month, day.day, tzinfo=UTC))


def month_of(first: date, gaps: Sequence[tuple[int, int]], due: tuple[int, int]) -> Month:
    """Lay out one month of the calendar. `gaps` are all of the month's gaps, whether due or not."""

    def day(number: int) -> Day:
        start = start_of(first.replace(day=number))
        missing = overlaps(gaps, start, start + clock.DAY)
        if not missing:
            return Day(number, "covered")
        if missing != [(start, start + clock.DAY)]:
            return Day(number, "partial")
        return Day(number, "gap" if overlaps(missing, *due) else "not due")

    weeks = calendar.Calendar().monthdayscalendar(first.year, first.month)
    return Month(first, [[day(number) if number else None for number in week] for week in weeks])


def overlaps(gaps: Sequence[tuple[int, int]], start: int, end: int) -> list[tuple[int, int]]:
    return [(max(first, start), min(last, end)) for first, last in gaps if max(first, start) < min(last, end)]
