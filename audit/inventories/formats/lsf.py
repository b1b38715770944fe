"""Reads IBM Spectrum LSF's accounting log, `lsb.acct`, and `bjobs -o FIELDS -json`."""

import csv
import re
from collections.abc import Iterable

from audit.inventories import limits
from audit.inventories.cells.values import read_id, read_label, read_text
from audit.inventories.context import Context, Inventory
from audit.inventories.findings import BadValue, quoted
from audit.inventories.jobs import Job
from audit.inventories.merging import Attempts
from audit.inventories.records import Placed, Record, with_mapped_fields
from audit.inventories.tables import too_many_rows

_RECORD = re.compile(r'"(?:JOB|EVENT)_[A-Z_2]+" +"[\d.]+" +\d')
_BEFORE_HOSTS = {"eventTime": 2, "jobId": 3, "startTime": 10, "userName": 11, "queue": 12}
_FIRST_HOST_LIST = 22
_AFTER_HOSTS = {"jStatus": 0, "projectName": 24, "idx": 29}
"""Two lists of hosts, each after its length, stand in the middle of a record. These positions count from their end."""
_DONE = "64"


def recognises_log(line: str) -> bool:
    return _RECORD.match(line) is not None


def read_log(lines: Iterable[str], context: Context) -> Inventory:
    attempts, last = Attempts(context), 0
    used = {"id": "jobId", "account": "projectName", "start": "startTime", "end": "eventTime", "partition": "queue"}
    reader = csv.reader(lines, delimiter=" ", skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            place, last = f"line {last + 1}", reader.line_num
            if last > limits.MOST_ROWS:
                raise too_many_rows(context)
            try:
                if cells and cells[0].strip('\ufeff"') == "JOB_FINISH":
                    fields = _fields(cells)
                    job = with_mapped_fields(_finished(fields, context), fields, context, used)
                    attempts.add(job, place, is_final=fields["jStatus"] == _DONE)
                elif "JOB_FINISH" in cells[1:]:
                    raise BadValue("a record starts in the middle of this line")
                elif any(cells) and not cells[0].startswith(("JOB_", "EVENT_", "#")):
                    context.findings.notice("A line of text that is no job was skipped", place)
            except BadValue as fault:
                context.findings.problem(place, fault)
    except csv.Error as error:
        context.findings.refuse(f"line {last + 1}", f"a quotation mark is out of place or not closed ({error})")
    context.findings.notice("lsb.acct lists only jobs that have ended. Upload `bjobs` too, for those that still run")
    return Inventory("lsf", list(attempts.jobs.values()), used, [])


def _fields(cells: list[str]) -> Record:
    position = _FIRST_HOST_LIST
    for _ in range(2):
        if position >= len(cells) or not re.fullmatch(r"[0-9]{1,9}", cells[position]):
            raise BadValue("the record is cut short, or a list of hosts does not start with its length")
        position += 1 + int(cells[position])
    if position + _AFTER_HOSTS["idx"] >= len(cells):
        raise BadValue("the record is cut short")
    before = {name: cells[at] for name, at in _BEFORE_HOSTS.items()}
    return before | {name: cells[position + at] for name, at in _AFTER_HOSTS.items()}


def _finished(fields: Record, context: Context) -> Job:
    start, end = context.clock.read(fields["startTime"]), context.clock.read(fields["eventTime"], True)
    id, account, queue = _id(fields["jobId"], fields["idx"]), fields["projectName"], fields["queue"]
    return Job(id, read_label(account), start, end, partition=read_label(queue), never_started=start is None)


def _id(job: object, index: object) -> str:
    """Return a job's id. An array's element is `7[3]`. Any other job has the index 0."""
    index = read_text(index, "array index") or "0"
    if not index.isdecimal():
        raise BadValue(f"the array index must be a whole number, not {quoted(index)}")
    return read_id(job) if index == "0" else read_id(f"{read_id(job)}[{index}]")


def recognises(record: Record) -> bool:
    return {"JOBID", "STAT"} <= record.keys()


def read(records: Placed, context: Context) -> Inventory:
    attempts = Attempts(context)
    used = {"id": "JOBID", "start": "START_TIME", "end": "FINISH_TIME", "partition": "QUEUE", "state": "STAT"}
    used["account"] = owner = "PROJ_NAME" if "PROJ_NAME" in records[0][1] else "USER"
    for place, record in records:
        try:
            job = with_mapped_fields(_listed(record, owner, context), record, context, used)
            attempts.add(job, place, is_final=record.get("STAT") == "DONE")
        except BadValue as fault:
            context.findings.problem(place, fault)
    return Inventory("lsf-json", list(attempts.jobs.values()), used, list(records[0][1]))


def _listed(record: Record, owner: str, context: Context) -> Job:
    if missing := [key.lower() for key in ("JOBID", "START_TIME", "FINISH_TIME") if key not in record]:
        raise BadValue(f"the job lacks {', '.join(missing)}: name that in bjobs -o")
    state = record.get("STAT")
    is_waiting = state in ("PEND", "PSUSP")
    # Until a job has started or ended, bjobs gives an estimate of that time.
    start = None if is_waiting else _time(record["START_TIME"], context)
    end = _time(record["FINISH_TIME"], context, latest=True) if state in ("DONE", "EXIT") else None
    in_name = re.search(r"\[(\d+)\]$", read_text(record.get("JOB_NAME"), "job's name")[-20:])
    id = _id(record["JOBID"], record.get("JOBINDEX") or (in_name and in_name[1]))
    account, queue = read_label(record.get(owner)), read_label(record.get("QUEUE"))
    return Job(
        id, account, start, end, partition=queue, never_started=start is None and (is_waiting or state == "EXIT")
    )


def _time(value: object, context: Context, *, latest: bool = False) -> int | None:
    text = re.sub(r" [ELX]$", "", read_text(value, "time"))
    if re.fullmatch(r"[A-Za-z]{3} +\d+ \d\d:\d\d(:\d\d)?", text):
        raise BadValue(f"{quoted(text)} has no year: export with LSB_DISPLAY_YEAR=Y")
    return context.clock.read(text, latest)
