"""Reads SWE-agent's `.traj` files. A file is a run, with every attempt in it."""

from collections.abc import Iterable, Iterator
from typing import Any

from airlock_core.errors import BadInput
from evidence.runs.transcripts import Role, Trace
from evidence.traces.fields import as_list, as_object, derived_labels, read_id
from evidence.traces.messages import add_message, flatten
from evidence.traces.notes import Notes
from evidence.traces.records import Record
from evidence.traces.steps import Steps, as_text


def recognises(value: Any) -> bool:
    run = as_object(value)
    if "messages" in run:
        return False
    in_history = any(
        "role" in item and item.keys() & {"message_type", "action", "agent"} for item in _items(run, "history")
    )
    in_steps = any({"action", "observation"} <= item.keys() for item in _items(run, "trajectory"))
    return in_history or in_steps or any(map(recognises, _items(run, "attempts")))


def _items(run: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return list(map(as_object, run[key])) if isinstance(run.get(key), list) else []


def read(records: Iterable[Record], notes: Notes) -> Iterator[Trace]:
    for record in records:
        with notes.at(record.place):
            if not recognises(run := record.value):
                raise BadInput("not a SWE-agent trajectory, though the file starts as one")
            steps = Steps(record.place, notes)
            # With retries, the top of the file repeats the attempt that was chosen.
            for attempt in _items(run, "attempts") or [run]:
                _add_attempt(steps, attempt)
            name = run.get("instance_id") or (run.get("environment") if run.get("environment") != "swe_main" else None)
            yield Trace(read_id(name), steps.transcript(), None, derived_labels(agent="swe-agent"), None, record.place)


def _add_attempt(steps: Steps, attempt: dict[str, Any]) -> None:
    """Add the steps of one attempt.

    The history is what the model saw. It lacks the last steps of the trajectory, or the last one's outcome.
    """
    history = [item for item in map(as_object, as_list(attempt.get("history"), "history")) if not item.get("is_demo")]
    actions, waiting = 0, None
    for item in history:
        if item.get("role") == "assistant":
            actions += 1
            waiting = _add_action(steps, item)
        elif item.get("role") == "user" and actions:
            text = flatten(steps, item.get("content"))
            steps.result(waiting, text) if waiting else steps.say(Role.OTHER, text)
            waiting = None
        else:
            add_message(steps, item)
            waiting = None
    trajectory = _items(attempt, "trajectory")
    if waiting and 0 < actions <= len(trajectory):
        steps.result(waiting, as_text(trajectory[actions - 1].get("observation")))
    for step in trajectory[actions:]:
        if call_id := _add_action(steps, step):
            steps.result(call_id, as_text(step.get("observation")))


def _add_action(steps: Steps, item: dict[str, Any]) -> str | None:
    """Add a turn of the agent's, and return the id of its call if it made one."""
    if item.get("tool_calls"):
        add_message(steps, {**item, "role": "assistant"})
        return getattr(steps.steps[-1], "id", None) if steps.steps else None
    action = as_text(item.get("action")).strip()
    steps.say(
        Role.ASSISTANT, flatten(steps, item.get("thought") if action and "thought" in item else item.get("content"))
    )
    return steps.call(None, "bash", {"command": action}) if action else None
