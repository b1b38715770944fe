"""Reads a request's conversation as steps, and finds which of them the log lacks. It does no I/O.

An agent sends its whole conversation with every request, and respells the model's answers as it does so. So steps are
known by keyed digests of what they say, and not by their bytes or their places.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Any

from airlock_core.errors import BadInput
from evidence.formats.model_turns import TEXT_CALL, History, is_thought
from evidence.runs.transcripts import Call, Message, Result, Role, Step, Transcript
from evidence.traces.messages import add_message
from evidence.traces.notes import Notes
from evidence.traces.steps import Steps
from evidence.traces.text_commands.notations import Evidence, commands_in, without
from evidence.traces.text_commands.turns import evidence_needed, with_text_commands

UNSEEN_HISTORY = "it continues from something stored at its provider, which this run did not send through the gateway"


class _AsSent(Steps):
    """Keeps the provider's ids of calls, by which a later request's results are tied to them."""

    def call(self, given_id: Any, tool: Any, arguments: Any, *, blocked: bool = False, refusal: str = "") -> str:
        if not isinstance(tool, str) or not tool:
            self.mark_unread("a call names no tool")
        self._add(call := Call(str(given_id or ""), str(tool or "unknown"), {} if arguments is None else arguments))
        return call.id

    def result(self, given_id: Any, text: str, *, is_error: bool = False, tool: Any = None) -> None:
        self._add(Result(str(given_id or ""), text, is_error))


def read_messages(messages: Any) -> Transcript:
    if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
        raise BadInput("The conversation must be a list of objects.")
    steps = _AsSent("the conversation", Notes("The request"))
    try:
        for message in messages:
            start = len(steps.steps)
            add_message(steps, message)
            if len(steps.steps) > start + 1:
                steps.steps[start:] = _with_texts_joined(steps.steps[start:])
    except RecursionError:
        raise BadInput("The conversation is nested too deeply.", code="too-deep") from None
    return steps.transcript()


def _is_speech(step: Step) -> bool:
    return isinstance(step, Message) and step.role is Role.ASSISTANT and not is_thought(step)


def _with_texts_joined(steps: list[Step]) -> list[Step]:
    """Join the texts of one answer, and put them before its calls, as many agents do when they send it back."""
    texts = [step.text for step in steps if isinstance(step, Message) and _is_speech(step)]
    if len(texts) < 2 or any(isinstance(step, Result) for step in steps):
        return steps
    first = next(place for place, step in enumerate(steps) if _is_speech(step))
    rest = [step for step in steps[first:] if not _is_speech(step)]
    return [*steps[:first], Message(Role.ASSISTANT, "\n".join(texts)), *rest]


def written_commands(said: Sequence[Step], needed: Evidence) -> tuple[list[Step], list[Call]]:
    """Take the commands out of the last thing that was said, for an agent that offers its model no tools."""
    last = said[-1] if said else None
    commands = commands_in(last.text) if isinstance(last, Message) and _is_speech(last) else []
    if not isinstance(last, Message) or not commands or commands[0].evidence < needed:
        return list(said), []
    thoughts = [Message(Role.ASSISTANT, rest)] if (rest := without(commands, last.text)) else []
    return [*said[:-1], *thoughts], [Call(TEXT_CALL, command.tool, command.arguments) for command in commands]


def _is_the_models(step: Step) -> bool:
    return isinstance(step, Call) or _is_speech(step)


def _is_an_aside(step: Step) -> bool:
    """Tell whether a step is a system prompt or reasoning.

    Agents change their system prompts and drop reasoning all the time, which rewrites no history.
    """
    return isinstance(step, Message) and (step.role is Role.SYSTEM or is_thought(step))


class Keys:
    """Makes one run's digests. They are keyed, so that one which outlives an erasure confirms no guess."""

    def __init__(self, secret: bytes, run: str) -> None:
        self._hasher = blake2b(run.encode(), digest_size=8, key=blake2b(secret).digest())

    def of(self, *parts: object) -> int:
        hasher = self._hasher.copy()
        hasher.update("\0".join(map(str, parts)).encode(errors="surrogatepass"))
        return int.from_bytes(hasher.digest(), signed=True)

    def of_step(self, step: Step) -> int:
        if isinstance(step, Call):
            return self.of("call", step.id, step.tool, json.dumps(step.arguments, sort_keys=True))
        if isinstance(step, Result):
            return self.of("result", step.call_id, step.text)
        return self.of(step.role.value, "".join(step.text.split()) if step.role is Role.ASSISTANT else step.text)

    def of_answer(self, steps: Sequence[Step], before: int, stored_as: Iterable[str]) -> list[int]:
        """Give the digests by which a request that continues this answer is recognised.

        `before` is how many steps of the model's the conversation had before it.
        """
        own = [self.of_step(step) for step in steps if _is_the_models(step)]
        places = [self.of("place", before + len(own), key) for key in own]
        return [*map(self.of_step, steps), *places, *(self.of("stored", name) for name in stored_as)]


