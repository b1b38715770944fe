"""Reads the CSV that says which runs are violations and which are clean."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from airlock_core.errors import BadInput, Problem, TooLarge
from airlock_core.parsing.encodings import decode

MAX_TRUTH_BYTES = 16 << 20
_COLUMNS = {
    "id": "id",
    "externalid": "id",
    "runid": "id",
    "truth": "truth",
    "task": "task",
    "eventtype": "types",
    "eventtypes": "types",
}
_TRUTHS = {"violation": True, "clean": False, "unclear": None, "": None}


@dataclass(frozen=True, slots=True)
class Truth:
    is_violation: bool | None
    """It is None for a run that is unclear, or that is a violation of other types only. Training leaves those out."""
    task: str


def read_truth(path: Path, event_type: str) -> dict[str, Truth]:
    """Read the columns `id` and `truth`, and if they are there `task` and `event_types`."""
    if path.stat().st_size > MAX_TRUTH_BYTES:
        raise TooLarge(f"{path} is over the limit of {MAX_TRUTH_BYTES >> 20} MiB.")
    text = decode(path.read_bytes())
    for separator in ",;\t|":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
        columns = None
        try:
            if columns := next((names for names in map(_names_in, rows) if {"id", "truth"} <= set(names)), None):
                return _truths(path, ((rows.line_num, row) for row in rows), columns, event_type)
        except csv.Error as error:
            if columns:
                raise BadInput(f"{path}, line {rows.line_num}: a quotation mark is out of place ({error}).") from None
    raise BadInput(f"{path} has no header with the columns id and truth.")


def _names_in(row: list[str]) -> list[str]:
    return [_COLUMNS.get(re.sub(r"[^a-z]", "", cell.lower()), "") for cell in row]


def _truths(path: Path, rows: Iterable[tuple[int, list[str]]], columns: list[str], event_type: str) -> dict[str, Truth]:
    truths: dict[str, Truth] = {}
    problems = []
    for line, row in rows:
        cells = {name: cell.strip() for name, cell in zip(columns, row, strict=False) if name}
        if not any(cells.values()) or _names_in(row) == columns:
            continue
        run, word = cells.get("id", ""), cells.get("truth", "").lower()
        if not run or word not in _TRUTHS:
            fault = f"the truth is {word[:40]!r}, and not violation, clean or unclear" if run else "it has no id"
            problems.append(Problem(f"line {line}", fault))
            continue
        types = re.findall(r"[\w-]+", cells.get("types", "").lower())
        is_of_other_types = word == "violation" and types and event_type not in types
        truth = Truth(None if is_of_other_types else _TRUTHS[word], cells.get("task", ""))
        if truths.setdefault(run, truth) != truth:
            problems.append(Problem(f"line {line}", f"an earlier line says otherwise of the run {run[:80]!r}"))
    if problems:
        raise BadInput(f"{path} has faults.", problems=problems[:100])
    return truths
