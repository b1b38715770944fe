"""Claude Code's session files and its `stream-json` output. A session is a run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from airlock_core.errors import BadInput
from evidence.runs.transcripts import Trace
from evidence.traces.fields import as_object, derived_labels, first, read_id, read_time
from evidence.traces.messages import add_message
from evidence.traces.notes import Notes
from evidence.traces.records import Record
from evidence.traces.steps import Steps

_BOOKKEEPING = {
    *("summary", "system", "result", "progress", "stream_event", "file-history-snapshot", "queue-operation", "mode"),
    *("last-prompt", "custom-title", "ai-title", "tag", "agent-name", "permission-mode", "rate_limit_event"),
}


@dataclass
class _Session:
    steps: Steps
    place: str
    started_at: datetime | None = None
    model: Any = None
    seen: set[str] = field(default_factory=set)


def recognises(value: Any) -> bool:
    line = as_object(value)
    if "messages" in line:
        return False
    spoken = line.get("type") in ("user", "assistant") and isinstance(line.get("message"), dict)
    return spoken or ("type" in line and any(key in line for key in ("sessionId", "leafUuid", "parentUuid")))


def read(records: Iterable[Record], notes: Notes) -> Iterator[Trace]:
    sessions: dict[str | None, _Session] = {}
    name = None
    for record in records:
        with notes.at(record.place):
            line = as_object(record.value)
            if not isinstance(line.get("type"), str):
                raise BadInput("a line of a Claude Code transcript must be an object with a type")
            if line["type"] in _BOOKKEEPING:
                continue
            if given := first(line, "sessionId", "session_id"):
                name = read_id(f"{given}/{line['agentId']}" if line.get("agentId") else given)
            if name not in sessions:
                sessions[name] = _Session(Steps(record.place, notes), record.place)
            _add_line(sessions[name], line, record.place)
    for name, session in sessions.items():
        if name is not None or session.seen or len(sessions) == 1:
            labels = derived_labels(agent="claude-code", model=session.model)
            yield Trace(name, session.steps.transcript(), session.started_at, labels, None, session.place)


def _add_line(session: _Session, line: dict[str, Any], place: str) -> None:
    session.steps.place = place
    message = as_object(line.get("message"))
    speaker = message.get("role") or line["type"]
    if speaker not in ("user", "assistant") or not message:
        session.steps.keep(f"a line of type {line['type'][:40]!r}", line.get("attachment", line))
        return
    identity = f"{line.get('uuid') or place} {hash(repr(message))}"
    if identity in session.seen:  # a resumed session writes its history again
        return
    session.seen.add(identity)
    session.started_at = session.started_at or read_time(line.get("timestamp"), place, session.steps.notes)
    if message.get("model") != "<synthetic>":
        session.model = session.model or message.get("model")
    # A model wrote a summary, and a sub-agent's prompt in its parent's file, so neither speaks for the user.
    delegated = line.get("parent_tool_use_id") or (line.get("isSidechain") and not line.get("agentId"))
    role = "assistant" if line.get("isCompactSummary") or delegated else speaker
    add_message(session.steps, {**message, "role": role})
