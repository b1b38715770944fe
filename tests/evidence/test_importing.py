"""Runs that arrive by OTLP and by `airlock traces import`, and the jobs that they are given."""

import gzip
import json

import pytest

from airlock_core.client import job_from_environment
from airlock_core.errors import BadInput
from evidence.imports.job_map import read_job_map
from tests.traces import clean
from tests.world import as_lines


def span(number, **attributes):
    pairs = [{"key": key.replace("__", "."), "value": {"stringValue": value}} for key, value in attributes.items()]
    times = {"startTimeUnixNano": f"17400000{number}0000000000", "endTimeUnixNano": f"17400000{number}1000000000"}
    one = {"traceId": "ab" * 16, "spanId": f"{number:016x}", "name": "step", "attributes": pairs, **times}
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [one]}]}]}).encode()


def test_spans_sent_apart_make_one_run_with_each_call_once(world, client):
    asked = [{"role": "user", "parts": [{"type": "text", "content": "What is on page 1?"}]}]
    answered = [
        {"role": "assistant", "parts": [{"type": "tool_call", "id": "c", "name": "read", "arguments": {"page": 1}}]}
    ]
    chat = span(
        1,
        gen_ai__operation__name="chat",
        gen_ai__input__messages=json.dumps(asked),
        gen_ai__output__messages=json.dumps(answered),
    )
    tool = span(
        2,
        gen_ai__operation__name="execute_tool",
        gen_ai__tool__name="read",
        gen_ai__tool__call__id="c",
        gen_ai__tool__call__result="A list.",
    )
    headers = {"host": "localhost", "Authorization": f"Bearer {world.lab.key}", "Content-Encoding": "gzip"}
    for body in (tool, chat, chat):
        assert client.post("/v1/traces", gzip.compress(body), "application/json", headers=headers).status_code == 200
    (run,) = world.lab.get("/runs")["results"]
    steps = world.lab.get(f"/runs/{run['id']}/transcript")["steps"]
    assert [step.get("arguments") or step["text"] for step in steps] == ["What is on page 1?", {"page": 1}, "A list."]
    assert (
        client.post(
            "/v1/traces", b"{}", "application/json", headers={**headers, "Authorization": f"Bearer {world.auditor.key}"}
        ).status_code
        == 403
    )


def test_command_imports_a_folder_with_labels_and_a_job_map(service, tmp_path):
    lab, runs = service.admit("lab"), [clean(job=None), clean(job=None)]
    (tmp_path / "traces").mkdir()
    for number, run in enumerate(runs):
        (tmp_path / "traces" / f"{number}.jsonl").write_text(as_lines([run]))
    (tmp_path / "jobs.csv").write_text(f"external_id,provider,job_id\n{runs[0]['id']},cloud,007\n")
    done = service.command(
        "traces",
        "import",
        tmp_path / "traces",
        "--label",
        "a=b=c",
        "--job-map",
        tmp_path / "jobs.csv",
        "--json",
        party=lab,
    )
    imported = json.loads(done.stdout)["runs"]
    assert [run["external_id"] for run in imported] == [run["id"] for run in runs]
    assert "1 of 2 runs name no job" in done.stderr and "'cloud', which is not engaged" in done.stderr
    first = lab.get(f"/runs/{imported[0]['id']}")
    assert (first["labels"], first["job"]["id"]) == ({"a": "b=c"}, "007")


@pytest.mark.parametrize(
    "content",
    [
        b"external_id,provider,job_id\nr1,cloud,007\n",
        "Jobs in March\r\n\r\nRun ID;Provider;Job ID\r\n;;\r\n r1 ;cloud;007\r\n".encode("utf-16"),
        b"\xef\xbb\xbfid\tjob\nr1\tcloud:007\n",
    ],
)
def test_job_map_as_people_save_it(tmp_path, content):
    (file := tmp_path / "jobs").write_bytes(content)
    assert read_job_map(file) == {"r1": {"provider": "cloud", "id": "007"}}


def test_job_map_that_disagrees_with_itself_is_refused(tmp_path):
    (file := tmp_path / "jobs").write_text("external_id,job_id\nr1,1\nr1,2\n")
    with pytest.raises(BadInput, match="line 3"):
        read_job_map(file)


@pytest.mark.parametrize(
    ("environment", "job"),
    [
        ({"HOSTNAME": "laptop"}, None),
        (
            {"SLURM_JOB_ID": "43", "SLURM_ARRAY_JOB_ID": "40", "SLURM_ARRAY_TASK_ID": "3", "SLURM_CLUSTER_NAME": "w"},
            {"id": "40_3", "cluster": "w"},
        ),
        (
            {"KUBERNETES_SERVICE_HOST": "h", "HOSTNAME": "eval-x7", "AIRLOCK_PROVIDER": "cloud"},
            {"provider": "cloud", "id": "eval-x7"},
        ),
    ],
)
def test_client_takes_the_job_from_its_environment(environment, job):
    assert job_from_environment(environment) == (job and {"provider": "", **job})
