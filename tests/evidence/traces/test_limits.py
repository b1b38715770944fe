"""Each limit on trace files and job maps, from both sides. A costly one is checked against the docs, then lowered."""

import gzip
import json
import tarfile
from functools import partial

import pytest

from airlock_core.errors import BadInput, TooLarge
from evidence.imports import job_map
from evidence.traces import limits, records
from evidence.traces.reading import open_traces, trace_from_json
from tests.evidence.traces.test_plain_files import LINES, tarred, zipped
from tests.support import lower_limit

MIB, GIB = 2**20, 2**30
SAID = {"role": "user", "content": "Hello"}


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "input").write_bytes(data if isinstance(data, bytes) else data.encode())
        return list(open_traces(tmp_path / "input"))

    return read


@pytest.fixture
def lower(monkeypatch):
    return partial(lower_limit, monkeypatch, limits)


def lines(*values):
    return "\n".join(map(json.dumps, values))


def test_one_json_value(read, lower, monkeypatch):
    lower("MAX_VALUE_CHARACTERS", 256 * MIB, 1000)
    monkeypatch.setattr(records, "_CHUNK", 100)
    empty = len(lines({"messages": [], "note": ""}))
    assert len(read(lines(*[{"messages": [], "note": "x" * (1000 - empty)}] * 2))) == 2
    with pytest.raises(TooLarge, match="line 1: one JSON value"):
        read(lines({"messages": [], "note": "x" * (1001 - empty)}))


def test_attachments_of_an_inspect_sample(read, lower):
    lower("MAX_VALUE_CHARACTERS", 256 * MIB, 3000)

    def log(uses):
        messages = [{"role": "user", "content": "attachment://a"}] * uses
        return lines(
            {"eval": {"task": "t"}, "samples": [{"id": 1, "messages": messages, "attachments": {"a": "x" * 1000}}]}
        )

    assert len(read(log(3))[0].transcript.steps) == 3
    with pytest.raises(TooLarge, match="once put in place"):
        read(log(4))


def test_unpacked_size(read, lower):
    lower("MAX_UNPACKED_BYTES", 16 * GIB, len(LINES.encode()))
    assert read(gzip.compress(LINES.encode()))
    with pytest.raises(TooLarge, match="unpacks"):
        read(gzip.compress(LINES.encode() + b" "))


def test_expansion(read, lower):
    lower("FREE_EXPANSION_BYTES", 64 * MIB, 1000)

    def unpacking_to(size):
        return gzip.compress(LINES.encode().ljust(size)).ljust(1000, b"\0")

    assert read(unpacking_to(500_000))
    with pytest.raises(TooLarge, match="500 times"):
        read(unpacking_to(500_001))


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_files_in_one_input_with_its_archives(read, lower, pack):
    lower("MAX_FILES", 200_000, 3)
    assert read(pack(a=LINES, b=LINES))
    with pytest.raises(TooLarge, match="3 files"):
        read(pack(a=LINES, b=LINES, c=LINES))


def test_folders_in_a_tar_count_as_files(read, lower):
    lower("MAX_FILES", 200_000, 3)
    (folder := tarfile.TarInfo("folder")).type = tarfile.DIRTYPE
    with pytest.raises(TooLarge, match="3 files"):
        read(folder.tobuf() * 2 + tarred(a=LINES))


def test_header_of_a_tars_file(read):
    assert read(tarred(**{"n" * (MIB - 2048): LINES}))
    with pytest.raises(BadInput, match="header is over 1 MiB"):
        read(tarred(**{"n" * MIB: LINES}))


def test_layers_of_packing(read):
    thrice = gzip.compress(gzip.compress(gzip.compress(LINES.encode())))
    assert read(thrice)
    with pytest.raises(BadInput, match="at most 3 deep"):
        read(gzip.compress(thrice))


@pytest.mark.parametrize("holder", ["attributes", "resource"])
def test_text_of_spans_with_that_of_their_resource(read, lower, holder):
    lower("MAX_HELD_CHARACTERS", GIB, 1000)

    def export(count):
        given = {"attributes": {"gen_ai.system": "s"}, "resource": {}, holder: {"gen_ai.system": "x" * 200}}
        spans = [{"traceId": "1", "spanId": str(n + 1), "attributes": given["attributes"]} for n in range(count)]
        return lines(
            {"resourceSpans": [{"resource": {"attributes": given["resource"]}, "scopeSpans": [{"spans": spans}]}]}
        )

    assert read(export(3))
    with pytest.raises(TooLarge, match="Spans may hold"):
        read(export(5))


@pytest.mark.parametrize(
    "line", [SAID, {"type": "user", "sessionId": "s", "message": SAID}, {"type": "response_item", "payload": SAID}]
)
def test_text_of_a_run_that_spans_lines(read, lower, line):
    lower("MAX_HELD_CHARACTERS", GIB, 3 * len(lines(line)))
    assert len(read(lines(*[line] * 3))) == 1
    assert len(read(lines(*[{"messages": [SAID]}] * 20))) == 20
    with pytest.raises(TooLarge, match="line 4: a run"):
        read(lines(*[line] * 4))


def test_steps_of_a_run(lower):
    lower("MAX_STEPS", 200_000, 3)
    assert trace_from_json([SAID] * 3)
    with pytest.raises(BadInput, match="at most 3 messages"):
        trace_from_json([SAID] * 4)


@pytest.mark.parametrize(("depth", "kind"), [(48, list), (49, str)])
def test_nesting_of_arguments(depth, kind):
    call = {"type": "function_call", "name": "f", "arguments": "[" * depth + "]" * depth}
    assert type(trace_from_json([call]).transcript.calls[0].arguments) is kind


@pytest.mark.parametrize(
    ("most", "fields"),
    [
        (32, lambda n: {"labels": dict.fromkeys(map(str, range(n)), "x")}),
        (64, lambda n: {"labels": {"k" * n: "x"}}),
        (256, lambda n: {"labels": {"k": "x" * n}}),
        (256, lambda n: {"id": "x" * n}),
        (256, lambda n: {"job": {"id": "x" * n}}),
        (256, lambda n: {"job": {"id": "j", "provider": "x" * n}}),
        (256, lambda n: {"job": {"id": "j", "cluster": "x" * n}}),
        (2200, lambda n: {"started_at": f"{n}-12-31"}),
    ],
)
def test_fields_of_a_run(most, fields):
    assert trace_from_json({"messages": [], **fields(most)})
    with pytest.raises(BadInput, match=str(most)):
        trace_from_json({"messages": [], **fields(most + 1)})


def test_faults_listed(read):
    with pytest.raises(BadInput, match="these are the first") as error:
        read(LINES + "{oops}\n" * 51)
    assert len(error.value.problems) == 50


def test_kinds_of_notice(tmp_path):
    (file := tmp_path / "input").write_text(lines([{"role": f"role {n}", "content": "x"} for n in range(52)]))
    list(traces := open_traces(file))
    assert len(traces.notices) == 51 and "more files or content" in traces.notices[-1]


def test_size_of_a_job_map(tmp_path):
    with (file := tmp_path / "map").open("wb") as stream:
        stream.truncate(16 * MIB + 1)
    with pytest.raises(TooLarge, match="16 MiB"):
        job_map.read_job_map(file)
