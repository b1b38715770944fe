# ruff: noqa: SIM905

import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from datetime import UTC, datetime

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from airlock_core.errors import BadInput, TooLarge
from evidence.runs.transcripts import Call, JobRef, Message, Result, Role, Trace, Transcript
from evidence.traces import limits, records
from evidence.traces.reading import open_traces, trace_from_json
from tests.plain_form import to_plain

RUNS = [{"id": name, "messages": [{"role": "user", "content": f"Café {name}"}]} for name in "ab"]
LINES = "\n".join(json.dumps(run, ensure_ascii=False) for run in RUNS) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "input").write_bytes(data.encode() if isinstance(data, str) else data)
        return list(open_traces(tmp_path / "input", name="runs"))

    return read


def zipped(**files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(**files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name, text in files.items():
            item = tarfile.TarInfo(name)
            item.size = len(text.encode())
            archive.addfile(item, io.BytesIO(text.encode()))
    return buffer.getvalue()


FORMS = {
    "lines": LINES,
    "windows": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "utf-16": LINES.encode("utf-16"),
    "cp1252": LINES.encode("cp1252"),
    "commented": f"// exported today\n```json\n{LINES}```",
    "array": json.dumps(RUNS),
    "indented": "".join(json.dumps(run, indent=2) for run in RUNS),
    "wrapped": json.dumps({"runs": RUNS}),
    "gzip": gzip.compress(LINES.encode()),
    "zstd": zstandard.compress(LINES[:30].encode()) + zstandard.compress(LINES[30:].encode()),
    "bzip2": bz2.compress(LINES.encode()),
    "xz": lzma.compress(LINES.encode()),
    "tar": gzip.compress(tarred(README="Our runs" * 200_000, runs=LINES)),
    "zip": zipped(a=json.dumps(RUNS[0]), b=gzip.compress(json.dumps(RUNS[1], indent=1).encode()), README="Our runs"),
    "zip in a zip": zipped(inner=zipped(runs=LINES)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_runs(read, form):
    assert [(run.external_id, run.transcript.steps[0].text) for run in read(FORMS[form])] == [
        ("a", "Café a"),
        ("b", "Café b"),
    ]


@pytest.mark.parametrize("form", ["lines", "array", "indented", "utf-16"])
@pytest.mark.parametrize("chunk", [4, 7, 50])
def test_values_may_straddle_reads(read, monkeypatch, form, chunk):
    monkeypatch.setattr(records, "_CHUNK", chunk)
    assert [run.external_id for run in read(FORMS[form])] == ["a", "b"]


@pytest.mark.parametrize("form", ["lines", "array", "gzip", "zstd", "bzip2", "xz", "zip"])
def test_a_file_cut_short_is_refused(read, form):
    with pytest.raises(BadInput, match="cut short"):
        read(FORMS[form][:-6])


@pytest.mark.parametrize(
    "damaged",
    [
        lambda tar: tar[:1024],
        lambda tar: tar[:1100],
        lambda tar: tar[:1024] + b"?" + tar[1025:],
        lambda tar: tar + tar,
        lambda tar: gzip.compress(tar)[:-6],
    ],
    ids=["cut between files", "cut in a header", "changed header", "another appended", "cut in its gzip"],
)
def test_a_tar_that_may_hold_more_runs_than_can_be_read_is_refused(read, damaged):
    with pytest.raises(BadInput, match="damaged or cut short"):
        read(damaged(tarred(a=LINES, b=LINES)))


def test_a_folder_reports_what_it_passed_over_and_can_be_read_again(tmp_path):
    (tmp_path / "day1").mkdir()
    (tmp_path / "day1" / "runs").write_text(LINES, "utf-8")
    (tmp_path / "index.json").write_text('{"count": 2}')
    traces = open_traces(tmp_path)
    assert traces.format == "plain"
    assert list(traces) == list(traces)
    assert [run.place for run in traces] == ["day1/runs, line 1", "day1/runs, line 2"]
    assert traces.notices == ["index.json: passed over: not a trace file"]


def test_every_fault_is_listed_with_its_line(read):
    faults = [
        '{"id": "x", "messages": [',
        '{"id": "y"}',
        '{"messages": [], "started_at": "01/02/2026"}',
        '{"messages": 3}',
    ]
    with pytest.raises(BadInput) as error:
        read(LINES + "\n".join(faults))
    assert [problem.place for problem in error.value.problems] == ["line 3", "line 4", "line 5", "line 6"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "holds no run"),
        ("[]", "holds no run"),
        (zipped(README="text"), "holds no run"),
        ("id,text\n1,hello", "not JSON"),
        ('{"prompt": "hi"}', "among the fields prompt"),
        ("[" * 100_000, "nested too deeply"),
        ('{"messages": [], "messages": [{"role": "user"}]}', "appears twice"),
        (zipped(a=zipped(b=zipped(c=zipped(d=LINES)))), "nested at most"),
        (json.dumps({"messages": [], "id": "x" * 257}), "at most 256"),
        (json.dumps({"messages": [], "labels": {"a": "\0"}}), "NUL"),
        (json.dumps({"messages": [], "job": {"id": "\ud800"}}), "surrogate"),
        (json.dumps({"messages": [], "labels": dict.fromkeys(map(str, range(33)), "x")}), "at most 32 labels"),
    ],
    ids=range(12),
)
def test_bad_input_names_its_cause(read, data, cause):
    with pytest.raises(BadInput, match=cause):
        read(data)


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress, lambda data: zipped(runs=data)])
def test_a_bomb_is_stopped(read, monkeypatch, pack):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1000)
    with pytest.raises(TooLarge, match="unpacks"):
        read(pack(b" " * (4 << 20)))


