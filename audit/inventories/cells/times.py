"""Turns a cell into milliseconds since the epoch."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from audit.inventories.cells.date_spellings import EPOCH, DateSpellings
from audit.inventories.cells.values import NO_VALUE
from audit.inventories.findings import BadValue, Findings, quoted
from audit.inventories.limits import FIRST_YEAR, LAST_YEAR

_ISO_SHAPE = re.compile(r"....-..-..[T ]..:..:")
_NAIVE_EPOCH = EPOCH.replace(tzinfo=None)
_MILLISECOND = timedelta(milliseconds=1)
_NOT_YET = NO_VALUE | {"running", "still running", "in progress", "ongoing", "pending", "0000-00-00 00:00:00"}
_PLACEHOLDER_YEARS = (1, 1899, 1900, 1969, 1970, 9999)
_LONGEST = 80
_MOST_RESTS = 20_000


class Clock:
    """Reads one file's times."""

    def __init__(self, zone: tzinfo | None, date_order: str | None, findings: Findings) -> None:
        self.zone = zone
        self.spellings = DateSpellings(date_order, zone, findings.notice)
        self._findings = findings
        self._day_origins: dict[date, datetime] = {}
        self._utc_hours: dict[str, int] = {}
        self._local_hours: dict[str, int] = {}
        self._rests: dict[str, tuple[dict[str, int], int]] = {}

    def in_utc(self) -> "Clock":
        """Return a clock for a format or a column that is in UTC by definition."""
        clock = Clock(UTC, None, self._findings)
        clock.spellings = self.spellings
        return clock

    def read(self, text: str, latest: bool = False) -> int | None:
        """Read a time as milliseconds, or return None where the file gives none.

        `latest` picks the second of a local time that occurred twice.
        """
        if (rest := self._rests.get(text[13:])) and (hour := rest[0].get(text[:13])):
            return hour + rest[1]
        if len(text) in (10, 13) and text.isdecimal() and "1" <= text < "7":
            return int(text) if len(text) == 13 else 1000 * int(text)
        iso = _plain_iso(text)
        moment = iso or self._spelled(text)
        if moment is None:
            return None
        origin = EPOCH if moment.tzinfo else self._day_origins.get(moment.date()) or self._origin(moment, latest)
        milliseconds = (moment - origin) // _MILLISECOND
        if iso and (iso.tzinfo or iso.date() in self._day_origins) and len(self._rests) < _MOST_RESTS:
            self._remember(text, iso, milliseconds)
        return milliseconds

    def _remember(self, text: str, moment: datetime, milliseconds: int) -> None:
        """Cache the two halves of a time.

        A large file repeats few hours (`2025-03-01T10`) and few rests (`:05:00Z`), and a time is their sum.
        """
        past_hour = timedelta(minutes=moment.minute, seconds=moment.second, microseconds=moment.microsecond)
        rest = (past_hour - (moment.utcoffset() or timedelta())) // _MILLISECOND
        hours = self._utc_hours if moment.tzinfo else self._local_hours
        hours[text[:13]], self._rests[text[13:]] = milliseconds - rest, (hours, rest)

    def read_value(self, value: object, latest: bool = False) -> int | None:
        if value is not None and not isinstance(value, str):
            raise BadValue(f"{quoted(value)} is not a time")
        return self.read(value or "", latest)

    def _spelled(self, cell: str) -> datetime | None:
        text = " ".join(cell.split()).removeprefix("'")
        if text.casefold() in _NOT_YET:
            return None
        try:
            if len(text) > _LONGEST:
                raise ValueError(text)
            moment = self.spellings.read(text)
        except (ValueError, ArithmeticError):
            raise BadValue(f"{quoted(cell)} is not a time: write it like 2025-03-31T14:05:00Z") from None
        if moment.year in _PLACEHOLDER_YEARS and (moment.month, moment.day) in ((1, 1), (12, 30), (12, 31)):
            return None
        if not FIRST_YEAR <= moment.year <= LAST_YEAR:
            raise BadValue(f"{quoted(cell)} is outside the years {FIRST_YEAR} to {LAST_YEAR}")
        return moment

    def _origin(self, moment: datetime, latest: bool) -> datetime:
        """Return the epoch on the local clock, at this moment's offset.

        It is kept for days on which that does not change.
        """
        if self.zone is None:
            self._findings.notice("Times without a zone were read as UTC; if they are local, give --timezone")
        zone = self.zone or UTC

        def offset(local: datetime, fold: int) -> timedelta:
            return zone.utcoffset(local.replace(fold=fold)) or timedelta()

        before, after = offset(moment, 0), offset(moment, 1)
        if before < after:
            raise BadValue(f"{moment} did not occur in {zone}, whose clocks skipped it: check --timezone")
        if before > after:
            self._findings.notice(
                f"A time that occurred twice in {zone} was read as the earlier for a start and the later for an end"
            )
        origin = _NAIVE_EPOCH + (after if latest else before)
        day = moment.date()
        if offset(datetime.combine(day, time.min), 0) == offset(datetime.combine(day, time.max), 1):
            self._day_origins[day] = origin
        return origin


def _plain_iso(text: str) -> datetime | None:
    """Read ISO 8601 with all its separators. `fromisoformat` alone reads bare digits in ways that nobody means."""
    try:
        moment = datetime.fromisoformat(text) if _ISO_SHAPE.match(text) else None
    except ValueError:
        return None
    return moment if moment and FIRST_YEAR <= moment.year <= LAST_YEAR else None
