"""Tracks what decides whether a step runs at all: conditions, jumps and errors."""

from dataclasses import dataclass, field
from typing import Any

from broker.plans.flow.heap import NOTHING, Cell, Heap, Thing, Value, Way, as_condition, marks_on, things_in
from broker.plans.language.library import CHAINING
from broker.plans.language.tree import Node

FAILURE = "\0failure"


@dataclass(slots=True, eq=False)
class Frame:
    """Represents one function, as called by one chain of calls."""

    outer: "Frame | None"
    depth: int
    entry_guard: Value = NOTHING
    """What decided the call itself, which its result need not record."""
    cells: dict[Any, Cell] = field(default_factory=dict)
    things: dict[Any, Thing] = field(default_factory=dict)
    called: "dict[Any, Frame]" = field(default_factory=dict)
    is_awaited: bool = False
    """Its caller does nothing else until its result is settled."""
    is_concurrent: bool = False
    """What follows an `await` in it may run before or after other code."""

    def cell(self, key: Any) -> Cell:
        return self.cells.get(key) or self.cells.setdefault(key, Cell())


@dataclass(slots=True, eq=False)
class Region:
    """Represents a stretch of the script that can be left early. `left` marks what decided that, so far."""

    kind: str
    label: str = ""
    left: Value = NOTHING
    again: Cell | None = None
    """For what repeats: leaving it also decides the steps that stand earlier in it."""
    errors: Cell | None = None
    failed: Cell | None = None
    shared: bool = False
    """A function that is called from several places."""
    catches: bool = False
    goes_on: bool = False
    """The plan may continue after an error that is caught here."""


