import json
from pathlib import Path

import click

from airlock_core.client import Client
from airlock_core.commands.terminal import json_option, print_json, say, tell
from airlock_core.errors import BadInput
from airlock_core.parsing.labels import parse_labels
from airlock_core.tools.specs import read_tools_file
from airlock_core.wording import counted
from evidence.imports.job_map import parse_job, read_job_map
from evidence.traces.reading import open_traces, unread_of, unread_warning

_EXISTING = click.Path(exists=True, path_type=Path)


@click.group()
def traces() -> None:
    """Check or import a lab's trace files."""


@traces.command()
@click.argument("file", type=_EXISTING)
@json_option
def check(file: Path, as_json: bool) -> None:
    """Read a trace file, and store nothing."""
    opened = open_traces(file)
    runs = [{"external_id": run.external_id, "calls": len(run.transcript.calls), **unread_of(run)} for run in opened]
    for notice in opened.notices:
        tell(f"Notice: {notice}")
    if unread := sum("unread" in run for run in runs):
        tell(f"Warning: {unread_warning(unread, len(runs))}")
    if as_json:
        print_json({"format": opened.format, "runs": runs, "notices": opened.notices})
    else:
        calls = sum(run["calls"] for run in runs)  # type: ignore[misc]
        say(f"{file}: {opened.format}, {counted(len(runs), 'run')}, {counted(calls, 'call')}.")


@traces.command("import")
@click.argument("file", type=_EXISTING)
@click.option("--label", "labels", multiple=True, metavar="K=V", help="A label for every run.")
@click.option("--job", metavar="PROVIDER:ID", help="The compute job of every run.")
@click.option("--job-map", type=_EXISTING, metavar="CSV", help="Jobs by run: external_id,provider,job_id.")
@json_option
def import_(file: Path, labels: tuple[str, ...], job: str | None, job_map: Path | None, as_json: bool) -> None:
    """Send a trace file to the service, and wait until it is stored."""
    if job and job_map:
        raise BadInput("Give either --job or --job-map.")
    options = {
        "labels": parse_labels(labels),
        "job": job and parse_job(job),
        "job_map": job_map and read_job_map(job_map),
    }
    fields = {name: json.dumps(value) for name, value in options.items() if value}
    outcome = Client().import_traces(
        file, fields, lambda now: tell(f"{now['state']}: {now['runs_read']:,} runs read, {now['runs_stored']:,} stored")
    )
    for warning in outcome["warnings"]:
        tell(f"Warning: {warning}")
    if as_json:
        print_json(outcome)
    else:
        say(f"Imported {outcome['imported']:,} of {counted(len(outcome['runs']), 'run')}.")


@traces.command()
@click.argument("file", type=_EXISTING, metavar="TOOLS.json")
@json_option
def tags(file: Path, as_json: bool) -> None:
    """Confirm the tags of the tools that your traces name, for the monitor."""
    tagged = [{"name": spec.name, "tags": sorted(spec.tags)} for spec in read_tools_file(file) if spec.tags is not None]
    Client().put("/tool-tags", {"tools": tagged})
    print_json({"tagged": len(tagged)}) if as_json else say(f"Confirmed the tags of {counted(len(tagged), 'tool')}.")
