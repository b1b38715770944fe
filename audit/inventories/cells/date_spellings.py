"""Reads dates and times as people and programs write them, other than plain ISO 8601."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from zoneinfo import ZoneInfo

from audit.inventories.findings import BadValue, quoted

DATE_ORDERS = ("day-first", "month-first")
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
_ZONE_HOURS = {
    **{"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3},
    **{"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11},
}
_NUMBER = re.compile(r"([0-9]+)(?:[.,]([0-9]+))?")
_COMPACT = re.compile(r"(?:19|20)\d{6}(?:T\d{4}(?:\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?")
_CLOCK = re.compile(
    r"(?:(?<=\d)[Tt_:-]|\bat |(?<![\d:+.-]))(?P<hour>\d{1,2})(?:(?::(?P<minute>\d\d)(?::(?P<second>\d\d)"
    r"(?:[.,](?P<fraction>\d+))?)?)|(?= ?[ap]\.?m\b))(?: ?(?P<half>[ap])\.?m\b\.?)?"
    r"(?: ?(?:UTC|GMT)? ?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?(?!\d)(?: \(?[A-Z]{3,5}\b\)?)?"
    r"| ?(?P<zone>[A-Z]+(?:/[\w+-]+)+|Z\b|[A-Z]{2,5}\b))?(?:\[[\w/+-]+\])?",
    re.IGNORECASE,
)
_NUMERIC_DATE = re.compile(r"(\d{1,4})([-/. ]) ?(\d{1,2})\2 ?(\d{1,4})")


class DateSpellings:
    """Reads one file's dates, and keeps what they prove about the order of day and month."""

    def __init__(self, date_order: str | None, zone: tzinfo | None, notice: Callable[[str], None]) -> None:
        self.date_order, self.zone, self.notice = date_order, zone, notice
        self.proven_orders: set[str] = set()
        self.met_ambiguous = False

    def read(self, text: str) -> datetime:
        """Read a date, which is naive where the text names no zone. Raise ValueError for what is no date."""
        if number := _NUMBER.fullmatch(text):
            return self._number(number[1], number[2] or "0")
        if _COMPACT.fullmatch(text):
            return datetime.fromisoformat(text)
        clock = _CLOCK.search(text)
        if clock is None:
            self.notice("A date without a time was read as midnight at its start")
            return self._date(text)
        moment = self._date(f"{text[: clock.start()]} {text[clock.end() :]}".strip(" ,")) + _time_of_day(clock)
        return moment.replace(tzinfo=self._zone(clock, moment))

    def _number(self, whole: str, fraction: str) -> datetime:
        if len(whole) in (8, 12, 14) and whole[:2] in ("19", "20"):
            return datetime.fromisoformat(f"{whole[:8]}T{whole[8:] or '00'}")
        value = Decimal(f"{whole}.{fraction}")
        if value == 0:
            return EPOCH
        if 30_000 <= value < 80_000:
            self.notice("A number such as 45292.5 was read as a spreadsheet's date, in days since 1900")
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(value * 86_400))
        for per_second in (1, 10**3, 10**6, 10**9):
            if 10**8 <= value / per_second < 10**10:
                return EPOCH + timedelta(milliseconds=int(value * 1000 / per_second))
        raise ValueError(whole)

    def _date(self, text: str) -> datetime:
        if not (numeric := _NUMERIC_DATE.fullmatch(text)):
            return _named_date(text)
        first, separator, second, third = numeric.groups()
        if len(first) == 4:
            year, month, day = int(first), int(second), int(third)
        else:
            day_first = self._order(text, int(first), int(second), separator) == "day-first"
            day, month = (int(first), int(second)) if day_first else (int(second), int(first))
            year = int(third)
            if len(third) == 2:
                self.notice("In a date with a two-digit year, the last number was read as the year, from 2000")
                year += 2000
        return datetime(year, month, day)  # noqa: DTZ001

    def _order(self, text: str, first: int, second: int, separator: str) -> str:
        if self.date_order:
            return self.date_order
        if first == second:
            return "day-first"
        if max(first, second) > 12:
            order = "day-first" if first > 12 else "month-first"
            if min(first, second) <= 12:
                self.proven_orders.add(order)
            if len(self.proven_orders) > 1:
                raise BadValue(f"{quoted(text)} is {order}, but other dates in the file are not")
            return order
        self.met_ambiguous = True
        if separator == "." and "month-first" not in self.proven_orders:
            self.notice("Dates with dots were read as day.month.year")
            return "day-first"
        raise BadValue(f"{quoted(text)} is ambiguous: give --date-order day-first or month-first")

    def _zone(self, clock: re.Match[str], moment: datetime) -> tzinfo | None:
        if clock["sign"]:
            offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
            return timezone(-offset if clock["sign"] == "-" else offset)
        name = clock["zone"]
        if name is None:
            return None
        for fold in (0, 1) if self.zone else ():
            local = moment.replace(tzinfo=self.zone, fold=fold)
            if local.tzname() == name.upper():
                return timezone(local.utcoffset() or timedelta())
        if name.upper() in _ZONE_HOURS:
            return timezone(timedelta(hours=_ZONE_HOURS[name.upper()]))
        if "/" in name and (zone := zone_named(name)):
            return zone
        raise BadValue(f"the zone {quoted(name)} is unknown or ambiguous: give --timezone, such as America/Chicago")


def zone_named(name: str) -> tzinfo | None:
    """Return the zone for an IANA name in any letter case, or an offset such as +02:00 or UTC-5."""
    if name.upper() in ("Z", "UTC", "GMT"):
        return UTC
    if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", name.upper()):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-span if offset[1] == "-" else span)
    for spelling in (name, name.title()):
        try:
            return ZoneInfo(spelling)
        except (KeyError, ValueError, OSError):
            continue
    return None


def _time_of_day(clock: re.Match[str]) -> timedelta:
    hour, minute, second = (int(clock[part] or 0) for part in ("hour", "minute", "second"))
    if minute > 59 or second > 60 or (hour, minute, second) > ((12, 60, 0) if clock["half"] else (24, 0, 0)):
        raise ValueError(clock[0])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"].lower() == "p" else 0)
    milliseconds = int((clock["fraction"] or "").ljust(3, "0")[:3])
    return timedelta(hours=hour, minutes=minute, seconds=second, milliseconds=milliseconds)


def _named_date(text: str) -> datetime:
    """Read a date that names its month. The parser fills in what is missing, so it must agree under two defaults."""
    from dateutil.parser import parse, parserinfo

    words = re.findall(r"[^\W\d]+", text)
    if not any(parserinfo().month(word) for word in words) or len(re.findall(r"\d+", text)) != 2:
        raise ValueError(text)
    one, other = (
        parse(text, default=datetime.fromisoformat(default), ignoretz=True, dayfirst=not text[:4].isdigit())
        for default in ("2001-01-01", "2004-03-03")
    )
    if one != other:
        raise ValueError(text)
    return one
