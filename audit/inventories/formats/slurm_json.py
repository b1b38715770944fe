"""Reads Slurm's `sacct --json`, from version 21.08. Jobs get the ids that `sacct` prints in a table."""

from typing import Any

from audit.inventories.cells.values import read_id, read_label, read_text
from audit.inventories.context import Context, Inventory
from audit.inventories.findings import BadValue
from audit.inventories.formats.slurm import is_final, never_started, notice_a_lone_user
from audit.inventories.jobs import Job
from audit.inventories.merging import Attempts
from audit.inventories.records import Placed, Record, dig, with_mapped_fields

_COLUMNS = {
    "id": "job_id",
    "account": "account",
    "start": "time.start",
    "end": "time.end",
    "cluster": "cluster",
    "partition": "partition",
    "state": "state.current",
}
_UNSET = ("4294967294", "4294967295")


def recognises(record: Record) -> bool:
    return "job_id" in record and isinstance(record.get("time"), dict)


def read(records: Placed, context: Context) -> Inventory:
    attempts, used = Attempts(context), dict(_COLUMNS)
    for place, record in records:
        try:
            job = with_mapped_fields(_job(record, context), record, context, used)
            attempts.add(job, place, is_final=is_final(_state(record)))
        except BadValue as fault:
            context.findings.problem(place, fault)
    notice_a_lone_user({str(record.get("user") or "") for _, record in records}, context)
    return Inventory("sacct-json", list(attempts.jobs.values()), used, list(records[0][1]))


def _job(record: Record, context: Context) -> Job:
    raw_id = read_id(_number(record.get("job_id")))
    id = read_id(_printed_id(record) or raw_id)
    start = context.clock.read(_number(dig(record, "time", "start")))
    end = context.clock.read(_number(dig(record, "time", "end")), True)
    nodes, restarts = str(record.get("nodes") or ""), _number(record.get("restart_cnt"))
    return Job(
        id=id,
        account=read_label(record.get("account") or dig(record, "association", "account") or record.get("user")),
        start=start,
        end=end,
        cluster=read_label(record.get("cluster") or dig(record, "association", "cluster")),
        partition=read_label(record.get("partition")),
        aliases=(raw_id,) if raw_id != id else (),
        never_started=not record.get("steps")
        and never_started(_state(record), start=start, end=end, nodes=nodes, restarts=restarts),
    )


def _state(record: Record) -> str:
    state = record.get("state")
    state = state.get("current") if isinstance(state, dict) else state
    return read_text(state[0] if isinstance(state, list) and state else state or None, "state")


def _printed_id(record: Record) -> str | None:
    array, task = _number(dig(record, "array", "job_id")), _number(dig(record, "array", "task_id"))
    leader, offset = _number(dig(record, "het", "job_id")), _number(dig(record, "het", "job_offset"))
    if array not in ("", "0") and task:
        return f"{array}_{task}"
    return f"{leader}+{offset}" if leader not in ("", "0") and offset else None


def _number(value: Any) -> str:
    """Return a number as text, which is empty where it is not set.

    Later versions wrap it as {"set", "infinite", "number"}.
    """
    if isinstance(value, dict):
        value = value.get("number") if value.get("set", True) and not value.get("infinite") else None
    text = read_text(value, "number").removesuffix(".0")
    return "" if text in _UNSET else text
