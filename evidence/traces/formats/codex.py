"""Reads Codex's rollout files and its `exec --json` output. A session, with its sub-agents, is a run."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from airlock_core.errors import BadInput
from evidence.runs.transcripts import Role, Trace
from evidence.traces.fields import as_object, derived_labels, first, read_id, read_time
from evidence.traces.formats.codex_lines import add_line, is_harmless
from evidence.traces.notes import Notes
from evidence.traces.records import Damaged, Record, with_mended_lines
from evidence.traces.sessions import Shelf, collected, digest_of, families, in_time_order
from evidence.traces.steps import Steps, as_text

_OPENINGS = ("session_meta", "thread.started")
_LINE_START = re.compile(r'\{\s*"timestamp"')
_TELLING_FIELDS = ("type", "role", "call_id", "name", "arguments", "input", "output", "content", "summary", "item")


def recognises(value: Any) -> bool:
    line = as_object(value)
    return line.get("type") in (*_OPENINGS, "response_item", "turn_context") or line.get("record_type") == "state"


def read(records: Iterable[Record], notes: Notes) -> Iterator[Trace]:
    return collected(Collector(notes), records)


@dataclass
class _Thread:
    """Holds what a session's header says. Its other lines are on the shelf."""

    id: str | None
    place: str
    meta: dict[str, Any]
    model: Any = None
    ancestors: list[str] = field(default_factory=list)
    """These are the sessions whose history it may repeat."""
    has_begun: bool = False


@dataclass(frozen=True, slots=True)
class _Line:
    record: Record
    inherited: bool = False
    delegated: bool = False


