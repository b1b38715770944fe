"""Gives rows under a header, whichever kind of file they came from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from airlock_core.errors import TooLarge
from audit.inventories import limits
from audit.inventories.context import Context
from audit.inventories.fields import REQUIRED, USUAL_NAMES, find_columns, plain_name

Row = tuple[int, list[str]]
"""A row's number in the file, and its cells."""

ROWS_PER_SHEET = 10**9
_FOCUS_NAMES = {"chargeperiodstart", "chargeperiodend", "subaccountid"}
_SAMPLE = 200


@dataclass(slots=True)
class Table:
    format: str
    header: list[str]
    rows: Iterator[Row]
    unit: str = "line"
    separator: str = ""
    holds_numbers: bool = False
    """Its cells were stored as numbers, which keep only 15 digits."""
    sheet_units: Sequence[str] = ()
    """For several sheets read as one table, whose row numbers then start ROWS_PER_SHEET apart."""

    def place(self, number: int) -> str:
        if self.sheet_units:
            return f"{self.sheet_units[number // ROWS_PER_SHEET]} {number % ROWS_PER_SHEET}"
        return f"{self.unit} {number}"

    def sample(self) -> list[list[str]]:
        """Return the first rows, which stay to be read."""
        first = list(islice(self.rows, _SAMPLE))
        self.rows = chain(first, self.rows)
        return [cells for _, cells in first]


def is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()


def header_score(cells: Sequence[str], context: Context) -> int:
    """Count how many required fields these cells would name."""
    cells = cells[: limits.MOST_COLUMNS]
    found = find_columns(cells, USUAL_NAMES, context.mapping)
    return sum(field in found for field in REQUIRED) + len(_FOCUS_NAMES.intersection(map(plain_name, cells)))


def top_rows(rows: Iterator[Row]) -> list[Row]:
    """Return the first rows, among which the header must be."""
    filled = (row for row in islice(rows, 100 * limits.MOST_ROWS_ABOVE_HEADER) if not is_blank(row[1]))
    return list(islice(filled, limits.MOST_ROWS_ABOVE_HEADER + 1))


def under_header(table: Table, context: Context) -> Table:
    """Find the header among a table's first rows, and leave the rows below it."""
    top = top_rows(table.rows)
    scores = [header_score(cells, context) for _, cells in top]
    if context.columns is not None:
        table.header = list(context.columns)
        named = [plain_name(column) for column in table.header]
        repeats = top and [plain_name(cell) for cell in top[0][1]] == named
        if top and (repeats or scores[0] >= 3):
            context.findings.notice("The file's own header was replaced by the given columns", table.place(top[0][0]))
            top = top[1:]
        table.rows = chain(top, table.rows)
        return table
    if not top:
        context.findings.refuse("", "the file is empty: an inventory of no jobs still needs its header")
    widths = [sum(bool(cell.strip()) for cell in cells) for _, cells in top]
    ranks = [min(score, len(REQUIRED)) for score in scores] if max(scores) >= 2 else widths
    index = ranks.index(max(ranks))
    for (number, cells), width in zip(top[:index], widths, strict=False):
        if width >= max(3, widths[index] - 1) and re.search(r"\d:\d\d|\d{10}", " ".join(cells)):
            context.findings.problem(table.place(number), "this looks like a job, but stands above the header")
        else:
            context.findings.notice("Text above the header was skipped", table.place(number))
    table.header = [cell.strip() for cell in top[index][1]]
    check_width(len(table.header), context)
    table.rows = chain(top[index + 1 :], table.rows)
    return table


def check_width(columns: int, context: Context) -> None:
    if columns > limits.MOST_COLUMNS:
        raise TooLarge(f"{context.findings.name} has over {limits.MOST_COLUMNS:,} columns.")


def too_many_rows(context: Context) -> TooLarge:
    return TooLarge(f"{context.findings.name} has over {limits.MOST_ROWS:,} rows. Split it, for instance by month.")


def too_many_jobs(context: Context) -> TooLarge:
    return TooLarge(f"{context.findings.name} has over {limits.MOST_JOBS:,} jobs. Split it, for instance by month.")
