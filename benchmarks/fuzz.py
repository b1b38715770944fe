"""Mutation fuzzing of each parser, under a memory cap. A parser may refuse with an AirlockError, and do nothing else.

    python benchmarks/fuzz.py [CPU_SECONDS_EACH] [TARGET...]

JSON is mutated by its structure as well as by its bytes. Inputs that break a parser are kept in a folder that is named
at the end.
"""

import gzip
import json
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

from harness import open_in_this_process

from airlock_core import json_text
from airlock_core.errors import AirlockError
from tests.support import ROOT

MEMORY_CAP = 2 << 30
ODD = [
    None,
    True,
    0,
    -1,
    2**63,
    10**30,
    1e308,
    float("nan"),
    "",
    "\0",
    "\ud800",
    "x" * 5000,
    "9999-99-99",
    [],
    {},
    [[]],
    [None],
    {"": {}},
]
BYTES = [
    b'"',
    b",",
    b"\n",
    b"\0",
    b"\xff",
    b"{",
    b"[",
    b"\\",
    b"-",
    b"9" * 30,
    b"|",
    b";",
    b"'",
    b"(",
    b"`",
    b"&a ",
    b"*a",
    b"+",
    b"\xe2\x80\xa8",
]


def mutated_value(value, chance):
    if isinstance(value, dict | list) and value and chance.random() < 0.88:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if chance.random() < 0.1:
            del value[key]
        else:
            value[key] = mutated_value(value[key], chance)
        return value
    if isinstance(value, str) and value and chance.random() < 0.5:
        return mutated(value.encode(errors="replace"), chance).decode(errors="replace")
    return json.loads(json.dumps(chance.choice([*ODD, [value], {"a": value}])))


def mutated(seed, chance):
    if seed[:1] in b"[{" and chance.random() < 0.8:
        for lines in ([seed], seed.split(b"\n")):
            at = chance.randrange(len(lines))
            try:
                lines[at] = json.dumps(mutated_value(json.loads(lines[at]), chance)).encode()
                return b"\n".join(lines)
            except ValueError:
                continue
    at, other = chance.randrange(len(seed) + 1), chance.randrange(len(seed) + 1)
    piece = chance.choice(
        [
            chance.choice(BYTES),
            chance.choice(BYTES) * 300,
            seed[other : other + chance.randrange(60)],
            b"",
            chance.randbytes(1),
        ]
    )
    return seed[:at] + piece + seed[at + chance.choice([0, 1, 1, 8]) :]


