"""Reads a table with one row for each job."""

import re
from array import array
from collections.abc import Callable

from audit.inventories import limits
from audit.inventories.cells.values import Memo, read_id, read_label, read_runs
from audit.inventories.context import Context, Inventory
from audit.inventories.fields import REQUIRED, USUAL_NAMES, find_columns, plain_name
from audit.inventories.findings import BadValue, quoted
from audit.inventories.jobs import Job
from audit.inventories.layout import Layout
from audit.inventories.tables import Table, too_many_jobs

_NOT_STARTED = re.compile(r"(?i)\s*(pending|queued|submitted|waiting|held|(never|not).started|cancell?ed( by \d+)?)\s*")
_ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?[eE]\+\d\d")


def read(table: Table, context: Context) -> Inventory:
    layout = Layout(table, context, USUAL_NAMES, _required(table, context))
    _notice_unused_counts(layout)
    read_start, read_end = layout.clock("start").read, layout.clock("end").read
    labels, counts = Memo(read_label), Memo(read_runs)
    jobs: list[Job] = []
    numbers = array("q")
    seen: dict[str | tuple[str, str], Job] = {}
    first_rows: dict[Job, int] = {}  # Filled only when two rows disagree.
    new_job = tuple.__new__  # Job() without its Python-level call, in a loop that runs millions of times.

    for number, cells in layout.records():
        id, account, started, ended, runs, cluster, partition, service, state = cells
        try:
            if not (0 < len(id) <= limits.MOST_TEXT and id.isprintable()) or " " in id or "+" in id or '"' in id:
                id = _read_unusual_id(id, number, layout)
            start, end, count = read_start(started), read_end(ended, True), counts[runs]
            if start is not None and end is not None and end < start:
                raise BadValue(f"the end {quoted(ended)} is before the start {quoted(started)}")
            waiting = start is None and not count and _NOT_STARTED.fullmatch(state) is not None
            if cluster or partition or service:
                cluster, partition, service = labels[cluster], labels[partition], labels[service]
            job = new_job(Job, (id, labels[account], start, end, count, cluster, partition, service, (), waiting))
        except BadValue as fault:
            for message in _all_faults(cells, layout) or [fault]:
                context.findings.problem(table.place(number), message)
            continue
        earlier = seen.setdefault((cluster, id) if cluster else id, job)
        if earlier is job:
            jobs.append(job)
            numbers.append(number)
            if len(jobs) > limits.MOST_JOBS:
                raise too_many_jobs(context)
        elif earlier == job:
            context.findings.notice("A repeated row was counted once", table.place(number))
        else:
            first_rows.update(zip(jobs[len(first_rows) :], numbers[len(first_rows) :], strict=True))
            context.findings.problem(table.place(number), _disagreement(job, earlier, table.place(first_rows[earlier])))
    if jobs and all(re.fullmatch(r"\d+\.0+", job.id) for job in jobs):
        context.findings.notice(f"Every id ends like {quoted(jobs[0].id)} and is matched as written, zeros included")
    return layout.inventory(table.format, jobs)


def _required(table: Table, context: Context) -> tuple[str, ...]:
    """Return the fields that the table must have.

    JSON may leave out the end of a running job, which is safe to assume once every other key is understood.
    """
    understood = len(find_columns(table.header, USUAL_NAMES, context.mapping)) == len(table.header)
    return REQUIRED[:-1] if table.format.startswith("json") and understood else REQUIRED


def _notice_unused_counts(layout: Layout) -> None:
    if "runs" not in layout.positions:
        for column in layout.table.header:
            if re.search("runs|episodes|rollouts", plain_name(column)):
                layout.context.findings.notice(f"If the column {quoted(column)} counts agent runs, map it to runs")


def _read_unusual_id(cell: str, number: int, layout: Layout) -> str:
    id = read_id(cell)
    if _ROUNDED_NUMBER.fullmatch(id):
        if layout.table.holds_numbers:
            raise BadValue(f"the job id {id} was stored as a number and has lost digits: store ids as text")
        layout.context.findings.notice("An id looks like a number rounded by a spreadsheet", layout.table.place(number))
    return id


def _all_faults(cells: tuple[str, ...], layout: Layout) -> list[BadValue]:
    read_start, read_end = layout.clock("start").read, layout.clock("end").read
    readers: list[Callable[[str], object]] = [read_id, read_label, read_start, read_end, read_runs]
    faults = []
    for field, read_cell, cell in zip(USUAL_NAMES, readers, cells, strict=False):
        try:
            read_cell(cell)
        except BadValue as fault:
            faults.append(BadValue(f"the {field} {fault}") if field in ("start", "end") else fault)
    return faults


def _disagreement(job: Job, earlier: Job, earlier_place: str) -> str:
    fields = [field for field, one, other in zip(Job._fields, job, earlier, strict=True) if one != other]
    about = ", ".join(fields).replace("never_started", "state")
    return f"job {quoted(job.id)} is also on {earlier_place}, and they disagree about: {about}"
