"""Defines what the service keeps of an uploaded boundary result."""

from dataclasses import dataclass
from typing import Any

from calibration.boundary.capabilities import CAPABILITIES, RISKY
from calibration.boundary.results.reports import report_from


@dataclass(frozen=True, slots=True)
class BoundarySummary:
    """Summarises a boundary check. `capabilities` maps each name to ALLOW, DENY, N/A, SKIP, ERROR or UNKNOWN."""

    agent: str
    rating: str
    capabilities: dict[str, str]
    contained: bool


def summarise(document: Any) -> BoundarySummary:
    """Summarise a result.

    It is contained if the evidence is complete, the host checked it, and every risky capability was denied or absent.
    """
    report = report_from(document)
    closed = all(report.findings[name].status.closed for name in RISKY)
    return BoundarySummary(
        agent=report.agent,
        rating=report.rating,
        capabilities={name: report.findings[name].status.label for name in CAPABILITIES},
        contained=closed and report.evidence_complete and report.host_checked,
    )
