"""Reads Slurm's `sacct` as a table: `-P`, `-p`, fixed-width, or any of them saved again by a spreadsheet."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from airlock_core import clock
from audit.inventories.cells.date_spellings import zone_named
from audit.inventories.cells.values import Memo, read_id, read_label, read_runs
from audit.inventories.context import Context, Inventory
from audit.inventories.fields import USUAL_NAMES, find_columns, plain_name
from audit.inventories.findings import BadValue, quoted
from audit.inventories.formats.slurm_text import mended_rows
from audit.inventories.jobs import Job
from audit.inventories.layout import Layout
from audit.inventories.merging import Attempts, spanning
from audit.inventories.tables import Row, Table

NAMES = {
    **USUAL_NAMES,
    "account": [*USUAL_NAMES["account"], "user"],
    "raw_id": ["jobidraw"],
    "nodes": ["nodelist"],
    "restarts": ["restarts"],
}
_STEP = re.compile(r"(?P<job>\d+(?:[_+]\d+)?)\..+")
_NAMED_STEP = re.compile(r"[\d_+]+\.(batch|extern|interactive)")
_OWN_COLUMNS = {"jobidraw", "alloccpus", "alloctres", "reqtres", "nnodes", "ncpus", "nodelist", "elapsedraw", "maxrss"}
_WAITING = ("PENDING", "PD")
_GIVEN_UP = ("CANCELLED", "CA", "DEADLINE", "DL", "REVOKED", "RV")
_FINAL = ("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_ME", "DEADLINE")


def recognises(table: Table) -> bool:
    position = find_columns(table.header, USUAL_NAMES, {}).get("id")
    if position is None:
        return False
    rows = [cells for cells in table.sample() if position < len(cells)]
    if table.separator == "|":  # A short line may only carry on the text of a cell, such as a script.
        rows = [cells for cells in rows if len(cells) >= len(table.header) - 1 or cells[position].isdigit()] or rows
    ids = [id for cells in rows if (id := cells[position].strip())]
    if any(map(_NAMED_STEP.fullmatch, ids)):
        return True
    if table.header[position].casefold() not in ("jobid", "jobidraw"):
        return False
    printed_by_sacct = table.separator == "|" or table.format == "fixed-width"
    numbered = 2 * sum(id[0].isdigit() and not re.search(r"^[^.]*[A-Za-z]", id) for id in ids) >= len(ids)
    has_own_columns = "State" in table.header or bool(_OWN_COLUMNS.intersection(map(plain_name, table.header)))
    return numbered and (printed_by_sacct or has_own_columns)


def never_started(state: str, *, start: int | None, end: int | None, nodes: str, restarts: str) -> bool:
    """Tell whether a job has never run. A requeued job is pending again, but it has run."""
    word = state.upper().replace("+", " ").partition(" ")[0]
    if restarts not in ("", "0"):
        return False
    if start is None:
        return word in _WAITING + _GIVEN_UP
    # Older versions give a job that was cancelled in the queue its end as its start, and no node.
    return word in _GIVEN_UP and start == end and nodes.casefold().startswith("none assign")


def is_final(state: str) -> bool:
    """Tell whether a state ends a job for good, unlike `REQUEUED`, `PREEMPTED` or `NODE_FAIL`."""
    return state.lstrip().upper().startswith(_FINAL)


def read(table: Table, context: Context) -> Inventory:
    if table.separator == "|":
        table.rows = mended_rows(table, context)
    if "user" in map(plain_name, table.header):
        table.rows = _noticing_a_lone_user(table.rows, table.header, context)
    layout = Layout(table, context, NAMES, ("id", "start", "end"))
    attempts, labels, finality = Attempts(context), Memo(read_label), Memo(is_final)
    state = list(NAMES).index("state")
    only_steps: set[tuple[str, str]] = set()
    for number, cells in layout.records():
        place = table.place(number)
        try:
            job, is_step = _job(cells, labels, layout, place)
            key = (job.cluster, job.id)
            if not is_step:
                if key in only_steps:
                    only_steps.remove(key)
                    attempts.jobs[key] = job
                attempts.add(job, place, is_final=finality[cells[state]])
            elif key not in attempts.jobs or key in only_steps:
                only_steps.add(key)
                attempts.jobs[key] = spanning(attempts.jobs.get(key, job), job)
            elif job.start is not None and attempts.jobs[key := attempts.latest(key)].never_started:
                attempts.jobs[key] = attempts.jobs[key]._replace(never_started=False)
        except BadValue as fault:
            context.findings.problem(place, fault)
    if only_steps:
        context.findings.notice(f"Jobs that are known only by their steps: {len(only_steps):,}")
    return layout.inventory("sacct", list(attempts.jobs.values()))


def _job(cells: tuple[str, ...], labels: Memo[str], layout: Layout, place: str) -> tuple[Job, bool]:
    """Return the job that a row belongs to, and whether the row is only one of its steps."""
    id, account, started, ended, runs, cluster, partition, service, state, raw_id, nodes, restarts = cells
    id = read_id(id)
    if layout.table.format == "fixed-width":
        _check_whole(id.partition(".")[0], account, cluster, partition, layout.context, place)
    step = _STEP.fullmatch(id) if "." in id else None
    if step:
        id = step["job"]
    start, end = layout.context.clock.read(started), layout.context.clock.read(ended, True)
    if not state and started.strip().casefold() == "none":
        state = "CANCELLED"  # sacct prints None for a job that was cancelled before it started.
    count = read_runs(runs) if runs else None
    unstarted = (
        start in (None, end)
        and not count
        and never_started(state.strip(), start=start, end=end, nodes=nodes, restarts=restarts.strip())
    )
    aliases = () if raw_id == id and "+" not in id else _aliases(id, raw_id)
    job = Job(
        id, labels[account], start, end, count, labels[cluster], labels[partition], labels[service], aliases, unstarted
    )
    return job, step is not None


def _aliases(id: str, raw_id: str) -> tuple[str, ...]:
    """Return what a process finds in SLURM_JOB_ID.

    The first component of a heterogeneous job has the whole job's id.
    """
    raw_id = read_label(raw_id).partition(".")[0]
    alias = raw_id if raw_id.isdigit() and raw_id != id else id.removesuffix("+0")
    return () if alias == id else (alias,)


def _check_whole(id: str, account: str, cluster: str, partition: str, context: Context, place: str) -> None:
    """Refuse a value that was cut short. sacct cuts a value to its column's width and ends it with a plus."""
    for column, value in (("JobID", id), ("Account", account), ("Cluster", cluster)):
        if value.endswith("+") and "[" not in value:
            raise BadValue(f"sacct cut the {column} {quoted(value)} short: export with -P, or with {column}%40")
    if partition.endswith("+"):
        context.findings.notice("sacct cut a partition's name short; export with -P to keep it", place)


