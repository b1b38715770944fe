"""Reads text tables: separated by commas, semicolons, tabs, bars or spaces, or in fixed-width columns."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import IO

from audit.inventories import limits
from audit.inventories.context import Context
from audit.inventories.tables import Row, Table, header_score, too_many_rows, under_header

_SEPARATORS = (",", "\t", ";", "|", " ")
_DASHES = re.compile(r" *-+( +-+)+\s*")
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_SACCT_HEADER = re.compile(r"(?i)(^|\|)JobID(Raw)?(\||$)")
_LINES_TO_SNIFF = 100 * limits.MOST_ROWS_ABOVE_HEADER
_SNIFFED_LENGTH = 50_000


def read_table(text: IO[str], context: Context) -> Table:
    first_lines = []
    top: list[str] = []
    for line in islice(text, _LINES_TO_SNIFF):
        first_lines.append(line)
        if line.strip(" \t\n,;|"):
            top.append(line[:_SNIFFED_LENGTH])
        if len(top) > limits.MOST_ROWS_ABOVE_HEADER:
            break
    lines = chain(first_lines, text)
    for above, dashes in pairwise(top):
        if _DASHES.fullmatch(dashes) and len(above.split()) >= len(dashes.split()):
            return under_header(Table("fixed-width", [], _fixed_width_rows(lines, dashes, context)), context)

    hint = _SEPARATOR_HINT.fullmatch(top[0]) if top else None
    if hint and hint[1] != '"':
        first_lines[next(at for at, line in enumerate(first_lines) if line.startswith(top[0]))] = "\n"
        separator = hint[1]
    else:
        separator = max(_SEPARATORS, key=lambda separator: _fit(top, separator, context))
    # sacct quotes nothing, so a quotation mark in a job's name must not swallow the rows after it.
    names = ["|".join(context.columns)] if context.columns else [line.strip() for line in top]
    bare = separator == "|" and any(map(_SACCT_HEADER.search, names))
    rows = _rows(lines, separator, bare, context)
    return under_header(Table("tsv" if separator == "\t" else "csv", [], rows, separator=separator), context)


def _fit(top: list[str], separator: str, context: Context) -> tuple[int, ...]:
    """Score how well a separator explains the first lines."""
    rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in top]
    if context.columns:
        width = len(context.columns)
        return sum(len(cells) == width or cells[width:] == [""] for cells in rows), separator != " "
    score = max((header_score(cells, context) for cells in rows), default=0)
    if separator == " ":
        return (score if score > 2 else -1,)
    return score if score > 1 else 0, sum(len(cells) > 1 for cells in rows), sum(map(len, rows))


def _rows(lines: Iterable[str], separator: str, bare: bool, context: Context) -> Iterator[Row]:
    quoting = csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL
    # With strict, a quotation mark that never closes is an error instead of one cell that hides all later jobs.
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)  # type: ignore[arg-type]
    last = 0
    while True:
        try:
            for cells in reader:
                first, last = last + 1, reader.line_num
                if last > first:
                    _check_long_cells(cells, first, separator, context)
                if last > limits.MOST_ROWS:
                    raise too_many_rows(context)
                yield first, cells
            return
        except csv.Error as error:
            fault = "a cell is too long" if "limit" in str(error) else "a quotation mark is out of place or not closed"
            context.findings.problem(f"line {last + 1}", f"{fault} ({error})")
            last = reader.line_num


def _check_long_cells(cells: list[str], number: int, separator: str, context: Context) -> None:
    """Refuse a cell that has swallowed rows.

    Two stray quotation marks make one valid cell of all the rows between them.
    """
    for cell in cells:
        for line in cell.split("\n")[1:]:
            if line.count(separator) >= max(3, len(cells) - 1) and re.search(r"\d:\d\d|\d{10}", line):
                context.findings.problem(f"line {number}", "a quoted cell starts here, and seems to hold later rows")
                return


def _fixed_width_rows(lines: Iterable[str], dashes: str, context: Context) -> Iterator[Row]:
    """Cut lines into cells of fixed width.

    The dashes under the header give the columns. sacct counts their widths in bytes, and others in characters.
    """
    starts = [0, *(gap.end() for gap in re.finditer(r"(?<=-) +(?=-)", dashes))]
    spans = [slice(start, end) for start, end in pairwise([*starts, None])]
    gaps = [start - 1 for start in starts[1:]]
    for number, line in enumerate(lines, 1):
        if number > limits.MOST_ROWS:
            raise too_many_rows(context)
        raw = line.encode()
        if len(raw) != len(line) and not any(raw[gap : gap + 1].strip() for gap in gaps):
            yield number, [raw[span].decode().strip() for span in spans]
        elif not any(line[gap : gap + 1].strip() for gap in gaps):
            yield number, [line[span].strip() for span in spans]
        else:
            yield number, [line.strip()]
