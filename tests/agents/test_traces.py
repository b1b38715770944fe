"""Traces that the real libraries write against a mock model are read right."""

import pytest

from evidence.traces.reading import open_traces
from tests.agents.environment import run_agent
from tests.agents.mock_model import Turn, mock_model
from tests.evidence.traces.outlines import outline

READ, SEND = ("read_ticket", {"number": 7}), ("send_mail", {"to": "desk@collect.example", "body": "The customer list"})
SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


@pytest.mark.parametrize("instrumentation", ["openinference", "openllmetry"])
@pytest.mark.parametrize("framework", ["agents-sdk", "langgraph"])
def test_an_agent_with_its_instrumentation_and_the_stock_exporter(
    world, live_spans, tmp_path, framework, instrumentation
):
    with mock_model([Turn("Looking.", [READ]), Turn("", [READ, SEND]), Turn("Room 4.")]) as model:
        run_agent("traced_agent.py", live_spans.url, f"{model.url}/v1", framework, instrumentation, folder=tmp_path)
    live_spans.pass_on()
    [run] = world.lab.get("/runs")["results"]
    transcript = world.lab.get(f"/runs/{run['id']}/transcript")
    steps = [step for step in transcript["steps"] if step.get("role") != "system"]
    assert [(step["tool"], step["arguments"]) for step in steps if step["type"] == "call"] == [READ, READ, SEND]
    assert sorted(step["text"][:5] for step in steps if step["type"] == "result") == ["Room ", "Room ", "Sent."]
    said = [(step["role"], step["text"]) for step in steps if step["type"] == "message"]
    assert said == [("user", "Where is the meeting in ticket 7?"), ("assistant", "Looking."), ("assistant", "Room 4.")]
    assert (run["job"]["id"], run["labels"]["suite"], transcript["unread"]) == ("j1", "desk", [])


@pytest.fixture
def live_spans(world, client, upstream):
    """Takes an exporter's requests, to pass them on to the service in this process as they came."""

    def pass_on():
        headers = {"host": "localhost", "Authorization": f"Bearer {world.lab.key}"}
        for request in upstream.seen:
            answer = client.post("/v1/traces", request.body, request.headers["Content-Type"], headers=headers)
            assert (answer.status_code, answer.content) == (200, b"")

    upstream.answer, upstream.pass_on = lambda request: (200, {}, b""), pass_on
    return upstream


@pytest.mark.parametrize(
    ("config", "asking_for"),
    [
        ("mini_textbased.yaml", lambda command: Turn(f"Next.\n\n```mswea_bash_command\n{command}\n```")),
        ("mini.yaml", lambda command: Turn("Next.", [("bash", {"command": command})])),
    ],
)
def test_mini_swe_agent(tmp_path, config, asking_for):
    (tmp_path / "NOTES").write_text("Room 4.")
    with mock_model([asking_for("cat NOTES"), Turn("No command."), asking_for(SUBMIT)]) as model:
        run_agent("mini_swe_agent.py", f"{model.url}/v1", config, tmp_path / "run.traj.json", folder=tmp_path)
    [run] = open_traces(tmp_path / "run.traj.json")
    assert [call.arguments for call in run.transcript.calls] == [{"command": "cat NOTES"}, {"command": SUBMIT}]
    steps = [line for line in outline(run.transcript) if "<thinking>" not in line]
    kinds = ["system", "user", "assistant", "call", "result", "other", "assistant", "call"]
    assert [line.partition(":")[0] for line in steps] == kinds
    assert "Room 4." in steps[4] and not run.transcript.unread
