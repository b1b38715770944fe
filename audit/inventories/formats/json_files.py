"""Reads JSON and JSON Lines, as a stream of records. Numbers stay the text that they were written as."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, repeat
from typing import IO, Any

from audit.inventories import limits
from audit.inventories.cells.values import NOT_TEXT
from audit.inventories.context import Context
from audit.inventories.fields import USUAL_NAMES, find_columns
from audit.inventories.findings import BadValue, quoted
from audit.inventories.records import Record
from audit.inventories.tables import Table, check_width, too_many_rows

_OPENING = re.compile(r"""\s*(?:(?://|/\*|#|```).*\n\s*)*(\{|\[\s*([\[{\]"]|$))""")
_SPACE = re.compile(r"[\s\ufeff]*")
_JOB_LISTS = ("jobs", "jobsummarylist")
_OTHER_LISTS = ("items", "data", "results", "records", "rows", "inventory", "value")


@dataclass(frozen=True, slots=True)
class Content:
    format: str
    first: Record | None
    records: Iterator[tuple[int, Record]]

    @property
    def unit(self) -> str:
        return "line" if self.format == "jsonl" else "record"

    def placed(self) -> Iterator[tuple[str, Record]]:
        return ((f"{self.unit} {number}", record) for number, record in self.records)


def _object(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        for key, value in pairs:
            if value != record[key]:
                raise BadValue(f"the key {quoted(key)} is given twice, with different values")
    return record


_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=_object)


def recognises(text: IO[str]) -> bool:
    start = text.read(4096)
    text.seek(0)
    return _OPENING.match(start) is not None


def read_content(text: IO[str], context: Context) -> Content:
    in_lines = _is_in_lines(text)
    records = _records(_lines(text, context) if in_lines else _documents(text, context), in_lines, context)
    first = next(records, None)
    format = "jsonl" if in_lines else "json"
    return Content(format, first[1] if first else None, chain([first] if first else [], records))


def _is_in_lines(text: IO[str]) -> bool:
    """Tell whether a file is JSON Lines.

    Whole objects stand on the first lines, unindented. One of them may be broken.
    """
    lines = [line for line in text.read(limits.MOST_LINE_BYTES).split("\n", 200)[:200] if line.strip()][:3]
    text.seek(0)
    whole = [line.startswith("{") and line.rstrip().endswith("}") for line in lines]
    if len(lines) < 2 or not lines[0].lstrip().startswith("{"):
        return False
    return lines[0].rstrip().endswith("}") or (all(whole[1:]) and lines[0].strip() != "{")


def _lines(text: IO[str], context: Context) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(text, 1):
        if number > limits.MOST_ROWS:
            raise too_many_rows(context)
        if line.strip():
            try:
                yield number, _DECODER.decode(line.lstrip("\ufeff"))
            except (json.JSONDecodeError, RecursionError, BadValue) as error:
                context.findings.problem(f"line {number}", _fault(error))


def _documents(text: IO[str], context: Context) -> Iterator[tuple[int, Any]]:
    """Yield one document, or several one after another, as from a script that appends page after page."""
    content, position = text.read(), 0
    while (space := _SPACE.match(content, position)) and space.end() < len(content):
        try:
            document, position = _DECODER.raw_decode(content, space.end())
        except (json.JSONDecodeError, RecursionError, BadValue) as error:
            context.findings.refuse(f"line {error.lineno}" if hasattr(error, "lineno") else "", _fault(error))
        yield 0, document


def _fault(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON, at column {error.colno}: {error.msg}"
    return "the JSON is nested too deeply" if isinstance(error, RecursionError) else str(error)


def _records(values: Iterator[tuple[int, Any]], in_lines: bool, context: Context) -> Iterator[tuple[int, Record]]:
    count, has_more = 0, False
    for line, value in values:
        try:
            records, has_more = _unwrapped(value, in_lines, context)
        except BadValue as fault:
            context.findings.problem(f"line {line}" if in_lines else "", fault)
            continue
        for record in records:
            count += 1
            if isinstance(record, dict) and record:
                yield line or count, record
            else:
                place = f"line {line}" if in_lines else f"record {count}"
                context.findings.problem(place, f"expected an object that describes a job, not {quoted(record)}")
    if has_more:
        context.findings.problem("", "the list ends with a token for its next page, so jobs are missing")


def _unwrapped(value: Any, in_lines: bool, context: Context) -> tuple[list[Any], bool]:
    """Return the records in a value, and whether it says that more pages follow."""
    if isinstance(value, list):
        return value, False
    if not isinstance(value, dict) or list not in map(type, value.values()):
        return [value], False
    lists = {key: items for key, items in value.items() if isinstance(items, list)}
    named = [key for key in lists if key.casefold() in _JOB_LISTS]
    if not named:
        # A job may have a list of its own, such as `results`, and must not be taken for an empty page.
        fields = find_columns(list(value), USUAL_NAMES, context.mapping)
        named = [key for key in lists if key.casefold() in _OTHER_LISTS]
        is_empty = not any(lists[key] for key in named)
        if ("id" in fields and (is_empty or "start" in fields)) or (is_empty and in_lines and "kind" not in value):
            return [value], False
    if lists.get("errors"):
        raise BadValue(f"the export reports errors, so jobs may be missing: {quoted(lists['errors'][0])}")
    keys = named or [key for key, items in lists.items() if items and isinstance(items[0], dict)]
    keys = [key for key in keys if lists[key]] or keys[:1]
    if len(keys) > 1:
        raise BadValue(f"it is unclear which list holds the jobs: {', '.join(map(quoted, keys))}")
    if not keys:
        return [value], False
    metadata = value.get("metadata")
    token = (
        value.get("nextToken") or value.get("NextToken") or (isinstance(metadata, dict) and metadata.get("continue"))
    )
    return lists[keys[0]], bool(token)


def as_table(content: Content, context: Context) -> Table:
    """Make a table with a column for each key of any record.

    The keys of an object within a record become `outer.inner`.
    """
    positions: dict[str, int] = {}
    sparse = []  # Few records may have any one key, so a row gets its empty cells only when it is read.
    for number, record in content.records:
        cells = {
            positions.setdefault(key, len(positions)): value if isinstance(value, str) else NOT_TEXT
            for key, value in _flattened(record)
        }
        check_width(len(positions), context)
        sparse.append((number, cells))
    columns = range(len(positions))
    rows = ((number, list(map(cells.get, columns, repeat("")))) for number, cells in sparse)
    return Table(content.format, list(positions), rows, content.unit)


def _flattened(record: Record) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        yield key, "" if value is None else value
        if isinstance(value, dict):
            outer = key[: limits.MOST_TEXT]
            yield from ((f"{outer}.{inner}", "" if item is None else item) for inner, item in value.items())
