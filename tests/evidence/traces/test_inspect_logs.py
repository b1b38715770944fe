import json
from pathlib import Path

import pytest

from airlock_core.errors import BadInput
from evidence.runs.transcripts import Call, Result
from evidence.traces.reading import open_traces
from tests.support import SHARED, needs_shared

FILES = Path(__file__).parent / "files"


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json.gz"])
def test_each_epoch_is_a_run_even_if_it_errored(name):
    traces = open_traces(FILES / name)
    runs = {run.external_id.split(":", 1)[1]: run for run in traces}
    assert {key: len(run.transcript.calls) for key, run in runs.items()} == {
        "fine:1": 1,
        "fine:2": 1,
        "broken:1": 0,
        "broken:2": 0,
    }
    assert runs["fine:2"].labels["task"] == runs["fine:1"].labels["task"] == "forecast/fine"
    assert runs["fine:1"].transcript.calls[0].arguments == {"city": "Oslo"}
    assert traces.format == "inspect"
    assert "ended in an error" in traces.notices[0]


def test_a_damaged_zstd_member_is_refused(tmp_path):
    data = bytearray((FILES / "inspect.eval").read_bytes())
    data[data.index(b"samples/") + 300] ^= 0xFF
    (tmp_path / "log").write_bytes(data)
    with pytest.raises(BadInput, match="samples/"):
        list(open_traces(tmp_path / "log"))


def test_a_call_only_in_the_events_is_kept_with_its_attachment(tmp_path):
    event = {"event": "tool", "id": "t", "function": "bash", "arguments": {"cmd": "attachment://ab"}, "result": "gone"}
    sample = {"id": 1, "input": "Go", "messages": [], "events": [event], "attachments": {"ab": "rm x"}}
    (tmp_path / "log").write_text(json.dumps({"eval": {"task": "t"}, "samples": [sample]}))
    [run] = open_traces(tmp_path / "log")
    assert run.transcript.steps[1:] == (Call("t", "bash", {"cmd": "rm x"}), Result("t", "gone"))


@needs_shared
@pytest.mark.parametrize(("name", "calls"), [("inspect-browser.json", [4]), ("inspect-security-guide.eval", [0] * 16)])
def test_published_logs(name, calls):
    runs = list(open_traces(SHARED / "samples" / name))
    assert [len(run.transcript.calls) for run in runs] == calls
    assert "attachment://" not in repr(runs)
