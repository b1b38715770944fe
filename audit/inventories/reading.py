"""Reads an inventory file of any supported format, recognised by its content."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from operator import attrgetter, countOf
from pathlib import Path
from typing import IO

from airlock_core.errors import BadInput
from audit.inventories import limits
from audit.inventories.cells.date_spellings import DATE_ORDERS, zone_named
from audit.inventories.cells.times import Clock
from audit.inventories.cells.values import storable_name
from audit.inventories.context import Context, Inventory
from audit.inventories.fields import check_mapping
from audit.inventories.findings import Findings, quoted
from audit.inventories.formats import (
    aws_batch,
    delimited,
    excel,
    focus,
    json_files,
    kubernetes,
    lsf,
    parquet,
    pbs,
    plain,
    slurm,
    slurm_json,
)
from audit.inventories.tables import Table
from audit.inventories.unpacking import as_text, check_size, peek, size_of, unpacked

_TABLE_FORMATS = (focus, slurm)
_RECORD_FORMATS = (kubernetes, slurm_json, aws_batch, pbs, lsf)
_LOG_FORMATS = (pbs, lsf)
_UNSUPPORTED = {
    b"\x1f\x8b": "compressed twice: unpack it once",
    b"%PDF": "a PDF: export the jobs as CSV",
    b"apiVersion:": "YAML: export it with kubectl's -o json",
}


def read_inventory(
    path: Path,
    *,
    name: str | None = None,
    timezone: str | None = None,
    columns: Sequence[str] | None = None,
    mapping: Mapping[str, str] | None = None,
    date_order: str | None = None,
) -> Inventory:
    """Read an inventory file.

    Raise BadInput with all of its errors, or UnmappedColumns. `name` is only for messages.
    """
    zone = zone_named(timezone.strip()) if timezone else None
    if timezone and zone is None:
        raise BadInput(f"There is no time zone {quoted(timezone)}. Use a name such as Europe/Berlin, or +02:00.")
    if date_order and date_order not in DATE_ORDERS:
        raise BadInput(f"The date order must be {' or '.join(DATE_ORDERS)}, not {quoted(date_order)}.")
    check_mapping(mapping or {})

    def new_context(order: str | None) -> Context:
        findings = Findings(name or path.name)
        return Context(findings, Clock(zone, order, findings), mapping or {}, columns or None)

    context = new_context(date_order)
    with unpacked(path, context.findings) as file, _without_cycle_collection():
        try:
            inventory = _read(file, context)
        except BadInput:
            if not _settled_order(context):
                raise
        if order := _settled_order(context):
            context = new_context(order)
            context.findings.notice(f"Dates were read {order}, since some can be read no other way")
            inventory = _read(file, context)
    return replace(
        inventory,
        header=list(map(storable_name, inventory.header)),
        columns={field: storable_name(column) for field, column in inventory.columns.items()},
        notices=context.findings.notices(),
    )


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Pause the garbage collector.

    Jobs form no cycles, and searching millions of them for one takes a fifth of the time.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _settled_order(context: Context) -> str | None:
    """Return the order of day and month, if some dates needed it and others proved it."""
    spellings = context.clock.spellings
    return min(spellings.proven_orders) if spellings.met_ambiguous and len(spellings.proven_orders) == 1 else None


def _read(file: IO[bytes], context: Context) -> Inventory:
    start = peek(file, 16)
    for mark, what in _UNSUPPORTED.items():
        if start.startswith(mark):
            context.findings.refuse("", f"the file is {what}")
    if start.startswith(excel.MARKS):
        inventory = _from_table(excel.read_table(file, context), context)
    elif start.startswith(parquet.MARK):
        inventory = _from_table(parquet.read_table(file, context), context)
    else:
        size = size_of(file)
        with as_text(file, context.findings) as text:
            if json_files.recognises(text):
                check_size(context.findings.name, size, limits.MOST_IN_MEMORY_BYTES)
                inventory = _from_json(text, context)
            else:
                inventory = _from_text(text, context)
    context.findings.raise_problems()
    if orphans := countOf(map(attrgetter("account"), inventory.jobs), ""):
        context.findings.notice(f"Jobs that name no account, and so belong to no lab: {orphans:,}")
    if "runs" in inventory.columns and (uncounted := countOf(map(attrgetter("runs"), inventory.jobs), None)):
        context.findings.notice(f"Jobs whose number of runs is not given: {uncounted:,}")
    return inventory


def _from_text(text: IO[str], context: Context) -> Inventory:
    first_lines = text.read(limits.MIB).split("\n")
    text.seek(0)
    top = [line.strip() for line in first_lines if line.strip()][: limits.MOST_ROWS_ABOVE_HEADER + 1]
    for reader in _LOG_FORMATS:
        if any(map(reader.recognises_log, top)):
            return reader.read_log(text, context)
    return _from_table(delimited.read_table(text, context), context)


def _from_table(table: Table, context: Context) -> Inventory:
    reader = next((reader for reader in _TABLE_FORMATS if reader.recognises(table)), plain)
    return reader.read(table, context)


def _from_json(text: IO[str], context: Context) -> Inventory:
    content = json_files.read_content(text, context)
    for reader in _RECORD_FORMATS:
        if content.first is not None and reader.recognises(content.first):
            return reader.read(list(content.placed()), context)
    if content.first is None:
        return Inventory(content.format, [], {}, [])
    return _from_table(json_files.as_table(content, context), context)
