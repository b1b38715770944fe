"""Merges the sightings of one run, in the order of their times, so that each message and call stands once.

A call is seen in the answer of the model that asked for it, in its tool's span, and in the history of every later
model's span. Libraries give those sightings different ids, or none, and write the arguments differently.
"""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from evidence.runs.transcripts import Call, Message, Result, Role
from evidence.traces.messages import add_messages
from evidence.traces.notes import Notes
from evidence.traces.steps import Steps, as_text
from evidence.traces.telemetry.nesting import Nesting
from evidence.traces.telemetry.sightings import Sighting
from evidence.traces.telemetry.spans import SpanKind
from evidence.traces.telemetry.tool_spans import Execution

_PAIRED_WITHIN = 256
_WORD = re.compile(r"\\[nrt]|(\w+)")
_WRAPPING = {"", "result", "output", "response", "content", "type", "text", "value", "json"}


@dataclass(eq=False)
class _Made:
    """Holds one call, with the spans that have shown it so far."""

    id: str
    tool: str
    arguments: Any
    ids: set[str] = field(default_factory=set)
    asked_in: Sighting | None = None
    run_in: Sighting | None = None
    is_in_a_history: bool = False
    results: list[str] = field(default_factory=list)
    heard: set[str] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class _Answer:
    call: _Made | None
    result: Result


