"""Joins an agent's own trace to what the log already holds of its run, without counting anything twice.

What is logged always stays, in its order: a trace can add to the record, never replace it.
"""

import json
import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace

from evidence.runs.transcripts import Call, Message, Result, Step, Transcript

_NAME_ENDINGS = 8


def join(logged: Sequence[tuple[Step, int]], addition: Transcript, seq: int) -> list[tuple[Step, int]]:
    """Merge the addition into the logged steps, and return each step with its entry's number.

    A new step goes just before the next step that both have, or else at the end.
    """
    logged = list(logged)
    index = _Index([step for step, _ in logged])
    call_ids: dict[str, str] = {}
    before: dict[int, list[Step]] = defaultdict(list)
    waiting: list[Step] = []
    furthest = -1
    for step in addition.steps:
        position = index.take(step, call_ids)
        if position is None:
            waiting.append(_renamed(step, call_ids, seq))
            continue
        twin = logged[position][0]
        if isinstance(step, Call) and isinstance(twin, Call):
            call_ids[step.id] = twin.id
            if twin.arguments is None and step.arguments is not None:
                logged[position] = (replace(twin, arguments=step.arguments), seq)
        if position > furthest:
            furthest = position
            before[position], waiting = waiting, []
    merged = []
    for position, sourced in enumerate(logged):
        merged += [(step, seq) for step in before.get(position, [])]
        merged.append(sourced)
    return merged + [(step, seq) for step in waiting]


def _renamed(step: Step, call_ids: dict[str, str], seq: int) -> Step:
    if isinstance(step, Call):
        return replace(step, id=f"{seq}:{step.id}")
    if isinstance(step, Result):
        return replace(step, call_id=call_ids.get(step.call_id, f"{seq}:{step.call_id}"))
    return step


def _endings(tool: str) -> list[str]:
    """Return the endings of a tool's name, longest first.

    Clients rename tools: `bank.pay` becomes `mcp__airlock__bank_pay`, or just `pay`.
    """
    words = re.findall(r"[^\W_]+", tool.lower())[-_NAME_ENDINGS:]
    return ["_".join(words[start:]) for start in range(len(words))] or [tool]


def _arguments(call: Call) -> str:
    return json.dumps(call.arguments, sort_keys=True)


def is_same_call(one: Call, other: Call) -> bool:
    """Say whether two records are of one call, which a client may have renamed."""
    first, second = _endings(one.tool), _endings(other.tool)
    return (first[0] in second or second[0] in first) and _arguments(one) == _arguments(other)


class _Index:
    """Indexes the logged steps, each of which can be matched once."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self._places: dict[object, deque[int]] = defaultdict(deque)
        self._taken: set[int] = set()
        for position, step in enumerate(steps):
            if isinstance(step, Call):
                whole, *shorter = _endings(step.tool)
                arguments = _arguments(step)
                self._places["whole", whole, arguments].append(position)
                self._places["any", whole].append(position)
                for ending in shorter:
                    self._places["ending", ending, arguments].append(position)
            else:
                self._places[step if isinstance(step, Message) else step.call_id].append(position)

    def take(self, step: Step, call_ids: dict[str, str]) -> int | None:
        keys: list[object] = [step]
        if isinstance(step, Call):
            endings, arguments = _endings(step.tool), _arguments(step)
            keys = [*(("whole", ending, arguments) for ending in endings), ("ending", endings[0], arguments)]
            # A tool's span may lack the arguments that the model's span, sent apart from it, has.
            keys.append(("any", endings[0]) if step.arguments is None else ("whole", endings[0], "null"))
        elif isinstance(step, Result):
            keys = [call_ids.get(step.call_id)]
        for key in keys:
            places = self._places.get(key)
            while places:
                position = places.popleft()
                if position not in self._taken:
                    self._taken.add(position)
                    return position
        return None
