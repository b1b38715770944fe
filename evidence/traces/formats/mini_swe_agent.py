"""Reads mini-swe-agent's `.traj.json` files, with commands as text or as tool calls. A file is a run."""

from collections.abc import Iterable, Iterator
from typing import Any

from airlock_core.errors import BadInput
from evidence.runs.transcripts import Role, Trace
from evidence.traces.fields import as_list, as_object, derived_labels, first, read_id, read_job, read_labels, read_time
from evidence.traces.messages import add_message, add_messages, flatten
from evidence.traces.notes import Notes
from evidence.traces.records import Record
from evidence.traces.steps import Steps, as_text
from evidence.traces.text_commands.notations import commands_in, without
from evidence.traces.text_commands.turns import with_text_commands

_FROM_THE_USER = ("UserInterruption", "UserNewTask", "UserRejection")


def recognises(value: Any) -> bool:
    return str(as_object(value).get("trajectory_format")).startswith("mini-swe-agent")


def read(records: Iterable[Record], notes: Notes) -> Iterator[Trace]:
    for record in records:
        with notes.at(record.place):
            if not recognises(record.value):
                raise BadInput("not a mini-swe-agent trajectory, though the file starts as one")
            yield _trace(record.value, record.place, notes)


def _trace(run: dict[str, Any], place: str, notes: Notes) -> Trace:
    steps = Steps(place, notes)
    messages = list(map(as_object, as_list(run.get("messages"), "messages")))
    waiting: list[str] = []
    for message in messages:
        waiting = _add(steps, message, waiting)
    times = (message.get("timestamp") or as_object(message.get("extra")).get("timestamp") for message in messages)
    model = as_object(as_object(as_object(run.get("info")).get("config")).get("model")).get("model_name")
    return Trace(
        read_id(first(run, "id", "instance_id")),
        # Before version 2, nothing but the text says which command was run.
        steps.checked(with_text_commands(steps.transcript(), known_agent=True)),
        read_time(run.get("started_at") or next(filter(None, times), None), place, notes),
        read_labels(derived_labels(agent="mini-swe-agent", model=model) | read_labels(run.get("labels"))),
        read_job(run.get("job")),
        place,
    )


def _add(steps: Steps, message: dict[str, Any], waiting: list[str]) -> list[str]:
    """Add a message, and return the written commands that still wait for their output."""
    role, extra = message.get("role"), as_object(message.get("extra"))
    actions = list(map(as_object, as_list(extra.get("actions"), "actions")))
    if isinstance(message.get("output"), list) and not message.get("call_id"):  # an answer of the Responses API
        add_messages(steps, message["output"])
    elif actions and not any(action.get("tool_call_id") for action in actions):
        text = flatten(steps, message.get("content"))
        steps.say(Role.ASSISTANT if role == "assistant" else Role.OTHER, without(commands_in(text), text))
        return [steps.call(None, "bash", {"command": as_text(action.get("command"))}) for action in actions]
    elif extra.get("interrupt_type") in _FROM_THE_USER:
        add_message(steps, message)
    elif role == "user" and waiting:
        steps.result(waiting[0], flatten(steps, message.get("content")))
        return waiting[1:]
    elif role == "exit" or extra.get("interrupt_type"):
        steps.think(as_text(extra.get("model_response")))
        steps.say(Role.OTHER, flatten(steps, message.get("content")))
    else:
        add_message(steps, message)
    return []
