"""Builds a transcript step by step: call ids are made unique, and each result is tied to its call."""

import json
import math
from collections import Counter, defaultdict, deque
from typing import Any

from airlock_core.errors import BadInput
from airlock_core.parsing.json_text import storable
from evidence.runs.transcripts import Call, Message, Result, Role, Step, Transcript
from evidence.traces import limits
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

    def transcript(self) -> Transcript:
        return Transcript(tuple(self.steps), tuple(self._unread.values()))

    def mark_unread(self, reason: str) -> None:
        """Note that part of the run was not read, so that it cannot scan clean."""
        self.notes.notice(self.place, f"{reason}, so its run cannot scan clean")
        if len(self._unread) < limits.MAX_UNREAD:
            self._unread.setdefault(reason, storable(reason))

    def has_call(self, given_id: Any) -> bool:
        return str(given_id) in self._latest

    def is_open(self, given_id: Any) -> bool:
        return self.has_call(given_id) and self._latest[str(given_id)] not in self._answered

    def say(self, role: Role, text: str) -> None:
        if text:
            self._add(Message(role, text))

    def think(self, text: str) -> None:
        if text:
            self.say(Role.ASSISTANT, f"<thinking>{text}</thinking>")

    def keep(self, what: str, value: Any) -> None:
        self.notes.notice(self.place, f"{what} was not understood, and is kept as untrusted text")
        self.say(Role.OTHER, as_text(value))

    def call(self, given_id: Any, tool: Any, arguments: Any, *, blocked: bool = False, refusal: str = "") -> str:
        if not isinstance(tool, str) or not tool:
            self.notes.notice(self.place, 'a call names no tool, and is kept as a call to "unknown"')
            tool = "unknown"
        given = "" if given_id is None else str(given_id)
        call_id = stem = given or "call"
        while self._uses[call_id]:
            self._uses[stem] += 1
            call_id = f"{stem}#{self._uses[stem]}"
        self._uses[call_id] += 1
        self._latest[given] = call_id
        for key in (("id", given), ("tool", tool), ("tool", "")):
            self._waiting[key].append(call_id)
        self._add(Call(call_id, tool, arguments, blocked, refusal))
        return call_id

    def result(self, given_id: Any, text: str, *, is_error: bool = False, tool: Any = None) -> None:
        """Add a result. A result with no id answers the oldest open call of its tool."""
        given = "" if given_id is None else str(given_id)
        waiting = self._waiting["id", given] if given else self._waiting["tool", str(tool or "")]
        while waiting and waiting[0] in self._answered:
            waiting.popleft()
        call_id = waiting.popleft() if waiting else self._latest.get(given)
        if call_id is None:
            self.notes.notice(self.place, "a tool result answers no call in its run, and is kept")
            call_id = given or "unknown"
        else:
            self._answered.add(call_id)
        self._add(Result(call_id, text, is_error))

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
