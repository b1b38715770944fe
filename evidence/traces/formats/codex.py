"""Codex's rollout files and its `exec --json` output. A session is a run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from airlock_core.errors import BadInput
from evidence.runs.transcripts import Role, Trace
from evidence.traces.fields import as_object, derived_labels, first, read_id, read_time
from evidence.traces.messages import add_message, flatten, is_message
from evidence.traces.notes import Notes
from evidence.traces.records import Record
from evidence.traces.steps import Steps, as_text, read_arguments

_OPENINGS = ("session_meta", "thread.started")
# event_msg repeats, for the terminal, what the response items hold.
_BOOKKEEPING = ("event_msg", "turn.started", "turn.completed", "turn.failed", "item.updated", "error")
_ACTIONS = {"command_execution": "command", "file_change": "changes", "web_search": "query"}


@dataclass
class _Session:
    steps: Steps
    place: str
    id: str | None = None
    started_at: datetime | None = None
    model: Any = None

    def trace(self) -> Trace:
        labels = derived_labels(agent="codex", model=self.model)
        return Trace(self.id, self.steps.transcript(), self.started_at, labels, None, self.place)


def recognises(value: Any) -> bool:
    line = as_object(value)
    return line.get("type") in (*_OPENINGS, "response_item", "turn_context") or line.get("record_type") == "state"


def read(records: Iterable[Record], notes: Notes) -> Iterator[Trace]:
    session = None
    for record in records:
        with notes.at(record.place):
            if not isinstance(line := record.value, dict):
                raise BadInput("a line of a Codex transcript must be an object")
            opens = line.get("type") in _OPENINGS or ("type" not in line and {"id", "timestamp"} <= line.keys())
            meta = as_object(line.get("payload")) or line
            name = read_id(first(meta, "id", "thread_id")) if opens else None
            # A fork starts with its own header and then its parent's, with nothing between them.
            if session is None or (opens and name != session.id and _has_begun(session)):
                if session:
                    yield session.trace()
                started = read_time(first({**line, **meta}, "timestamp"), record.place, notes)
                session = _Session(Steps(record.place, notes), record.place, name, started)
            session.steps.place = record.place
            if opens:
                instructions = meta.get("instructions") or as_object(meta.get("base_instructions")).get("text")
                session.steps.say(Role.SYSTEM, as_text(instructions))
            else:
                _add_line(session, line)
    if session:
        yield session.trace()


def _has_begun(session: _Session) -> bool:
    return any(getattr(step, "role", None) != Role.SYSTEM for step in session.steps.steps)


def _add_line(session: _Session, line: dict[str, Any]) -> None:
    kind, payload = line.get("type"), as_object(line.get("payload"))
    if kind == "response_item":
        add_message(session.steps, payload)
    elif kind == "turn_context":
        session.model = session.model or payload.get("model")
    elif kind == "compacted":
        session.steps.think(as_text(payload.get("message")))
    elif kind in ("item.started", "item.completed"):
        _add_item(session.steps, as_object(line.get("item")), finished=kind == "item.completed")
    elif is_message(line):
        add_message(session.steps, line)
    elif kind not in _BOOKKEEPING and "record_type" not in line:
        session.steps.keep(f"a line of type {str(kind)[:40]!r}", line)


def _add_item(steps: Steps, item: dict[str, Any], *, finished: bool) -> None:
    kind = str(first(item, "type", "item_type"))
    if kind in _ACTIONS or kind == "mcp_tool_call":
        if not finished or not steps.is_open(item.get("id")):
            if kind in _ACTIONS:
                steps.call(item.get("id"), kind, read_arguments({_ACTIONS[kind]: item.get(_ACTIONS[kind])}))
            else:
                tool = f"{item.get('server')}.{item.get('tool')}"
                steps.call(item.get("id"), tool, read_arguments(item.get("arguments")))
        if finished:
            outcome = first(item, "aggregated_output", "result", "error")
            text = flatten(steps, as_object(outcome).get("content", outcome))
            steps.result(item.get("id"), text, is_error=item.get("status") == "failed")
    elif finished and kind in ("agent_message", "assistant_message"):
        steps.say(Role.ASSISTANT, as_text(item.get("text")))
    elif finished and kind in ("reasoning", "todo_list"):
        steps.think(as_text(first(item, "text", "items")))
    elif finished:
        steps.keep(f"an item of type {kind[:40]!r}", item)