class Collector:
    """Gathers lines by session, since a fork repeats its parent's file and a sub-agent has a file of its own."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._shelf = Shelf()
        self._threads: dict[Any, _Thread] = {}

    def add(self, records: Iterable[Record]) -> None:
        key: Any = None
        early: list[Record] = []
        for record in with_mended_lines(records, _LINE_START, lambda value: "payload" in as_object(value)):
            with self._notes.at(record.place):
                if isinstance(record.value, Damaged):
                    self._shelf.put(key, record) if key else early.append(record)
                    continue
                if not isinstance(line := record.value, dict):
                    raise BadInput("a line of a Codex transcript must be an object")
                if line.get("type") in _OPENINGS or ("type" not in line and {"id", "timestamp"} <= line.keys()):
                    key = self._open(key, record)
                else:
                    key = key or self._start(None, record, {"timestamp": line.get("timestamp")})
                    self._put(key, record)
                while early:
                    self._shelf.put(key, early.pop())

    def _open(self, key: Any, record: Record) -> Any:
        """Read a session's header, and return the session's key.

        A fork's own header is followed by its parent's, which starts no session.
        """
        meta = {**record.value, **as_object(record.value.get("payload"))}
        name, forked_from = read_id(first(meta, "id", "thread_id")), read_id(meta.get("forked_from_id"))
        thread = self._threads.get(key)
        if thread is None or (name != thread.id and name not in thread.ancestors and thread.has_begun):
            thread = self._threads[key := self._start(name, record, meta)]
        for ancestor in (name, forked_from):
            if ancestor and ancestor != thread.id and ancestor not in thread.ancestors:
                thread.ancestors.append(ancestor)
        return key

    def _start(self, name: str | None, record: Record, meta: dict[str, Any]) -> Any:
        key = name or (record.place,)
        if key not in self._threads or meta.get("type") == "session_meta":
            instructions = meta.get("instructions") or as_object(meta.get("base_instructions")).get("text")
            self._shelf.put((key, "instructions"), Record(record.place, instructions))
            kept = ("timestamp", "source", "parent_thread_id", "history_base")
            self._threads[key] = _Thread(name, record.place, {name: meta.get(name) for name in kept})
        return key

    def _put(self, key: Any, record: Record) -> None:
        thread, line = self._threads[key], record.value
        if line.get("type") == "turn_context":
            thread.model = thread.model or as_object(line.get("payload")).get("model")
        if not is_harmless(line):
            thread.has_begun |= as_object(line.get("payload")).get("role") not in ("system", "developer")
            self._shelf.put(key, record)

    def traces(self) -> Iterator[Trace]:
        parents = {key: parent for key, thread in self._threads.items() if (parent := _parent_of(thread))}
        for root, *agents in families(list(self._threads), parents):
            with self._notes.at(self._threads[root].place):
                yield self._trace(root, agents)

    def _trace(self, root: Any, agents: list[Any]) -> Trace:
        thread = self._threads[root]
        steps = Steps(thread.place, self._notes)
        steps.say(Role.SYSTEM, as_text(self._shelf.records((root, "instructions"))[-1].value))
        streams = [self._history_before(thread, steps) + self._lines(root)]
        for agent in agents:
            streams.append([_Line(line.record, delegated=True) for line in self._lines(agent) if not line.inherited])
        lines = list(in_time_order(streams, lambda line: as_object(line.record.value).get("timestamp")))
        announced = {name for line in lines for name in _ids_in(line.record.value)}
        for line in lines:
            steps.place = line.record.place
            with self._notes.at(steps.place), steps.inheriting(line.inherited):
                if isinstance(line.record.value, Damaged):
                    steps.mark_unread("a damaged line was passed over")
                else:
                    add_line(steps, line.record.value, announced, delegated=line.delegated)
        started = read_time(thread.meta["timestamp"], thread.place, self._notes)
        labels = derived_labels(agent="codex", model=thread.model)
        return Trace(thread.id, steps.transcript(), started, labels, None, thread.place)

    def _history_before(self, thread: _Thread, steps: Steps) -> list[_Line]:
        """Return the lines that a fork inherits.

        A newer fork does not repeat its parent's lines, but says how many of them it starts from.
        """
        history: list[_Line] = []
        visited = set()
        while base := as_object(thread.meta.get("history_base")):
            parent, end = str(base.get("thread_id")), base.get("end_ordinal_exclusive")
            if parent in visited or parent not in self._threads or not isinstance(end, int):
                steps.mark_unread("its history is in the file of another session, which is not in the input")
                break
            visited.add(parent)
            records = self._records(parent)
            history[:0] = [_Line(record, inherited=True) for record in records if _ordinal(record) < end]
            thread = self._threads[parent]
        return history

    def _lines(self, key: Any) -> list[_Line]:
        """Mark the lines that repeat an ancestor's. They all come before the session's first call of its own."""
        ancestors = [name for name in self._threads[key].ancestors if not self._descends(name, key)]
        known = Counter(_identity(record.value) for name in ancestors for record in self._shelf.records(name))
        lines, copying = [], bool(known) and not self._threads[key].meta["history_base"]
        for record in self._records(key):
            inherited = copying and known[identity := _identity(record.value)] > 0 and identity is not None
            if inherited:
                known[identity] -= 1
            elif "call_id" in as_object(as_object(record.value).get("payload")):
                copying = False
            lines.append(_Line(record, inherited))
        return lines

    def _descends(self, name: str, key: Any) -> bool:
        """Tell whether session `name` descends from session `key`.

        Of sessions that claim to be each other's forks, neither gives its calls up to the other.
        """
        seen, pending = set(), [name]
        while pending:
            if (current := pending.pop()) in self._threads and current not in seen:
                seen.add(current)
                pending += self._threads[current].ancestors
        return key in seen

    def _records(self, key: Any) -> list[Record]:
        """Return a session's lines once, though the input may hold its rollout twice, or its output beside that."""
        records = self._shelf.records(key)
        if any(as_object(record.value).get("type") == "response_item" for record in records):
            records = [r for r in records if as_object(r.value).get("type") not in ("item.started", "item.completed")]
        first_file: dict[bytes, str] = {}
        return [
            record
            for record in records
            if "timestamp" not in as_object(record.value)
            or first_file.setdefault(digest_of(record.value), record.file) == record.file
        ]


def _parent_of(thread: _Thread) -> str | None:
    spawn = as_object(as_object(as_object(thread.meta.get("source")).get("subagent")).get("thread_spawn"))
    parent = spawn.get("parent_thread_id") or thread.meta.get("parent_thread_id")
    return parent if isinstance(parent, str) else None


def _identity(line: Any) -> bytes | None:
    payload = as_object(as_object(line).get("payload"))
    return digest_of([payload.get(name) for name in _TELLING_FIELDS]) if payload else None


def _ids_in(line: Any) -> list[str]:
    item = as_object(line.get("payload")) if as_object(line).get("type") == "response_item" else {}
    return [str(item[name]) for name in ("call_id", "id") if item.get(name)]


def _ordinal(record: Record) -> int:
    ordinal = as_object(record.value).get("ordinal")
    return ordinal if isinstance(ordinal, int) else 0