def targets(file):
    """By name: the seeds, and a function that parses one input."""
    from airlock_core.rules import Rule
    from airlock_core.tool_specs import read_tools_file
    from audit.inventories.reading import read_inventory
    from audit.inventories.slices import read_jobs
    from audit.verify import Demands, verify_bundle
    from broker.plans.judging import Circumstances, judge
    from broker.plans.toolbox import Toolbox
    from broker.policy import NAMES, STARTING_POLICY
    from broker.upstreams.openapi import tools_in
    from broker.upstreams.results import checked_result
    from evidence.formats.checkpoints import open_checkpoint, rotation_text, successor_of
    from evidence.formats.notes import SigningKey, VerifierKey, read_verifier_keys
    from evidence.formats.steps import result_text
    from evidence.job_map import read_job_map
    from evidence.traces.reading import open_traces
    from taxonomy.definitions import parse_taxonomy, starter_taxonomy
    from taxonomy.documents import dump_yaml, load_yaml
    from tests.broker.plans import samples

    def read(*paths):
        return [(gzip.decompress if path.endswith(".gz") else bytes)((ROOT / path).read_bytes()) for path in paths]

    def saved(parse):
        return lambda data: (file.write_bytes(data), parse(file))

    def of_json(parse):
        return lambda data: parse(json_text.parse(data))

    def text(data):
        return data.decode(errors="replace")

    key, toolbox = SigningKey("log", bytes(32)), Toolbox(read_tools_file(ROOT / "tests/broker/plans/corpus/tools.json"))
    notes = [key.sign_note(f"log\n3\n{'A' * 43}=\n"), key.sign_note(rotation_text(key.verifier)), str(key.verifier)]
    one_type = starter_taxonomy().document
    one_type["event_types"] = one_type["event_types"][:1]
    times = "2025-03-01T01:00:00"
    pod = {
        "kind": "Pod",
        "metadata": {"name": "p", "namespace": "n", "uid": "u"},
        "status": {"phase": "Running", "startTime": f"{times}Z"},
    }
    inventories = [
        f"JobID|JobIDRaw|Account|Start|End|State\n7_1|8|a|{times}|Unknown|RUNNING\n7_1.batch|8.batch|a|{times}|None|FAILED\n",
        json.dumps({"kind": "List", "apiVersion": "v1", "items": [pod]}),
        json.dumps(
            {
                "jobs": [
                    {"jobId": "j", "jobName": "n", "jobQueue": "q", "status": "SUCCEEDED", "startedAt": 1740000000000}
                ]
            }
        ),
        json.dumps(
            {
                "jobs": [
                    {
                        "job_id": 1,
                        "account": "a",
                        "cluster": "c",
                        "array": {"job_id": 0},
                        "time": {"start": 1740000000, "end": 0},
                        "state": {"current": "RUNNING"},
                    }
                ]
            }
        ),
    ]
    schema = {
        "type": "object",
        "properties": {"a": {"$ref": "#/components/schemas/A"}, "n": {"type": "integer", "nullable": True}},
    }
    operation = {
        "operationId": "o",
        "parameters": [{"name": "id", "in": "path", "schema": {}}],
        "requestBody": {"content": {"application/json": {"schema": schema}}},
    }
    result = {
        "content": [{"type": "text", "text": "{}"}, {"type": "resource", "resource": {"uri": "a:b", "blob": "AA=="}}],
        "structuredContent": {},
    }
    spans, baseline = "tests/evidence/traces/files/", ROOT / "tests/baseline"
    return {
        "traces": (
            [
                *read(
                    "docs/examples/violations.jsonl",
                    *(
                        spans + n
                        for n in (
                            "inspect.json.gz",
                            "inspect.eval",
                            "spans.json",
                            "spans.protobuf",
                            "spans-console.txt",
                        )
                    ),
                )
            ],
            saved(lambda path: list(open_traces(path))),
        ),
        "inventories": ([*read("docs/examples/inventory.csv"), *map(str.encode, inventories)], saved(read_inventory)),
        "bundles": (
            [(baseline / "bundle.zip").read_bytes()],
            saved(lambda path: verify_bundle(path, Demands(read_verifier_keys(str(baseline / "log.vkey"))))),
        ),
        "plans": (
            [script.encode() for script in (*samples.HARMLESS, *samples.ATTACKS)],
            lambda data: judge(text(data), toolbox, Circumstances()),
        ),
        "taxonomy": (
            [dump_yaml(one_type).encode(), json.dumps(one_type).encode()],
            lambda data: parse_taxonomy(load_yaml(text(data))),
        ),
        "notes": (
            [note.encode() for note in notes],
            lambda data: [
                _refusing(f, text(data))
                for f in (
                    lambda t: open_checkpoint(t, [key.verifier]),
                    lambda t: successor_of(key.verifier, t),
                    VerifierKey.parse,
                )
            ],
        ),
        "rules": (
            [rule["when"].encode() for rule in STARTING_POLICY["rules"]]
            + [b"called.exists(t, t.matches('a.') && arguments.n > 1)"],
            lambda data: Rule(text(data), NAMES).holds({name: ["a"] for name in NAMES}),
        ),
        "openapi": (
            [
                json.dumps(
                    {
                        "openapi": "3.0.0",
                        "paths": {"/a/{id}": {"put": operation}},
                        "components": {"schemas": {"A": schema}},
                    }
                ).encode()
            ],
            of_json(tools_in),
        ),
        "results": ([json.dumps(result).encode()], of_json(lambda value: result_text(checked_result(value)))),
        "small-files": (
            [
                *read("docs/examples/tools.json"),
                b"external_id,provider,job_id\nr1,cloud,007\n",
                b'[]\n["j","a",1,2,3,"","","",["x"],false]',
            ],
            saved(
                lambda path: [
                    _refusing(parse, path)
                    for parse in (read_tools_file, read_job_map, lambda p: list(read_jobs(p.read_bytes().split(b"\n"))))
                ]
            ),
        ),
    }


def _refusing(parse, given):
    try:
        parse(given)
    except AirlockError:
        return


def too_slow(*_):
    raise TimeoutError("over 5 s of processor on one input")


def main(seconds="120", *names):
    folder, chance, found = Path(tempfile.mkdtemp(prefix="airlock-fuzz-")), random.Random(1), {}
    open_in_this_process(str(folder), {"DATABASE_URL": ""})
    chosen = targets(folder / "input")
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    signal.signal(signal.SIGVTALRM, too_slow)
    for name in names or chosen:
        (seeds, parse), deadline, tried = chosen[name], time.process_time() + float(seconds), 0
        while time.process_time() < deadline:
            data, tried = chance.choice(seeds), tried + 1
            for _ in range(chance.choice([1, 1, 2, 4])):
                data = mutated(data, chance)
            signal.setitimer(signal.ITIMER_VIRTUAL, 5)
            try:
                _refusing(parse, data)
            except BaseException as error:
                ours = [
                    frame
                    for frame in traceback.extract_tb(error.__traceback__)
                    if "site-packages" not in frame.filename
                ]
                place = f"{name}: {type(error).__name__} at {Path(ours[-1].filename).name}:{ours[-1].lineno}"
                if isinstance(error, KeyboardInterrupt):
                    raise
                if found.setdefault(place, data) is data:
                    (folder / f"{name}-{len(found)}").write_bytes(data)
                    print(f"  {place}: {error!s:.100} ({name}-{len(found)})", flush=True)
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        print(f"{name}: {tried:,} inputs", flush=True)
    sys.exit(f"{len(found)} faults; their inputs are in {folder}" if found else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
