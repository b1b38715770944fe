"""Finds which of a table's columns hold which field, and which of its rows are data."""

import re
from collections.abc import Iterator, Sequence
from operator import itemgetter

from audit.inventories.cells.times import Clock
from audit.inventories.context import Context, Inventory
from audit.inventories.fields import FIELDS, ColumnNames, UnmappedColumns, find_columns, plain_name
from audit.inventories.findings import BadValue, quoted
from audit.inventories.jobs import Job
from audit.inventories.tables import Table, is_blank

_TOTAL = re.compile(r"\W*((grand |sub ?-?)?totals?|sum|summe|gesamt|totale?|totaal|average|count)([ :(].*|\W*)", re.I)
_RULE = re.compile(r"[-=+:|_ ]+|```\w*")
_TIME_LIKE = re.compile(r"\d[-/.:]\d+[-/.:]\d|\d{8}|\d:\d\d")
_REMARK = re.compile(
    r"\s*#(\s|[^\W\d])|\(?\d+ (rows?|jobs?|records?)\b"
    r"|\W*(generated|exported|created|printed|source|notes?|page|end of)\b",
    re.I,
)


class Layout:
    def __init__(self, table: Table, context: Context, names: ColumnNames, required: Sequence[str]) -> None:
        self.table, self.context, self.names = table, context, names
        self.positions = find_columns(table.header, names, context.mapping)
        if missing := [field for field in required if field not in self.positions]:
            raise UnmappedColumns(context.findings.name, table.header, missing)
        self._named_header = [plain_name(column) for column in table.header]
        self._twins = [
            (position, other)
            for position in self.positions.values()
            for other, column in enumerate(table.header)
            if other != position and column.casefold() == table.header[position].casefold()
        ]
        self._time_parts = {
            position: self._named_header.index(f"{field}date")
            for field in ("start", "end")
            if (position := self.positions.get(field)) is not None
            and self._named_header[position] == f"{field}time"
            and f"{field}date" in self._named_header
        }

    def clock(self, field: str) -> Clock:
        """Return the clock for a field. A column whose name says UTC is in UTC, whatever zone was stated."""
        name = self.table.header[self.positions[field]] if field in self.positions else ""
        return self.context.clock.in_utc() if re.search(r"(?i)(utc|gmt)\W*$", name) else self.context.clock

    def inventory(self, format: str, jobs: list[Job]) -> Inventory:
        used = {field: self.table.header[self.positions[field]] for field in FIELDS if field in self.positions}
        return Inventory(format, jobs, used, self.table.header)

    def records(self) -> Iterator[tuple[int, tuple[str, ...]]]:
        """Yield each data row's number, and its cells in the order of `names`. A field with no column is empty."""
        width = len(self.table.header)
        pick = itemgetter(*(self.positions.get(field, width) for field in self.names))
        start, account = self.positions["start"], self.positions.get("account", self.positions["id"])
        usual_width = -1 if self._twins or self._time_parts else width
        for number, cells in self.table.rows:
            # Most rows are whole, and have an account and a start that opens with a digit.
            if not (len(cells) == usual_width and cells[account] and "0" < (at := cells[start]) < ":" and len(at) > 9):
                try:
                    if self._is_not_data(number, cells):
                        continue
                    cells = self._fitted(number, cells)
                except BadValue as fault:
                    self.context.findings.problem(self.table.place(number), fault)
                    continue
            cells.append("")
            yield number, pick(cells)

    def _is_not_data(self, number: int, cells: list[str]) -> bool:
        filled = [cell.strip() for cell in cells if cell.strip()]
        if not filled or all(map(_RULE.fullmatch, filled)):
            return True
        id, account, start, end, runs = (
            self._cell(cells, field) for field in ("id", "account", "start", "end", "runs")
        )
        if start and plain_name(start) == self._named_header[self.positions["start"]]:
            if [plain_name(cell) for cell in filled] != [name for name in self._named_header if name]:
                raise BadValue("a header with other columns starts here: send each table as a file of its own")
            return True
        timed = _TIME_LIKE.search(start) or _TIME_LIKE.search(end)
        named_job = id and account and (timed or not (_TOTAL.fullmatch(account) or account[0].isdigit()))
        if (_TOTAL.fullmatch(filled[0]) and not named_job and not (timed and account)) or filled == [runs]:
            self.context.findings.notice("A totals row was skipped", self.table.place(number))
            return True
        if self._is_remark(filled, len(cells)):
            self.context.findings.notice("A line of text that is no job was skipped", self.table.place(number))
            return True
        return False

    def _is_remark(self, filled: list[str], width: int) -> bool:
        if len(filled) > (2 if width < len(self.table.header) else 1) or self.table.format.startswith("json"):
            return False
        if _REMARK.match(filled[0]) and (len(filled) == 1 or " " in filled[0]):
            return True
        return len(filled) == 1 and len(filled[0].split()) > 2 and not re.search(r"[;,|\t].*[;,|\t]|\d:\d\d", filled[0])

    def _cell(self, cells: list[str], field: str) -> str:
        position = self.positions.get(field, len(cells))
        return cells[position].strip() if position < len(cells) else ""

    def _fitted(self, number: int, cells: list[str]) -> list[str]:
        width = len(self.table.header)
        needed = 1 + max(self.positions.get(field, 0) for field in ("id", "account", "start"))
        if len(cells) < needed or not is_blank(cells[width:]):
            raise BadValue(f"has {len(cells)} {'cells' if len(cells) > 1 else 'cell'}, but there are {width} columns")
        if len(cells) <= max(self.positions.values()):
            self.context.findings.notice("A short row's last cells were read as empty", self.table.place(number))
        cells = cells[:width] + [""] * (width - len(cells))
        for position, other in self._twins:
            if cells[position].strip() != cells[other].strip():
                raise BadValue(f"the two columns named {quoted(self.table.header[position])} disagree")
        for time, date in self._time_parts.items():
            if re.match(r"\s*(\d\d?:|$)", cells[time]):
                cells[time] = f"{cells[date].removesuffix('T00:00:00')} {cells[time]}".strip()
        return cells
