"""Resolves what each name in a script refers to, and which names and keys are refused."""

from broker.plans.language import library
from broker.plans.language.literals import Folder
from broker.plans.language.tree import Node, Reference, Refusal, Scope, Variable

TOOLS_FORM = "Tools appear only as tools.server.tool({...}): never aliased, indexed or passed."
_RESERVED = library.GLOBALS | library.FORBIDDEN_NAMES | {"tools"}


def checked_key(key: str, line: int, *, defining: bool = False) -> str:
    if key in library.FORBIDDEN_KEYS:
        raise Refusal("forbidden-key", line, f"A plan may not use the key {key}.")
    if defining and key in library.HOOKS:
        raise Refusal("forbidden-key", line, f"A plan may not define {key}, which the engine calls unseen.")
    return key


class Names:
    def __init__(self) -> None:
        self.scope = Scope(None, 0, holds_vars=True)
        self.computed_keys: list[Node] = []
        self.methods_called: dict[str, int] = {}
        self.keys_defined: set[str] = set()
        self.declared: set[str] = set()
        self.host_globals_used: dict[str, int] = {}
        self._references: list[Reference] = []
        self._count = 0

    def enter(self, *, function: bool = False, holds_vars: bool = False) -> Scope:
        """Enter a new scope, and return the one to go back to."""
        outer = self.scope
        self.scope = Scope(outer, outer.depth + function, holds_vars)
        return outer

    def declare(self, name: str, line: int, keyword: str) -> Variable:
        if name in _RESERVED:
            raise Refusal("forbidden-name", line, f"A plan may not declare or change {name}.")
        scope = self.scope
        while keyword == "var" and not scope.holds_vars and scope.parent:
            scope = scope.parent
        self._count += 1
        self.declared.add(name)
        return scope.variables.setdefault(name, Variable(name, self._count, scope.depth))

    def refer(self, name: str, line: int) -> Node:
        self._references.append(reference := Reference(name, line, self.scope))
        return ("variable", line, reference)

    def mentions(self, variable: Variable) -> int:
        """Count the mentions of a variable, of which its declaration is one."""
        return sum(reference.variable is variable for reference in self._references)

    def resolve(self) -> None:
        for reference in self._references:
            name = reference.name
            scope: Scope | None = reference.scope
            while scope and name not in scope.variables:
                scope = scope.parent
            if scope is None:
                message = TOOLS_FORM if name == "tools" else f"{name} is not declared, or cannot be used so in a plan."
                raise Refusal("forbidden-name", reference.line, message)
            reference.variable = scope.variables[name]
        for name, line in self.host_globals_used.items():
            if name in self.declared:
                raise Refusal("forbidden-name", line, f"A plan that uses the built-in {name} may not also declare it.")
        folder = Folder(exact=False)
        for key in self.computed_keys:
            if isinstance(spelled := folder.value(key), str):
                checked_key(spelled, key[1])
        for name, line in self.methods_called.items():
            if name not in library.METHODS and name not in library.BOUND and name not in self.keys_defined:
                raise Refusal("unknown-function", line, f"The method {name}() is not available in a plan.")
