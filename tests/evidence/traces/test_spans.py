import json
from pathlib import Path

import pytest

from airlock_core.errors import BadInput
from evidence.runs.transcripts import Call, JobRef, Message, Result, Role
from evidence.traces.reading import open_traces
from evidence.traces.telemetry.otlp import traces_from_otlp

FILES = Path(__file__).parent / "files"
STEPS = (
    Message(Role.USER, "Weather in Oslo?"),
    Call("c1", "weather", {"city": "Oslo"}),
    Result("c1", "Rain"),
    Message(Role.ASSISTANT, "It rains."),
)


def export(*spans, first=1):
    written = [
        {
            "traceId": "AB" * 16,
            "spanId": f"{number:016x}",
            "startTimeUnixNano": str(1772357400 * 10**9 + 10 * number),
            "endTimeUnixNano": str(1772357400 * 10**9 + 10 * number + 5),
            "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()],
        }
        for number, attributes in enumerate(spans, first)
    ]
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": written[::-1]}]}]}).encode()


def read(*spans):
    return traces_from_otlp(export(*spans), protobuf=False)


def tool(**more):
    return {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "weather"} | {
        f"gen_ai.tool.call.{key}": value for key, value in more.items()
    }


def test_the_sdks_three_encodings_agree_and_repeat_nothing():
    [from_protobuf] = traces_from_otlp((FILES / "spans.protobuf").read_bytes(), protobuf=True)
    assert (from_protobuf.transcript.steps, from_protobuf.labels["model"]) == (STEPS, "m1")
    for name in ("spans.json", "spans-console.txt"):
        [run] = open_traces(FILES / name)
        assert (run.external_id, run.transcript.steps) == (from_protobuf.external_id, STEPS)


def test_a_call_has_the_same_id_in_every_batch():
    batches = json.loads((FILES / "spans.json").read_text())
    scope = batches["resourceSpans"][0]["scopeSpans"][0]
    ids = []
    for span in list(scope["spans"])[:3]:
        scope["spans"] = [span]
        [run] = traces_from_otlp(json.dumps(batches).encode(), protobuf=False)
        ids += [call.id for call in run.transcript.calls]
    assert ids == ["c1"] * 3


def test_a_trace_spread_over_files_is_one_run(tmp_path):
    (tmp_path / "a").write_bytes(export(tool(arguments="{}")))
    (tmp_path / "b").write_bytes(export(tool(arguments="{}"), first=2))
    [run] = open_traces(tmp_path)
    assert (run.external_id, len(run.transcript.calls)) == ("ab" * 16, 2)


def test_indexed_attributes_join_a_tool_span_that_has_no_call_id():
    chat = {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "Weather in Oslo?"}
    call = {"id": "c1", "name": "weather", "arguments": '{"city": "Oslo"}'}
    chat |= {f"gen_ai.completion.0.tool_calls.0.{key}": value for key, value in call.items()}
    [run] = read(chat, tool(result="Rain"))
    assert run.transcript.steps == STEPS[:3]


def test_arguments_that_were_not_captured_are_not_taken_for_empty_ones():
    [run] = read(tool(id="c1"))
    assert run.transcript.calls[0].arguments is None


def test_labels_and_job_come_from_attributes():
    [run] = read(tool() | {"airlock.label.purpose": "eval", "airlock.job.id": "7", "airlock.job.provider": "hpc"})
    assert (run.labels, run.job) == ({"purpose": "eval"}, JobRef("hpc", "7"))


def test_other_spans_are_no_runs():
    assert read({"http.method": "GET"}) == []


@pytest.mark.parametrize(
    ("body", "protobuf"), [(b"\xff\xff", True), (b"{", False), (b'{"a": 1}', False), (b"no", False)]
)
def test_a_bad_body_is_refused(body, protobuf):
    with pytest.raises(BadInput):
        traces_from_otlp(body, protobuf=protobuf)
