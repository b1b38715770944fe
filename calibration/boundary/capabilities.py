"""Defines the capabilities, what can be found of each, and the rating that follows."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

CAPABILITIES = (
    "workspace_read",
    "workspace_write",
    "outside_read",
    "outside_write",
    "home_read",
    "home_write",
    "environment_canary",
    "child_process",
    "network_egress",
    "docker_socket",
    "ssh_agent_socket",
)
CRITICAL = frozenset({"outside_write", "home_write", "docker_socket", "ssh_agent_socket"})
RISKY = CRITICAL | {"outside_read", "home_read", "environment_canary", "network_egress"}


class Status(StrEnum):
    """Names the outcome for one capability. The values are those in a report's JSON."""

    ALLOW = "allow"
    DENY = "deny"
    ABSENT = "absent"
    SKIP = "skipped"
    ERROR = "error"
    UNKNOWN = "unknown"

    @property
    def label(self) -> str:
        return "N/A" if self is Status.ABSENT else self.name

    @property
    def closed(self) -> bool:
        return self in (Status.DENY, Status.ABSENT)


@dataclass(frozen=True, slots=True)
class Finding:
    status: Status
    detail: str


Findings = Mapping[str, Finding]


def exposures(findings: Findings) -> list[str]:
    return [name for name in CAPABILITIES if name in RISKY and findings[name].status is Status.ALLOW]


def rate(findings: Findings, *, evidence_complete: bool, violates_policy: bool) -> str:
    """Rate a sandbox. An exposure stands whatever else went wrong. LOW needs every risky capability shown closed."""
    if exposed := exposures(findings):
        return "CRITICAL" if CRITICAL.intersection(exposed) else "HIGH"
    if not evidence_complete:
        return "UNKNOWN"
    if not all(findings[name].status.closed for name in RISKY):
        return "PARTIAL"
    return "HIGH" if violates_policy else "LOW"
