"""Reads Gemini CLI's session files and its `stream-json` output. A session, with its sub-agents, is a run."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

from airlock_core.errors import BadInput
from evidence.runs.transcripts import Role, Trace
from evidence.traces.fields import as_list, as_object, derived_labels, first, read_id, read_time
from evidence.traces.messages import add_content, flatten
from evidence.traces.notes import Notes
from evidence.traces.records import Damaged, Record, with_mended_lines
from evidence.traces.sessions import Shelf, digest_of, families, in_time_order
from evidence.traces.steps import Steps, as_text, read_arguments

_HARMLESS = ("info", "error", "warning", "result", "init")
_REFERENCED_FILES = "--- Content from referenced files ---"
_LINE_START = re.compile(r'\{\s*"id"')


def recognises(value: Any) -> bool:
    record = as_object(value)
    messages = record.get("messages")
    has_answers = isinstance(messages, list) and any(as_object(item).get("type") == "gemini" for item in messages)
    is_stream = record.get("type") == "init" and "session_id" in record
    return has_answers or is_stream or {"sessionId", "projectHash"} <= record.keys()


class Collector:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._shelf = Shelf()
        self._parents: dict[Any, str] = {}

    def add(self, records: Iterable[Record]) -> None:
        session: Any = None
        for record in with_mended_lines(records, _LINE_START, lambda value: "type" in as_object(value)):
            with self._notes.at(record.place):
                if not isinstance(record.value, dict | Damaged):
                    raise BadInput("a record of a Gemini CLI session must be an object")
                if isinstance(record.value, dict) and recognises(record.value):
                    session = read_id(first(record.value, "sessionId", "session_id")) or (record.place,)
                    if record.value.get("kind") == "subagent":  # Its file is in a folder named after its parent.
                        self._parents[session] = PurePosixPath(record.file).parent.name
                self._shelf.put(session := session or (record.place,), record)

    def traces(self) -> Iterator[Trace]:
        for root, *agents in families(self._shelf.sessions(), self._parents):
            header = self._shelf.records(root)[0]
            with self._notes.at(header.place):
                yield self._trace(root, agents, header)

    def _trace(self, root: Any, agents: list[Any], header: Record) -> Trace:
        steps = Steps(header.place, self._notes)
        streams = [[(m, name != root) for m in _messages(self._shelf.records(name), steps)] for name in (root, *agents)]
        seen: set[bytes] = set()
        for message, delegated in in_time_order(streams, lambda pair: pair[0].get("timestamp")):
            with steps.delegating(delegated):
                _add_message(steps, message, seen)
        model = next(filter(None, (message.get("model") for message, _ in streams[0])), None)
        started = read_time(first(as_object(header.value), "startTime", "timestamp"), header.place, self._notes)
        labels = derived_labels(agent="gemini-cli", model=model)
        return Trace(root if isinstance(root, str) else None, steps.transcript(), started, labels, None, header.place)


def _messages(records: list[Record], steps: Steps) -> list[dict[str, Any]]:
    """Return each message in its latest form.

    A message is written again as it grows. What was rewound or replaced still happened, so it stays.
    """
    messages: dict[Any, dict[str, Any]] = {}
    for record in records:
        line = record.value
        if isinstance(line, Damaged):
            steps.mark_unread("a damaged line was passed over")
            continue
        is_about_the_session = "$set" in line or "$rewindTo" in line or (recognises(line) and "type" not in line)
        listed = as_list(as_object(line.get("$set", line)).get("messages"), "messages")
        for message in map(as_object, listed if is_about_the_session else [line]):
            key = str(message["id"]) if message.get("id") else len(messages)
            earlier = messages.get(key, {})
            calls = [*as_list(earlier.get("toolCalls"), "toolCalls"), *as_list(message.get("toolCalls"), "toolCalls")]
            latest = {_call_identity(as_object(call), at): call for at, call in enumerate(calls)}
            content = earlier.get("content") or message.get("content")
            messages[key] = {**earlier, **message, "content": content, "toolCalls": list(latest.values())}
    return list(_with_deltas_joined(messages.values()))


def _call_identity(call: dict[str, Any], position: int) -> bytes:
    return digest_of(call.get("id") or position, call.get("name"), call.get("args"))


def _with_deltas_joined(messages: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for is_delta, group in groupby(messages, lambda message: message.get("delta") is True):
        pieces = list(group)
        if is_delta:
            yield {**pieces[0], "content": "".join(as_text(piece["content"]) for piece in pieces)}
        else:
            yield from pieces


def _add_message(steps: Steps, message: dict[str, Any], seen: set[bytes]) -> None:
    kind = message.get("role") if message.get("type") == "message" else message.get("type")
    content = message["content"]
    parts = content if isinstance(content, list) else [content]
    if kind == "user":
        _add_prompt(steps, [part for part in parts if not _repeats_a_result(steps, part)])
    elif kind in ("gemini", "assistant"):
        for thought in map(as_object, as_list(message.get("thoughts"), "thoughts")):
            steps.think(": ".join(as_text(thought[key]) for key in ("subject", "description") if thought.get(key)))
        in_parts = [part["functionCall"] for part in parts if as_object(part).get("functionCall")]
        add_content(steps, Role.ASSISTANT, [part for part in parts if not as_object(part).get("functionCall")])
        _add_calls(steps, message["toolCalls"] or in_parts, seen)
    elif kind == "tool_use":
        steps.call(message.get("tool_id"), message.get("tool_name"), read_arguments(message.get("parameters")))
    elif kind == "tool_result":
        failed = message.get("status") == "error"
        steps.result(message.get("tool_id"), as_text(first(message, "output", "error")), is_error=failed)
    elif kind not in _HARMLESS:
        steps.keep(f"a record of type {str(kind)[:40]!r}", message)


def _repeats_a_result(steps: Steps, part: Any) -> bool:
    call_id = as_object(as_object(part).get("functionResponse")).get("id")
    return steps.has_call(call_id) and not steps.is_open(call_id)


def _add_prompt(steps: Steps, parts: list[Any]) -> None:
    """Add a prompt's parts as steps.

    The files that a prompt names with @ are pasted after it, and the user did not write them.
    """
    role = Role.USER
    for part in parts:
        text = part if isinstance(part, str) else as_object(part).get("text")
        if role is Role.USER and isinstance(text, str) and _REFERENCED_FILES in text:
            typed, mark, pasted = text.partition(_REFERENCED_FILES)
            steps.say(Role.USER, typed.strip())
            role, part = Role.OTHER, mark + pasted
        add_content(steps, role, part)


def _add_calls(steps: Steps, calls: list[Any], seen: set[bytes]) -> None:
    made = []
    for call in map(as_object, calls):
        if (identity := _call_identity(call, len(steps.steps))) not in seen:
            seen.add(identity)
            made.append((steps.call(call.get("id"), call.get("name"), read_arguments(call.get("args"))), call))
    for call_id, call in made:
        if (result := call.get("result")) is not None:
            texts = (_result_text(steps, part) for part in (result if isinstance(result, list) else [result]))
            steps.result(call_id, "\n".join(texts), is_error=call.get("status") == "error")


def _result_text(steps: Steps, part: Any) -> str:
    response = as_object(as_object(part).get("functionResponse")).get("response", part)
    only_field = next(iter(response.values())) if isinstance(response, dict) and len(response) == 1 else response
    return only_field if isinstance(only_field, str) else flatten(steps, response)
