"""Writes the program that the engine runs from the tree that was analysed, and never from the agent's text.

Every operation is bracketed and every variable has a name of its own, so the engine cannot group or bind it in
another way. `$$key`, `$$newKey` and `$$own` are the guards of `engine/prelude.js`.
"""

import json
from typing import Any

from broker.plans.language.tree import Node, Script


def program_of(script: Script) -> str:
    return "\n".join(map(_statement, script.body[2]))


def _chained(optional: bool) -> str:
    return "?." if optional else ""


def _block(node: Node) -> str:
    return "{" + "".join(map(_statement, node[2] if node[0] == "block" else [node])) + "}"


def _statement(node: Node) -> str:
    match node[0], *node[2:]:
        case "block", _:
            return _block(node)
        case "expression", value:
            return f"{_value(value)};"
        case "declare", keyword, declared:
            parts = (_target(target) + (f" = {_value(value)}" if value else "") for target, value in declared)
            return f"{keyword} {', '.join(parts)};"
        case "hoisted", name, function:
            return _function(function, name)
        case "if", test, then, otherwise:
            return f"if ({_value(test)}) {_block(then)}" + (f" else {_block(otherwise)}" if otherwise else "")
        case "for", start, test, step, body:
            first = _statement(start) if start and start[0] == "declare" else f"{_value(start)};"
            return f"for ({first} {_value(test)}; {_value(step)}) {_block(body)}"
        case "do", _, test, _, body:
            return f"do {_block(body)} while ({_value(test)});"
        case "each", keyword, target, operator, over, body, awaited:
            loop = "for await" if awaited else "for"
            return f"{loop} ({keyword} {_target(target)} {operator} {_value(over)}) {_block(body)}"
        case "switch", subject, cases:
            arms = (
                (f"case {_value(test)}:" if test else "default:") + "".join(map(_statement, statements))
                for test, statements in cases
            )
            return f"switch ({_value(subject)}) {{{''.join(arms)}}}"
        case "labelled", label, body:
            return f"{label}: {_statement(body)}"
        case "jump", keyword, label:
            return f"{keyword} {label};"
        case (("return" | "throw") as keyword, value):
            return f"{keyword} {_value(value)};"
        case "try", body, caught, handler, last, _:
            catch = f" catch {f'({_target(caught)})' if caught else ''}{_block(handler)}" if handler else ""
            return f"try {_block(body)}{catch}" + (f" finally {_block(last)}" if last else "")
    raise AssertionError(node[0])


def _function(node: Node, name: Node | None) -> str:
    parameters = ", ".join(map(_target, node[2][2]))
    return f"{'async ' if node[4] else ''}function {_target(name) if name else ''}({parameters}) {_block(node[3])}"


def _key(key: Any, guard: str) -> str:
    return f"[{json.dumps(key)}]" if isinstance(key, str) else f"[{guard}({_value(key)})]"


def _target(node: Node) -> str:
    match node[0], *node[2:]:
        case "variable", reference:
            return f"{reference.name}${reference.variable.number}"
        case "member", owner, key, _:
            return f"({_value(owner)}){_key(key, '$$newKey')}"
        case "default", target, value:
            return f"{_target(target)} = {_value(value)}"
        case "spread", target:
            return f"...{_target(target)}"
        case "items", items:
            return f"[{', '.join(_target(item) if item else '' for item in items)}]"
        case "fields", fields:
            parts = (("" if key is None else f"{_key(key, '$$key')}: ") + _target(target) for key, target in fields)
            return f"{{{', '.join(parts)}}}"
    raise AssertionError(node[0])


def _list(nodes: list[Node]) -> str:
    return ", ".join(map(_value, nodes))


def _value(node: Node | None) -> str:
    if node is None:
        return ""
    match node[0], *node[2:]:
        case "literal", value:
            return f"({json.dumps(value)})"
        case "global", name:
            return str(name)
        case "variable", _:
            return _target(node)
        case "template", parts:
            return f'"".concat({_list(parts)})'
        case "sequence", parts:
            return f"({_list(parts)})"
        case "spread", value:
            return f"...{_value(value)}"
        case "array", items:
            return f"[{_list(items)}]"
        case "object", entries:
            fields = (("" if key is None else f"{_key(key, '$$newKey')}: ") + _value(value) for key, value in entries)
            return f"({{{', '.join(fields)}}})"
        case "function", *_:
            return f"({_function(node, node[5])})"
        case "member", owner, key, optional:
            read = f"({_value(owner)}{_chained(optional)}{_key(key, '$$key')})"
            return read if isinstance(key, str) else f"$$own{read}"
        case "method", owner, name, arguments, optional_call, optional:
            method = f"{_value(owner)}{_chained(optional)}[{json.dumps(name)}]"
            return f"({method}{_chained(optional_call)}({_list(arguments)}))"
        case "call", function, arguments, optional:
            return f"((0, {_value(function)}){_chained(optional)}({_list(arguments)}))"
        case "builtin", name, arguments:
            return f"{name}({_list(arguments)})"
        case "new", name, arguments:
            return f"(new {name}({_list(arguments)}))"
        case "tool", name, arguments:
            return f"tools.{name}({_value(arguments)})"
        case "await", value:
            return f"(await {_value(value)})"
        case "delete", place:
            return f"(delete {_value(place[2])}{_chained(place[4])}{_key(place[3], '$$key')})"
        case "unary", operator, value:
            return f"({operator} {_value(value)})"
        case (("binary" | "logical"), operator, left, right):
            return f"({_value(left)} {operator} {_value(right)})"
        case "choice", test, then, otherwise:
            return f"({_value(test)} ? {_value(then)} : {_value(otherwise)})"
        case "assign", target, value:
            return f"({_target(target)} = {_value(value)})"
        case "update", target, operator, value, prefix:
            return f"({operator}{_target(target)})" if prefix else f"({_target(target)} {operator} {_value(value)})"
    raise AssertionError(node[0])
