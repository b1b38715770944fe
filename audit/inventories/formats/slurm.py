"""Reads Slurm's `sacct` as a table: `-P`, `-p`, fixed-width, or any of them saved again by a spreadsheet."""

import re
from collections.abc import Iterator

from audit.inventories.cells.values import Memo, read_id, read_label, read_runs
from audit.inventories.context import Context, Inventory
from audit.inventories.fields import USUAL_NAMES, find_columns, plain_name
from audit.inventories.findings import BadValue, quoted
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


def recognises(table: Table) -> bool:
    position = find_columns(table.header, USUAL_NAMES, {}).get("id")
    if position is None:
        return False
    ids = [id for cells in table.sample() if position < len(cells) and (id := cells[position].strip())]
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


def read(table: Table, context: Context) -> Inventory:
    if table.separator == "|":
        table.rows = _with_bars_in_names(table.rows, table.header)
    layout = Layout(table, context, NAMES, ("id", "start", "end"))
    attempts, labels = Attempts(context), Memo(read_label)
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
                attempts.add(job, place)
            elif key not in attempts.jobs or key in only_steps:
                only_steps.add(key)
                attempts.jobs[key] = spanning(attempts.jobs.get(key, job), job)
            elif job.start is not None and attempts.jobs[key].never_started:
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


def _with_bars_in_names(rows: Iterator[Row], header: list[str]) -> Iterator[Row]:
    """Mend rows whose job name holds a bar.

    sacct does not escape its separator. Cells to spare can be put back when only the job's name is free text.
    """
    names = [plain_name(column) for column in header]
    free_text = {"jobname", "comment", "constraints", "submitline", "workdir", "admincomment", "extra"}
    positions = [position for position, name in enumerate(names) if name in free_text]
    for number, cells in rows:
        spare = len(cells) - len(header)
        if spare > 0 and len(positions) == 1 and (cells[-1] or not header[-1] or spare > 1):
            cells[positions[0] : positions[0] + spare + 1] = ["|".join(cells[positions[0] : positions[0] + spare + 1])]
        yield number, cells
