"""Defines what every reader is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from audit.inventories.cells.times import Clock
from audit.inventories.findings import Findings
from audit.inventories.jobs import Job


@dataclass(frozen=True, slots=True)
class Context:
    findings: Findings
    clock: Clock
    mapping: Mapping[str, str]
    columns: Sequence[str] | None
    """The names of the columns of a file that has no header."""


@dataclass(frozen=True, slots=True)
class Inventory:
    format: str
    jobs: list[Job]
    """In file order, one for each job."""
    columns: dict[str, str]
    """Our field, and the file's column that was used for it."""
    header: list[str]
    notices: list[str] = field(default_factory=list)
