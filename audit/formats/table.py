"""The report formats that this release can count, by the name that a bundle's signature gives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

from airlock_core.errors import BadInput
from audit.formats.v1 import document as v1_document
from audit.formats.v1 import ledger as v1_ledger
from audit.formats.v1.document import JobsOf
from audit.formats.v2 import document as v2_document
from audit.formats.v2 import ledger as v2_ledger
from audit.formats.v2.sorting.parts import SortedLog
from evidence.formats.checkpoints import TreeHead
from evidence.formats.headers import Header

BuildReport = Callable[[TreeHead, JobsOf, Sequence[dict[str, Any]]], dict[str, Any]]
"""It takes the log's head, the inventories' jobs and the witnesses, and gives the report."""

ReadLog = Callable[[Mapping[str, Any], int, Iterator[Header]], tuple[v1_ledger.Ledger, BuildReport]]
"""It takes what the bundle's signature says of the report, the log's size and its headers."""


def _read_1(predicate: Mapping[str, Any], size: int, headers: Iterator[Header]) -> tuple[v1_ledger.Ledger, BuildReport]:
    ledger = v1_ledger.Ledger(predicate["audit"], predicate["monitor"])
    for header in headers:
        ledger.add(header)
    return ledger, partial(v1_document.build_report, ledger)


def _read_2(predicate: Mapping[str, Any], size: int, headers: Iterator[Header]) -> tuple[v1_ledger.Ledger, BuildReport]:
    ledger = v2_ledger.Ledger(predicate["audit"], predicate["monitor"], fixed_size=predicate["fixed_size"])
    log = SortedLog(ledger, size, lambda start, end: islice(headers, end - start))
    return ledger, partial(v2_document.build_report, log)


FORMATS: dict[str, ReadLog] = {v1_document.FORMAT: _read_1, v2_document.FORMAT: _read_2}


def format_named(name: str) -> ReadLog:
    if name not in FORMATS:
        raise BadInput(f"the report has the format {name!r}, which this release does not know")
    return FORMATS[name]
