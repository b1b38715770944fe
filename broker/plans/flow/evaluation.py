"""Models how data moves through expressions and patterns."""

from typing import Any

from broker.plans.flow.builtins import Arguments, Builtins
from broker.plans.flow.heap import METHOD, NOTHING, PURE, Cell, Value, Way, as_condition, marks_on, things_in
from broker.plans.language import library
from broker.plans.language.tree import Node

_PURE = frozenset([PURE])


class Evaluation(Builtins):
    def __init__(self) -> None:
        super().__init__()
        self.births: dict[Cell, Cell] = {}
        """What decides whether a variable's declaration was reached. If it was not, reading it fails."""
        self.resolved: dict[int, tuple[int, bool]] = {}
        """For each call of a value: its line, and whether any function was found there."""

    def visit(self, node: Node) -> Any:
        self.steps += 1
        return getattr(self, "on_" + node[0])(node)

    def variable(self, node: Node) -> Cell:
        variable, frame = node[2].variable, self.frame
        while frame.depth > variable.depth and frame.outer:
            frame = frame.outer
        return frame.cell(variable)

    def on_literal(self, node: Node) -> Value:
        return NOTHING

    def on_global(self, node: Node) -> Value:
        return NOTHING if node[2] in library.CONSTANTS else _PURE

    def on_variable(self, node: Node) -> Value:
        cell = self.variable(node)
        if len(self.regions) > 1 and (decided := self.get(self.births.setdefault(cell, Cell())) - self.guard):
            self.may_fail(decided)
        return self.get(cell)

    def text_of(self, *nodes: Node) -> Value:
        marks = self.marks_in(NOTHING.union(*[self.visit(node) for node in nodes]))
        self.may_fail(marks)
        return marks

    def on_template(self, node: Node) -> Value:
        return self.text_of(*node[2])

    def on_binary(self, node: Node) -> Value:
        if node[2] in ("===", "!=="):
            return marks_on(self.visit(node[3]) | self.visit(node[4]))
        return self.text_of(node[3], node[4])

    def on_unary(self, node: Node) -> Value:
        return marks_on(self.visit(node[3])) if node[2] in ("!", "typeof", "void") else self.text_of(node[3])

    def on_sequence(self, node: Node) -> Value:
        values: list[Value] = [self.visit(part) for part in node[2]]
        return values[-1]

    def depending(self, test: Value, *branches: Node | None) -> Value:
        guard = self.guard
        result = self.depend_on(test)
        for branch in branches:
            result |= (branch and self.visit(branch)) or NOTHING
        self.rejoin(guard)
        return result

    def on_logical(self, node: Node) -> Value:
        left: Value = self.visit(node[3])
        return left | self.depending(left, node[4])

    def on_choice(self, node: Node) -> Value:
        return self.depending(self.visit(node[2]), node[3], node[4])

    def arguments(self, nodes: list[Node]) -> Arguments:
        placed, spread = [], None
        for node in nodes:
            if node[0] == "spread":
                spread = (spread or NOTHING) | self.each_of(node, self.visit(node[2]))
            elif spread is None:
                placed.append(self.visit(node))
            else:
                spread |= self.visit(node)
        return Arguments(placed, spread or NOTHING)

    def array_of(self, node: Node, given: Arguments) -> Value:
        array = self.make(node, "array")
        for position, value in enumerate(given.placed):
            self.put(self.field(array, str(position)), value)
        return self.holding(node, "array", given.spread, marks_on(given.spread))

    def on_array(self, node: Node) -> Value:
        return self.array_of(node, self.arguments(node[2]))

    def on_object(self, node: Node) -> Value:
        made = self.make(node, "object")
        for key, entry in node[2]:
            if isinstance(key, str):
                self.put(self.field(made, key), self.visit(entry))
            elif key is not None:
                marks = self.text_of(key)
                self.holding(node, "object", self.visit(entry) | marks, marks)
            else:
                source = self.visit(entry[2])
                self.holding(node, "object", marks_on(source), self.shape(source))
                for thing in things_in(source):
                    thing.keys_read_in = self.round
                    self.put(made.other, self.get(thing.other))
                    self.spend(len(thing.fields))
                    for name, cell in list(thing.fields.items()):
                        self.put(self.field(made, name), self.get(cell))
        return frozenset([made])

    def lookup(self, owner: Value, key: str | Node) -> Value:
        self.may_fail(marks_on(owner))
        if isinstance(key, str):
            return self.read(owner, key)
        marks = self.text_of(key)
        return self.members(owner) | as_condition(marks) | marks

    def on_member(self, node: Node) -> Value:
        owner, guard = self.visit(node[2]), self.guard
        if not node[4]:
            return self.lookup(owner, node[3])
        if isinstance(node[3], str):
            return self.read(owner, node[3])
        self.depend_on(owner)
        found = self.lookup(owner, node[3])
        self.rejoin(guard)
        return found

    def bind(self, target: Node, value: Value, *, fresh: bool) -> None:
        """Assign a value to a variable or a pattern.

        A `fresh` variable is seen only by steps under the same conditions, so it does not record them.
        """
        kind = target[0]
        if kind == "variable":
            self.line = target[1]
            if fresh and (skipped := NOTHING.union(*[region.left for region in self.regions])):
                decided = frozenset(mark for mark in skipped if mark.way == Way.CONDITION)
                self.put(self.births.setdefault(self.variable(target), Cell()), decided)
            self.put(self.variable(target), value if fresh else value | self.stored_guard(), target[2].name)
        elif kind == "member":
            self._store(target, value)
        elif kind == "default":
            self.bind(target[2], value | self.depending(value, target[3]), fresh=fresh)
        elif kind == "items":
            self.may_fail(marks_on(value))
            ordered = all(thing.kind == "array" for thing in things_in(value))
            for position, item in enumerate(target[2]):
                if item and item[0] == "spread":
                    rest = self.holding(item, "array", self.each_of(target, value), self.shape(value))
                    self.bind(item[2], rest, fresh=fresh)
                elif item:
                    found = self.read(value, str(position)) if ordered else self.each_of(target, value)
                    self.bind(item, found, fresh=fresh)
        else:
            for key, item in target[2]:
                if key is None:
                    self.may_fail(marks_on(value))
                    self.bind(
                        item[2], self.holding(item, "object", self.members(value), self.shape(value)), fresh=fresh
                    )
                else:
                    unguarded = NOTHING if isinstance(key, str) else frozenset([METHOD])
                    self.bind(item, self.lookup(value, key) | unguarded, fresh=fresh)

    def _store(self, place: Node, value: Value) -> None:
        owner, key = self.visit(place[2]), place[3]
        key_marks = NOTHING if isinstance(key, str) else self.text_of(key)
        self.line = place[1]
        is_checked = type(key) is tuple or key == "length" or key in library.URL_FIELDS
        self.may_fail(marks_on(owner) | (self.marks_in(value) if is_checked else NOTHING))
        self.write(owner, key if isinstance(key, str) else None, value, key_marks)

    def on_assign(self, node: Node) -> Value:
        value: Value = self.visit(node[3])
        self.bind(node[2], value, fresh=False)
        return value

    def on_update(self, node: Node) -> Value:
        if node[3] not in ("&&=", "||=", "??="):
            value = self.text_of(node[2], node[4]) if node[4] else self.text_of(node[2])
            self.bind(node[2], value, fresh=False)
            return value
        old, guard = self.visit(node[2]), self.guard
        value = self.depend_on(old) | self.visit(node[4])
        self.bind(node[2], value, fresh=False)
        self.rejoin(guard)
        return value | old

    def on_delete(self, node: Node) -> Value:
        guard = self.guard
        decided = self.depend_on(self.visit(node[2]))
        self._store(node[2], NOTHING)
        self.rejoin(guard)
        return decided

    def on_await(self, node: Node) -> Value:
        self.expect(node[2])
        return self.wait_for(self.visit(node[2]))

    def on_function(self, node: Node) -> Value:
        function = self.make(node, "function")
        function.closure = (node, self.frame)
        value = frozenset([function])
        if node[5]:
            self.bind(node[5], value, fresh=True)
        return value

    def on_call(self, node: Node) -> Value:
        function, guard = self.visit(node[2]), self.guard
        found = _is_callable(function)
        self.resolved[id(node)] = (node[1], found or node[4] or self.resolved.get(id(node), (0, False))[1])
        if node[4]:
            self.depend_on(function)
        result = self.invoke(node, function, self.arguments(node[3]))
        self.rejoin(guard)
        return result

    def on_method(self, node: Node) -> Value:
        owner, name, guard = self.visit(node[2]), node[3], self.guard
        own = NOTHING.union(
            *[self.get(self.field(t, name)) | self.get(t.other) for t in things_in(owner) if _has(t, name)]
        )
        if node[5] or node[6]:
            self.depend_on(owner | own)
        given = self.arguments(node[4])
        self.line = node[1]
        self.may_fail(marks_on(owner))
        result = marks_on(owner)
        if METHOD in own or _is_callable(own):
            result |= self.invoke(node, own | marks_on(owner), given)
        if name in library.METHODS:
            result |= self.method(node, owner, name, given)
        self.rejoin(guard)
        return result

    def on_builtin(self, node: Node) -> Value:
        return self.builtin(node, node[2], self.arguments(node[3]))

    def on_new(self, node: Node) -> Value:
        return self.construct(node, node[2], self.arguments(node[3]))


def _is_callable(value: Value) -> bool:
    return PURE in value or any(thing.closure for thing in things_in(value))


def _has(thing: Any, name: str) -> bool:
    """Tell whether an object may have its own value under a name.

    Prototypes are frozen, so nothing can be given its own version of a method that it inherits.
    """
    return name not in library.INHERITED.get(thing.kind, ())
