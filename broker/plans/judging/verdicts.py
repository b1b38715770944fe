"""Defines what judging a plan gives."""

from dataclasses import dataclass, field
from typing import Any

from broker.plans.flow.heap import Trail
from broker.plans.language.tree import Script
from broker.policy.deciding import Effect


@dataclass(frozen=True, slots=True)
class Reason:
    effect: Effect
    code: str
    line: int
    message: str
    path: Trail = ()

    def document(self) -> dict[str, Any]:
        path = [{"line": line, "through": through} for line, through in self.path]
        return {
            "effect": self.effect.value,
            "code": self.code,
            "line": self.line,
            "message": self.message,
            "path": path,
        }


@dataclass(frozen=True, slots=True)
class Verdict:
    decision: Effect
    reasons: list[Reason]
    """The gravest reason comes first."""
    tools: dict[str, str] = field(default_factory=dict)
    """The tools that it may call, by the names that the script uses."""
    script: Script | None = None

    def document(self) -> dict[str, Any]:
        reasons = [reason.document() for reason in self.reasons]
        return {"decision": self.decision.value, "reasons": reasons, "tools": sorted(self.tools.values())}
