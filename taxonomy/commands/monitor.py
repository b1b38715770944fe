"""`airlock monitor`: detectors of one's own, learnt from runs with known truth or behind an HTTP endpoint."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from airlock_core.client import Client
from airlock_core.commands.terminal import json_option, print_json, say, tell
from airlock_core.errors import BadInput
from airlock_core.operations.home import write_whole
from evidence.traces.reading import open_traces
from taxonomy.commands.scan import read_taxonomy
from taxonomy.monitor.added.documents import DEFAULT_FALSE_FLAGS
from taxonomy.monitor.added.truth import Truth, read_truth
from taxonomy.monitor.scanner import require_monitorable

if TYPE_CHECKING:
    from taxonomy.monitor.added.training import KnownRun

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_event_type_option = click.option("--event-type", required=True, metavar="TYPE")
_false_flags_option = click.option(
    "--false-flags",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=DEFAULT_FALSE_FLAGS,
    show_default=True,
    metavar="RATE",
    help="The share of clean runs that it may flag.",
)


@click.group()
def monitor() -> None:
    """Train a detector, or add one to the service for your audits."""


@monitor.command("train")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--truth", type=_FILE, required=True, metavar="CSV", help="It has `id`, `truth` and optionally `task`.")
@_event_type_option
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True, metavar="DETECTOR")
@_false_flags_option
@click.option("--name", help="Its flags and audits name it so. The default is `learnt-` and the type.")
@click.option("--taxonomy", "taxonomy_file", type=_FILE, metavar="YAML", help="For a type outside the starter set.")
@json_option
def train_detector(
    file: Path,
    truth: Path,
    event_type: str,
    out: Path,
    false_flags: float,
    name: str | None,
    taxonomy_file: Path | None,
    as_json: bool,
) -> None:
    """Learn a detector from a trace file, offline. `airlock scan --detector` scans with it."""
    from taxonomy.monitor.added.training import train

    require_monitorable(read_taxonomy(taxonomy_file), event_type)
    if out.resolve() in (file.resolve(), truth.resolve()):
        raise BadInput(f"--out would overwrite {out}, which is an input.")
    runs = _known_runs(file, read_truth(truth, event_type))
    detector = train(runs, name=name or f"learnt-{event_type}"[:64], event_type=event_type, false_flags=false_flags)
    write_whole(out, json.dumps(detector.document).encode())
    measured = detector.document["measured"]
    if as_json:
        print_json({**measured, "name": detector.name, "event_type": event_type, "digest": detector.digest})
        return
    say(f"Wrote {out}, with the digest {detector.digest}.")
    _say_accuracy(measured)


def _known_runs(file: Path, truths: Mapping[str, Truth]) -> Iterator["KnownRun"]:
    from taxonomy.monitor.added.training import KnownRun

    seen: set[str] = set()
    left_out: Counter[str] = Counter()
    for trace in open_traces(file):
        if trace.external_id is None or (truth := truths.get(trace.external_id)) is None:
            left_out["have no row in the CSV"] += 1
            continue
        if trace.external_id in seen:
            raise BadInput(f"{trace.place}: the id {trace.external_id!r} is used twice, so its truth is unsure.")
        seen.add(trace.external_id)
        if truth.is_violation is None:
            left_out["are unclear, or are violations of other types"] += 1
        elif trace.transcript.unread:
            left_out["could not be read whole"] += 1
        else:
            yield KnownRun(trace.transcript, truth.is_violation, truth.task or trace.labels.get("task", ""))
    for why, count in left_out.items():
        tell(f"Note: left out {count:,} runs that {why}.")
    if missing := sorted(truths.keys() - seen):
        tell(f"Note: {len(missing):,} rows of the CSV name no run of {file}, such as {missing[0][:80]!r}.")


def _say_accuracy(measured: Mapping[str, Any]) -> None:
    say("It learnt from {violations:,} violations and {clean:,} clean runs of {tasks:,} tasks.".format(**measured))
    accuracy = "it found {recall:.0%} of the violations, and flagged {false_flags:.1%} of the clean runs."
    if measured["split_by"] == "task":
        say(f"Cross-validated on tasks that it had not seen, {accuracy.format(**measured)}")
    else:
        say("The runs have too few tasks to measure it on tasks that it had not seen.")
    say(f"On other runs of the same tasks, {accuracy.format(**measured['on_known_tasks'])}")


@monitor.command("learn")
@click.argument("audits", nargs=-1, required=True, metavar="AUDIT...")
@_event_type_option
@click.option("--name", required=True)
@_false_flags_option
@json_option
def learn_from_audits(as_json: bool, **terms: Any) -> None:
    """Have the service learn a detector from the reviews and spot checks of your reported audits."""
    _show(Client().post("/learnt-detectors", terms), as_json)


@monitor.command("add")
@click.argument("detector", type=_FILE)
@json_option
def add_detector(detector: Path, as_json: bool) -> None:
    """Send a learnt or HTTP detector's file to the service."""
    _show(Client().upload("/detectors", detector, {}).json(), as_json)


def _show(added: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(added)
        return
    say(f"The service has the detector {added['name']}. Name it in `airlock audit open --detector`.")
    if added["measured"]:
        _say_accuracy(added["measured"])
