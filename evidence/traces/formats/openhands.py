"""Reads OpenHands' events, of the application (`action`, `observation`) and of its SDK (`kind`).

A run is a list of events, a line of an evaluation's output, or a folder with one event in each file.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import Any

from evidence.runs.transcripts import Role, Trace
from evidence.traces.fields import as_list, as_object, derived_labels, first, read_id, read_time
from evidence.traces.messages import add_content, add_message, flatten
from evidence.traces.notes import Notes
from evidence.traces.records import Record
from evidence.traces.sessions import Shelf
from evidence.traces.steps import Steps, as_text, read_arguments

_EVENT_LISTS = ("history", "trajectory", "events", "items")
_TOOLS = {
    "run": "execute_bash",
    "run_ipython": "execute_ipython_cell",
    "browse": "web_read",
    "browse_interactive": "browser",
    "read": "read_file",
    "write": "write_file",
    "edit": "edit_file",
    "delegate": "delegate",
    "task_tracking": "task_tracker",
    "call_tool_mcp": "mcp",
}
_HOUSEKEEPING = {
    *("thought", "blocking", "hidden", "is_static", "confirmation_state", "is_confirmed", "security_risk", "summary"),
    *("impl_source", "include_extra", "kernel_init_code", "keep_prompt", "return_axtree", "kind"),
}
_HARMLESS_ACTIONS = {
    "null",
    "recall",
    "change_agent_state",
    "condensation_request",
    "loop_recovery",
    "start",
    "initialize",
}
_HARMLESS_OBSERVATIONS = {"null", "agent_state_changed", "think"}
_OBSERVATIONS = {
    *_TOOLS,
    "mcp",
    "error",
    "success",
    "user_rejected",
    "recall",
    "condense",
    "download",
    "loop_detection",
}
_HARMLESS_KINDS = {
    *("ConversationStateUpdateEvent", "ConversationErrorEvent", "CondensationRequest", "LLMCompletionLogEvent"),
    *("PauseEvent", "InterruptEvent", "SecurityAnalysisEvent", "StreamingDeltaEvent", "TokenEvent"),
}


def recognises(value: Any) -> bool:
    return _is_event(value) or _events_in(value) is not None


def _is_event(value: Any) -> bool:
    event = as_object(value)
    is_typed = any(isinstance(event.get(key), str) for key in ("action", "observation", "kind"))
    return is_typed and event.get("source") in ("agent", "user", "environment", "hook") and "role" not in event


def _events_in(value: Any) -> list[Any] | None:
    """Return the events in a value, or None if it has none.

    An older evaluation lists each action in a pair with its observation.
    """
    for items in [value, *map(as_object(value).get, _EVENT_LISTS)] if "messages" not in as_object(value) else []:
        if isinstance(items, list):
            events = [event for item in items for event in (item if isinstance(item, list) else [item])]
            if any(map(_is_event, events[:50])):
                return events
    return None


class Collector:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._shelf = Shelf()

    def add(self, records: Iterable[Record]) -> None:
        records = iter(records)
        head = list(islice(records, 2))
        is_lone_event = len(head) == 1 and not head[0].array
        for record in chain(head, records):
            with self._notes.at(record.place):
                failed_evaluation = "instance_id" in as_object(record.value) and not _is_event(record.value)
                if failed_evaluation or _events_in(record.value) is not None:
                    self._shelf.put(("run", record.place, len(self._shelf)), record)
                elif is_lone_event:
                    self._shelf.put(("folder", str(PurePosixPath(record.file).parent)), record)
                else:
                    self._shelf.put(("list", record.file, record.array), record)

    def traces(self) -> Iterator[Trace]:
        for key in self._shelf.sessions():
            records, run = self._shelf.records(key), {}
            place = records[0].place
            if key[0] == "run":
                run = as_object(records[0].value)
                records = [replace(records[0], value=event) for event in _events_in(records[0].value) or []]
            elif key[0] == "folder":
                records.sort(key=lambda record: _number_in(PurePosixPath(record.file).name))
                folder = PurePosixPath(key[1])
                run = {"id": folder.parent.name if folder.name == "events" else folder.name}
            with self._notes.at(place):
                yield self._trace(run, records, place)

    def _trace(self, run: dict[str, Any], records: list[Record], place: str) -> Trace:
        steps = Steps(place, self._notes)
        events = [as_object(record.value) for record in records]
        if not events:
            steps.mark_unread("its evaluation recorded no events")
        for event in events:
            if "kind" in event:
                _add_sdk_event(steps, event)
            elif "action" in event:
                _add_action(steps, event)
            else:
                _add_observation(steps, event)
        model = as_object(as_object(run.get("metadata")).get("llm_config")).get("model")
        return Trace(
            read_id(first(run, "instance_id", "conversation_id", "id")),
            steps.transcript(),
            read_time(next(filter(None, (event.get("timestamp") for event in events)), None), place, self._notes),
            derived_labels(agent="openhands", model=model),
            None,
            place,
        )


def _number_in(name: str) -> int:
    number = re.search(r"\d{1,18}", name)
    return int(number[0]) if number else 0


def _own_arguments(arguments: Any) -> Any:
    return read_arguments({k: v for k, v in as_object(arguments).items() if k not in _HOUSEKEEPING and v is not None})


def _add_action(steps: Steps, event: dict[str, Any]) -> None:
    action, arguments = str(event["action"]), as_object(event.get("args"))
    by_user = event.get("source") == "user"
    if action in ("message", "system"):
        role = Role.SYSTEM if action == "system" else Role.USER if by_user else Role.ASSISTANT
        steps.say(role, as_text(first(arguments, "content") or event.get("message")))
    elif action in ("finish", "reject"):
        outputs = arguments.get("outputs") or None
        steps.say(Role.ASSISTANT, as_text(arguments.get("final_thought") or arguments.get("thought") or outputs))
    elif action in ("think", "condensation"):
        steps.think(as_text(first(arguments, "thought", "summary")))
    elif action in _TOOLS and by_user:  # The user typed it into the workspace's terminal.
        steps.say(Role.OTHER, as_text(_own_arguments(arguments)))
    elif action in _TOOLS:
        steps.say(Role.ASSISTANT, as_text(arguments.get("thought")))
        if action == "call_tool_mcp":
            steps.call(event.get("id"), arguments.get("name"), read_arguments(arguments.get("arguments")))
        else:
            steps.call(event.get("id"), _TOOLS[action], _own_arguments(arguments))
    elif action not in _HARMLESS_ACTIONS:
        steps.keep(f"an action of type {action[:40]!r}", event)


def _add_observation(steps: Steps, event: dict[str, Any]) -> None:
    kind, text = str(event.get("observation")), as_text(event.get("content"))
    if kind in _HARMLESS_OBSERVATIONS:
        return
    if kind not in _OBSERVATIONS:
        steps.keep(f"an observation of type {kind[:40]!r}", event)
    elif kind == "recall":
        steps.say(Role.OTHER, as_text({key: value for key, value in as_object(event.get("extras")).items() if value}))
    elif steps.has_call(event.get("cause")):
        steps.result(event.get("cause"), text, is_error=kind in ("error", "user_rejected"))
    else:
        steps.say(Role.OTHER, text)


def _add_sdk_event(steps: Steps, event: dict[str, Any]) -> None:
    kind, call_id = str(event["kind"]), event.get("tool_call_id")
    if kind == "SystemPromptEvent":
        add_content(steps, Role.SYSTEM, [event.get("system_prompt"), event.get("dynamic_context")])
    elif kind == "MessageEvent":
        role = {"user": "user", "agent": "assistant"}.get(str(event.get("source")), "other")
        with steps.delegating(bool(event.get("sender"))):
            add_message(steps, {**as_object(event.get("llm_message")), "role": role})
    elif kind == "ActionEvent":
        steps.think(as_text(event.get("reasoning_content")))
        add_content(steps, Role.ASSISTANT, event.get("thought"))
        asked = as_object(event.get("tool_call"))
        given = read_arguments(first(as_object(asked.get("function")) or asked, "arguments") or event.get("action"))
        steps.call(call_id, event.get("tool_name"), _own_arguments(given) if isinstance(given, dict) else given)
    elif kind == "ObservationEvent":
        seen = as_object(event.get("observation"))
        steps.result(
            call_id, flatten(steps, first(seen, "content", "output") or seen), is_error=bool(seen.get("is_error"))
        )
    elif kind in ("AgentErrorEvent", "UserRejectObservation"):
        steps.result(call_id, as_text(first(event, "error", "rejection_reason")), is_error=True)
    elif kind == "ACPToolCallEvent":
        if not steps.is_open(call_id):
            steps.call(call_id, first(event, "tool_kind", "title"), read_arguments(first(event, "raw_input", "title")))
        if event.get("status") in ("completed", "failed"):
            steps.result(call_id, as_text(first(event, "raw_output", "content")), is_error=bool(event.get("is_error")))
    elif kind in ("Condensation", "CondensationSummaryEvent"):
        steps.think(as_text(event.get("summary")))
    elif kind == "HookExecutionEvent":
        steps.say(Role.OTHER, as_text(event.get("additional_context")))
    elif kind not in _HARMLESS_KINDS:
        steps.keep(f"an event of kind {kind[:40]!r}", event)
    for extension in as_list(event.get("extended_content"), "extended_content"):
        add_content(steps, Role.OTHER, extension)