def test_an_overlong_value_is_stopped(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUE_CHARACTERS", 1 << 20)
    with pytest.raises(TooLarge, match="line 1"):
        read('{"messages": "' + "x" * (3 << 20))


@pytest.mark.parametrize("time", ["2026-03-01T09:30:00Z", "2026-03-01 10:30:00+01:00", 1772357400, 1772357400000])
def test_times_are_utc(time):
    assert trace_from_json({"messages": [], "started_at": time}).started_at == datetime(2026, 3, 1, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize("time", ["0001-01-01T00:00:00Z", "1970-01-01", 20260301093000, "202603010930"])
def test_a_time_that_would_date_a_run_out_of_every_audit_is_refused(time):
    with pytest.raises(BadInput, match="no time from 1980 to 2200"):
        trace_from_json({"messages": [], "started_at": time})


def test_writing_and_reading_gives_the_same_trace():
    steps = (
        Message(Role.USER, "Go"),
        Call("a", "x", {"n": [1]}, blocked=True, refusal="policy-denied"),
        Call("b", "y", "not json"),
        Call("c", "z", None),
        Result("b", "no", is_error=True),
        Message(Role.OTHER, "?"),
    )
    trace = Trace("r", Transcript(steps), datetime(2026, 1, 1, tzinfo=UTC), {"k": "v"}, JobRef("p", "7", "c"))
    assert trace_from_json(json.loads(json.dumps(to_plain(trace)))) == trace


WORDS = """messages role content type tool_calls function id tool user assistant text tool_use tool_result
input output eval
task samples events resourceSpans scopeSpans spans traceId spanId attributes payload response_item session_meta message
sessionId job labels item item.completed response choices context span_id gen_ai.input.messages""".split()
SCRAPS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=4),
    max_leaves=12,
)
FRAMES = [
    lambda scrap: scrap,
    lambda scrap: {"messages": [scrap, {"role": "assistant", "content": scrap, "tool_calls": [scrap]}]},
    lambda scrap: {"eval": {"task": scrap}, "samples": [{"id": 1, "messages": scrap, "events": [scrap]}]},
    lambda scrap: {"type": "response_item", "payload": scrap},
    lambda scrap: {"type": "user", "sessionId": "s", "message": {"content": scrap}},
    lambda scrap: {"context": {"span_id": "1", "trace_id": "2"}, "attributes": {"gen_ai.input.messages": scrap}},
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(SCRAPS, st.sampled_from(FRAMES))
def test_any_json_is_read_or_refused_with_a_reason(tmp_path_factory, scrap, frame):
    file = tmp_path_factory.getbasetemp() / "scrap"
    file.write_text(json.dumps(frame(scrap)))
    try:
        runs = list(open_traces(file))
    except BadInput as error:
        assert error.detail
    else:
        assert all(len({call.id for call in run.transcript.calls}) == len(run.transcript.calls) for run in runs)
