import io
import json
import tarfile
from functools import partial

import zstandard

from evidence.imports.job_map import read_job_map
from evidence.traces.reading import open_traces
from evidence.traces.telemetry.otlp import traces_from_otlp
from tests.evidence.traces import test_dialects as dialects
from tests.fuzzing.targets import of_file, read, target
from tests.plain_form import to_plain

FILES = "tests/evidence/traces/files"


def _read_all(path):
    return [json.dumps(to_plain(trace)) for trace in open_traces(path)]


@target
def traces():
    """Runs in the plain form, in each dialect, and the transcripts of coding agents."""
    run = {"id": 1, "started_at": dialects.TIME, "labels": {"a": "b"}, "job": {"provider": "p", "id": 7}}
    command = {"id": "i", "type": "command_execution", "command": "ls", "aggregated_output": "a"}
    tool = {"id": "m", "type": "mcp_tool_call", "server": "s", "tool": "t", "result": {"content": []}}
    keyed = [{"functionCall": {"name": "f", "args": {}}}, {"toolResult": {"toolUseId": "t", "content": "r"}}]
    files = [
        [{**run, "messages": dialects.CHAT}],
        [{"runs": [{"system": "Be brief.", "messages": dialects.ANTHROPIC}]}],
        [{"input": "Weather?", "output": dialects.RESPONSES[1:]}],
        [{"request": {"messages": dialects.CHAT[:3]}, "response": {"choices": [{"message": dialects.REPLY}]}}],
        [{"messages": [{"role": "model", "parts": keyed}, {"type": "tool", "data": {"content": "r"}}]}],
        dialects.CLAUDE_CODE,
        dialects.CODEX,
        [{"type": "thread.started"}, *({"type": "item.completed", "item": item} for item in (command, tool))],
    ]
    return ["\n".join(map(json.dumps, lines)).encode() for lines in files], of_file(_read_all)


@target
def spans_and_evaluations():
    names = ("inspect.json.gz", "spans.json", "spans-console.txt")
    return read(*(f"{FILES}/{name}" for name in names)), of_file(_read_all)


@target
def trace_archives():
    run, packed = json.dumps({"messages": dialects.CHAT}).encode(), io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        member = tarfile.TarInfo("é" * 60)
        member.size = len(run)
        archive.addfile(member, io.BytesIO(run))
    return [*read(f"{FILES}/inspect.eval"), packed.getvalue()[:3072], zstandard.compress(run)], of_file(_read_all)


@target
def protobuf_spans():
    return read(f"{FILES}/spans.protobuf"), partial(traces_from_otlp, protobuf=True)


@target
def job_maps():
    return [b"external_id,provider,job_id\nr1,cloud,007\n", b"Map\nrun;job\nr1;cloud:7\n"], of_file(read_job_map)
