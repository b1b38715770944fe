"""Runs a script on marks in place of data, again and again until nothing new is learnt.

Each function is followed apart for each chain of calls that reaches it, and each field of an object apart.
"""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import takewhile

from broker.plans.flow.builtins import Arguments
from broker.plans.flow.control import Frame, Region
from broker.plans.flow.evaluation import Evaluation
from broker.plans.flow.heap import (
    METHOD,
    NOTHING,
    PURE,
    Cell,
    Thing,
    Value,
    Way,
    as_condition,
    mark,
    marks_on,
    things_in,
)
from broker.plans.language.tree import Node, Refusal, Script
from broker.plans.limits import MAX_CALL_DEPTH

ANY_ARGUMENT = "*"


@dataclass(slots=True)
class Inflow:
    """Holds the marks that reach one tool call: by argument, and on whether it is made."""

    arguments: dict[str, Value]
    guard: Value = NOTHING


def follow(script: Script, storing: Collection[str]) -> list[Inflow]:
    """Return what flows into each of `script.calls`.

    What a `storing` tool is given may come back from any tool of its server.
    """
    return _Interpreter(script, storing).run()


class _Interpreter(Evaluation):
    def __init__(self, script: Script, storing: Collection[str]) -> None:
        super().__init__()
        self.script, self.storing, self.catches = script, storing, script.catches
        self.frame.is_awaited = True
        self.sites = {id(call): site for site, call in enumerate(script.calls)}
        self.inflows = [Inflow({}) for _ in script.calls]
        self.active: dict[Thing, Frame] = {}
        self.first_frames: dict[int, Frame] = {}
        self.stored: dict[str, Value] = {}
        self.stored_in_any_order: dict[str, Cell] = {}

    def run(self) -> list[Inflow]:
        while self.unsettled:
            self.round, self.unsettled, self.guard, self.stored = self.round + 1, False, NOTHING, {}
            self.regions = [Region("function", catches=True)]
            self.has_forked = False
            if (statements := self.script.body[2]) and statements[-1][0] == "expression":
                self.expect(statements[-1][2])
            self.visit(self.script.body)
        for line, found in self.resolved.values():
            if not found:
                raise Refusal("unknown-function", line, "This calls something that is not a function of the plan.")
        return self.inflows

    def goes_on(self) -> bool:
        return self.script.catches or self.repeating()

    def on_tool(self, node: Node) -> Value:
        site, given, name = self.sites[id(node)], self.visit(node[3]), node[2]
        inflow, by_name = self.inflows[site], {ANY_ARGUMENT: self.shape(given)}
        for thing in things_in(given):
            thing.keys_read_in = self.round
            for key, cell in [(ANY_ARGUMENT, thing.other), *thing.fields.items()]:
                by_name[key] = by_name.get(key, NOTHING) | self.marks_in(self.get(cell))
        for key, marks in by_name.items():
            inflow.arguments[key] = inflow.arguments.get(key, NOTHING) | marks
        inflow.guard |= self.guard
        sent, server = NOTHING.union(*by_name.values()), name.partition(".")[0]
        any_order = self.stored_in_any_order.setdefault(server, Cell())
        told = sent | self.stored.get(server, NOTHING) | self.get(any_order)
        if name in self.storing:
            self.stored[server] = told | self.stored_guard()
            if self.active or self.repeating():
                self.put(any_order, self.stored[server])
        start = ((node[1], name),)
        result = self.opaque(node, told | {mark(site, Way.DATA, start)})
        return self.promise(node, result, result, told | {mark(site, Way.OUTCOME, start)})

    def invoke(self, node: Node, function: Value, given: Arguments) -> Value:
        if METHOD in function:
            raise Refusal("unknown-function", node[1], "A built-in method may only be called on its own object.")
        guard = self.guard
        self.may_fail(marks_on(function))
        result = self.depend_on(function)
        if PURE in function:
            result |= self.compute(node, "", NOTHING, given)
        for thing in things_in(function):
            if thing.closure:
                result |= self._enter(node, thing, given)
        self.rejoin(guard)
        return result

    def _enter(self, site: Node, function: Thing, given: Arguments) -> Value:
        (node, outer), caller, guard = function.closure, self.frame, self.guard
        recursive, key = function in self.active, (id(site), function)
        frame = self.active.get(function) or caller.called.get(key)
        if frame is None:
            frame = caller.called[key] = Frame(outer, outer.depth + 1)
        errors, failed, again = frame.cell("errors"), frame.cell("failed"), frame.cell("again")
        self.spend(5)
        is_awaited = (id(site), caller) in self.awaited
        forks = node[4] and not is_awaited
        if forks:
            self.fork()
        if (forks or caller.is_concurrent) and not frame.is_concurrent:
            frame.is_concurrent = True
            self.unsettled |= recursive
        self.frame = frame
        arguments = self.array_of(node[2], given)
        if recursive:
            self.put(again, guard | {"recursive"})
        else:
            if len(self.active) >= MAX_CALL_DEPTH:
                raise Refusal("too-complex", site[1], f"Functions call each other at most {MAX_CALL_DEPTH} deep.")
            self.active[function] = frame
            repeats = bool(self.get(again))
            region = Region("function", again=again if repeats else None, errors=errors, failed=failed)
            region.shared = self.first_frames.setdefault(id(node), frame) is not frame
            is_unheeded = forks and (id(site), caller) not in self.gathered
            region.catches, region.goes_on = node[4], node[4] and (repeats or is_unheeded or self.goes_on())
            frame.is_awaited = is_awaited and not repeats
            self.regions.append(region)
            if repeats:  # an inner call may be made under a `try` of an outer one
                self.guard |= marks_on(self.get(again)) | (self.get(failed) if self.script.catches else NOTHING)
            self.bind(node[2], arguments, fresh=True)
            frame.entry_guard = self.guard if not repeats else NOTHING
            self.visit(node[3])
            del self.active[function]
            self.end(guard)
        self.frame = caller
        result = self.get(frame.cell("result"))
        if node[4]:
            return self.promise(site, result, self.get(errors), self.get(failed))
        if recursive:
            self.throw(self.get(errors), self.get(failed))
        return result

    def on_block(self, node: Node) -> None:
        for statement in node[2]:
            self.line = statement[1]
            self.spend(1)
            self.visit(statement)

    def on_expression(self, node: Node) -> None:
        self.visit(node[2])

    def on_declare(self, node: Node) -> None:
        for target, value in node[3]:
            if value:
                self.bind(target, self.visit(value), fresh=node[2] != "var")

    def on_hoisted(self, node: Node) -> None:
        self.bind(node[2], self.visit(node[3]), fresh=True)

    def on_if(self, node: Node) -> None:
        self.depending(self.visit(node[2]), node[3], node[4])

    def on_for(self, node: Node) -> None:
        if node[2]:
            self.visit(node[2])
        guard = self.guard
        region = self.begin_loop(node)
        if node[3]:
            self.leave(region, self.depend_on(self.visit(node[3])))
        self.visit(node[5])
        if node[4]:
            self.visit(node[4])
        self.end(guard)

    on_do = on_for

    def on_each(self, node: Node) -> None:
        keyword, target, operator, over, body, awaited = node[2:]
        over = self.visit(over)
        items, guard = self.each_of(node, over) if operator == "of" else self.shape(over), self.guard
        self.begin_loop(node)
        self.depend_on(self.shape(over))
        self.bind(target, self.wait_for(items) if awaited else items, fresh=keyword in ("let", "const"))
        self.visit(body)
        self.end(guard)

    def on_switch(self, node: Node) -> None:
        guard = self.guard
        self.depend_on(self.visit(node[2]))
        self.regions.append(Region("switch"))
        for test, _ in node[3]:
            if test:
                self.depend_on(self.visit(test))
        for _, statements in node[3]:
            self.on_block(("block", node[1], statements))
        self.end(guard)

    def on_labelled(self, node: Node) -> None:
        guard = self.guard
        self.regions.append(Region("label", node[2]))
        self.visit(node[3])
        self.end(guard)

    def on_jump(self, node: Node) -> None:
        self.jump(("label",) if node[3] else ("loop", "switch") if node[2] == "break" else ("loop",), node[3])

    def on_return(self, node: Node) -> None:
        if self.frame.is_awaited and not self._within_try():
            self.expect(node[2])
        value = self.visit(node[2])
        decided = self.guard - self.frame.entry_guard
        self.put(self.frame.cell("result"), value | as_condition(decided))
        self.jump(("function",))

    def _within_try(self) -> bool:
        return any(region.kind == "try" for region in takewhile(lambda it: it.kind != "function", self.regions[::-1]))

    def on_throw(self, node: Node) -> None:
        self.throw(self.visit(node[2]), NOTHING, deliberate=True)

    def on_try(self, node: Node) -> None:
        body, caught, handler, last, ends_plan = node[2:]
        guard, errors, failed = self.guard, self.frame.cell((id(node), "errors")), self.frame.cell((id(node), "failed"))
        left_before = [region.left for region in self.regions]
        self.regions.append(Region("try", errors=errors, failed=failed, catches=bool(handler), goes_on=not ends_plan))
        self.visit(body)
        self.end(guard)
        if handler:
            self.guard |= self.get(failed)
            if caught:
                self.bind(caught, self.get(errors) | self.engine_error, fresh=True)
            self.visit(handler)
            self.rejoin(guard)
        if last:  # it runs however the rest was left
            left_since = [region.left for region in self.regions]
            for region, left in zip(self.regions, left_before, strict=True):
                region.left = left
            self.guard = guard
            self.visit(last)
            for region, left in zip(self.regions, left_since, strict=True):
                region.left |= left
            self.rejoin(guard)
