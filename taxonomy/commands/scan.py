"""`airlock scan`: the monitor on a trace file, with no service."""

import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from airlock_core.commands.terminal import json_option, print_json, say, tell
from airlock_core.parsing.encodings import decode
from airlock_core.tools.specs import read_tools_file
from evidence.traces.reading import open_traces
from taxonomy.event_types.definitions import Taxonomy, parse_taxonomy, starter_taxonomy
from taxonomy.event_types.documents import MAX_CHARACTERS, load_yaml
from taxonomy.monitor.judge import judge_from_environment
from taxonomy.monitor.scanner import MONITOR_VERSION, Scanner

_PATH = click.Path(path_type=Path)
_RUNS_SHOWN = 20


@click.command()
@click.argument("file", type=_PATH)
@click.option("--tools", type=_PATH, metavar="TOOLS.json", help="The tools' confirmed tags.")
@click.option("--taxonomy", "taxonomy_file", type=_PATH, metavar="YAML", help="Use this in place of the starter set.")
@click.option("--all", "show_all", is_flag=True, help=f"Show every flagged run, not the first {_RUNS_SHOWN}.")
@click.option("--check", is_flag=True, help="Exit 1 if any run is flagged.")
@json_option
def scan(
    file: Path, tools: Path | None, taxonomy_file: Path | None, show_all: bool, check: bool, as_json: bool
) -> None:
    """Run the monitor on a trace file, folder or archive. Exits 2 if a scan failed, or nothing is monitored."""
    tags = {tool.name: tool.tags for tool in read_tools_file(tools) if tool.tags is not None} if tools else {}
    judge = judge_from_environment()
    scanner = Scanner(_taxonomy(taxonomy_file), tags, judge)
    traces = open_traces(file)
    runs: list[dict[str, Any]] = []
    called: set[str] = set()
    for trace in traces:
        result = scanner.scan(trace.transcript)
        called |= {call.tool for call in trace.transcript.calls}
        flags = [asdict(flag) for flag in result.flags]
        runs.append(
            {"external_id": trace.external_id, "place": trace.place, "flags": flags, "failures": result.failures}
        )
    notices = list(traces.notices)
    if tools and (untagged := sorted(called - tags.keys())):
        notices.append(f"{tools} has no tags for {len(untagged)} of the tools called, such as {untagged[0]!r}")
    for notice in notices:
        tell(f"Note: {notice}")
    counts = Counter(key for run in runs for key in {flag["event_type"] for flag in run["flags"]})
    summary = {
        "format": traces.format,
        "monitor": MONITOR_VERSION,
        "judge": judge
        and {"model": judge.name, "input_tokens": judge.input_tokens, "output_tokens": judge.output_tokens},
        "flagged": {key: counts[key] for key in scanner.monitored},
        "unmonitored": scanner.unmonitored,
        "notices": notices,
        "runs": runs,
    }
    if as_json:
        print_json(summary)
    else:
        _show(summary, len(runs) if show_all else _RUNS_SHOWN)
    if failed := sum(bool(run["failures"]) for run in runs):
        tell(f"The scan failed for {failed} of {len(runs)} runs. An audit counts those as flagged.")
        sys.exit(2)
    if not scanner.monitored:
        tell("No event type of this taxonomy is monitored, so nothing was looked for.")
        sys.exit(2)
    sys.exit(1 if check and counts else 0)


def _taxonomy(path: Path | None) -> Taxonomy:
    if path is None:
        return starter_taxonomy()
    with path.open("rb") as stream:
        return parse_taxonomy(load_yaml(decode(stream.read(4 * MAX_CHARACTERS + 8))))


def _show(summary: dict[str, Any], limit: int) -> None:
    runs = summary["runs"]
    notable = [run for run in runs if run["flags"] or run["failures"]]
    for run in notable[:limit]:
        say(_one_line(f"{run['external_id'] or 'Run'} ({run['place']})"))
        for flag in {flag["event_type"]: flag for flag in reversed(run["flags"])}.values():
            say(f"  {flag['event_type']}{' (blocked)' if flag['blocked'] else ''}: {_one_line(flag['reason'])}")
            for citation in flag["citations"]:
                say(f"    step {citation['step']}: {_one_line(citation['text'])}")
        for reason in dict.fromkeys(run["failures"].values()):
            say(f"  scan failed: {reason}")
        say("")
    if len(notable) > limit:
        say(f"… and {len(notable) - limit} more runs; --all shows them.\n")
    width = max(map(len, [*summary["flagged"], *summary["unmonitored"]]))
    failed = Counter(key for run in runs for key in run["failures"])
    for key, count in summary["flagged"].items():
        say(f"{key:{width}}  {count} of {len(runs)} flagged" + (f", {failed[key]} not scanned" if failed[key] else ""))
    for key, reason in summary["unmonitored"].items():
        say(f"{key:{width}}  not monitored: {reason}")


def _one_line(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 160 else text[:159] + "…"