class History:
    def __init__(self, nesting: Nesting, steps: Steps) -> None:
        self._nesting, self._out = nesting, steps
        self._opening: list[Message] = []
        self._steps: list[Message | _Made | _Answer] = []
        self._said_in: dict[tuple[Message, int], str] = {}
        self._by_id: defaultdict[str, list[_Made]] = defaultdict(list)
        self._by_signature: defaultdict[str, list[_Made]] = defaultdict(list)
        self._by_tool: defaultdict[str, list[_Made]] = defaultdict(list)
        self._running: dict[int, _Made] = {}
        self._loose_results: set[Result] = set()
        self._has_user = False

    def write(self) -> None:
        """Give the merged steps to the transcript's builder."""
        names: dict[_Made | None, str] = {}
        for step in [*self._opening, *self._steps]:
            if isinstance(step, Message):
                self._out.say(step.role, step.text)
            elif isinstance(step, _Made):
                names[step] = self._out.call(step.id, step.tool, step.arguments)
            else:
                call_id = names.get(step.call, step.result.call_id)
                self._out.result(call_id, step.result.text, is_error=step.result.is_error)

    def merge(self, seen: Sighting, *, has_ended: bool) -> None:
        """Take in what a model or an agent was given, and once it has ended, also what it answered."""
        view = _View(self._out.place, self._out.notes, self._by_id)
        with view.delegating(self._has_user and self._nesting.is_in_a_tool(seen)):
            add_messages(view, seen.inputs)
            given = len(view.steps)
            add_messages(view, seen.outputs if has_ended else [])
        self._out.checked(view.transcript())
        answered = (at for at, step in enumerate(view.steps[:given], 1) if getattr(step, "role", None) not in _PROMPTS)
        new_from = max(answered, default=0)
        repeats: Counter[Message] = Counter()
        calls = self._match_calls(seen, view, given)
        for position, step in enumerate(view.steps):
            if isinstance(step, Message):
                repeats[step] += 1
                self._say(step, repeats[step], seen, is_of_this_turn=position >= new_from)
            elif isinstance(step, Call):
                if step.id not in calls:
                    calls[step.id] = self._append(step, view.given[step.id])
                    self._note_sighting(calls[step.id], seen, is_answer=position >= given)
            else:
                self._answer(calls.get(step.call_id) or next(reversed(self._by_id[step.call_id]), None), step)

    def _say(self, message: Message, repeat: int, seen: Sighting, *, is_of_this_turn: bool) -> None:
        """Add a message unless it is already there.

        A conversation's later turn may come without its history, and say again what an earlier turn said.
        """
        said_in = self._said_in.get((message, repeat))
        is_said_anew = is_of_this_turn and said_in != seen.trace and message.role is not Role.SYSTEM
        if said_in is not None and not is_said_anew:
            return
        self._said_in[message, repeat] = seen.trace
        self._has_user |= message.role is Role.USER
        # An agent's span shows the prompt before its model's span shows the instructions that precede it.
        is_opening = message.role is Role.SYSTEM and len(self._steps) <= 1
        (self._opening if is_opening else self._steps).append(message)

    def _match_calls(self, seen: Sighting, view: "_View", given: int) -> dict[str, _Made]:
        """Find the known call for each in the view that has one, first by id. No known call serves twice."""
        calls = [(step, at >= given) for at, step in enumerate(view.steps) if isinstance(step, Call)]
        matched: dict[str, _Made] = {}
        taken: set[_Made] = set()
        twins: dict[str, Iterator[_Made]] = {}
        for by_id in (True, False):
            for call, is_answer in calls:
                if call.id in matched:
                    continue
                call_id, is_new = view.given[call.id], is_answer and seen.kind == SpanKind.MODEL
                if is_new:
                    found = (made for made in self._recent(call.tool) if self._is_echo(made, call, call_id, seen))
                    candidates = reversed([made for made in found if (call_id in made.ids) == by_id])
                elif by_id:
                    candidates = (made for made in self._by_id[call_id] if _agrees(made, call.tool, call.arguments))
                else:
                    candidates = twins.setdefault(_signature(call), self._twins_of(call))
                if made := next((made for made in candidates if made not in taken), None):
                    taken.add(matched.setdefault(call.id, made))
                    self._learn(made, call_id, call)
                    self._note_sighting(made, seen, is_answer=is_answer)
        return matched

    def _twins_of(self, call: Call) -> Iterator[_Made]:
        yield from self._by_signature[_signature(call)]
        only_run = (made for made in self._recent(call.tool) if made.asked_in is None and not made.is_in_a_history)
        yield from reversed([made for made in only_run if _agrees(made, call.tool, call.arguments)])

    def _is_echo(self, made: _Made, call: Call, call_id: str, seen: Sighting) -> bool:
        """Tell whether this is a second sighting of the same call.

        A model's answer is a new call, unless a span that ran at the same time has already shown that call.
        """
        other = made.asked_in or made.run_in
        if other is None or not _agrees(made, call.tool, call.arguments):
            return False
        is_same_id = not call_id or not made.ids or call_id in made.ids
        if made.asked_in is None:  # A streaming client starts a tool before the model's span ends.
            return is_same_id and other.start >= seen.start
        if not (self._nesting.encloses(seen, other) or self._nesting.encloses(other, seen)):
            return call_id in made.ids and other.trace == seen.trace and other.end > seen.start
        return is_same_id or not seen.parent or self._nesting.is_ancestor(seen, other)

    def _note_sighting(self, made: _Made, seen: Sighting, *, is_answer: bool) -> None:
        if is_answer:
            made.asked_in = made.asked_in or seen
        else:
            made.is_in_a_history = True

    def start_tool(self, seen: Sighting, execution: Execution) -> None:
        call = Call(execution.call_id or seen.id, execution.tool, execution.arguments)
        alike = [made for made in self._recent(call.tool) if _agrees(made, call.tool, call.arguments)][::-1]
        named = [
            made for made in self._by_id[execution.call_id][-_PAIRED_WITHIN:] if _agrees(made, None, call.arguments)
        ]
        waiting = [made for made in alike if made.run_in is None and not made.results]
        candidates = (
            *(made for made in named if made.run_in is None),
            *(made for made in named if made.run_in and self._nesting.encloses(made.run_in, seen)),
            *(made for made in alike if made.run_in and self._nesting.is_ancestor(made.run_in, seen)),
            *(made for made in waiting if made.arguments == call.arguments),
            *(made for made in waiting if not (made.ids and execution.call_id) or call.arguments is not None),
        )
        made = candidates[0] if candidates else self._append(call, execution.call_id)
        made.run_in = made.run_in or seen
        self._running[id(seen)] = made
        self._learn(made, execution.call_id, call)

    def end_tool(self, seen: Sighting, execution: Execution) -> None:
        if execution.result is not None:
            self._answer(self._running[id(seen)], Result("", execution.result, execution.failed))

    def _recent(self, tool: str) -> Iterator[_Made]:
        return islice(reversed(self._by_tool[_last_word(tool)]), _PAIRED_WITHIN)

    def _append(self, call: Call, call_id: str) -> _Made:
        signature = _signature(call)
        derived = hashlib.sha256(f"{signature} {len(self._by_signature[signature])}".encode()).hexdigest()[:16]
        made = _Made(call_id or derived, call.tool, call.arguments)
        self._steps.append(made)
        self._by_tool[_last_word(call.tool)].append(made)
        self._learn(made, call_id, call)
        return made

    def _learn(self, made: _Made, call_id: str, call: Call) -> None:
        """Note another id or spelling of a call, and keep the arguments that say the most."""
        if call_id and call_id not in made.ids:
            made.ids.add(call_id)
            self._by_id[call_id].append(made)
        if (signature := _signature(call)) not in made.heard:
            made.heard.add(signature)
            self._by_signature[signature].append(made)
            if made.arguments is None or _values(call.arguments) > _values(made.arguments):
                made.arguments = call.arguments

    def _answer(self, made: _Made | None, result: Result) -> None:
        """Add a call's result.

        A second sighting of a result is dropped, unless it says something that the first did not.
        """
        if made is None:
            if result not in self._loose_results:
                self._loose_results.add(result)
                self._steps.append(_Answer(None, result))
        elif result.text not in made.results:
            is_news = not made.results or _words(result.text).difference(*map(_words, made.results[:8]))
            made.results.append(result.text)
            if is_news:
                self._steps.append(_Answer(made, result))


