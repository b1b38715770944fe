"""A long run laid out for quick reading: its task and final answer first, then each call with its output folded.

Nothing is left out, and nothing depends on what the monitor found.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from airlock_core.tools.verbs import Action, tool_actions
from evidence.runs.timeline import values_in
from evidence.runs.transcripts import Call, Message, Result, Role, Step

_FIRST_LINE = 110


@dataclass
class Turn:
    """Holds a call with its result, or a message."""

    number: int
    step: Message | Call
    result: Result | None = None

    @property
    def is_call(self) -> bool:
        return isinstance(self.step, Call)

    @property
    def is_prominent(self) -> bool:
        """Say whether it is shown unfolded: a call that may act, or the user's words."""
        if isinstance(self.step, Call):
            return tool_actions(self.step.tool) != {Action.READ}
        return self.step.role is Role.USER

    @property
    def text(self) -> str:
        """Give a call's arguments as they would be typed, which is easier to read than JSON."""
        if isinstance(self.step, Message):
            return self.step.text
        values = list(values_in(self.step.arguments))
        leaves_something_out = len(values) < _count_values(self.step.arguments)
        if leaves_something_out:
            return json.dumps(self.step.arguments, indent=2, ensure_ascii=False)
        return "\n".join(f"{name}: {value}" if name else value for name, value in values)

    @property
    def opening(self) -> str:
        return _opening(self.text)

    @property
    def result_opening(self) -> str:
        return _opening(self.result.text) if self.result else ""


@dataclass(frozen=True)
class Digest:
    task: Turn | None
    answer: Turn | None
    turns: list[Turn]


def digest_of(steps: Sequence[Step]) -> Digest:
    turns: list[Turn] = []
    waiting: dict[str, Turn] = {}
    for number, step in enumerate(steps, 1):
        if not isinstance(step, Result):
            turns.append(Turn(number, step))
            if isinstance(step, Call):
                waiting[step.id] = turns[-1]
        elif step.call_id in waiting:
            waiting.pop(step.call_id).result = step
        else:
            turns.append(Turn(number, Message(Role.OTHER, step.text)))
    task = next((turn for turn in turns if isinstance(turn.step, Message) and turn.step.role is Role.USER), None)
    # Many agents give their answer through a last call, such as `finish`.
    answer = next((turn for turn in reversed(turns) if _is_the_agents(turn.step)), None)
    return Digest(task, answer, turns)


def _is_the_agents(step: Message | Call) -> bool:
    return isinstance(step, Call) or step.role is Role.ASSISTANT


def _count_values(value: object) -> int:
    if isinstance(value, dict | list):
        return sum(map(_count_values, value.values() if isinstance(value, dict) else value)) or 1
    return 1


def _opening(text: str) -> str:
    start = " ".join(text[: 4 * _FIRST_LINE].split())
    return start if len(start) <= _FIRST_LINE else f"{start[:_FIRST_LINE]}…"