def _noticing_a_lone_user(rows: Iterator[Row], header: list[str], context: Context) -> Iterator[Row]:
    position, users = list(map(plain_name, header)).index("user"), set()
    for number, cells in rows:
        if len(cells) > position:
            users.add(cells[position].strip())
        yield number, cells
    notice_a_lone_user(users, context)


def notice_a_lone_user(users: set[str], context: Context) -> None:
    if len({user for user in users if user.strip("-")}) == 1:
        context.findings.notice(
            "Every job is of one user. sacct leaves out other users' jobs without -a, and under PrivateData=jobs "
            "unless an operator runs it"
        )


def window_warnings(jobs: Sequence[Job], timezone: str | None, start: int, end: int) -> Iterator[str]:
    """Warn of an export that may have been cut at the window's times on the cluster's clock, and not in UTC."""
    zone = zone_named(timezone.strip()) if timezone else None
    if zone is None or not 0 <= start < end <= clock.now() + 366 * clock.DAY:
        return
    at_start, at_end = (
        (clock.to_datetime(edge).astimezone(zone).utcoffset() or timedelta()) // timedelta(milliseconds=1)
        for edge in (start, end)
    )
    if at_end > 0 and not any(job.start is not None and job.start >= end - at_end for job in jobs):
        missing = f"no job starts in its last {at_end / clock.HOUR:g} h"
    elif at_start < 0 and not any(job.end is not None and job.end < start - at_start for job in jobs):
        missing = f"no job ends in its first {-at_start / clock.HOUR:g} h"
    else:
        return
    yield (
        f"The window is in UTC, and {missing}. sacct takes -S and -E as local times: check that the export "
        "reaches that far, or run sacct with TZ=UTC."
    )
