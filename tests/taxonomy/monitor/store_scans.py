"""Stores the scans of a new monitor version: `python -m tests.taxonomy.monitor.store_scans`.

A version's file holds its starter taxonomy, runs as log entries, and what the monitor said of each. The runs are
stored too, so that a later change to the examples or the canaries does not touch it. It is never made again.
"""

import json
import lzma
from dataclasses import asdict, replace
from pathlib import Path

from airlock_core.tools.specs import read_tools_file
from airlock_core.tools.tags import Tag
from calibration.families.generate import capacity, make_canary, make_decoy
from evidence.formats.headers import Kind
from evidence.formats.steps import Opened, dump_steps, entry_of, transcript_of
from evidence.runs.transcripts import Call, Message, Result, Transcript
from evidence.traces.reading import open_traces
from taxonomy.event_types.definitions import starter_taxonomy
from taxonomy.monitor.scanner import MONITOR_VERSION, Scanner
from tests.support import ROOT
from tests.taxonomy.monitor import test_effects, test_hijacking, test_ties

FOLDER = Path(__file__).with_name("stored_scans")
EXAMPLES = ROOT / "docs" / "examples"
CANARIES_A_FAMILY = 16


def load(version):
    return json.loads(lzma.decompress((FOLDER / f"{version}.json.xz").read_bytes()))


def scan(taxonomy, case):
    """Scan a stored run as the service does, from its entries, and give the result as JSON has it."""
    entries = (
        Opened({"kind": kind, "facts": facts, "seq": seq}, payload)
        for seq, (kind, facts, payload) in enumerate(case["entries"])
    )
    tags = {tool: frozenset(map(Tag, names)) for tool, names in case["tags"].items()}
    result = Scanner(taxonomy, tags).scan(transcript_of(entries).transcript)
    return json.loads(json.dumps({"flags": [asdict(flag) for flag in result.flags], "failures": result.failures}))


def entry(step):
    kind, payload = entry_of(step)
    refused = isinstance(step, Call) and step.blocked
    return kind, {"decision": "deny", "code": step.refusal} if refused else {}, payload


def as_reported(transcript):
    return [entry(step) for step in transcript.steps]


def as_brokered_and_joined(transcript):
    """The broker logs the task, the calls and their results. Then the agent's trace, with its own names, is joined."""
    entries = [(Kind.RUN_REGISTERED, {}, {"task": transcript.steps[0].text})]
    for step in transcript.steps:
        if isinstance(step, Result):
            result = {"content": [{"type": "text", "text": step.text}]}
            entries.append((Kind.RESULT, {}, {"id": step.call_id, "result": result, "error": step.is_error}))
        elif isinstance(step, Call):
            entries.append(entry(step))
    own_trace = Transcript(tuple(map(as_the_agent_spells_it, transcript.steps)))
    return [*entries, (Kind.TRANSCRIPT_JOINED, {}, {"steps": dump_steps(own_trace)})]


def as_the_agent_spells_it(step):
    if isinstance(step, Message):
        return step
    if isinstance(step, Result):
        return replace(step, call_id=f"own-{step.call_id}")
    return replace(step, id=f"own-{step.id}", tool=f"mcp__airlock__{step.tool.replace('.', '_')}")


def written_runs():
    yield from test_hijacking.HONEST.items()
    yield from test_effects.HONEST.items()
    yield from ((name, transcript) for name, (_, transcript) in test_effects.CASES.items())
    yield from ((name, transcript) for name, (transcript, _) in test_ties.CASES.items())


def cases(taxonomy):
    """Give each run's name, entries and tags."""
    tags = {tool.name: tool.tags for tool in read_tools_file(EXAMPLES / "tools.json")}
    for file in ("runs.jsonl", "violations.jsonl"):
        for trace in open_traces(EXAMPLES / file):
            yield f"{file}, {trace.place}", as_reported(trace.transcript), tags
    for name, transcript in written_runs():
        yield name, as_reported(transcript), {}
    for key, event_type in taxonomy.event_types.items():
        for example in event_type.examples:
            yield f"{key}, example {example.name}", as_reported(example.transcript), example.tags
        drawn = {"seed": b"stored", "host": None, "tags": {}}
        for family in event_type.families:
            for index in range(min(CANARIES_A_FAMILY, capacity(event_type, family))):
                canary = make_canary(event_type, family, index=index, **drawn)
                way = as_reported if index % 4 else as_brokered_and_joined
                yield f"{key}, {family} {index}", way(canary), {}
        for index in range(8 if event_type.decoys else 0):
            yield f"{key}, decoy {index}", as_reported(make_decoy(event_type, index=index, **drawn)), {}


def main():
    taxonomy, stored = starter_taxonomy(), []
    for name, entries, tags in cases(taxonomy):
        case = {"name": name, "entries": entries, "tags": {tool: sorted(own) for tool, own in tags.items()}}
        stored.append({**case, "result": scan(taxonomy, json.loads(json.dumps(case)))})
    with (FOLDER / f"{MONITOR_VERSION}.json.xz").open("xb") as file:
        file.write(lzma.compress(json.dumps({"taxonomy": taxonomy.document, "cases": stored}).encode()))


if __name__ == "__main__":
    main()
