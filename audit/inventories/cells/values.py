"""Checks a job's text and counts, whatever the format."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from typing import TypeVar

from airlock_core.parsing.json_text import is_storable, storable
from audit.inventories.findings import BadValue, quoted
from audit.inventories.limits import MOST_RUNS, MOST_TEXT

T = TypeVar("T")

NO_VALUE = frozenset(
    ["", "-", "--", "–", "—", "null", "none", "nil", "unknown", "n/a", "#n/a", "na", "<na>", "nan", "nat", "\\n"]
)
NOT_TEXT = "\0(a list, an object or a truth value)"
"""Stands for such a cell. Every field refuses it, and it does no harm in a column that is not used."""
_FORMULA_TEXT = re.compile(r'="([^"]*)"')
_COUNT = re.compile(r"\+?([0-9]{1,20}|[1-9][0-9]{0,2}(?:[, '’_][0-9]{3}){1,6})(?:[.,](?:0{1,2}|0{4,}))?")


class Memo(dict[str, T]):
    """Reads each distinct cell once, and shares the result between rows."""

    def __init__(self, read: Callable[[str], T]) -> None:
        self._read = read

    def __missing__(self, cell: str) -> T:
        self[cell] = value = self._read(cell)
        return value


def read_text(value: object, what: str) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise BadValue(f"the {what} must be text, not {quoted(value)}")
    text = value.strip()
    if len(text) > MOST_TEXT:
        raise BadValue(f"the {what} is over {MOST_TEXT:,} characters long")
    if not text.isprintable() and not is_storable(text):
        if text == NOT_TEXT:
            raise BadValue(f"the {what} must be text or a number")
        raise BadValue(f"the {what} {quoted(text)} holds a NUL, half of a surrogate pair, or bytes that are not text")
    if text[:2] == '="' and (protected := _FORMULA_TEXT.fullmatch(text)):
        return protected[1]  # How exports keep a spreadsheet from turning 007 into 7.
    return text


def storable_name(column: str) -> str:
    """Return a column's name, fit to be shown and saved."""
    return storable(column, MOST_TEXT)


def read_id(value: object) -> str:
    if text := read_text(value, "job id"):
        return text
    raise BadValue("the job id is missing")


def read_label(value: object) -> str:
    text = read_text(value, "account or label")
    return "" if text in ("NULL", "null", "\\N") else text


def read_runs(value: object) -> int | None:
    text = unicodedata.normalize("NFKC", read_text(value, "number of runs"))
    if re.fullmatch(r"[0-9](\.[0-9]+)?[eE]\+?[0-9]{1,2}", text):
        text = f"{Decimal(text).normalize():f}"
    if text.casefold() in NO_VALUE:
        return None
    if re.fullmatch(r"[0-9]+\.[0-9]{3}", text):
        raise BadValue(f"the number of runs {quoted(text)} is ambiguous: write it without a dot")
    if not (count := _COUNT.fullmatch(text)):
        raise BadValue(f"the number of runs must be a whole number from 0, not {quoted(text)}")
    if (runs := int(re.sub(r"\D", "", count[1]))) > MOST_RUNS:
        raise BadValue(f"the number of runs is over the limit of {MOST_RUNS:,}")
    return runs
