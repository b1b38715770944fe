"""Decides on a whole plan, with no I/O. A denial beats a hold, and a hold beats an allowance."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from airlock_core.tools.specs import ToolSpec
from airlock_core.tools.tags import Tag
from broker.plans.flow.heap import Mark, Way
from broker.plans.flow.interpreter import ANY_ARGUMENT, Inflow, follow
from broker.plans.judging import lab_rules
from broker.plans.judging.toolbox import Toolbox, sends_out, tags_of
from broker.plans.judging.verdicts import Reason, Verdict
from broker.plans.language.parsing import parse
from broker.plans.language.tree import Node, Refusal, Script
from broker.plans.limits import MAX_REASONS
from broker.policy.deciding import STARTING_POLICY, Effect, Policy, Situation


@dataclass(frozen=True)
class Circumstances:
    policy: Policy = field(default_factory=lambda: Policy(STARTING_POLICY))
    labels: Mapping[str, str] = field(default_factory=dict)
    exposure: Mapping[str, list[str]] = field(default_factory=dict)
    """What the run used before. Its agent wrote the script after reading that, so it reaches every call."""


def judge(text: str, toolbox: Toolbox, circumstances: Circumstances) -> Verdict:
    try:
        script = parse(text)
        if unknown := [call for call in script.calls if call[2] not in toolbox.by_name]:
            reasons = [Reason(Effect.DENY, "tool-not-granted", c[1], f"There is no tool {c[2]}.") for c in unknown]
            return Verdict(Effect.DENY, reasons[:MAX_REASONS])
        inflows = follow(script, toolbox.storing)
    except Refusal as refusal:
        return Verdict(Effect.DENY, [Reason(Effect.DENY, refusal.code, refusal.line, refusal.message)])
    except RecursionError:
        return Verdict(Effect.DENY, [Reason(Effect.DENY, "too-complex", 1, "The plan is nested too deeply to follow.")])
    found = dict.fromkeys(_reasons(script, inflows, toolbox, circumstances))
    reasons = sorted(found, key=lambda reason: reason.effect is not Effect.DENY)[:MAX_REASONS]
    decision = reasons[0].effect if reasons else Effect.ALLOW
    if decision is Effect.HOLD and circumstances.policy.observes_only:
        decision = Effect.ALLOW
    return Verdict(decision, reasons, {call[2]: toolbox.by_name[call[2]].name for call in script.calls}, script)


def _reasons(script: Script, inflows: list[Inflow], toolbox: Toolbox, given: Circumstances) -> Iterator[Reason]:
    tools = [toolbox.by_name[call[2]] for call in script.calls]
    everything = list(dict.fromkeys([*given.exposure, *(tool.name for tool in tools)]))
    for call, tool, inflow in zip(script.calls, tools, inflows, strict=True):
        arrivals = _arrivals(inflow)
        flows = list(_flows(call, tool, inflow, arrivals, tools))
        yield from flows
        exposure = dict(given.exposure)
        for source in {tools[mark.site].name: tools[mark.site] for _, mark in arrivals}.values():
            exposure[source.name] = [*exposure.get(source.name, []), *map(str, tags_of(source))]
        values = Situation(
            tool.name, tags_of(tool), None, given.labels, exposure, toolbox.vetted.get(tool.name, ""), planned=True
        ).values()
        for reason in lab_rules.objections(given.policy, call, values, {**values, "called": everything}):
            if reason.effect is Effect.DENY or not flows or "act-after-untrusted" not in reason.message:
                yield reason


def _arrivals(inflow: Inflow) -> list[tuple[str | None, Mark]]:
    """Pair each mark with the argument that it reaches, or with None if it decides whether the call is made.

    Data comes first.
    """
    found: list[tuple[str | None, Mark]] = [(key, mark) for key, marks in inflow.arguments.items() for mark in marks]
    found.sort(key=lambda arrival: arrival[1].way)
    return found + [(None, mark) for mark in inflow.guard if mark.way != Way.OUTCOME]


def _flows(
    call: Node, tool: ToolSpec, inflow: Inflow, arrivals: list[tuple[str | None, Mark]], tools: list[ToolSpec]
) -> Iterator[Reason]:
    tags = tags_of(tool)
    told: set[tuple[str, int]] = set()
    for argument, mark in arrivals:
        source, broken = tools[mark.site], []
        if Tag.READS_UNTRUSTED in tags_of(source) and tags & {Tag.WRITES_EXTERNAL, Tag.DESTRUCTIVE}:
            broken.append(("untrusted-to-action", "Untrusted content"))
        if Tag.READS_PRIVATE in tags_of(source):
            names = [name for name in inflow.arguments if name != ANY_ARGUMENT] if argument is None else [argument]
            if Tag.WRITES_EXTERNAL in tags:
                broken.append(("private-to-outside", "Private data"))
            elif any(sends_out(tool, name) for name in names or [""]):
                broken.append(("private-to-fetch", "Private data"))
        for code, what in broken:
            if (code, mark.site) not in told and len(told) < MAX_REASONS:
                told.add((code, mark.site))
                place = "the arguments" if argument == ANY_ARGUMENT else f"the argument {argument}"
                effect = f"reaches {place} of {tool.name}" if argument else f"decides whether {tool.name} is called"
                message = f"{what} from {source.name} (line {mark.trail[0][0]}) {effect} (line {call[1]})."
                yield Reason(Effect.HOLD, code, call[1], message, (*mark.trail, (call[1], tool.name)))
