"""Reads Excel workbooks. Every sheet with an inventory's header is read, hidden rows and sheets too."""

import json
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, NoReturn

from airlock_core.errors import TooLarge
from audit.inventories import limits
from audit.inventories.context import Context
from audit.inventories.fields import plain_name
from audit.inventories.findings import quoted
from audit.inventories.formats import workbook_process
from audit.inventories.tables import ROWS_PER_SHEET, Row, Table, header_score, top_rows, under_header
from audit.inventories.unpacking import check_size, peek, size_of

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
MARKS = (_ZIP, _OLD_EXCEL)

Grid = list[list[str]]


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


def _rows(grid: Grid) -> Iterator[Row]:
    return enumerate(grid, 1)


def _load(file: IO[bytes], context: Context) -> list[tuple[str, Grid]]:
    name = context.findings.name
    check_size(name, size_of(file), limits.MOST_IN_MEMORY_BYTES)
    if peek(file, 4) == _ZIP:
        _check_archive(file, context)
    file.seek(0)
    caps = map(str, (limits.MOST_WORKBOOK_MEMORY, limits.MOST_SHEET_CELLS))
    command = [sys.executable, "-P", "-m", workbook_process.__name__, *caps]
    done = subprocess.run(command, input=file.read(), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=False)
    if done.returncode < 0 or done.returncode == workbook_process.TOO_LARGE:
        raise TooLarge(
            f"The sheets of {name} span over {limits.MOST_SHEET_CELLS:,} cells, or take over "
            f"{limits.MOST_WORKBOOK_MEMORY // limits.MIB:,} MiB to read, or too long. Save it as CSV."
        )
    done.check_returncode()
    answer = json.loads(done.stdout)
    return answer["sheets"] if "sheets" in answer else _refuse_as_damaged(answer["damage"], context)


def _check_archive(file: IO[bytes], context: Context) -> None:
    packed = size_of(file)
    try:
        with zipfile.ZipFile(file) as archive:
            sizes = [(member.filename, member.file_size) for member in archive.infolist()]
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        _refuse_as_damaged(str(error), context)
    if "xl/workbook.xml" not in dict(sizes):
        context.findings.refuse("", "this zip is no .xlsx workbook: unpack it, or save it as .xlsx or CSV")
    check_size(context.findings.name, sum(size for _, size in sizes), limits.MOST_IN_MEMORY_BYTES, packed)


def _refuse_as_damaged(cause: str, context: Context) -> NoReturn:
    context.findings.refuse("", f"the workbook is damaged or has a password ({quoted(cause)})")
