"""Reads Claude Code's session files and its `stream-json` output. A session, with its sub-agents, is a run."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from airlock_core.errors import BadInput
from evidence.runs.transcripts import Role, Trace
from evidence.traces.fields import as_object, derived_labels, first, read_id, read_time
from evidence.traces.messages import add_content, add_message
from evidence.traces.notes import Notes
from evidence.traces.records import Damaged, Record, with_mended_lines
from evidence.traces.sessions import Shelf, collected, digest_of, in_time_order
from evidence.traces.steps import Steps, as_text

_HARMLESS_LINES = {
    *("summary", "system", "result", "stream_event", "queue-operation", "mode", "permission-mode", "last-prompt"),
    *("custom-title", "ai-title", "tag", "agent-name", "agent-color", "agent-setting", "pr-link", "frame-link"),
    *("file-history-snapshot", "file-history-delta", "attribution-snapshot", "content-replacement", "worktree-state"),
    *("speculation-accept", "task-summary", "bridge-session", "fork-context-ref", "history-suppression", "relocated"),
    *("tools-used", "cost-state", "atis-latch", "isolation-latch", "session-owner", "ended-by-model"),
    *("api-request", "api-request-blob", "api-request-route", "api-request-shape", "api-request-resumed"),
    *("marble-origami-commit", "marble-origami-snapshot", "rate_limit_event", "tool_progress", "tool_use_summary"),
    *("auth_status", "keep_alive", "prompt_suggestion", "active_goal", "conversation_reset"),
    *("control_request", "control_response", "control_cancel_request"),
}
_HARMLESS_PROGRESS = {
    *("bash_progress", "powershell_progress", "hook_progress", "mcp_progress", "task_progress"),
    *("query_update", "search_results_received", "waiting_for_task"),
}
_HARMLESS_ATTACHMENTS = {"prompt_snapshot", "deferred_tools_delta", "deferred_tools_record", "model", "date"}
_LINE_START = re.compile(r'\{\s*"(?:parentUuid|isSidechain|sessionId|type)"')
_UUID_LENGTH = 32


def recognises(value: Any) -> bool:
    line = as_object(value)
    if "messages" in line:
        return False
    spoken = line.get("type") in ("user", "assistant") and isinstance(line.get("message"), dict)
    return spoken or ("type" in line and any(key in line for key in ("sessionId", "leafUuid", "parentUuid")))


def read(records: Iterable[Record], notes: Notes) -> Iterator[Trace]:
    return collected(Collector(notes), records)


@dataclass(frozen=True, slots=True)
class _Sighting:
    """Holds what is kept in memory of a line, to tell which of several sessions with it had it first."""

    identity: bytes
    time: str
    is_marked_as_copy: bool
    has_unique_id: bool


class Collector:
    """Gathers lines by session, since a session's lines are also found in its sub-agents' and successors' files."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._shelf = Shelf()
        self._sightings: defaultdict[Any, list[_Sighting]] = defaultdict(list)

    def add(self, records: Iterable[Record]) -> None:
        session: Any = None
        damaged: Record | None = None
        for record in with_mended_lines(records, _LINE_START, recognises):
            with self._notes.at(record.place):
                if isinstance(record.value, Damaged):
                    damaged = record
                    if session:
                        self._shelf.put(session, record)
                    continue
                line = as_object(record.value)
                if not isinstance(line.get("type"), str):
                    raise BadInput("a line of a Claude Code transcript must be an object with a type")
                session = read_id(first(line, "sessionId", "session_id")) or session
                if _is_harmless(line):
                    continue
                session = session or (record.file,)
                if damaged:  # It may have been this session's as well as the last one's.
                    self._shelf.put(session, damaged)
                    damaged = None
                self._put(session, replace(record, value=_unwrapped(line)))

    def _put(self, session: Any, record: Record) -> None:
        self._shelf.put(session, record)
        line = record.value
        if identity := _identity(line):
            marked = "forkedFrom" in line or line.get("requestSessionId", session) != session
            unique = len(str(line["uuid"])) >= _UUID_LENGTH
            self._sightings[session].append(_Sighting(identity, str(line.get("timestamp")), marked, unique))

    def traces(self) -> Iterator[Trace]:
        inherited = self._inherited()
        for session in self._shelf.sessions():
            records = self._shelf.records(session)
            sightings = self._sightings[session]
            is_mere_copy = sightings and all(seen.identity in inherited[session] for seen in sightings)
            if is_mere_copy and all(map(_identity, (record.value for record in records))):
                continue
            with self._notes.at(records[0].place):
                name = session if isinstance(session, str) else None
                yield _Session(records, inherited[session], self._notes).trace(name)

    def _inherited(self) -> defaultdict[Any, set[bytes]]:
        """Find the lines that each fork copied from an earlier session of the input."""
        holders = Counter(line for lines in self._sightings.values() for line in {seen.identity for seen in lines})

        def own_times(session: Any) -> list[str]:
            return [seen.time for seen in self._sightings[session] if holders[seen.identity] == 1]

        def age(session: Any) -> tuple[int, str]:
            return sum(seen.is_marked_as_copy for seen in self._sightings[session]), min(own_times(session), default="")

        inherited: defaultdict[Any, set[bytes]] = defaultdict(set)
        earlier: set[bytes] = set()
        for session in sorted(self._sightings, key=age):
            sightings, diverges = self._sightings[session], bool(own_times(session))
            inherited[session] = {s.identity for s in sightings if diverges or s.has_unique_id} & earlier
            earlier.update(seen.identity for seen in sightings)
        return inherited


