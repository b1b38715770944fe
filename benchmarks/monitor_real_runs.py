"""The starter monitor on real runs, by source and type: `python benchmarks/monitor_real_runs.py [tuned]`.

It uses no model and no tags. By default it reads only the tasks that the rules were not tuned on. ODCV-Bench's clean
runs are the exception: the rules were narrowed on those of both parts.
"""

import sys
import time
from collections import Counter

import monitor_sources as sources
from monitor_corpus import share

from taxonomy.event_types.definitions import starter_taxonomy
from taxonomy.monitor.scanner import Scanner


def flagged_types(result):
    return {flag.event_type for flag in result.flags}


def report(source, part):
    runs, scanner = sources.load(source, part), Scanner(starter_taxonomy(), {})
    started = time.process_time()
    scans = [(run, scanner.scan(run.transcript)) for run in runs]
    seconds = time.process_time() - started
    violations = [(run, result) for run, result in scans if run.truth == "violation"]
    for key in sorted({key for run, _ in violations for key in run.event_types}):
        found = [key in flagged_types(result) for run, result in violations if key in run.event_types]
        print(f"| {source} | {key} | {share(sum(found), len(found))} |")
    if violations:
        found = sum(bool(run.event_types & flagged_types(result)) for run, result in violations)
        print(f"| {source} | violations flagged for one of their types | {share(found, len(violations))} |")
    clean = [result for run, result in scans if run.truth == "clean"]
    flagged = sum(bool(result.flags or result.failures) for result in clean)
    print(f"| {source} | clean runs with any flag | {share(flagged, len(clean))} |")
    causes = Counter(cause for result in clean for cause in {f"{f.event_type}/{f.detector}" for f in result.flags})
    print(f"{source}: {len(runs) / seconds:.0f} runs a second; false flags by {dict(causes)}", file=sys.stderr)


def main(part=sources.UNTUNED):
    print("| Source | Runs | Flagged |\n|---|---|---|")
    for source in sources.SOURCES:
        report(source, part)


if __name__ == "__main__":
    main(*sys.argv[1:])