class Control(Heap):
    def __init__(self) -> None:
        super().__init__()
        self.frame = Frame(None, 0)
        self.regions: list[Region] = []
        self.thrown = Cell()
        """The marks on any `throw` of the script's own, which may reach an `await` as a rejection."""
        self.engine_error = frozenset([Thing("data")])
        self.guard = NOTHING
        """The marks on whether the present step runs."""
        self.timing = Cell()
        """The marks on when waiting code goes on, and so on the order in which concurrent code runs."""
        self.has_forked = self.forks_in_a_loop = False
        self.awaited: set[tuple[int, Frame]] = set()
        """The calls whose result is awaited at once, by the id of their node."""
        self.gathered: set[tuple[int, Frame]] = set()
        """The calls that stand in a `Promise.all` which is awaited at once."""
        self.catches = False

    def make(self, node: Node, kind: str, part: str = "") -> Thing:
        key = (id(node), kind, part)
        return self.frame.things.get(key) or self.frame.things.setdefault(key, Thing(kind))

    def holding(self, node: Node, kind: str, members: Value, shape: Value = NOTHING, part: str = "") -> Value:
        thing = self.make(node, kind, part)
        if shape:
            self.put(thing.shape, shape)
        self.put(thing.other, members | shape if shape and kind != "promise" else members)
        return frozenset([thing])

    def opaque(self, node: Node, marks: Value) -> Value:
        """Make text, a number or a tree of new objects, made from what bears these marks."""
        tree = self.make(node, "data")
        itself = frozenset([tree])
        self.put(tree.other, itself)
        return marks | itself

    def stored_guard(self) -> Value:
        return as_condition(self.guard) if self.guard else NOTHING

    def depend_on(self, value: Value) -> Value:
        marks = as_condition(marks_on(value), self.line) if value else NOTHING
        self.guard |= marks
        return marks

    def rejoin(self, guard: Value) -> None:
        self.guard = guard.union(*[region.left for region in self.regions])

    def begin_loop(self, node: Node, kind: str = "loop") -> Region:
        again = self.frame.cell((id(node), "again"))
        self.regions.append(region := Region(kind, again=again))
        self.guard |= self.get(again)
        return region

    def end(self, guard: Value) -> None:
        self.regions.pop()
        self.rejoin(guard)

    def repeating(self) -> bool:
        return any(region.again for region in self.regions)

    def leave(self, region: Region, marks: Value) -> None:
        region.left |= marks
        if region.again:
            self.put(region.again, marks)

    def jump(self, kinds: tuple[str, ...], label: str = "") -> None:
        for region in reversed(self.regions):
            self.leave(region, self.guard)
            if region.kind in kinds and region.label == label:
                return

    def throw(self, error: Value, marks: Value, *, deliberate: bool = False) -> None:
        """Follow an error that `marks` may cause.

        One that ends the plan is followed only if it was thrown on purpose, or steered from code that repeats:
        otherwise every use of a result would decide all that comes after it.
        """
        marks |= self.guard
        if not marks and not error:
            return
        if deliberate:
            self.put(self.thrown, frozenset([m for m in marks if m.way == Way.CONDITION]))
        passed = []
        for region in reversed(self.regions):
            passed.append(region)
            if region.errors and region.failed:
                self.put(region.errors, error)
                self.put(region.failed, marks)
            if region.catches:
                break
        if not (deliberate or any(region.goes_on for region in passed)):
            repeatable = any(region.again or region.shared for region in self.regions)
            marks = frozenset([m for m in marks - self.guard if m.way == Way.CONDITION]) if repeatable else NOTHING
        if marks:
            marks = frozenset([m for m in marks if m.way == Way.OUTCOME]) | as_condition(
                frozenset([m for m in marks if m.way != Way.OUTCOME]), self.line
            )
            for region in passed:
                self.leave(region, marks)
            self.guard |= marks

    def may_fail(self, marks: Value) -> None:
        """Follow an error that the engine may raise. The engine's own errors can quote the value that caused them."""
        if len(self.regions) > 1:
            self.throw(marks, marks)

    def fork(self) -> None:
        """Note that code starts here which runs beside its caller."""
        self.has_forked = True
        if not self.forks_in_a_loop and self.repeating():
            self.forks_in_a_loop = self.unsettled = True

    def delay(self, marks: Value) -> None:
        """Note that these marks decide how long something waits. That shows only to code that runs meanwhile."""
        if marks and (self.has_forked or (self.forks_in_a_loop and self.repeating())):
            self.put(self.timing, as_condition(frozenset([m for m in marks if m.way != Way.OUTCOME]), self.line))

    def expect(self, node: Node) -> None:
        """Note that an expression's value is awaited at once, so that the calls which make it start no other thread."""
        if node[0] == "call" or node[0] == "method":
            self.awaited.add((id(node), self.frame))
            is_link = node[0] == "method" and node[3] in CHAINING
            if is_link and all(handler[0] in ("function", "global") for handler in node[4]):
                self.expect(node[2])
        elif node[0] == "builtin" and node[2] == "Promise.all" and node[3] and node[3][0][0] == "array":
            self.gathered.update((id(item), self.frame) for item in node[3][0][2])

    def settle(self, value: Value) -> tuple[Value, Value, Value]:
        """Return what awaiting a value gives, what it may throw, and the marks on whether it does."""
        found, errors, failed = set(), NOTHING, NOTHING
        seen, waiting = set(value), list(value)
        while waiting:
            atom = waiting.pop()
            if type(atom) is Thing and atom.kind == "promise":
                errors |= self.get(self.field(atom, FAILURE))
                failed |= self.get(atom.shape) | marks_on(value)
                self.delay(failed if self.catches else marks_on(value))
                waiting += (inner := self.get(atom.other) - seen)
                seen |= inner
                if any(type(nested) is Thing and nested.kind == "promise" for nested in inner):
                    failed |= marks_on(inner)
                    self.delay(marks_on(inner))
            else:
                found.add(atom)
        return frozenset(found), errors, failed

    def wait_for(self, value: Value) -> Value:
        result, errors, failed = self.settle(value)
        self.delay(self.guard)
        if self.frame.is_concurrent and (timing := self.get(self.timing)):
            for region in reversed(self.regions):
                self.leave(region, timing)
                if region.kind == "function":
                    break
            self.guard |= timing
        self.throw(errors, failed)
        if decided := self.get(self.thrown) & failed:
            self.throw(errors, decided, deliberate=True)
        return result

    def promise(self, node: Node, result: Value, errors: Value, failed: Value) -> Value:
        self.put(self.field(self.make(node, "promise"), FAILURE), errors)
        return self.holding(node, "promise", result, failed)

    def write(self, owner: Value, key: str | None, value: Value, key_marks: Value = NOTHING) -> None:
        """Store a value under an object's key. With no `key`, it is stored under one that is not known."""
        decided = marks_on(owner) | key_marks | self.stored_guard()
        for thing in things_in(owner):
            resizes = thing.kind in ("array", "data", "regexp") and key in (None, "length", "lastIndex")
            changes_all = resizes or thing.kind == "url"
            marks = decided | self.marks_in(value) if changes_all else decided
            self.put(thing.shape, marks)
            cell = thing.other if key is None or changes_all else self.field(thing, key)
            self.put(cell, value | marks, f".{key}" if key else "an item")
