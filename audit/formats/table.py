"""The report formats that this release can count, by the name that a bundle's signature gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from airlock_core.errors import BadInput
from audit.formats.v1 import document as v1_document
from audit.formats.v1 import ledger as v1_ledger
from audit.formats.v1.document import JobsOf
from evidence.formats.checkpoints import TreeHead


@dataclass(frozen=True)
class ReportFormat:
    name: str
    new_ledger: Callable[[str, int], Any]
    """It takes an audit's id and its monitor's entry, and gives the object to which the log's headers are added."""
    build_report: Callable[[Any, TreeHead, JobsOf, Sequence[dict[str, Any]]], dict[str, Any]]
    """It takes that ledger, the log's head, the inventories' jobs and the witnesses, and gives the report."""


FORMAT_1 = ReportFormat(v1_document.FORMAT, v1_ledger.Ledger, v1_document.build_report)
FORMATS = {each.name: each for each in (FORMAT_1,)}


def format_named(name: str) -> ReportFormat:
    if name not in FORMATS:
        raise BadInput(f"the report has the format {name!r}, which this release does not know")
    return FORMATS[name]
