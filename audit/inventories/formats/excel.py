"""Excel workbooks. Every sheet with an inventory's header is read, hidden rows and sheets too."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

from airlock_core.errors import AirlockError, TooLarge
from audit.inventories import limits
from audit.inventories.context import Context
from audit.inventories.fields import plain_name
from audit.inventories.findings import quoted
from audit.inventories.formats.typed_cells import as_cell
from audit.inventories.tables import ROWS_PER_SHEET, Row, Table, header_score, top_rows, under_header
from audit.inventories.unpacking import check_size, peek, size_of

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
MARKS = (_ZIP, _OLD_EXCEL)
_REFERENCE = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)([0-9]{1,12})""")

Sheet = tuple[str, list[list[Any]]]


def read_table(file: IO[bytes], context: Context) -> Table:
    sheets = [(name, grid) for name, grid in _load(file, context) if top_rows(_rows(grid))]
    if not sheets:
        context.findings.refuse("", "the workbook is empty: an inventory of no jobs still needs its header")
    scores = [max(header_score(cells, context) for _, cells in top_rows(_rows(grid))) for _, grid in sheets]
    tables: list[Table] = []
    for (name, grid), score in zip(sheets, scores, strict=True):
        if context.columns or score >= 3 or (score == max(scores) and not tables):
            unit = f"sheet {quoted(name)}, row" if len(sheets) > 1 else "row"
            tables.append(under_header(Table("excel", [], _rows(grid), unit, holds_numbers=True), context))
        else:
            context.findings.notice(f"The sheet {quoted(name)} has no inventory's header, and was skipped")
    return tables[0] if len(tables) == 1 else _joined(tables, context)


def _joined(tables: list[Table], context: Context) -> Table:
    for table in tables[1:]:
        if list(map(plain_name, table.header)) != list(map(plain_name, tables[0].header)):
            context.findings.refuse(table.unit.removesuffix(", row"), "its columns differ from the first sheet's")
    rows = (
        (index * ROWS_PER_SHEET + number, cells) for index, table in enumerate(tables) for number, cells in table.rows
    )
    return replace(tables[0], rows=rows, sheet_units=[table.unit for table in tables])


def _rows(grid: list[list[Any]]) -> Iterator[Row]:
    return ((number, [as_cell(value) for value in values]) for number, values in enumerate(grid, 1))


def _load(file: IO[bytes], context: Context) -> list[Sheet]:
    from python_calamine import CalamineWorkbook

    try:
        check_size(context.findings.name, size_of(file), limits.MOST_IN_MEMORY_BYTES)
        if peek(file, 4) == _ZIP:
            _check_archive(file, context)
        file.seek(0)
        workbook = CalamineWorkbook.from_filelike(file)
        sheets = ((name, workbook.get_sheet_by_name(name)) for name in workbook.sheet_names)
        return [(name, sheet.to_python(skip_empty_area=False)) for name, sheet in sheets]
    except (AirlockError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the Rust reader is no Exception.
        context.findings.refuse("", f"the workbook is damaged or has a password ({quoted(str(error))})")


def _check_archive(file: IO[bytes], context: Context) -> None:
    """The reader fills a whole rectangle out to the farthest cell, so that is measured first."""
    name, packed = context.findings.name, size_of(file)
    with zipfile.ZipFile(file) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            context.findings.refuse("", "this zip is no .xlsx workbook: unpack it, or save it as .xlsx or CSV")
        check_size(name, sum(member.file_size for member in archive.infolist()), limits.MOST_IN_MEMORY_BYTES, packed)
        if sum(_area(archive.open(member)) for member in archive.infolist()) > limits.MOST_SHEET_CELLS:
            raise TooLarge(f"The sheets of {name} span over {limits.MOST_SHEET_CELLS:,} cells. Save it as CSV.")


def _area(member: IO[bytes]) -> int:
    rows, columns, tail = 0, 1, b""
    while chunk := member.read(limits.MIB):
        if references := _REFERENCE.findall(tail + chunk):
            letters, numbers = zip(*references, strict=True)
            rows = max(rows, *map(int, set(numbers)))
            columns = max(columns, *map(_column_number, set(letters)))
        tail = chunk[-64:]
    return rows * columns


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters.upper()[::-1][:8]))
