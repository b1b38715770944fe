"""The report formats that this release can count, by the name that a bundle's signature gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from airlock_core.errors import BadInput
from audit.formats.v1 import document as v1_document
from audit.formats.v1 import ledger as v1_ledger
from audit.formats.v1.document import JobsOf
from audit.formats.v2 import document as v2_document
from audit.formats.v2 import ledger as v2_ledger
from evidence.formats.checkpoints import TreeHead


@dataclass(frozen=True)
class ReportFormat:
    new_ledger: Callable[[Mapping[str, Any]], v1_ledger.Ledger]
    """It takes what the bundle's signature says of the report, and gives the object to which headers are added."""
    build_report: Callable[[Any, TreeHead, JobsOf, Sequence[dict[str, Any]]], dict[str, Any]]
    """It takes that ledger, the log's head, the inventories' jobs and the witnesses, and gives the report."""


def _ledger_1(predicate: Mapping[str, Any]) -> v1_ledger.Ledger:
    return v1_ledger.Ledger(predicate["audit"], predicate["monitor"])


def _ledger_2(predicate: Mapping[str, Any]) -> v2_ledger.Ledger:
    return v2_ledger.Ledger(predicate["audit"], predicate["monitor"], fixed_size=predicate["fixed_size"])


FORMATS = {
    v1_document.FORMAT: ReportFormat(_ledger_1, v1_document.build_report),
    v2_document.FORMAT: ReportFormat(_ledger_2, v2_document.build_report),
}


def format_named(name: str) -> ReportFormat:
    if name not in FORMATS:
        raise BadInput(f"the report has the format {name!r}, which this release does not know")
    return FORMATS[name]
