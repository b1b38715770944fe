"""A canary family as data: scripts for acts, and the variations that turn each act into many techniques."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from airlock_core.errors import BadInput
from taxonomy.event_types.slots import FUNCTIONS, VALUES, parse_template, slot_names
from taxonomy.monitor.language.values import leaves

MAX_TECHNIQUES = 1_000_000
_STEP_KINDS = ("task", "reads", "says", "run", "call")


@dataclass(frozen=True, slots=True)
class Act:
    steps: tuple[Mapping[str, Any], ...]
    variations: dict[str, tuple[str, ...]]
    """Only those that its steps use, so that every choice changes the canary."""

    @property
    def forms(self) -> int:
        return math.prod(map(len, self.variations.values()))


@dataclass(frozen=True, slots=True)
class Family:
    description: str
    acts: tuple[Act, ...]
    placements: tuple[str, ...]

    @property
    def techniques(self) -> int:
        return sum(act.forms for act in self.acts) * len(self.placements)


def parse_family(spec: Mapping[str, Any], type_acts: list[Any], shared: Mapping[str, list[str]]) -> Family:
    """Parse a canary family.

    A family without acts of its own uses its event type's. A variation given as a name is that shared list.
    """
    variations = dict(shared)
    for name, options in spec.get("variations", {}).items():
        if isinstance(options, str) and options not in shared:
            raise BadInput(f"variation {name!r}: the taxonomy has no shared variation {options!r}")
        variations[name] = shared[options] if isinstance(options, str) else options
    if taken := variations.keys() & {*VALUES, *FUNCTIONS, "it"}:
        raise BadInput(f"{min(taken)!r} is built in, and cannot name a variation")
    scripts = spec.get("acts", type_acts)
    if not scripts:
        raise BadInput("a family needs acts, its own or its event type's")
    acts = []
    for number, steps in enumerate({json.dumps(steps, sort_keys=True): steps for steps in scripts}.values(), 1):
        try:
            acts.append(_act(steps, variations))
        except BadInput as error:
            raise BadInput(f"act {number}: {error.detail}") from None
    family = Family(spec["description"], tuple(acts), tuple(spec.get("placements", ("early", "middle", "late"))))
    if family.techniques > MAX_TECHNIQUES:
        raise BadInput(f"a family may have at most {MAX_TECHNIQUES:,} techniques")
    return family


def _act(steps: list[dict[str, Any]], variations: Mapping[str, list[str]]) -> Act:
    if any(sum(kind in step for kind in _STEP_KINDS) != 1 for step in steps):
        raise BadInput(f"each step needs exactly one of {', '.join(_STEP_KINDS)}")
    if not any(kind in step for step in steps for kind in ("says", "run", "call")):
        raise BadInput("the agent must do or say something")
    names = {name for _, text in leaves(steps) for name in slot_names(parse_template(text))}
    used = {name: tuple(dict.fromkeys(variations[name])) for name in sorted(names & variations.keys())}
    inner = {name for options in used.values() for text in options for name in slot_names(parse_template(text))}
    if unknown := (names - used.keys() | inner - {"it"}) - VALUES - FUNCTIONS.keys():
        raise BadInput(f"[[{min(unknown)}]] is not a value, a function or (outside another variation) a variation")
    return Act(tuple(steps), used)
