"""Models how data moves through each built-in function of `language/library.py`."""

from typing import NamedTuple

from broker.plans.flow.control import Control, Region
from broker.plans.flow.heap import METHOD, NOTHING, PURE, Value, as_condition, marks_on, things_in
from broker.plans.language import library
from broker.plans.language.tree import Node

_CALLING_BACK = ("replace", "replaceAll", "JSON.parse", "JSON.stringify", "")


class Arguments(NamedTuple):
    placed: list[Value]
    spread: Value = NOTHING
    """What may stand at any later position, and the marks on how many there are."""

    def at(self, position: int) -> Value:
        return self.placed[position] if position < len(self.placed) else self.spread

    def all(self) -> Value:
        return self.spread.union(*self.placed)


class Builtins(Control):
    def invoke(self, node: Node, function: Value, given: Arguments) -> Value:
        raise NotImplementedError

    def call_back(self, node: Node, function: Value, given: Arguments, count: Value, *, stops: bool = False) -> Value:
        guard = self.guard
        self.awaited.discard((id(node), self.frame))  # The built-in does not wait for its callback.
        self.gathered.discard((id(node), self.frame))
        region = self.begin_loop(node)
        self.depend_on(count)
        result = self.invoke(node, function, given)
        if stops:
            self.leave(region, as_condition(self.marks_in(result), node[1]))
        self.end(guard)
        return result

    def compute(self, node: Node, name: str, owner: Value, given: Arguments) -> Value:
        inputs = self.reachable(owner | given.all())
        marks, returned = marks_on(inputs), NOTHING
        for thing in things_in(owner | given.all()):
            if thing.kind == "regexp":  # it remembers where it last matched
                self.put(thing.other, marks | self.stored_guard())
        callback = given.at(1)
        if name in _CALLING_BACK and (METHOD in callback or any(thing.closure for thing in things_in(callback))):
            earlier = self.frame.cell((id(node), "returned"))
            seen = inputs | self.opaque(node, marks) | self.reachable(self.get(earlier))
            returned = self.call_back(node, callback, Arguments([], seen), marks, stops=True)
            self.put(earlier, returned)
            self.put(self.make(node, "data").other, returned)
            marks |= self.marks_in(returned)
        if not name.startswith("console."):
            self.may_fail(marks)
        return self.opaque(node, marks) | returned

    def method(self, node: Node, owner: Value, name: str, given: Arguments) -> Value:
        if name in library.COMPUTING:
            return self.compute(node, name, owner, given) | (owner if name == "valueOf" else NOTHING)
        if name in library.CHAINING:
            return self._chain(node, owner, name, given)
        items, shape = self.members(owner), self.shape(owner)
        if name in library.ITERATING:
            return self._iterate(node, owner, name, given, items, shape)
        if name in library.CHANGING:
            return self._change(node, owner, name, given, items, shape)
        if name == "concat":
            more = given.all()
            joined = self.holding(node, "array", items | more | self.members(more))
            return joined | shape | self.marks_in(more)  # the owner may be text
        if name == "flat":
            items = self.reachable(owner)
            shape = marks_on(items)
        shape |= self.marks_in(given.all())
        self.may_fail(shape if name == "with" else NOTHING)
        if name in library.PICKING:
            return items | shape
        if name == "entries":
            items = self.holding(node, "array", items, part="pair")
        return shape | self.holding(node, "array", items | given.all())

    def _change(self, node: Node, owner: Value, name: str, given: Arguments, items: Value, shape: Value) -> Value:
        added = given.all()
        if name in ("push", "unshift"):
            decided = marks_on(given.spread)
        else:
            decided = self.marks_in(given.at(0) if name == "set" else added)
        decided |= marks_on(owner) | self.stored_guard()
        if any(thing.kind == "url" for thing in things_in(owner)):  # it keeps the text of what it is given
            decided |= self.marks_in(added)
        for thing in things_in(owner):
            if thing.kind != "object":
                moved = NOTHING if name in ("push", "add", "set") else items
                self.put(thing.other, added | moved | decided, f"{name}()")
                self.put(thing.shape, decided)
        if name in ("pop", "shift"):
            return items
        if name == "splice":
            return shape | decided | self.holding(node, "array", items)
        if name in ("reverse", "fill", "add", "set"):
            return owner
        return shape | decided if name in ("push", "unshift") else self.marks_in(owner) | decided

    def _iterate(self, node: Node, owner: Value, name: str, given: Arguments, items: Value, shape: Value) -> Value:
        function = given.at(0)
        if name in ("reduce", "reduceRight"):
            total = self.frame.cell((id(node), "total"))
            self.put(total, given.at(1) if len(given.placed) > 1 else items | given.spread)
            self.may_fail(shape)
            result = self.call_back(node, function, Arguments([self.get(total), items, shape, owner]), shape)
            self.put(total, result)
            return self.get(total) | shape
        if name in ("sort", "toSorted"):
            order = self.marks_in(self.call_back(node, function, Arguments([items, items]), shape, stops=True))
            order |= marks_on(function) | self.marks_in(items)
            if name == "toSorted":
                return shape | self.holding(node, "array", items | order)
            for thing in things_in(owner):
                self.put(thing.other, items | order | self.stored_guard(), "sort()")
            return owner
        keys = items if any(thing.kind != "array" for thing in things_in(owner)) else shape
        stops = name not in ("map", "flatMap", "forEach", "filter")
        result = self.call_back(node, function, Arguments([items, keys, owner]), shape, stops=stops)
        if name == "map":
            return self.holding(node, "array", result, shape)
        if name == "flatMap":
            return self.holding(node, "array", result | self.members(result), shape | self.shape(result))
        chosen = shape | as_condition(marks_on(result), node[1])
        if name == "filter":
            return self.holding(node, "array", items, chosen)
        return {"forEach": NOTHING, "find": items | chosen, "findLast": items | chosen}.get(name, chosen)

    def _chain(self, node: Node, owner: Value, name: str, given: Arguments) -> Value:
        value, errors, failed = self.settle(owner)
        guard, own_errors, own_failed = self.guard, *(self.frame.cell((id(node), part)) for part in ("error", "fail"))
        forks = (id(node), self.frame) not in self.awaited
        goes_on = self.goes_on() or (forks and (id(node), self.frame) not in self.gathered)
        if forks:
            self.fork()
        self.delay(guard | marks_on(owner) | marks_on(given.all()))
        self.regions.append(Region("promise", errors=own_errors, failed=own_failed, catches=True, goes_on=goes_on))
        result = self.get(self.timing) if forks or self.frame.is_concurrent else NOTHING
        self.guard |= result
        if name == "then":
            self.guard |= failed if goes_on else self.get(self.thrown) & failed
            result |= self.invoke(node, given.at(0), Arguments([value]))
        if name != "then" or len(node[4]) != 1 or node[4][0][0] != "function":
            result |= value
        if name != "then" or len(given.placed) != 1 or given.spread:
            self.guard |= failed
            handler = given.at(1 if name == "then" else 0)
            result |= self.invoke(node, handler, Arguments([errors | self.engine_error]))
            result |= as_condition(failed)
        self.end(guard)
        return self.promise(node, result, errors | self.get(own_errors), failed | self.get(own_failed))

    def goes_on(self) -> bool:
        """Tell whether the plan may continue after a promise made here is rejected."""
        raise NotImplementedError

    def construct(self, node: Node, name: str, given: Arguments) -> Value:
        first, everything = given.at(0), given.all()
        if name in ("Map", "Set"):
            items = self.members(first)
            items |= self.members(items) if name == "Map" else NOTHING
            self.may_fail(marks_on(items))
            return self.holding(node, name, items, marks_on(items))
        marks = self.marks_in(everything)
        if name == "Array":
            self.may_fail(marks)
            return self.holding(node, "array", everything, marks)
        if name in library.URL_TYPES:  # a URL and its parameters change together, so they are one thing
            self.may_fail(marks)
            return marks | self.holding(node, "url", frozenset([self.make(node, "url")]), marks)
        if name in library.INTL_TYPES:
            self.may_fail(marks)
            return marks | self.holding(node, "object", frozenset([PURE]))
        if name == "RegExp":
            self.may_fail(marks)
            flags = node[3][1] if len(node[3]) == 2 and node[3][0][0] != "spread" else None
            stateless = flags and flags[0] == "literal" and not {"g", "y"} & set(str(flags[2]))
            return marks | self.holding(node, "data" if stateless else "regexp", NOTHING)
        return marks | self.holding(node, "data", self.members(given.at(1)) if name in library.ERRORS else NOTHING)

    def each_of(self, node: Node, value: Value) -> Value:
        """Return what iterating over a value gives. A map gives pairs, made on the way."""
        items = self.members(value)
        self.may_fail(marks_on(value))
        if any(thing.kind == "Map" for thing in things_in(value)):
            return items | self.holding(node, "array", items, part="pair")
        return items

    def builtin(self, node: Node, name: str, given: Arguments) -> Value:
        if name == "structuredClone":  # a copy of a pattern remembers its last match, as the original does
            patterns = frozenset(thing for thing in things_in(self.reachable(given.all())) if thing.kind == "regexp")
            return self.compute(node, name, NOTHING, given) | self.holding(node, "data", patterns) | patterns
        if name not in library.ONLY_CALLED:
            return self.compute(node, name, NOTHING, given)
        first = given.at(0)
        if name.startswith("Promise."):
            return self._gather(node, name, first)
        self.may_fail(marks_on(given.all()))
        shape = self.shape(first)
        match name:
            case "Object.keys":
                return self.holding(node, "array", NOTHING, shape)
            case "Object.values":
                return self.holding(node, "array", self.members(first), shape)
            case "Object.entries":
                pair = self.make(node, "array", "pair")
                self.put(self.field(pair, "0"), shape)
                self.put(self.field(pair, "1"), self.members(first))
                return self.holding(node, "array", frozenset([pair]), shape)
            case "Object.fromEntries":
                pairs = self.each_of(node, first)
                self.may_fail(keys := self.marks_in(self.read(pairs, "0")))
                return self.holding(node, "object", self.read(pairs, "1") | keys, keys)
            case "Object.assign":
                sources = given.spread.union(*given.placed[1:])
                self.write(first, None, self.members(sources), self.shape(sources))
                return first
            case "Object.freeze":  # the engine's does nothing, so that it cannot make a later write fail
                return first
            case "Array.of":
                return self.holding(node, "array", given.all(), marks_on(given.spread))
            case "Array.from" | "Object.groupBy":
                items = self.each_of(node, first)
                shape |= self.marks_in(self.read(first, "length"))
                self.may_fail(shape)
                result = self.call_back(node, given.at(1), Arguments([items, shape]), shape)
                if name == "Array.from":
                    return self.holding(node, "array", items | result, shape)
                self.may_fail(shape := shape | self.marks_in(result))
                return self.holding(node, "object", self.holding(node, "array", items, shape, "group") | shape, shape)
        return self.compute(node, name, NOTHING, given)

    def _gather(self, node: Node, name: str, first: Value) -> Value:
        if name == "Promise.resolve":
            same = frozenset(thing for thing in things_in(first) if thing.kind == "promise")
            return same | self.promise(node, *self.settle(first))
        if name == "Promise.reject":
            self.put(self.thrown, self.stored_guard())
            return self.promise(node, NOTHING, first, self.guard)
        self.delay(self.shape(first))
        if name in ("Promise.race", "Promise.any"):
            self.fork()
            value, errors, failed = self.settle(self.each_of(node, first))
            failed |= self.shape(first)
            self.delay(self.shape(first) | (failed if name == "Promise.any" else NOTHING))
            failed |= self.get(self.timing)
            all_errors = self.holding(node, "data", errors | self.holding(node, "array", errors), self.shape(first))
            return self.promise(node, value | self.get(self.timing), errors | all_errors, failed)
        results, errors, failed = self.make(node, "array"), NOTHING, self.shape(first)
        self.holding(node, "array", NOTHING, failed)
        slots: list[tuple[str | None, Value]] = [(None, marks_on(first))]
        for thing in things_in(first):
            thing.keys_read_in = self.round
            slots += [(key, self.get(cell)) for key, cell in thing.fields.items()]
            slots.append((None, self.get(thing.other) if thing.kind == "array" else self.each_of(node, first)))
        for key, slot in slots:
            value, error, failure = self.settle(slot)
            if name == "Promise.allSettled":
                told = value | error | as_condition(failure) | self.engine_error
                value = self.holding(node, "object", told, as_condition(failure), part=f"outcome {key}")
            else:
                errors, failed = errors | error, failed | failure
            self.put(results.other if key is None else self.field(results, key), value)
        return self.promise(node, frozenset([results]), errors, failed)
