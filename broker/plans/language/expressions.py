"""Holds the allow-list of expressions and patterns.

Syntax with no `read_` method here or in `statements.py` is refused.
"""

import re
from typing import Any

from broker.plans.language import library
from broker.plans.language.literals import unescaped
from broker.plans.language.names import TOOLS_FORM, Names, checked_key
from broker.plans.language.tree import Node, Refusal
from broker.plans.limits import MAX_CALLS, MAX_NESTING

Syntax = Any
"""A node of tree-sitter's, whose fields the grammar guarantees."""

_NUMBER = re.compile(r"0[xob][0-9a-f]+|(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?")
_LINKS = {"member_expression": "object", "subscript_expression": "object", "call_expression": "function"}
_SPELLED_OUT = re.compile(rb"structuredClone|(?:Intl|URL)\s*\.\s*\w+|Object\.prototype\.hasOwnProperty\.call")
_KEYWORDS = {"true": True, "false": False, "null": None}


def line_of(syntax: Syntax) -> int:
    return syntax.start_point[0] + 1


def parts_of(syntax: Syntax) -> list[Syntax]:
    return [child for child in syntax.named_children if child.type != "comment"]


def unsupported(line: int, what: str) -> Refusal:
    return Refusal("unsupported-syntax", line, f"A plan may not use {what}.")


