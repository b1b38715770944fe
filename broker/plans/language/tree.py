"""Defines a script as the analysis sees it and the engine runs it.

A node is a tuple `(kind, line, *parts)`. `expressions.py` and `statements.py` make them, and `writing.py` shows each
kind's parts.
"""

from dataclasses import dataclass, field
from typing import Any

Node = tuple[Any, ...]


class Refusal(Exception):
    """Signals that the script is outside the subset, or over a limit."""

    def __init__(self, code: str, line: int, message: str) -> None:
        super().__init__(message)
        self.code, self.line, self.message = code, line, message


@dataclass(slots=True, eq=False)
class Variable:
    name: str
    number: int
    depth: int
    """How many functions enclose it."""
    constant: Node | None = None
    """What a `const` was set to."""


@dataclass(slots=True, eq=False)
class Scope:
    parent: "Scope | None"
    depth: int
    holds_vars: bool = False
    variables: dict[str, Variable] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Reference:
    name: str
    line: int
    scope: Scope
    variable: Variable = field(init=False)


@dataclass(frozen=True, slots=True)
class Script:
    body: Node
    calls: list[Node]
    catches: bool
    """It may go on after an error."""
