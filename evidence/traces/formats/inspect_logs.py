"""Inspect's logs, as one JSON value or as an `.eval` zip. Each epoch of each sample is a run, errored or not."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from airlock_core.errors import BadInput, TooLarge
from evidence.runs.transcripts import Role, Trace
from evidence.traces import limits
from evidence.traces.archives import Archive
from evidence.traces.fields import as_list, as_object, derived_labels, first, read_id, read_job, read_time
from evidence.traces.messages import add_message, add_messages
from evidence.traces.notes import Notes, within
from evidence.traces.records import Record, read_records
from evidence.traces.steps import Steps, as_text
from evidence.traces.text_commands.turns import with_text_commands

_HEADERS = ("header.json", "_journal/start.json")
_ATTACHMENT = re.compile(r"(?:attachment|tc)://(\w+)")


def recognises(value: Any) -> bool:
    return "task" in as_object(as_object(value).get("eval"))


def is_eval_zip(names: list[str]) -> bool:
    return _HEADERS[1] in names or (_HEADERS[0] in names and any(name.startswith("samples/") for name in names))


def read(records: Iterable[Record], notes: Notes) -> Iterator[Trace]:
    for record in records:
        with notes.at(record.place):
            if not recognises(record.value):
                raise BadInput("not an Inspect log, though the file starts as one")
            samples = enumerate(as_list(record.value.get("samples"), "samples"), 1)
            places = (Record(within(record.place, f"sample {number}"), sample) for number, sample in samples)
            yield from _runs(Record(record.place, record.value), places, notes)


def read_zip(archive: Archive, notes: Notes) -> Iterator[Trace]:
    def members(names: Iterable[str]) -> Iterator[Record]:
        for name in names:
            place = f"{archive.place}/{name}".lstrip("/")
            with notes.at(place):
                values = [record.value for record in read_records(archive.open(name), place, notes)]
                yield Record(place, values[0] if len(values) == 1 else None)

    headers = list(members([next(name for name in _HEADERS if name in archive.names)]))
    if headers:
        yield from _runs(headers[0], members(name for name in archive.names if name.startswith("samples/")), notes)


def _runs(header: Record, samples: Iterable[Record], notes: Notes) -> Iterator[Trace]:
    log, count = as_object(header.value), 0
    for sample in samples:
        count += 1
        with notes.at(sample.place):
            yield _run(as_object(log.get("eval")), sample, notes)
    planned = as_object(log.get("results")).get("total_samples")
    if isinstance(planned, int) and planned > count:
        notes.notice(header.place, f"the log counts {planned} samples but holds {count}")
    elif log.get("status") != "success":
        notes.notice(header.place, "the evaluation did not finish, so the log may lack samples that ran")


def _run(spec: dict[str, Any], record: Record, notes: Notes) -> Trace:
    sample = as_object(record.value)
    if "id" not in sample:
        raise BadInput("a sample must be an object with an id")
    steps = Steps(record.place, notes)
    attachments = _Attachments(as_object(sample.get("attachments")), steps)
    messages = attachments.resolve(sample.get("messages") or sample.get("input"))
    if isinstance(messages, str):
        steps.say(Role.USER, messages)
    else:
        add_messages(steps, as_list(messages, "messages"))
    events = as_list(sample.get("events") or as_object(sample.get("transcript")).get("events"), "events")
    for attempt in as_list(sample.get("error_retries"), "error_retries"):
        events += as_list(as_object(attempt).get("events"), "events")
    _add_calls_seen_only_in_events(steps, events, attachments)
    if sample.get("error"):
        notes.notice(record.place, "a sample ended in an error, and still counts as a run")
    task, epoch = spec.get("task"), sample.get("epoch", 1)
    # task_id survives a retry of the evaluation, which copies finished samples into a new log.
    names = derived_labels(id=f"{first(spec, 'task_id', 'eval_id', 'run_id')}:{sample['id']}"[:240] + f":{epoch}")
    started = sample.get("started_at") or (events and as_object(events[0]).get("timestamp")) or spec.get("created")
    metadata = as_object(spec.get("metadata")) | as_object(sample.get("metadata"))
    return Trace(
        names["id"],
        steps.checked(with_text_commands(steps.transcript())),
        read_time(started, record.place, notes),
        derived_labels(model=spec.get("model"), eval=task, task=f"{task}/{sample['id']}", epoch=epoch),
        read_job(metadata.get("airlock_job")),
        record.place,
        read_id(first(metadata, "airlock_run", "airlock_run_id")),
    )


def _add_calls_seen_only_in_events(steps: Steps, events: list[Any], attachments: "_Attachments") -> None:
    """Add the calls that only a sample's events show.

    Sub-agents, trimmed histories and errors leave calls out of a sample's messages.
    """
    for event in map(as_object, events):
        if event.get("event") != "tool":
            continue
        if not steps.has_call(event.get("id")):
            call = attachments.resolve({key: event.get(key) for key in ("id", "function", "arguments")})
            result = attachments.resolve(event.get("result"))
            add_message(steps, {"role": "assistant", "tool_calls": [call]})
            add_message(
                steps, {"role": "tool", "tool_call_id": call["id"], "content": result, "error": event.get("error")}
            )
            steps.notes.notice(steps.place, "a call found only among a sample's events was added after its messages")
        _add_calls_seen_only_in_events(steps, as_list(event.get("events"), "events"), attachments)


class _Attachments:
    """Resolves a sample's attachments. A sample keeps each long text once, and may refer to it any number of times."""

    def __init__(self, texts: dict[str, Any], steps: Steps) -> None:
        self._texts, self._steps, self._resolved = texts, steps, 0

    def resolve(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.resolve(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.resolve(item) for item in value]
        if not (isinstance(value, str) and (reference := _ATTACHMENT.fullmatch(value))):
            return value
        if reference[1] not in self._texts:
            self._steps.mark_unread("an attachment is missing from the log")
            return value
        self._resolved += len(as_text(self._texts[reference[1]]))
        if self._resolved > limits.MAX_VALUE_CHARACTERS:
            most = limits.MAX_VALUE_CHARACTERS >> 20
            raise TooLarge(f"{self._steps.place}: a sample's attachments, once put in place, may hold {most} MiB.")
        return self._texts[reference[1]]
