"""Decides on a call, with no I/O. A denial beats a hold, a hold beats an allowance, and the default is to deny."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from airlock_core.errors import BadInput, Problem
from airlock_core.tools.rules import Rule, RuleFailed
from airlock_core.tools.tags import Tag
from broker.policy.local_tools import Doings, doings_of

MAX_RULES = 200
NAMES = ("tool", "server", "tags", "arguments", "labels", "read", "called", "vetted", "planned", "local", "shell")

STARTING_POLICY: dict[str, Any] = {
    "mode": "enforce",
    "rules": [
        {"name": "own-tools", "effect": "allow", "when": "true"},
        {
            "name": "act-after-untrusted",
            "effect": "hold",
            "when": "'reads_untrusted' in read && ('writes_external' in tags || 'destructive' in tags)",
        },
    ],
}


class Effect(StrEnum):
    DENY = "deny"
    HOLD = "hold"
    ALLOW = "allow"


@dataclass(frozen=True, slots=True)
class Decision:
    effect: Effect
    rule: str
    code: str = ""
    reason: str = ""
    waived_hold: str = ""
    """The rule that would have held it, had the policy been enforced or its plan not been passed."""


def denial(code: str, reason: str) -> Decision:
    """Deny a call by one of the broker's own rules, which come before the policy's."""
    return Decision(Effect.DENY, f"airlock:{code}", code, reason)


@dataclass(frozen=True, slots=True)
class Situation:
    tool: str
    tags: frozenset[Tag]
    arguments: Any
    labels: Mapping[str, str]
    exposure: Mapping[str, list[str]] = field(default_factory=dict)
    """The tools that the run, its parents and their children have used, with their tags."""
    vetted: str = ""
    planned: bool = False
    """The call is part of a plan, which was judged whole."""

    local: Doings | None = None
    """For a call that the agent makes itself, this is what it would do."""

    def values(self) -> dict[str, Any]:
        """Give every name that a rule can read but `shell`, which is worked out only for rules that ask for it."""
        used = [*self.exposure.values(), self.local.read_first if self.local else ()]
        return {
            "tool": self.tool,
            "server": "" if self.local else self.tool.partition(".")[0],
            "tags": sorted(map(str, self.tags)),
            "arguments": self.arguments,
            "labels": dict(self.labels),
            "read": sorted({str(tag) for tags in used for tag in tags if tag.startswith("reads_")}),
            "called": list(self.exposure),
            "vetted": self.vetted,
            "planned": self.planned,
            "local": self.local is not None,
        }


class Policy:
    def __init__(self, document: Mapping[str, Any], version: int = 0) -> None:
        self.document, self.version = document, version
        self.observes_only = document["mode"] == "observe"
        self._rules: dict[Effect, list[tuple[str, Rule]]] = {effect: [] for effect in Effect}
        problems, names = [], set()
        for index, rule in enumerate(document["rules"]):
            if rule["name"] in names:
                problems.append(Problem(f"rules.{index}.name", f"{rule['name']!r} is used twice"))
            names.add(rule["name"])
            try:
                self._rules[Effect(rule["effect"])].append((rule["name"], Rule(rule["when"], NAMES)))
            except BadInput as error:
                problems.append(Problem(f"rules.{index}.when", error.detail))
        if problems:
            raise BadInput(f"The policy is not valid. {problems[0]}", code="bad-rule", problems=problems)
        self._reads_shell = any("shell" in rule.names for rules in self._rules.values() for _, rule in rules)

    def decide(self, situation: Situation, *, waive_holds: bool = False) -> Decision:
        """Apply the policy to a call. Every rule is tried, so that one that fails denies wherever it stands."""
        values = situation.values()
        if self._reads_shell:
            values["shell"] = (situation.local or doings_of(situation.tool, situation.arguments)).shell
        matched: dict[Effect, str] = {}
        for effect, rules in self._rules.items():
            for name, rule in rules:
                try:
                    if rule.holds(values):
                        matched.setdefault(effect, name)
                except RuleFailed as failure:
                    return Decision(Effect.DENY, name, "rule-failed", f"The policy's rule {name} {failure.detail}.")
        if name := matched.get(Effect.DENY, ""):
            return Decision(Effect.DENY, name, "policy-denied", f"The policy's rule {name} forbids this call.")
        held_by = matched.get(Effect.HOLD, "")
        if held_by and not (self.observes_only or waive_holds):
            return Decision(
                Effect.HOLD, held_by, "held", f"The policy's rule {held_by} needs a person to approve this call."
            )
        if name := matched.get(Effect.ALLOW, held_by):
            return Decision(Effect.ALLOW, name, waived_hold=held_by)
        return Decision(Effect.DENY, "airlock:default", "policy-denied", "No rule of the policy allows this call.")
