"""Reads the accounting logs of OpenPBS, PBS Professional and Torque, and `qstat -x -t -f -F json`."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from audit.inventories import limits
from audit.inventories.cells.values import read_id, read_label, read_text
from audit.inventories.context import Context, Inventory
from audit.inventories.findings import BadValue
from audit.inventories.jobs import Job
from audit.inventories.merging import Attempts
from audit.inventories.records import Placed, Record, dig, with_mapped_fields
from audit.inventories.tables import too_many_rows

_RECORD = re.compile(r"(?=[^;]{0,40}\d:\d\d)[^;]{8,50};(?P<type>[A-Za-z]);(?P<id>[^;]*);(?P<text>.*)")
_PAIR = re.compile(r"""(?:^| )([\w.]+)=(?:"([^"]*)"(?!\S)|'([^']*)'(?!\S)|(\S*))""")
_STARTED, _ENDED, _RERUN = "S", "E", "R"
_OWNERS = ("account", "project", "user")
_NO_PROJECT = "_pbs_project_default"


class _Attempt(NamedTuple):
    place: str
    job: Job
    owners: tuple[str, ...]
    """What its record gives for each of `_OWNERS`."""
    is_final: bool


def recognises_log(line: str) -> bool:
    record = _RECORD.match(line)
    return record is not None and "=" in record["text"]


def read_log(lines: Iterable[str], context: Context) -> Inventory:
    """Read the records of starts, reruns and ends. The others, of queues, licences and so on, tell of no running."""
    attempts: list[_Attempt] = []
    running: dict[str, int] = {}
    used = {"id": "id", "start": "start", "end": "end", "partition": "queue"}
    for place, record in _records(lines, context):
        if record["type"] not in (_STARTED, _ENDED, _RERUN):
            continue
        try:
            values = _pairs(record["text"])
            if "start" not in values and record["type"] == _STARTED:
                raise BadValue("the record of a start lacks `start=`; it may have been cut short")
            if "end" not in values and record["type"] == _ENDED:
                raise BadValue("the record of an end lacks `end=`; it may have been cut short")
            start, end = context.clock.read(values.get("start", "")), context.clock.read(values.get("end", ""), True)
            job = _job(record["id"], start, end, values.get("queue"), never_started=values.get("start") == "0")
            job = with_mapped_fields(job, values, context, used)
            attempt = _Attempt(place, job, _owners(*map(values.get, _OWNERS)), record["type"] == _ENDED)
        except BadValue as fault:
            context.findings.problem(place, fault)
            continue
        if record["type"] != _STARTED and job.id in running and start is not None:
            attempts[running.pop(job.id)] = attempt  # It repeats what the record of its start said.
        else:
            if record["type"] == _STARTED:
                running[job.id] = len(attempts)
            attempts.append(attempt)
    return _inventory("pbs", attempts, used, context)


def _records(lines: Iterable[str], context: Context) -> Iterator[tuple[str, re.Match[str]]]:
    has_begun = False
    for number, line in enumerate(lines, 1):
        if number > limits.MOST_ROWS:
            raise too_many_rows(context)
        line = line.strip().lstrip("\ufeff")
        if record := _RECORD.match(line):
            has_begun = True
            yield f"line {number}", record
        elif has_begun and (";" in line or "=" in line) and not line.startswith(("#", ";", "==>")):
            context.findings.problem(f"line {number}", "this is no record in the form date;type;id;fields")
        elif line:
            context.findings.notice("A line of text that is no job was skipped", f"line {number}")


def _pairs(text: str) -> Record:
    """Read a record's fields. A job's own text may look like one, so those that matter must not be in doubt."""
    pairs = [(key, in_double or in_single or bare) for key, in_double, in_single, bare in _PAIR.findall(text)]
    values = dict(reversed(pairs))
    for key, value in pairs:
        if key in ("start", "end", *_OWNERS) and values[key] != value:
            raise BadValue(f"`{key}=` is given twice, with different values")
    return values


def recognises(record: Record) -> bool:
    return "pbs_version" in record and "pbs_server" in record


def read(records: Placed, context: Context) -> Inventory:
    attempts = []
    used = {"id": "Jobs", "start": "stime", "end": "obittime", "partition": "queue", "state": "job_state"}
    for place, listing in records:
        if not isinstance(jobs := listing.get("Jobs", {}), dict):
            context.findings.refuse(place, "`Jobs` must be an object with a key for each job")
        for number, (id, values) in enumerate(jobs.items(), 1):
            try:
                attempts.append(_listed(f"{place}, job {number}", id, values, used, context))
            except BadValue as fault:
                context.findings.problem(f"{place}, job {number}", fault)
    return _inventory("pbs-json", attempts, used, context)


def _listed(place: str, id: str, values: Record, used: dict[str, str], context: Context) -> _Attempt:
    state = dig(values, "job_state")
    if state is None:
        raise BadValue("the job has no `job_state`: export with qstat -f")
    has_ended = state in ("F", "X")
    start = context.clock.read_value(values.get("stime"))
    end = context.clock.read_value(values.get("obittime") or values.get("mtime"), True) if has_ended else None
    never_started = start is None and values.get("run_count") in (None, "0") and state in ("Q", "H", "W", "F")
    job = _job(id, start, end, values.get("queue"), never_started=never_started)
    user = read_text(values.get("Job_Owner"), "Job_Owner").partition("@")[0]
    owners = _owners(values.get("Account_Name"), values.get("project"), user)
    return _Attempt(place, with_mapped_fields(job, values, context, used), owners, has_ended)


def _job(id: str, start: int | None, end: int | None, queue: object, *, never_started: bool) -> Job:
    """Build a job with its aliases.

    A job is `21.head.example.org` to PBS, and people also call it `21.head` or `21`.
    """
    id = read_id(id)
    parts = id.split(".")
    aliases = tuple(alias for alias in dict.fromkeys([parts[0], ".".join(parts[:2])]) if alias and alias != id)
    return Job(id, "", start, end, partition=read_label(queue), aliases=aliases, never_started=never_started)


def _owners(account: object, project: object, user: object) -> tuple[str, ...]:
    return read_label(account), "" if project == _NO_PROJECT else read_label(project), read_label(user)


def _inventory(format: str, attempts: list[_Attempt], used: dict[str, str], context: Context) -> Inventory:
    """Build the inventory from the jobs' attempts.

    Sites charge by account or by project. The first of `_OWNERS` that any job has is the account of all.
    """
    is_mapped = "account" in used
    owner = next((at for at in range(len(_OWNERS)) if any(attempt.owners[at] for attempt in attempts)), 0)
    used.setdefault("account", _OWNERS[owner])
    # An array's parent, `7[]`, runs nothing itself.
    parents = {re.sub(r"\[\d+\]", "[]", job.id) for _, job, _, _ in attempts if "[]" not in job.id and "[" in job.id}
    jobs = Attempts(context)
    for place, job, owners, is_final in attempts:
        try:
            if job.id in parents:
                context.findings.notice("An array's parent is counted through its children", place)
            else:
                jobs.add(job if is_mapped else job._replace(account=owners[owner]), place, is_final=is_final)
        except BadValue as fault:
            context.findings.problem(place, fault)
    return Inventory(format, list(jobs.jobs.values()), used, [])