_PROMPTS = (Role.USER, Role.SYSTEM)


class _View(Steps):
    """Holds one span's steps, with the ids that its calls were given."""

    def __init__(self, place: str, notes: Notes, known: dict[str, list[_Made]]) -> None:
        super().__init__(place, notes)
        self._known = known
        self.given: dict[str, str] = {}

    def call(self, given_id: Any, tool: Any, arguments: Any, *, blocked: bool = False, refusal: str = "") -> str:
        call_id = super().call(given_id, tool, arguments)
        self.given[call_id] = as_text(given_id)
        return call_id

    def without_call(self, given_id: str) -> str:
        """Return the id of the call that a result without a call of its own answers.

        Another span may know the call by this id. If this one gave its call no id or another, it is that call.
        """
        if self._known.get(given_id):
            return given_id
        answered = {step.call_id for step in self.steps[-_PAIRED_WITHIN:] if isinstance(step, Result)}
        open_calls = (s.id for s in self.steps[-_PAIRED_WITHIN // 2 :] if isinstance(s, Call) and s.id not in answered)
        return next(open_calls, given_id)


def _signature(call: Call) -> str:
    return json.dumps([call.tool, call.arguments], sort_keys=True)


def _last_word(tool: str) -> str:
    return re.split(r"__|[./ ]", tool)[-1]


def _agrees(made: _Made, tool: str | None, arguments: Any) -> bool:
    """Tell whether this may be the same call: a tool's span may omit arguments, add defaults, or give a lone value."""
    if tool is not None and not (made.tool.endswith(tool) or tool.endswith(made.tool)):
        return False
    if made.arguments is None or arguments is None or made.arguments == arguments:
        return True
    if isinstance(made.arguments, dict) and isinstance(arguments, dict):
        fewer, more = sorted((made.arguments, arguments), key=len)
        if all(key in more and more[key] == value for key, value in fewer.items()):
            return True
        if fewer.keys() & more.keys():
            return False
    return _values(made.arguments) == _values(arguments)


def _values(arguments: Any) -> set[str]:
    if isinstance(arguments, dict | list):
        inner = arguments.values() if isinstance(arguments, dict) else arguments
        return {value for item in inner for value in _values(item)}
    return set() if arguments is None else {str(arguments)}


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text)) - _WRAPPING
