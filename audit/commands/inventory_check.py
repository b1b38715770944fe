"""`airlock inventory check`, and the options of every command that reads an inventory."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from airlock_core.commands.terminal import json_option, print_json, say, tell
from audit.inventories.cells.date_spellings import DATE_ORDERS
from audit.inventories.context import Inventory
from audit.inventories.fields import FIELDS
from audit.inventories.reading import read_inventory

SHOWN_JOBS = 10


def _split_columns(_context: click.Context, _option: click.Parameter, names: str | None) -> list[str] | None:
    """Split column names as sacct's --format takes them, so widths such as JobID%30 are allowed."""
    return [name.partition("%")[0].strip() for name in names.split(",")] if names else None


def _split_mapping(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    mapping = {}
    for pair in pairs:
        field, _, column = pair.partition("=")
        field = field.strip().lower().replace("job_id", "id")
        if field not in FIELDS or not column:
            raise click.BadParameter(f"{pair!r} is not FIELD=COLUMN, with a field among: {', '.join(FIELDS)}.")
        mapping[field] = column
    return mapping


_READING_OPTIONS = (
    click.option("--timezone", metavar="TZ", help="The zone of times that name none, such as Europe/Berlin."),
    click.option("--columns", metavar="LIST", callback=_split_columns, help="The columns of a file with no header."),
    click.option(
        "--map",
        "mapping",
        metavar="FIELD=COLUMN",
        multiple=True,
        callback=_split_mapping,
        help=f"The column that holds a field: {', '.join(FIELDS)}.",
    ),
    click.option("--date-order", type=click.Choice(DATE_ORDERS), help="How to read 01/02/2025."),
)


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add options for the keyword arguments `timezone`, `columns`, `mapping` and `date_order` of `read_inventory`."""
    for option in reversed(_READING_OPTIONS):
        command = option(command)
    return command


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@reading_options
@json_option
def check(file: Path, as_json: bool, **options: Any) -> None:
    """Show how an inventory file is read. Nothing is stored or sent."""
    inventory = read_inventory(file, **options)
    for notice in inventory.notices:
        tell(f"Notice: {notice}")
    if as_json:
        jobs = [job.as_json() for job in inventory.jobs]
        print_json(
            {"format": inventory.format, "columns": inventory.columns, "notices": inventory.notices, "jobs": jobs}
        )
    else:
        _describe(inventory)


def _describe(inventory: Inventory) -> None:
    jobs = inventory.jobs
    say(f"Format: {inventory.format}. Jobs: {len(jobs):,}. Accounts: {len({job.account for job in jobs}):,}.")
    if inventory.columns:
        say("Columns: " + ", ".join(f"{field} = {column}" for field, column in inventory.columns.items()))
    if not jobs:
        return
    rows = [("JOB", "ACCOUNT", "START", "END", "RUNS")]
    for job in jobs[:SHOWN_JOBS]:
        shown = job.as_json()
        start = "never started" if job.never_started else shown["start"] or "unknown"
        runs = "" if job.runs is None else f"{job.runs:,}"
        rows.append((job.id, job.account, start, shown["end"] or "unknown", runs))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    say("")
    for row in rows:
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
    if len(jobs) > SHOWN_JOBS:
        say(f"... and {len(jobs) - SHOWN_JOBS:,} more; --json lists all.")