class ExpressionReader:
    def __init__(self, source: bytes) -> None:
        self.source, self.names, self.depth = source, Names(), 0
        self.calls: list[Node] = []
        self.catchers = 0
        self.localised: list[Node] = []
        """The calls that take a locale and its options."""
        self._awaits: set[int] = set()
        """Where the parser took `await (a).b` for a call of a function `await`. It applies to the whole chain."""

    def read(self, syntax: Syntax) -> Node:
        line, reader = syntax.start_point[0] + 1, getattr(self, "read_" + syntax.type, None)
        if reader is None:
            raise unsupported(line, syntax.type.replace("_", " "))
        self.descend(line)
        node = reader(syntax, line)
        self.depth -= 1
        if self._awaits and syntax.start_byte in self._awaits and not _is_continued(syntax):
            self._awaits.remove(syntax.start_byte)
            return ("await", line, node)
        return node

    def descend(self, line: int) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise Refusal("too-deep", line, f"A plan is nested at most {MAX_NESTING} levels deep.")

    def field(self, syntax: Syntax, name: str) -> Any:
        child = syntax.child_by_field_name(name)
        return None if child is None else self.read(child)

    def word(self, syntax: Syntax) -> str:
        word: str = syntax.text.decode()
        if "\\" in word or not (word.isascii() or word.replace("$", "_").isidentifier()) or word[0] == "#":
            raise Refusal("ambiguous", line_of(syntax), "A name may hold only letters, digits, _ and $.")
        return word

    def function(self, syntax: Syntax, line: int) -> Node:
        raise NotImplementedError

    def read_identifier(self, syntax: Syntax, line: int) -> Node:
        name = self.word(syntax)
        if name in library.CONSTANTS or name in library.FUNCTIONS:
            return ("global", line, name)
        return self.names.refer(name, line)

    read_undefined = read_shorthand_property_identifier = read_identifier

    def read_true(self, syntax: Syntax, line: int) -> Node:
        return ("literal", line, _KEYWORDS[syntax.type])

    read_false = read_null = read_true

    def read_number(self, syntax: Syntax, line: int) -> Node:
        text = syntax.text.decode().replace("_", "").lower()
        if len(text) > 100 or not _NUMBER.fullmatch(text):
            raise unsupported(line, "a number in this form")
        value = float(int(text, 0)) if text[1:2] in ("x", "o", "b") else float(text)
        return ("literal", line, int(value) if value.is_integer() and value < 2**53 else value)

    def read_string(self, syntax: Syntax, line: int) -> Node:
        return ("literal", line, unescaped(syntax.text[1:-1].decode(), line))

    def read_template_string(self, syntax: Syntax, line: int) -> Node:
        def text(start: int, end: int) -> Node:
            return ("literal", line, unescaped(self.source[start:end].decode().replace("\r\n", "\n"), line))

        parts, start = [], syntax.start_byte + 1
        for child in syntax.named_children:
            if child.type == "template_substitution":
                parts += [text(start, child.start_byte), self.read(parts_of(child)[0])]
                start = child.end_byte
        return ("template", line, [*parts, text(start, syntax.end_byte - 1)])

    def read_regex(self, syntax: Syntax, line: int) -> Node:
        pattern, _, flags = syntax.text.decode()[1:].rpartition("/")
        return ("new", line, "RegExp", [("literal", line, pattern), ("literal", line, flags)])

    def read_parenthesized_expression(self, syntax: Syntax, line: int) -> Node:
        return self.read(parts_of(syntax)[0])

    def read_sequence_expression(self, syntax: Syntax, line: int) -> Node:
        return ("sequence", line, [self.read(part) for part in parts_of(syntax)])

    def read_spread_element(self, syntax: Syntax, line: int) -> Node:
        return ("spread", line, self.read(parts_of(syntax)[0]))

    def read_array(self, syntax: Syntax, line: int) -> Node:
        hole = ("global", line, "undefined")
        return ("array", line, [hole if item is None else self.read(item) for item in _slots(syntax)])

    def read_object(self, syntax: Syntax, line: int) -> Node:
        entries: list[tuple[Any, Node]] = []
        for part in parts_of(syntax):
            kind = part.type
            if kind == "pair":
                entries.append((self.key(part.child_by_field_name("key"), defining=True), self.field(part, "value")))
            elif kind == "method_definition":
                key = self.key(part.child_by_field_name("name"), defining=True)
                entries.append((key, self.function(part, line_of(part))))
            else:
                entries.append((None if kind == "spread_element" else self.key(part, defining=True), self.read(part)))
        return ("object", line, entries)

    def key(self, syntax: Syntax, *, defining: bool = False) -> str | Node:
        kind = syntax.type
        if kind in ("computed_property_name", "string", "number"):
            return self.index(self.read(parts_of(syntax)[0] if kind[0] == "c" else syntax), defining=defining)
        return self._named(self.word(syntax), line_of(syntax), defining)

    def index(self, key: Node, *, defining: bool) -> str | Node:
        if key[0] == "literal" and type(key[2]) in (str, int):
            return self._named(str(key[2]), key[1], defining)
        self.names.computed_keys.append(key)
        return key

    def _named(self, key: str, line: int, defining: bool) -> str:
        if defining:
            self.names.keys_defined.add(key)
        return checked_key(key, line, defining=defining)

    def read_member_expression(self, syntax: Syntax, line: int, *, defining: bool = False) -> Node:
        if not defining and (name := self._static(syntax)):
            if name in library.ONLY_CALLED:
                raise unsupported(line, f"{name} as a value")
            return ("global", line, name)
        owner = self.field(syntax, "object")
        if index := syntax.child_by_field_name("index"):
            key = self.index(self.read(index), defining=defining)
        else:
            key = self.key(syntax.child_by_field_name("property"), defining=defining)
        return ("member", line, owner, key, _is_optional(syntax, owner))

    read_subscript_expression = read_member_expression

    def _static(self, syntax: Syntax) -> str | None:
        owner, name = syntax.child_by_field_name("object"), syntax.child_by_field_name("property")
        if name is None or owner.type != "identifier" or (group := owner.text.decode()) not in library.STATICS:
            return None
        if (member := self.word(name)) not in library.STATICS[group]:
            raise Refusal("unknown-function", line_of(syntax), f"{group}.{member} is not available in a plan.")
        return f"{group}.{member}"

    def _arguments(self, syntax: Syntax, line: int) -> list[Node]:
        given = syntax.child_by_field_name("arguments")
        if given is not None and given.type != "arguments":
            raise unsupported(line, "a tagged template")
        return [] if given is None else [self.read(part) for part in parts_of(given)]

    def read_call_expression(self, syntax: Syntax, line: int) -> Node:
        callee = syntax.child_by_field_name("function")
        spelled = _SPELLED_OUT.fullmatch(self.source, callee.start_byte, callee.end_byte)
        if spelled and (call := self._host_call(syntax, line, "".join(spelled[0].decode().split()))):
            return call
        if callee.type == "member_expression":
            server = callee.child_by_field_name("object")
            if server.type == "member_expression" and server.child_by_field_name("object").text == b"tools":
                return self._tool_call(syntax, line, server, callee)
            if name := self._static(callee):
                self.catchers += name in ("Promise.allSettled", "Promise.any", "Promise.race")
                return ("builtin", line, name, self._arguments(syntax, line))
        elif callee.type == "identifier" and callee.text == b"await":
            self._awaits.add(syntax.start_byte)
            operands = self._arguments(syntax, line)
            if not operands or any(operand[0] == "spread" for operand in operands):
                raise Refusal("syntax", line, "This is not valid JavaScript.")
            return operands[0] if len(operands) == 1 else ("sequence", line, operands)
        elif callee.type == "identifier" and (name := callee.text.decode()) in library.GLOBALS:
            if name not in library.FUNCTIONS and name not in library.CONSTRUCTORS:
                raise unsupported(line, f"{name}()")
            return ("builtin" if name in library.FUNCTIONS else "new", line, name, self._arguments(syntax, line))
        function, arguments = self.read(callee), self._arguments(syntax, line)
        if function[0] == "member" and isinstance(name := function[3], str):
            if not name.isdigit():
                self.names.methods_called.setdefault(name, line)
            self.catchers += name in ("catch", "finally") or (name == "then" and _may_be_several(arguments))
            optional = syntax.child_by_field_name("optional_chain") is not None
            method = ("method", line, function[2], name, arguments, optional, function[4])
            if "ocale" in name:
                self.localised.append(method)
            return method
        return ("call", line, function, arguments, _is_optional(syntax, function))

    def _host_call(self, syntax: Syntax, line: int, name: str) -> Node | None:
        """Read a call that `_SPELLED_OUT` matched, unless it is of something that the plan declared itself."""
        if name == "Object.prototype.hasOwnProperty.call":
            return ("builtin", line, "Object.hasOwn", self._arguments(syntax, line))
        if (owner := name.partition(".")[0]) in self.names.declared:
            return None
        if name not in library.HOST_FUNCTIONS | library.INTL_TYPES:
            raise Refusal("unknown-function", line, f"{name} is not available in a plan.")
        if name in library.INTL_TYPES:
            return self._host_object(syntax, line, name)
        self.names.host_globals_used.setdefault(owner, line)
        return ("builtin", line, name, self._arguments(syntax, line))

    def _host_object(self, syntax: Syntax, line: int, name: str) -> Node:
        self.names.host_globals_used.setdefault(name.partition(".")[0], line)
        made = ("new", line, name, self._arguments(syntax, line))
        if name in library.INTL_TYPES:
            self.localised.append(made)
        return made

    def _tool_call(self, syntax: Syntax, line: int, server: Syntax, tool: Syntax) -> Node:
        names = [checked_key(self.word(part.child_by_field_name("property")), line) for part in (server, tool)]
        arguments = self._arguments(syntax, line)
        if _may_be_several(arguments):
            raise Refusal("tool-form", line, f"A tool takes one object. {TOOLS_FORM}")
        if len(self.calls) >= MAX_CALLS:
            raise Refusal("too-complex", line, f"A plan calls tools in at most {MAX_CALLS} places.")
        self.calls.append(call := ("tool", line, ".".join(names), arguments[0] if arguments else ("object", line, [])))
        return call

    def read_new_expression(self, syntax: Syntax, line: int) -> Node:
        name = syntax.child_by_field_name("constructor").text.decode()
        if name in library.URL_TYPES | library.INTL_TYPES:
            return self._host_object(syntax, line, name)
        if name not in library.CONSTRUCTORS:
            known = ", ".join(sorted(library.CONSTRUCTORS | library.URL_TYPES | library.INTL_TYPES))
            raise unsupported(line, f"new {name[:40]}, but only new with {known}")
        return ("new", line, name, self._arguments(syntax, line))

    def read_await_expression(self, syntax: Syntax, line: int) -> Node:
        return ("await", line, self.read(parts_of(syntax)[0]))

    def read_unary_expression(self, syntax: Syntax, line: int) -> Node:
        operator, operand = syntax.child_by_field_name("operator").type, self.field(syntax, "argument")
        if operator == "delete" and operand[0] != "member":
            raise unsupported(line, "delete, except on a property")
        if operator == "-" and operand[0] == "literal" and type(operand[2]) in (int, float) and operand[2]:
            return ("literal", line, -operand[2])
        return ("delete", line, operand) if operator == "delete" else ("unary", line, operator, operand)

    def read_binary_expression(self, syntax: Syntax, line: int) -> Node:
        operator, left = syntax.child_by_field_name("operator").type, self.field(syntax, "left")
        if operator == "instanceof":
            if (name := syntax.child_by_field_name("right").text.decode()) not in library.CONSTRUCTORS | {"Object"}:
                raise unsupported(line, "instanceof, except with a built-in type")
            return ("binary", line, operator, left, ("global", line, name))
        kind = "logical" if operator in ("&&", "||", "??") else "binary"
        return (kind, line, operator, left, self.field(syntax, "right"))

    def read_ternary_expression(self, syntax: Syntax, line: int) -> Node:
        return ("choice", line, *(self.field(syntax, name) for name in ("condition", "consequence", "alternative")))

    def read_assignment_expression(self, syntax: Syntax, line: int) -> Node:
        return ("assign", line, self.pattern(syntax.child_by_field_name("left"), ""), self.field(syntax, "right"))

    def read_augmented_assignment_expression(self, syntax: Syntax, line: int) -> Node:
        target, operator = self._place(syntax, "left"), syntax.child_by_field_name("operator").type
        return ("update", line, target, operator, self.field(syntax, "right"), False)

    def read_update_expression(self, syntax: Syntax, line: int) -> Node:
        operator = syntax.child_by_field_name("operator")
        target = self._place(syntax, "argument")
        return ("update", line, target, operator.type, None, operator.start_byte == syntax.start_byte)

    def _place(self, syntax: Syntax, field: str) -> Node:
        target = self.pattern(syntax.child_by_field_name(field), "")
        if target[0] not in ("variable", "member"):
            raise unsupported(target[1], "a pattern here")
        return target

    def pattern(self, syntax: Syntax, keyword: str) -> Node:
        """Read a pattern. With a `keyword`, its names are declared; without, they are assigned to."""
        self.descend(line := line_of(syntax))
        node = self._pattern(syntax, syntax.type, line, keyword)
        self.depth -= 1
        return node

    def _pattern(self, syntax: Syntax, kind: str, line: int, keyword: str) -> Node:
        if kind in ("identifier", "shorthand_property_identifier_pattern"):
            name = self.word(syntax)
            if keyword:
                self.names.declare(name, line, keyword)
            return self.names.refer(name, line)
        if kind in ("member_expression", "subscript_expression") and not keyword:
            return self.read_member_expression(syntax, line, defining=True)
        if kind in ("assignment_pattern", "object_assignment_pattern"):
            target = self.pattern(syntax.child_by_field_name("left"), keyword)
            return ("default", line, target, self.field(syntax, "right"))
        if kind == "rest_pattern":
            return ("spread", line, self.pattern(parts_of(syntax)[0], keyword))
        if kind == "array_pattern":
            return ("items", line, [None if item is None else self.pattern(item, keyword) for item in _slots(syntax)])
        if kind == "object_pattern":
            return ("fields", line, [self._field_pattern(part, keyword) for part in parts_of(syntax)])
        raise unsupported(line, f"{kind.replace('_', ' ')} as a target")

    def _field_pattern(self, syntax: Syntax, keyword: str) -> tuple[Any, Node]:
        if syntax.type == "pair_pattern":
            key = self.key(syntax.child_by_field_name("key"))
            return key, self.pattern(syntax.child_by_field_name("value"), keyword)
        named = syntax.child_by_field_name("left") or syntax
        return None if syntax.type == "rest_pattern" else self.key(named), self.pattern(syntax, keyword)


def _may_be_several(arguments: list[Node]) -> bool:
    return len(arguments) > 1 or any(argument[0] == "spread" for argument in arguments)


def _is_continued(link: Syntax) -> bool:
    """Tell whether another link of the same chain follows."""
    return link.parent.type in _LINKS and link.parent.start_byte == link.start_byte


def _is_optional(syntax: Syntax, before: Node) -> bool:
    """Tell whether a link of a chain is optional.

    Every link after a `?.` is made optional too, so that each can be written out by itself.
    """
    if syntax.child_by_field_name("optional_chain") is not None:
        return True
    if before[0] not in ("member", "method", "call"):
        return False
    chained = syntax.child_by_field_name(_LINKS[syntax.type]).type in _LINKS
    return chained and (before[-1] or (before[0] == "method" and before[5]))


def _slots(syntax: Syntax) -> list[Syntax]:
    """Return an array's items, with None for a hole."""
    slots: list[Syntax] = []
    item = None
    for child in syntax.children:
        if (kind := child.type) == ",":
            slots.append(item)
            item = None
        elif kind not in ("[", "]", "comment"):
            item = child
    return slots if item is None else [*slots, item]