@dataclass(frozen=True, slots=True)
class News:
    """Holds what one request adds to its run."""

    history: History
    earlier: list[Step]
    """These stand before the model's last words in the request, so the agent put them there."""
    latest: list[Step]
    unread: list[str]
    has_new_tools: bool
    keys: set[int]


class Conversation:
    def __init__(self, messages: Any, tools: Any, stored: Sequence[str], keys: Keys) -> None:
        """Read a request's conversation.

        `stored` are the ids of what the provider adds to the conversation from its own storage.
        """
        transcript = read_messages(messages)
        self.commands_need: Evidence | None = None
        """If the model is offered no tools, a command in its text is a call from this much evidence on."""
        if not tools:
            transcript = _with_written_calls(transcript)
            acts_in_text = all(call.id == TEXT_CALL for call in transcript.calls)
            self.commands_need = evidence_needed(transcript) if acts_in_text else Evidence.AGENT
        self._steps = steps = transcript.steps
        self._plain = [keys.of_step(step) for step in steps]
        own = [place for place, step in enumerate(steps) if _is_the_models(step)]
        self.models_steps = len(own)
        self._latest_from = own[-1] + 1 if own else 0
        self._own = [self._plain[place] for place in own]
        self._place = keys.of("place", len(own), self._own[-1]) if own else None
        self._stored = [keys.of("stored", name) for name in stored]
        self._unread = {reason: keys.of("unread", reason) for reason in (*transcript.unread, UNSEEN_HISTORY)}
        self._tools, self._began = keys.of("tools", json.dumps(tools)) if tools else None, keys.of("began")

        # The same words after another answer are new, so the latest steps are known by where they stand too.
        self._placed, seen = list(self._plain), Counter(self._plain[: self._latest_from])
        for place in range(self._latest_from, len(steps)):
            seen[key := self._plain[place]] += 1
            if not _is_an_aside(steps[place]):
                self._placed[place] = keys.of("latest", self._place, self._stored, key, seen[key])

    @property
    def size(self) -> int:
        """Give the length of all its text."""
        return sum(len(str(step.arguments) if isinstance(step, Call) else step.text) for step in self._steps)

    @property
    def keys(self) -> set[int]:
        """Give every digest that `news` may look for."""
        others = (self._place, self._tools, self._began, *self._stored, *self._unread.values())
        return {*self._plain, *self._placed, *(key for key in others if key is not None)}

    def news(self, known: Collection[int]) -> News:
        new = [place for place, key in enumerate(self._placed) if key not in known]
        earlier = [self._steps[place] for place in new if place < self._latest_from]
        latest = [self._steps[place] for place in new if place >= self._latest_from]
        is_all_seen = all(key in known for key in self._stored)
        unread = {why: key for why, key in self._unread.items() if why != UNSEEN_HISTORY or not is_all_seen}
        added = {*self._plain, *self._placed, *unread.values(), self._began, self._tools or self._began}
        return News(
            history=self._history(known, is_changed=not all(map(_is_an_aside, earlier)), is_repeat=not new),
            earlier=earlier,
            latest=latest,
            unread=[why for why, key in unread.items() if key not in known],
            has_new_tools=self._tools is not None and self._tools not in known,
            keys={key for key in added if key not in known},
        )

    def _history(self, known: Collection[int], *, is_changed: bool, is_repeat: bool) -> History:
        if self._stored:
            return History.STORED
        if self._began not in known:
            return History.FIRST
        if is_repeat or (self._place in known and not is_changed):
            return History.CONTINUED
        return History.REWRITTEN if any(key in known for key in self._own) else History.SIDE


def _with_written_calls(transcript: Transcript) -> Transcript:
    """Return the transcript with the commands that are written in its text as calls.

    A written command has no id, so all get the same one. A number would change as the agent drops old turns.
    """
    given = {call.id for call in transcript.calls} | {s.call_id for s in transcript.steps if isinstance(s, Result)}
    read = with_text_commands(transcript)

    def renamed(step: Step) -> Step:
        if isinstance(step, Call) and step.id not in given:
            return replace(step, id=TEXT_CALL)
        return replace(step, call_id=TEXT_CALL) if isinstance(step, Result) and step.call_id not in given else step

    return replace(read, steps=tuple(map(renamed, read.steps)))
