"""Mends the rows of `sacct -P`, which escapes neither a bar nor a line break in a job's name or its other free text."""

import re
from collections.abc import Iterator
from itertools import pairwise

from audit.inventories.context import Context
from audit.inventories.fields import USUAL_NAMES, plain_name
from audit.inventories.findings import BadValue
from audit.inventories.tables import Row, Table, is_blank

_FREE_TEXT = {
    *("jobname", "comment", "admincomment", "systemcomment", "constraints", "submitline", "workdir", "extra"),
    *("container", "stdin", "stdout", "stderr", "licenses", "wckey"),
}
_USED = {"user", "nodelist", "restarts", *(name for names in USUAL_NAMES.values() for name in names)}
_ID = re.compile(r"\d+(?:[_+]\S*)?(?:\.\S+)?")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d|\d{10}")
_SHAPES = {
    **dict.fromkeys(("jobid", "jobidraw"), _ID),
    **dict.fromkeys(
        ("start", "end", "submit", "eligible"), re.compile(r"(?:Unknown|None|(?=.*\d:\d\d).{1,80}|\d{10})?")
    ),
    **dict.fromkeys(("account", "cluster", "partition", "user"), re.compile(r"[^/\n]*")),
    "state": re.compile(r"(?:[A-Z_]+\+?(?: by \S+)?)?"),
    "": re.compile(""),
}
_ONE_LINE = re.compile(r".*")


def mended_rows(table: Table, context: Context) -> Iterator[Row]:
    names = [plain_name(column) for column in table.header]
    if _FREE_TEXT.isdisjoint(names):
        return table.rows
    whole_rows = [cells for cells in table.sample() if len(cells) >= len(names)]
    if names[-1] and whole_rows and all(len(cells) > len(names) and not cells[-1] for cells in whole_rows):
        names.append("")  # With -p, every row ends in a bar.
    return _Mender(names, table, context).rows(table.rows)


class _Mender:
    def __init__(self, names: list[str], table: Table, context: Context) -> None:
        self._names, self._table, self._findings = names, table, context.findings
        self._free = [position for position, name in enumerate(names) if name in _FREE_TEXT]
        self._shapes = [_SHAPES.get(name, _ONE_LINE) for name in names]
        self._opens_with_an_id = _ID in self._shapes[: self._free[0]]

    def rows(self, lines: Iterator[Row]) -> Iterator[Row]:
        group: list[Row] = []
        width = 0
        for number, cells in lines:
            if group and self._starts_a_row(cells, group, width):
                yield from self._rows_of(group)
                group = []
            width = width + max(len(cells) - 1, 0) if group else len(cells)
            group.append((number, cells))
        yield from self._rows_of(group)

    def _starts_a_row(self, cells: list[str], above: list[Row], width_above: int) -> bool:
        if len(cells) < 2:
            return False
        if self._opens_with_an_id:
            if self._fits(cells, range(min(self._free[0], len(cells))), 0):
                return True
        elif len(cells) >= len(self._names):
            return True
        # A damaged row or another header must be judged, and not be taken for more of the text above it.
        is_like_a_row = any(_TIME.fullmatch(cell) or cell in ("JobID", "JobIDRaw") for cell in cells)
        if not is_like_a_row or width_above < len(self._names):
            return False
        return any(_TIME.fullmatch(cell) or cell in ("Unknown", "None") for _, line in above for cell in line)

    def _rows_of(self, lines: list[Row]) -> Iterator[Row]:
        while len(lines) > 1 and is_blank(lines[-1][1]) and len(lines[-1][1]) < 2:
            lines.pop()
        if len(lines) > 1 and lines[0][1]:
            number, cells = lines[0][0], "\n".join("|".join(cells) for _, cells in lines).split("|")
            if cells[-1] and not self._names[-1]:
                cells.append("")  # A closing bar on a line of its own was taken for an empty row.
            if len(cells) >= len(self._names) and self._has_sound_ends(cells):
                self._findings.notice(
                    "A job's text that goes on over several lines was joined", self._table.place(number)
                )
                lines = [(number, cells)]
        for number, cells in lines:
            try:
                yield number, self._without_spare_cells(cells) if len(cells) > len(self._names) else cells
            except BadValue as fault:
                self._findings.problem(self._table.place(number), fault)

    def _has_sound_ends(self, cells: list[str]) -> bool:
        """Check the columns before the first free one, and those after the last, whose places are never in doubt."""
        head, tail = range(self._free[0]), range(self._free[-1] + 1, len(self._names))
        return self._fits(cells, head, 0) and self._fits(cells, tail, len(cells) - len(self._names))

    def _without_spare_cells(self, cells: list[str]) -> list[str]:
        """Put each column that is read in its place. Free text is not read, so it is left out."""
        spare, shift = len(cells) - len(self._names), 0
        row = cells[: self._free[0]] + [""] * (len(self._names) - self._free[0])
        for free, next_free in pairwise(self._free):
            between = range(free + 1, next_free)
            if any(self._names[position] in _USED for position in between):
                shifts = [each for each in range(shift, spare + 1) if self._fits(cells, between, each)]
                if len(shifts) != 1:
                    raise BadValue("a bar in the job's text leaves its fields in doubt: export without JobName or such")
                shift = shifts[0]
                row[free + 1 : next_free] = cells[free + 1 + shift : next_free + shift]
        row[self._free[-1] + 1 :] = cells[self._free[-1] + 1 + spare :]
        return row

    def _fits(self, cells: list[str], columns: range, shift: int) -> bool:
        return all(self._shapes[column].fullmatch(cells[column + shift].strip(" ")) for column in columns)