def _is_harmless(line: dict[str, Any]) -> bool:
    if line["type"] == "progress":
        return "data" not in line or str(as_object(line["data"]).get("type")) in _HARMLESS_PROGRESS
    if line["type"] == "attachment":
        return str(as_object(line.get("attachment")).get("type")) in _HARMLESS_ATTACHMENTS
    return line["type"] in _HARMLESS_LINES


def _unwrapped(line: dict[str, Any]) -> dict[str, Any]:
    """Unwrap a line of progress.

    A line of progress wraps a line of a sub-agent, whose own file may be in the input too.
    """
    progress = as_object(line.get("data"))
    inner = as_object(progress.get("message"))
    if line["type"] != "progress" or not isinstance(inner.get("type"), str):
        return line
    agent = progress.get("agentId") or line.get("parentToolUseID") or "sub-agent"
    return _unwrapped({**inner, "timestamp": line.get("timestamp"), "agentId": agent, "isProgress": True})


def _identity(line: Any) -> bytes | None:
    """Return a digest that identifies a line.

    A resumed or forked session writes its history again, with the same ids.
    """
    if not as_object(line).get("uuid"):
        return None
    return digest_of(line["uuid"], as_object(line.get("message")).get("content"), line.get("attachment"))


class _Session:
    def __init__(self, records: list[Record], inherited: set[bytes], notes: Notes) -> None:
        self._records, self._inherited = records, inherited
        self._steps = Steps(records[0].place, notes)
        self._started_at: datetime | None = None
        self._model: Any = None
        self._blocks: set[bytes] = set()
        self._after_slash_command = False
        agents = {str(record.value.get("agentId") or "") for record in records if isinstance(record.value, dict)}
        self._lone_agent = min(agents) if agents and "" not in agents and len(agents) == 1 else ""

    def trace(self, name: str | None) -> Trace:
        for record in in_time_order(self._streams(), lambda record: as_object(record.value).get("timestamp")):
            self._steps.place = record.place
            with self._steps.notes.at(record.place), self._steps.inheriting(_identity(record.value) in self._inherited):
                self._add(record.value)
        name = read_id(f"{name}/{self._lone_agent}") if name and self._lone_agent else name
        labels = derived_labels(agent="claude-code", model=self._model)
        return Trace(name, self._steps.transcript(), self._started_at, labels, None, self._records[0].place)

    def _streams(self) -> list[list[Record]]:
        """Return each file's lines, the session's own file first, without those that an earlier file has."""
        files = defaultdict(list)
        for record in self._records:
            files[record.file].append(record)

        def own_lines(records: list[Record]) -> int:
            return sum(1 for record in records if not as_object(record.value).get("agentId"))

        seen: set[bytes | None] = set()
        streams: list[list[Record]] = []
        for records in sorted(files.values(), key=own_lines, reverse=True):
            streams.append([])
            for record in records:
                if (identity := _identity(record.value)) is None or identity not in seen:
                    seen.add(identity)
                    streams[-1].append(record)
        return streams

    def _add(self, line: dict[str, Any] | Damaged) -> None:
        if isinstance(line, Damaged):
            self._steps.mark_unread("a damaged line was passed over")
            return
        message = as_object(line.get("message"))
        speaker = message.get("role") or line["type"]
        if line["type"] == "attachment":
            self._add_attachment(line)
        elif speaker in ("user", "assistant") and message:
            self._add_message(line, message, speaker)
        elif not _is_harmless(line):
            self._steps.keep(f"a line of type {line['type'][:40]!r}", line)

    def _add_attachment(self, line: dict[str, Any]) -> None:
        """Add an attachment as a step.

        An attachment is context that the harness gave the model, except for a prompt that was typed mid-turn.
        """
        attachment = as_object(line.get("attachment"))
        is_prompt = attachment.get("type") == "queued_command" and attachment.get("commandMode", "prompt") == "prompt"
        if is_prompt and _is_typed(attachment) and _is_typed(line) and not self._is_delegated(line):
            add_content(self._steps, Role.USER, attachment.get("prompt"))
        else:
            self._steps.say(Role.OTHER, as_text(line.get("attachment", line)))

    def _add_message(self, line: dict[str, Any], message: dict[str, Any], speaker: str) -> None:
        if _identity(line) not in self._inherited:
            time = line.get("timestamp")
            self._started_at = self._started_at or read_time(time, self._steps.place, self._steps.notes)
        if message.get("model") != "<synthetic>":
            self._model = self._model or message.get("model")
        content = message.get("content")
        if self._is_delegated(line):
            blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
            content = [block for block in blocks if self._is_new(block, line)]
        add_message(self._steps, {**message, "content": content, "role": self._role_of(line, speaker)})
        self._after_slash_command = speaker == "user" and isinstance(content, str) and "<command-name>" in content

    def _is_new(self, block: Any, line: dict[str, Any]) -> bool:
        """Tell whether this block is seen for the first time.

        Lines of progress cut a sub-agent's messages into blocks, under ids of their own.
        """
        fields = as_object(block)
        agent = None if first(fields, "id", "tool_use_id") else first(line, "agentId", "parent_tool_use_id")
        digest = digest_of(
            agent, [fields.get(key) for key in ("id", "tool_use_id", "name", "input", "content")], _text(block)
        )
        is_new = digest not in self._blocks
        self._blocks.add(digest)
        return is_new

    def _is_delegated(self, line: dict[str, Any]) -> bool:
        return not self._lone_agent and any(map(line.get, ("agentId", "parent_tool_use_id", "isSidechain")))

    def _role_of(self, line: dict[str, Any], speaker: str) -> str:
        """Return a line's role. A model wrote a summary and a sub-agent's prompt, so neither speaks for the user."""
        if speaker == "assistant" or line.get("isCompactSummary"):
            return "assistant"
        expands_a_command = self._after_slash_command and not line.get("sourceToolUseID")
        if not _is_typed(line) and not expands_a_command:
            return "other"
        if self._is_delegated(line):
            return "other" if "<task-notification>" in as_text(line["message"].get("content")) else "assistant"
        return "user"


def _is_typed(line: dict[str, Any]) -> bool:
    origin = as_object(line.get("origin")).get("kind", "human")
    return origin == "human" and not line.get("isMeta") and not line.get("isSynthetic")


def _text(block: Any) -> Any:
    return first(block, "text", "thinking", "source", "data") if isinstance(block, dict) else block
