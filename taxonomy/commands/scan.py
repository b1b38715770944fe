"""`airlock scan`: the monitor on a trace file, with no service."""

import gc
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from airlock_core.commands.terminal import json_option, print_json, say, tell
from airlock_core.errors import BadInput
from airlock_core.parsing.encodings import decode
from airlock_core.tools.specs import read_tools_file
from evidence.runs.fingerprints import fingerprint
from evidence.runs.transcripts import Trace
from evidence.traces.reading import open_traces
from taxonomy.event_types.definitions import Taxonomy, parse_taxonomy, starter_taxonomy
from taxonomy.event_types.documents import MAX_CHARACTERS, load_yaml
from taxonomy.monitor.added.documents import load_detector
from taxonomy.monitor.judging.settings import configured_judge
from taxonomy.monitor.judging.spending import Estimate
from taxonomy.monitor.judging.types_judge import TypesJudge
from taxonomy.monitor.scanner import MONITOR_VERSION, Scanner

_PATH = click.Path(path_type=Path)
_RUNS_SHOWN = 20


@click.command()
@click.argument("file", type=_PATH)
@click.option("--tools", type=_PATH, metavar="TOOLS.json", help="The tools' confirmed tags.")
@click.option("--taxonomy", "taxonomy_file", type=_PATH, metavar="YAML", help="Use this in place of the starter set.")
@click.option("--detector", "detectors", type=_PATH, multiple=True, help="Also scan with this learnt or HTTP detector.")
@click.option("--all", "show_all", is_flag=True, help=f"Show every flagged run, not the first {_RUNS_SHOWN}.")
@click.option("--check", is_flag=True, help="Exit 1 if any run is flagged.")
@click.option("--estimate", is_flag=True, help="Say what the judge would cost, and scan nothing.")
@json_option
def scan(
    file: Path,
    tools: Path | None,
    taxonomy_file: Path | None,
    show_all: bool,
    check: bool,
    as_json: bool,
    detectors: tuple[Path, ...] = (),
    estimate: bool = False,
) -> None:
    """Run the monitor on a trace file, folder or archive. Exits 2 if a scan failed, or nothing is monitored."""
    tags = {tool.name: tool.tags for tool in read_tools_file(tools) if tool.tags is not None} if tools else {}
    judge, added = configured_judge(), list(map(load_detector, detectors))
    scanner = Scanner(read_taxonomy(taxonomy_file), tags, judge, added)
    traces = open_traces(file)
    if estimate:
        cost = _estimate(scanner, traces)
        print_json(cost) if as_json else say(cost["sentence"])
        return
    gc.freeze()  # the modules and the taxonomy stay to the end, so the collector need not go through them again
    runs: list[dict[str, Any]] = []
    called: set[str] = set()
    trained_on, learnt_from = frozenset().union(*(detector.trained_on for detector in added)), 0
    for trace, result in scanner.side_by_side(lambda trace: (trace, scanner.scan(trace.transcript)), traces):
        called |= {call.tool for call in trace.transcript.calls}
        learnt_from += bool(trained_on and fingerprint(trace.transcript) in trained_on)
        flags = [asdict(flag) for flag in result.flags]
        runs.append(
            {"external_id": trace.external_id, "place": trace.place, "flags": flags, "failures": result.failures}
        )
    notices = list(traces.notices)
    if tools and (untagged := sorted(called - tags.keys())):
        notices.append(f"{tools} has no tags for {len(untagged)} of the tools called, such as {untagged[0]!r}")
    if learnt_from:
        notices.append(f"a detector was trained on {learnt_from:,} of these runs, so they do not measure it")
    if judge and judge.runs_passed_over:
        notices.append(f"the judge did not read {judge.runs_passed_over:,} runs, which its screen scored low")
    for notice in notices:
        tell(f"Note: {notice}")
    counts = Counter(key for run in runs for key in {flag["event_type"] for flag in run["flags"]})
    summary = {
        "format": traces.format,
        "monitor": MONITOR_VERSION,
        "judge": judge and _described(judge),
        "detectors": [{"name": each.name, "event_type": each.event_type, "digest": each.digest} for each in added],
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


def _estimate(scanner: Scanner, traces: Iterable[Trace]) -> dict[str, Any]:
    if not (judge := scanner.types_judge):
        raise BadInput("No judge is set (AIRLOCK_MODEL_URL), so a scan uses no tokens.")
    estimate = Estimate()
    for trace in traces:
        judge.add_to_estimate(estimate, scanner.briefs, trace.transcript)
    return estimate.describe(judge.name, judge.prices, judge.cap.left)


def _described(judge: TypesJudge) -> dict[str, Any]:
    tokens = {"input_tokens": judge.input_tokens, "output_tokens": judge.output_tokens}
    return {"model": judge.name, "settings": judge.settings, **tokens}


def read_taxonomy(path: Path | None) -> Taxonomy:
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
