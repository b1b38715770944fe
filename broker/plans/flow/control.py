"""Tracks what decides whether a step runs at all: conditions, jumps and errors."""

from dataclasses import dataclass, field
from typing import Any

from broker.plans.flow.heap import NOTHING, Cell, Heap, Thing, Value, Way, as_condition, marks_on, things_in
from broker.plans.language.tree import Node

FAILURE = "\0failure"


@dataclass(slots=True, eq=False)
class Frame:
    """One function, as called by one chain of calls."""

    outer: "Frame | None"
    depth: int
    entry_guard: Value = NOTHING
    """What decided the call itself, which its result need not record."""
    cells: dict[Any, Cell] = field(default_factory=dict)
    things: dict[Any, Thing] = field(default_factory=dict)
    called: "dict[Any, Frame]" = field(default_factory=dict)

    def cell(self, key: Any) -> Cell:
        return self.cells.get(key) or self.cells.setdefault(key, Cell())


@dataclass(slots=True, eq=False)
class Region:
    """A stretch of the script that can be left early. `left` marks what decided that, so far."""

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

    def make(self, node: Node, kind: str, part: str = "") -> Thing:
        key = (id(node), kind, part)
        return self.frame.things.get(key) or self.frame.things.setdefault(key, Thing(kind))

    def holding(self, node: Node, kind: str, members: Value, shape: Value = NOTHING, part: str = "") -> Value:
        thing = self.make(node, kind, part)
        self.put(thing.other, members)
        self.put(thing.shape, shape)
        return frozenset([thing])

    def opaque(self, node: Node, marks: Value) -> Value:
        """Make text, a number or a tree of new objects, made from what bears these marks."""
        return marks | self.holding(node, "data", frozenset([self.make(node, "data")]))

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

    def settle(self, value: Value) -> tuple[Value, Value, Value]:
        """Return what awaiting a value gives, what it may throw, and the marks on whether it does."""
        found, errors, failed = set(), NOTHING, NOTHING
        seen, waiting = set(value), list(value)
        while waiting:
            atom = waiting.pop()
            if type(atom) is Thing and atom.kind == "promise":
                errors |= self.get(self.field(atom, FAILURE))
                failed |= self.get(atom.shape) | marks_on(value)
                waiting += (inner := self.get(atom.other) - seen)
                seen |= inner
                if any(type(nested) is Thing and nested.kind == "promise" for nested in inner):
                    failed |= marks_on(inner)
            else:
                found.add(atom)
        return frozenset(found), errors, failed

    def wait_for(self, value: Value) -> Value:
        result, errors, failed = self.settle(value)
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
            self.put(thing.shape, decided | self.marks_in(value) if resizes else decided)
            cell = thing.other if key is None or resizes else self.field(thing, key)
            self.put(cell, value | decided, f".{key}" if key else "an item")
