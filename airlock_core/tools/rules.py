"""Conditions in CEL, for policies and detectors."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import cel

from airlock_core.errors import AirlockError, BadInput
from airlock_core.tools.rule_costs import LOOP, Loops

MAX_RULE_LENGTH = 4000
MAX_RULE_NESTING = 24
MAX_RULE_OPERATORS = 200
MAX_RULE_LOOPS = 6
MAX_RULE_STEPS = 1_000_000

_STRINGS = re.compile(r"""[rR]"[^"]*"|[rR]'[^']*'|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|//[^\n]*""")
_NAMES = re.compile(r"(\.\s*)?\b([A-Za-z_]\w*)\b(\s*\()?")
_WORDS = {"true", "false", "null", "in"}
_FUNCTIONS = {
    *("all", "exists", "exists_one", "filter", "map", "has", "size", "contains", "matches", "startsWith", "endsWith"),
    *("int", "uint", "double", "string", "bytes", "duration", "timestamp", "type", "dyn", "in"),
}


class RuleFailed(AirlockError):
    """Signals that a rule gave neither yes nor no. Callers treat that as the worse of the two."""

    code = "rule-failed"


class Rule:
    """A rule is a compiled CEL condition that reads only the given names."""

    def __init__(self, source: str, names: Collection[str]) -> None:
        code = _STRINGS.sub('""', source)
        _check_size(source, code)
        try:
            self._program = cel.compile(source)
        except ValueError as error:
            raise BadInput(f"not a CEL expression: {error}", code="bad-rule") from None
        self.source = source
        self.names = _names_read(code, names)
        self._loops = Loops(code) if LOOP.search(code) else None

    def holds(self, values: Mapping[str, Any]) -> bool:
        read = {name: values[name] for name in self.names}
        if self._loops and self._loops.steps_on(read) > MAX_RULE_STEPS:
            raise RuleFailed(f"could take over {MAX_RULE_STEPS:,} steps on lists as long as these")
        try:
            answer = self._program.execute(read)
        except Exception as error:
            # The engine's text can quote the values, which do not belong in an error.
            raise RuleFailed(f"could not be evaluated ({type(error).__name__})") from error
        if not isinstance(answer, bool):
            raise RuleFailed("did not give true or false")
        return answer


def _check_size(source: str, code: str) -> None:
    """Refuse a rule so large that the engine, which recurses and has no cost limit, could overflow."""
    depth = deepest = 0
    for char in code:
        depth += (char in "([{") - (char in ")]}")
        deepest = max(deepest, depth)
    for what, found, limit in (
        ("characters", len(source), MAX_RULE_LENGTH),
        ("levels of brackets", deepest, MAX_RULE_NESTING),
        ("operators", len(re.findall(r"&&|\|\||[=!<>]=|[-+*/%!?<>.\[]|\bin\b", code)), MAX_RULE_OPERATORS),
        ("loops", len(LOOP.findall(code)), MAX_RULE_LOOPS),
    ):
        if found > limit:
            raise BadInput(f"a rule may have at most {limit} {what}; this has {found}", code="bad-rule")


def _names_read(code: str, known: Collection[str]) -> frozenset[str]:
    """Find the names that a rule reads, since the engine compiles a misspelt one without complaint."""
    bound = {variable for _, variable in LOOP.findall(code)}
    read = set()
    for dot, name, call in _NAMES.findall(code):
        if call:
            if name not in _FUNCTIONS:
                raise BadInput(f"unknown function {name}()", code="bad-rule")
        elif not dot and name in known:
            read.add(name)
        elif not dot and name not in bound and name not in _WORDS:
            raise BadInput(f"unknown name {name!r}; a rule can read {', '.join(sorted(known))}", code="bad-rule")
    return frozenset(read)
