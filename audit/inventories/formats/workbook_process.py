"""Decodes the workbook on standard input into JSON, as a program of its own under a memory cap.

A few bytes can make the Rust reader ask for any amount of memory, and it aborts its process when it gets none.
"""

import io
import json
import resource
import sys
from typing import Any

from audit.inventories.formats.typed_cells import as_cell

TOO_LARGE = 3
"""The process exits with this code when the workbook is too large, unless a signal ends it first."""
_MOST_SECONDS = 600


def _decoded(content: bytes, most_cells: int) -> dict[str, Any]:
    from python_calamine import CalamineWorkbook

    workbook, sheets = CalamineWorkbook.from_filelike(io.BytesIO(content)), []
    for name in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(name)
        last_row, last_column = sheet.end or (0, 0)
        if (most_cells := most_cells - (last_row + 1) * (last_column + 1)) < 0:
            raise MemoryError
        sheets.append((name, [list(map(as_cell, row)) for row in sheet.to_python(skip_empty_area=False)]))
    return {"sheets": sheets}


def _cap(limit: int, most: int) -> None:
    ceiling = resource.getrlimit(limit)[1]
    resource.setrlimit(limit, (most if ceiling == resource.RLIM_INFINITY else min(most, ceiling),) * 2)


def main(most_bytes: int, most_cells: int) -> None:
    _cap(resource.RLIMIT_DATA, most_bytes)
    _cap(resource.RLIMIT_CPU, _MOST_SECONDS)
    _cap(resource.RLIMIT_CORE, 0)
    try:
        answer = _decoded(sys.stdin.buffer.read(), most_cells)
    except BaseException as error:  # A panic in the Rust reader is no Exception.
        if isinstance(error, MemoryError) or "limit exceeded" in str(error):
            sys.exit(TOO_LARGE)
        answer = {"damage": str(error)}
    sys.stdout.write(json.dumps(answer))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
