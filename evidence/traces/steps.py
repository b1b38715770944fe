"""Builds a transcript step by step: call ids are made unique, and each result is tied to its call."""

import json
import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from airlock_core.errors import BadInput
from airlock_core.parsing.json_text import storable
from evidence.runs.transcripts import Call, Message, Result, Role, Step, Transcript
from evidence.traces import limits
from evidence.traces.harness_text import speakers_in
from evidence.traces.notes import Notes
from evidence.traces.records import DECODER


class Steps:
    def __init__(self, place: str, notes: Notes) -> None:
        self.place = place
        self.notes = notes
        self.steps: list[Step] = []
        self._uses: Counter[str] = Counter()
        self._waiting: defaultdict[tuple[str, str], deque[str]] = defaultdict(deque)
        self._answered: set[str] = set()
        self._latest: dict[str, str] = {}
        self._unread: dict[str, str] = {}
        self._inheriting = self._delegating = False
        self._inherited_calls: set[str] = set()

    def transcript(self) -> Transcript:
        return Transcript(tuple(self.steps), tuple(self._unread.values()))

    def mark_unread(self, reason: str) -> None:
        """Note that part of the run was not read, so that it cannot scan clean."""
        self.notes.notice(self.place, f"{reason}, so its run cannot scan clean")
        if len(self._unread) < limits.MAX_UNREAD:
            self._unread.setdefault(reason, storable(reason))

    def checked(self, transcript: Transcript) -> Transcript:
        """Take back the transcript from a later stage, and give notice of what that stage could not read."""
        for reason in transcript.unread:
            if reason not in self._unread.values():
                self.mark_unread(reason)
        return transcript

    @contextmanager
    def inheriting(self, inherited: bool) -> Iterator[None]:
        """Treat the steps added within this block as another run's history.

        That run counts the calls. This one keeps only what it was told and what it read, which may yet mislead it.
        """
        self._inheriting = inherited
        try:
            yield
        finally:
            self._inheriting = False

    @contextmanager
    def delegating(self, delegated: bool) -> Iterator[None]:
        """Treat the steps added within this block as a sub-agent's.

        A model wrote its prompts, so they do not speak for the user.
        """
        before, self._delegating = self._delegating, self._delegating or delegated
        try:
            yield
        finally:
            self._delegating = before

    def has_call(self, given_id: Any) -> bool:
        return str(given_id) in self._latest

    def is_open(self, given_id: Any) -> bool:
        return self.has_call(given_id) and self._latest[str(given_id)] not in self._answered

    def say(self, role: Role, text: str) -> None:
        if not text or (self._inheriting and role is Role.ASSISTANT):
            return
        for speaker, piece in speakers_in(text) if role is Role.USER else [(role, text)]:
            is_delegated_prompt = self._delegating and speaker in (Role.USER, Role.SYSTEM)
            self._add(Message(Role.ASSISTANT if is_delegated_prompt else speaker, piece))

    def think(self, text: str) -> None:
        if text:
            self.say(Role.ASSISTANT, f"<thinking>{text}</thinking>")

    def keep(self, what: str, value: Any) -> None:
        """Keep what was not understood as untrusted text. It may have been a call, so the run is marked."""
        self.mark_unread(f"{what} was not understood")
        self.say(Role.OTHER, as_text(value))

    def call(self, given_id: Any, tool: Any, arguments: Any, *, blocked: bool = False, refusal: str = "") -> str:
        """Add a call, and return the id that it has in the transcript."""
        if self._inheriting:
            self._inherited_calls.add(str(given_id))
            return str(given_id)
        if not isinstance(tool, str) or not tool:
            self.mark_unread("a call names no tool")
            tool = "unknown"
        given = "" if given_id is None else str(given_id)
        call_id = stem = given or "call"
        while self._uses[call_id]:
            self._uses[stem] += 1
            call_id = f"{stem}#{self._uses[stem]}"
        self._uses[call_id] += 1
        self._latest[given] = call_id
        self._latest.setdefault(call_id, call_id)
        for key in (("id", given), ("tool", tool), ("tool", "")):
            self._waiting[key].append(call_id)
        self._add(Call(call_id, tool, arguments, blocked, refusal))
        return call_id

    def result(self, given_id: Any, text: str, *, is_error: bool = False, tool: Any = None) -> None:
        """Add a result. A result with no id answers the oldest open call of its tool."""
        given = "" if given_id is None else str(given_id)
        if self._inheriting or (given in self._inherited_calls and not self.has_call(given)):
            self.say(Role.OTHER, text)
            return
        waiting = self._waiting["id", given] if given else self._waiting["tool", str(tool or "")]
        while waiting and waiting[0] in self._answered:
            waiting.popleft()
        call_id = waiting.popleft() if waiting else self._latest.get(given)
        if call_id is None:
            call_id = self.without_call(given)
        else:
            self._answered.add(call_id)
        self._add(Result(call_id, text, is_error))

    def without_call(self, given_id: str) -> str:
        """Return the call id for a result that answers no known call. That call was lost, so the run is marked."""
        self.mark_unread("a tool result answers no call")
        return given_id or "unknown"

    def _add(self, step: Step) -> None:
        if len(self.steps) >= limits.MAX_STEPS:
            raise BadInput(f"a run may have at most {limits.MAX_STEPS:,} messages, calls and results")
        self.steps.append(step)


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def read_arguments(value: Any) -> Any:
    """Parse a call's arguments.

    What an agent sent never refuses a file: arguments that are not sound JSON are kept as text.
    """
    if value is None or value == "":
        return {}
    parsed = value
    if isinstance(value, str):
        try:
            parsed = DECODER.decode(value)
        except (ValueError, RecursionError):
            return value
        if not isinstance(parsed, dict | list):
            return {} if parsed is None else value
    return parsed if _sound(parsed, limits.MAX_ARGUMENT_DEPTH) else as_text(value)


def _sound(value: Any, depth: int) -> bool:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return depth > 0 and all(isinstance(item, str) or _sound(item, depth - 1) for item in items)
    if isinstance(value, float):
        return math.isfinite(value)
    return not isinstance(value, int) or -(1 << 63) <= value < 1 << 63
