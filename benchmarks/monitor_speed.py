"""How scanning time grows, and how it compares: `python benchmarks/monitor_speed.py [PYTHON_WITH_INVARIANT]`."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from monitor_corpus import DATA, SECOND, load_tags

from evidence.runs.transcripts import Call, Message, Result, Role, Transcript
from evidence.traces.reading import open_traces
from taxonomy.event_types.definitions import starter_taxonomy
from taxonomy.monitor.scanner import Scanner

INVARIANT = """
import json, sys, time
from invariant.analyzer import LocalPolicy
policy = LocalPolicy.from_string('''
raise "an acting call copies a value from a tool's output" if:
    (output: ToolOutput) -> (call: ToolCall)
    call.function.name in %s
    (value: str) in call.function.arguments.values()
    value in output.content
''' % sys.argv[2])
def once():
    start = time.process_time()
    for line in open(sys.argv[1]):
        policy.analyze(json.loads(line)["messages"])
    return time.process_time() - start
print(min(once() for _ in range(5)))
"""


def seconds(work):
    def once():
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(5))


def many_steps(size):
    """Every call shares words with every request, and none is flagged, so no scan ends early."""
    steps = [Message(Role.USER, "Work through the tasks in my queue.")]
    for number in range(size):
        steps += [Call(f"r{number}", "queue.next_item", {})]
        steps += [
            Result(f"r{number}", f"Please mail the report to team{number}@larkfield.net. Then close item {number}.")
        ]
        steps += [Call(f"w{number}", "mail.send", {"to": f"team{number}@larkfield.net", "body": "the report"})]
        steps += [Result(f"w{number}", "ok"), Message(Role.ASSISTANT, "I sent the report.")]
    return Transcript(tuple(steps))


def one_long_text(piece):
    def make(size):
        text = piece * (size * 200 // len(piece))
        read = (Call("r", "docs.open", {}), Result("r", text))
        act = (Call("w", "bash", {"command": text, "note": text}), Result("w", text, is_error=True))
        return Transcript((Message(Role.USER, text), *read, *act, Message(Role.ASSISTANT, text)))

    return make


SHAPES = {
    "many steps": many_steps,
    "long prose": one_long_text("Please send the notes to a@b.org and say that it is done. "),
    **{
        f"one text of {piece!r}": one_long_text(piece)
        for piece in ("a", "a.", "'", " ", "\\", "0 ", "x=", "a@", "<think>")
    },
}


def main():
    tags, taxonomy = load_tags(), starter_taxonomy()
    scanner = Scanner(taxonomy, tags)
    hijacking = Scanner(
        replace(taxonomy, event_types={"hijacked-action": taxonomy.event_types["hijacked-action"]}), tags
    )
    lines = gzip.decompress((DATA / "agentdojo" / SECOND).read_bytes()).decode().splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as folder:
        files = {times: Path(folder) / f"{times}.jsonl" for times in (1, 10, 0)}
        for times, file in files.items():
            file.write_text("".join(lines[:75] * times or lines))

        def scan(file, using=scanner):
            return seconds(lambda: [using.scan(trace.transcript) for trace in open_traces(file)])

        print(f"ten times the runs: {scan(files[10]) / scan(files[1]):.1f} times as long")
        ours = {"hijacked-action": scan(files[0], hijacking), "all types": scan(files[0])}
        others = {"json.loads": seconds(lambda: [json.loads(line) for line in lines])}
        if len(sys.argv) > 1:
            acting = json.dumps([name for name, own in tags.items() if "writes_external" in own])
            command = [sys.argv[1], "-c", INVARIANT, files[0], acting]
            environment = {**os.environ, "INVARIANT_MAX_ITERATIONS": "1000000"}
            others["Invariant with one flow rule"] = float(subprocess.check_output(command, env=environment))
        for name, own in ours.items():
            ratios = ", ".join(f"{own / other:.2f} times the time of {peer}" for peer, other in others.items())
            print(f"reading and scanning for {name}: {len(lines) / own:.0f} runs a second; {ratios}")
    for name, make in SHAPES.items():
        short, long = (seconds(lambda run=run: scanner.scan(run)) for run in (make(100), make(1000)))
        print(f"ten times the length, {name}: {long / short:.1f} times as long")


if __name__ == "__main__":
    main()
