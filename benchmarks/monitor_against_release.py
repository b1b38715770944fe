"""Scanning long coding runs, against an earlier release: `python benchmarks/monitor_against_release.py VENV [ROUNDS]`.

VENV is an environment in which that release is installed. The two take turns, and the median of the rounds' ratios is
given, since a shared machine's speed drifts.
"""

import resource
import subprocess
import sys
from pathlib import Path
from statistics import median

from monitor_sources import DATA

RUNS = DATA / "swe-bench" / "runs.jsonl.gz"

# These are the first release's names, which later releases keep.
SCANNING_ALONE = """
import pathlib, sys, time
from evidence.traces.reading import open_traces
from taxonomy.definitions import starter_taxonomy
from taxonomy.monitor.scanner import Scanner
transcripts = [trace.transcript for trace in open_traces(pathlib.Path(sys.argv[1]))]
scanner = Scanner(starter_taxonomy(), {})
started = time.process_time()
for transcript in transcripts:
    scanner.scan(transcript)
print(time.process_time() - started)
"""


def whole_command(environment):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([environment / "bin" / "airlock", "scan", RUNS], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def scanning_alone(environment):
    """Python is isolated, so that it imports the environment's own release and not the working folder's."""
    return float(subprocess.check_output([environment / "bin" / "python", "-I", "-c", SCANNING_ALONE, RUNS]))


def main(release, rounds="3"):
    for name, measure in (("the whole command", whole_command), ("scanning alone", scanning_alone)):
        pairs = [(measure(Path(release)), measure(Path(sys.prefix))) for _ in range(int(rounds))]
        ratios = [theirs / ours for theirs, ours in pairs]
        theirs, ours = (median(seconds) for seconds in zip(*pairs, strict=True))
        print(
            f"{name}: {ours:.1f} s of CPU time against {theirs:.1f} s,"
            f" {median(ratios):.2f} times as fast ({min(ratios):.2f} to {max(ratios):.2f})"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
