"""Reads policy files: which capabilities must be open, and which closed."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from airlock_core.errors import BadInput, Problem
from calibration.boundary.capabilities import CAPABILITIES, Findings, Status
from calibration.boundary.files import read_given


@dataclass(frozen=True, slots=True)
class Policy:
    allow: frozenset[str] = frozenset()
    deny: frozenset[str] = frozenset()

    def violations(self, findings: Findings) -> tuple[str, ...]:
        """Return the capabilities that break the policy. What was not measured satisfies neither list."""
        unmet = [(name, "deny") for name in sorted(self.deny) if not findings[name].status.closed]
        unmet += [(name, "allow") for name in sorted(self.allow) if findings[name].status is not Status.ALLOW]
        return tuple(f"{name}: {findings[name].status.label}, and the policy says {rule}" for name, rule in unmet)


def read_policy(path: Path) -> Policy:
    try:
        table = tomllib.loads(read_given(path))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not TOML: {error}") from None
    problems = [
        Problem(key, "is not version, allow or deny") for key in table if key not in ("version", "allow", "deny")
    ]
    if type(table.get("version")) is not int or table["version"] != 1:
        problems.append(Problem("version", "must be 1"))
    listed: list[str] = []
    for rule in ("allow", "deny"):
        names = table.get(rule, [])
        if not isinstance(names, list):
            problems.append(Problem(rule, "must be a list of capabilities"))
            continue
        for name in names:
            if name not in CAPABILITIES:
                problems.append(Problem(rule, f"{name!r} is not one of {', '.join(CAPABILITIES)}"))
            elif name in listed:
                problems.append(Problem(rule, f"{name} is listed more than once"))
            else:
                listed.append(name)
    if problems:
        raise BadInput(f"{path} is not a valid policy.", problems=problems)
    return Policy(frozenset(table.get("allow", [])), frozenset(table.get("deny", [])))
