"""Turns the entries of a run's model calls into steps of its transcript.

A request's entry holds what was new in its conversation. An answer's holds what the model said, and the calls that it
proposed follow as entries of their own, each with its decision. A proposal of one of the broker's tools is decided only
when the agent makes it, so the answer holds that one, and the brokered call then takes its place.
"""

import json
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum
from typing import Any

from evidence.runs.joining import is_same_call
from evidence.runs.transcripts import Call, Message, Result, Role, Step

TEXT_CALL = "written"
"""This stands for the provider's id of a command that was written as text, which has none."""

_LONG_ENOUGH_TO_TRACE = 40
_TEXTS_TRACED = 200


class History(StrEnum):
    """Says how a request's conversation relates to what its run had logged."""

    FIRST = "first"
    CONTINUED = "continued"
    REWRITTEN = "rewritten"
    """The agent changed, added to or cut what came before the model's last answer."""
    SIDE = "side-conversation"
    """It holds none of the model's earlier answers. A sub-agent's begins so, and so does a summarised history."""
    STORED = "stored"
    """It continues from something that the provider has stored, such as a `previous_response_id`."""


def is_thought(step: Step) -> bool:
    return isinstance(step, Message) and step.role is Role.ASSISTANT and step.text.startswith("<thinking>")


class ModelTurns:
    """Adds to `steps`, a list of steps with their entries, to which the caller adds the run's other entries."""

    def __init__(self, steps: list[tuple[Step, int]]) -> None:
        self._steps = steps
        self._awaited: dict[str, deque[int]] = {}
        """By the provider's id, these are the places of the proposed calls whose results have not come."""
        self._proposed: set[tuple[str, str]] = set()
        self._replaceable: list[int] = []
        self._named_in_answer: set[str] = set()
        self._brokered_results: dict[str, str] = {}
        self._models_words: deque[str] = deque(maxlen=_TEXTS_TRACED)

    def add_request(self, history: str, earlier: Iterable[Step], latest: Iterable[Step], seq: int) -> None:
        inserted: dict[str, str] = {}
        for step in earlier:
            if isinstance(step, Call) and step.id != TEXT_CALL and (step.id, step.tool) in self._proposed:
                changed = json.dumps(step.arguments, ensure_ascii=False)
                self._steps.append((Message(Role.ASSISTANT, f"<thinking>{step.tool} {changed}</thinking>"), seq))
            elif isinstance(step, Call):
                inserted[step.id] = f"{seq}:{len(self._steps)}"
                self._awaited[step.id] = deque([len(self._steps)])
                self._steps.append((replace(step, id=inserted[step.id]), seq))
            elif isinstance(step, Result) and step.call_id == TEXT_CALL and TEXT_CALL not in inserted:
                self._steps.append((Message(Role.OTHER, step.text), seq))
            else:
                self._add_sent(step, history, seq)
        for step in latest:
            self._add_sent(step, history, seq)

    def _add_sent(self, step: Step, history: str, seq: int) -> None:
        if isinstance(step, Result):
            self._add_result(step, seq)
        elif isinstance(step, Message) and step.role is Role.USER and self._is_the_models(step.text, history):
            self._steps.append((Message(Role.ASSISTANT, step.text), seq))
        elif history == History.FIRST and self._steps and self._steps[0][0] == step:
            # The run's task is its first step already. It now goes where the conversation has it.
            if all(isinstance(each, Message) for each, _ in self._steps):
                self._steps.append(self._steps.pop(0))
        else:
            self._steps.append((step, seq))

    def _is_the_models(self, text: str, history: str) -> bool:
        """Tell whether the model wrote this text.

        A sub-agent's prompt and a summary are sent as the user's, but the model wrote them: they permit nothing.
        """
        return history in (History.SIDE, History.REWRITTEN) and any(words in text for words in self._models_words)

    def _add_result(self, result: Result, seq: int) -> None:
        if not (places := self._awaited.get(result.call_id)):
            self._steps.append((Message(Role.OTHER, result.text), seq))
            return
        call = self._steps[place := places.popleft()][0]
        assert isinstance(call, Call)
        if place in self._replaceable:
            self._replaceable.remove(place)
        if (logged := self._brokered_results.get(call.id)) is None:
            self._steps.append((replace(result, call_id=call.id), seq))
        elif not _is_retold(logged, result.text):
            self._steps.append((Message(Role.OTHER, result.text), seq))

    def add_answer(self, said: Iterable[Step], of_the_broker: Iterable[Step], seq: int) -> None:
        self._named_in_answer = set()
        for step in said:
            self._note_words(step)
            if isinstance(step, Call):
                step = replace(step, id=f"{seq}:{step.id}")
            elif isinstance(step, Result):
                step = replace(step, call_id=f"{seq}:{step.call_id}")
            self._steps.append((step, seq))
        for call in of_the_broker:
            assert isinstance(call, Call)
            self.add_call(replace(call, id=f"{seq}:{len(self._steps)}"), call.id, seq)

    def add_call(self, call: Call, proposed_as: str | None, seq: int, *, is_local: bool = False) -> int:
        """Add a call, and give its place. A brokered call that the model had proposed takes that proposal's place."""
        if proposed_as is None:
            for place in () if is_local else self._replaceable:
                if isinstance(proposal := self._steps[place][0], Call) and is_same_call(proposal, call):
                    self._replaceable.remove(place)
                    self._steps[place] = (call, seq)
                    return place
        else:
            # Some providers number each answer's calls from the start. All written commands share one output.
            if proposed_as == TEXT_CALL or proposed_as not in self._named_in_answer:
                self._awaited[proposed_as] = deque()
            self._named_in_answer.add(proposed_as)
            self._awaited[proposed_as].append(len(self._steps))
            self._proposed.add((proposed_as, call.tool))
            if not call.blocked:
                self._replaceable = [*self._replaceable[-_TEXTS_TRACED:], len(self._steps)]
            self._note_words(call)
        self._steps.append((call, seq))
        return len(self._steps) - 1

    def note_result(self, result: Result) -> None:
        if self._proposed:
            self._brokered_results[result.call_id] = result.text

    def _note_words(self, step: Step) -> None:
        given: Iterable[Any] = ()
        if isinstance(step, Message):
            given = [step.text]
        elif isinstance(step, Call) and isinstance(step.arguments, dict):
            given = step.arguments.values()
        self._models_words += [
            each.strip() for each in given if type(each) is str and len(each) >= _LONG_ENOUGH_TO_TRACE
        ]


def _is_retold(logged: str, sent: str) -> bool:
    """Say whether an agent gave its model the broker's result as it was, or only wrapped it in JSON."""
    return logged.strip() == sent.strip() or any(
        json.dumps(logged, ensure_ascii=escaped)[1:-1] in sent and len(sent) < 2 * len(logged) + 200
        for escaped in (False, True)
    )
