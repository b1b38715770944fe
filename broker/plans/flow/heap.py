"""Holds what the analysis knows of values. A value is a set: the marks on it, and the objects that it may be.

Cells only grow, and take no account of order. So the result holds for any order in which callbacks and promises run.
"""

from enum import IntEnum
from typing import Any

from broker.plans.language.library import METHODS, OF_PARAMETERS
from broker.plans.language.tree import Refusal
from broker.plans.limits import MAX_ANALYSIS_STEPS

Value = frozenset[Any]
NOTHING: Value = frozenset()
PURE = "a built-in function that only computes"
METHOD = "a built-in method, taken from its object"
Trail = tuple[tuple[int, str], ...]


class Way(IntEnum):
    DATA = 0
    CONDITION = 1
    OUTCOME = 2
    """This mark carries only whether the call succeeded."""


_WAYS = len(Way)


class Mark(int):
    """Stands for the result of one tool call in the script.

    Its trail is not part of its identity, so the analysis ends.
    """

    trail: Trail

    @property
    def site(self) -> int:
        return self // _WAYS

    @property
    def way(self) -> int:
        return self % _WAYS


def mark(site: int, way: int, trail: Trail) -> Mark:
    made = Mark(site * _WAYS + way)
    made.trail = trail
    return made


def marks_on(value: Value) -> Value:
    return frozenset([atom for atom in value if type(atom) is Mark]) if value else NOTHING


def as_condition(marks: Value, line: int = 0) -> Value:
    step = ((line, "a condition"),) if line else ()
    return frozenset([m if m.way == Way.CONDITION else mark(m.site, Way.CONDITION, m.trail + step) for m in marks])


class Cell:
    __slots__ = ("read_in", "value")

    def __init__(self) -> None:
        self.value, self.read_in = NOTHING, 0


class Thing:
    """Stands for every object made at one place in the script, by one chain of calls.

    `other` holds what lies under keys that are not known, and `shape` the marks on which keys there are. Which keys
    there are also decides what any one of them gives, so whatever marks the shape marks the cells concerned too. A
    promise keeps its value in `other` and its error in the field `FAILURE`; `shape` marks whether it fails.
    """

    __slots__ = ("closure", "fields", "keys_read_in", "kind", "other", "shape")

    def __init__(self, kind: str) -> None:
        self.kind, self.other, self.shape, self.keys_read_in = kind, Cell(), Cell(), 0
        self.fields: dict[str, Cell] = {}
        self.closure: Any = None


def things_in(value: Value) -> list[Thing]:
    return [atom for atom in value if type(atom) is Thing]


class Heap:
    def __init__(self) -> None:
        self.round, self.steps, self.line = 0, 0, 1
        self.unsettled = True
        """A cell grew after it was read in this round."""

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_ANALYSIS_STEPS:
            raise Refusal("too-complex", self.line, f"The analysis stops after {MAX_ANALYSIS_STEPS:,} steps.")

    def get(self, cell: Cell) -> Value:
        cell.read_in = self.round
        self.steps += len(cell.value) >> 2
        return cell.value

    def put(self, cell: Cell, value: Value, name: str = "") -> None:
        if value <= cell.value:
            return
        new = value - cell.value
        if name:
            step = ((self.line, name),)
            new = frozenset([mark(a.site, a.way, a.trail[:30] + step) if type(a) is Mark else a for a in new])
        cell.value |= new
        if cell.read_in == self.round:
            self.unsettled = True

    def field(self, thing: Thing, key: str) -> Cell:
        if (cell := thing.fields.get(key)) is None:
            cell = thing.fields[key] = Cell()
            cell.read_in = thing.keys_read_in
        return cell

    def read(self, value: Value, key: str) -> Value:
        found: set[Any] = set()
        if key in METHODS and (key not in OF_PARAMETERS or any(thing.kind == "url" for thing in things_in(value))):
            found.add(METHOD)
        for atom in value:
            if type(atom) is not Thing:
                found.add(atom)
                continue
            found |= self.get(self.field(atom, key))
            if key in ("length", "size"):
                found |= self.get(atom.shape)
            if key != "length" or atom.kind != "array":
                found |= self.get(atom.other)
        self.spend(len(value))
        return frozenset(found)

    def shape(self, value: Value) -> Value:
        return marks_on(value).union(*[self.get(thing.shape) for thing in things_in(value)])

    def members(self, value: Value) -> Value:
        """Return whatever lies under any of a value's keys."""
        found: set[Any] = set()
        for atom in value:
            if type(atom) is Thing:
                atom.keys_read_in = self.round
                found.update(self.get(atom.other), self.get(atom.shape), *map(self.get, atom.fields.values()))
                self.spend(1 + len(atom.fields))
            else:
                found.add(atom)
        return frozenset(found)

    def reachable(self, value: Value) -> Value:
        waiting = things_in(value)
        if not waiting:
            return value
        found = set(value)
        for thing in waiting:
            thing.keys_read_in = self.round
            self.spend(1 + len(thing.fields))
            for cell in (thing.other, thing.shape, *thing.fields.values()):
                if not self.get(cell) <= found:
                    waiting += things_in(cell.value - found)
                    found |= cell.value
        return frozenset(found)

    def marks_in(self, value: Value) -> Value:
        """Return the marks on all that turning a value into text can show."""
        return marks_on(self.reachable(value)) if value else NOTHING
