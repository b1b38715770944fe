"""The plain form: a run a record, with its messages in any dialect. Also a logged request and its response."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from airlock_core.errors import BadInput
from evidence.runs.transcripts import Role, Trace
from evidence.traces.fields import as_list, as_object, first, read_id, read_job, read_labels, read_time
from evidence.traces.messages import add_content, add_message, add_messages, is_message
from evidence.traces.notes import Notes
from evidence.traces.records import DECODER, Record
from evidence.traces.steps import Steps, as_text
from evidence.traces.text_commands.turns import with_text_commands

_MESSAGE_KEYS = ("messages", "input", "items", "conversation", "traj", "trajectory", "data")
_WRAPPER_KEYS = ("runs", "traces", "data", "results", "records")
_READ = {*_MESSAGE_KEYS, "id", "external_id", "run_id", "started_at", "labels", "job", "job_id", "model", "system"}
_READ |= {"instructions", "request", "response", "output", "choices", "airlock_run"}
_CALL_FIELDS = re.compile(
    r'"(?:tool_calls|toolCalls|function_call|functionCall)": [\[{][^\]}]|"type": "(?:tool_use|\w+_call)"'
)


def recognises(value: Any) -> bool:
    return _is_run(value) or is_message(value) or _wrapped(value) is not None


def _is_run(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(is_message, value))
    run = {**as_object(as_object(value).get("request")), **as_object(value)}
    lists = (run.get(key) for key in (*_MESSAGE_KEYS, "output"))
    return "messages" in run or any(isinstance(items, list) and any(map(is_message, items)) for items in lists)


def _wrapped(value: Any) -> list[Any] | None:
    for key in _WRAPPER_KEYS:
        items = as_object(value).get(key)
        if isinstance(items, list) and any(map(_is_run, items)) and not _is_run(value):
            return items
    return None


def read(records: Iterable[Record], notes: Notes) -> Iterator[Trace]:
    for (loose, _), group in groupby(records, lambda record: (is_message(record.value), record.array)):
        if loose:
            messages = list(group)
            with notes.at(messages[0].place):
                yield read_run([message.value for message in messages], messages[0].place, notes)
            continue
        for record in group:
            runs = _wrapped(record.value)
            for number, run in enumerate(runs or [record.value], 1):
                place = f"{record.place}, run {number}" if runs else record.place
                with notes.at(place):
                    yield read_run(run, place, notes)


def read_run(value: Any, place: str, notes: Notes) -> Trace:
    if not _is_run(value):
        found = f"; it has {', '.join(list(value)[:8])[:200]}" if isinstance(value, dict) and value else ""
        raise BadInput(f'a run must be an object with "messages"{found}')
    run = {"messages": value} if isinstance(value, list) else {**as_object(value.get("request")), **value}
    steps = Steps(place, notes)
    add_content(steps, Role.SYSTEM, first(run, "system", "instructions"))
    _add_input(steps, run)
    _add_response(steps, run["response"] if run.get("response") is not None else run)
    if unread := sorted(run.keys() - _READ):
        notes.notice(place, f"fields beside the messages were not read: {', '.join(unread)[:200]}")
    transcript = steps.checked(with_text_commands(steps.transcript()))
    if not transcript.calls and (holder := next((key for key in unread if _holds_calls(run[key])), None)):
        steps.mark_unread(f"its field {holder[:40]!r} seems to hold calls, and was not read")
        transcript = replace(transcript, unread=steps.transcript().unread)
    labels = read_labels(run.get("labels"))
    if isinstance(run.get("model"), str):
        labels = read_labels({"model": run["model"], **labels})
    return Trace(
        read_id(first(run, "id", "external_id", "run_id")),
        transcript,
        read_time(run.get("started_at"), place, notes),
        labels,
        read_job(first(run, "job", "job_id")),
        place,
        read_id(run.get("airlock_run")),
    )


def _holds_calls(value: Any) -> bool:
    if isinstance(value, list) and any(as_object(item).keys() & {"action", "arguments", "command"} for item in value):
        return True
    return isinstance(value, dict | list) and bool(_CALL_FIELDS.search(as_text(value)))


def _add_input(steps: Steps, run: dict[str, Any]) -> None:
    if "messages" in run:
        messages = run["messages"]
        if isinstance(messages, str):  # a table's export writes a nested column as JSON text
            try:
                messages = DECODER.decode(messages)
            except ValueError:
                raise BadInput("messages must be a list") from None
        if messages is None:
            raise BadInput("messages must be a list, not null")
        add_messages(steps, as_list(messages, "messages"))
        return
    for key in _MESSAGE_KEYS:
        if isinstance(run.get(key), list):
            add_messages(steps, run[key])
        elif key == "input":
            steps.say(Role.USER, as_text(run.get(key)))


def _add_response(steps: Steps, response: Any) -> None:
    if not isinstance(response, dict):
        add_content(steps, Role.ASSISTANT, response)
    elif is_message(response):
        add_message(steps, response)
    elif isinstance(response.get("output"), list) and any(map(is_message, response["output"])):
        add_messages(steps, response["output"])
    else:
        add_content(steps, Role.ASSISTANT, response.get("output"))
        for choice in as_list(response.get("choices"), "choices"):
            add_message(steps, as_object(as_object(choice).get("message")))
