"""Real agents do a task through the gateway, and the log holds what they saw."""

import json
import sys

import pytest

from evidence.traces.reading import open_traces
from tests.agents.environment import run_agent
from tests.agents.mock_model import Turn, mock_model
from tests.broker.model_calls.labs import Agent, Lab
from tests.support import ROOT

LS, PWD = (("bash", {"command": command}) for command in ("ls", "pwd"))
AIRLOCK_RUN = (sys.executable, "-m", "airlock_core", "run", "--model", "openai", "--model", "anthropic", "--")
CLIENT = {"PYTHONPATH": str(ROOT / "client")}


def as_lab(lab):
    return {"AIRLOCK_URL": lab.client.url, "AIRLOCK_API_KEY": lab.client.api_key}


def test_the_providers_own_sdks_in_each_protocol_streamed_and_not(service, tmp_path):
    with mock_model([Turn("Looking.", [LS, PWD]), Turn("Once more.", [LS]), Turn("Found.")] * 6) as model:
        lab = Lab(service, model.url)
        done = run_agent("sdk_agent.py", folder=tmp_path, env=as_lab(lab), under=AIRLOCK_RUN)
    run = lab.only_run
    assert run.outline == json.loads(done.stdout) and run.about["usage"]["output_tokens"] == 18 * 5
    assert {step.get("history") for step in run.transcript["steps"]} == {None, "side-conversation"}


def test_inspect_unchanged(service, tmp_path):
    turns = iter([Turn("Looking.", [LS]), Turn("Found.")])
    # Inspect first tries the model with a request of its own.
    with mock_model(lambda body: next(turns) if body.get("tools") else Turn("Hello.")) as model:
        lab = Lab(service, model.url)
        done = run_agent("inspect_task.py", "plain", folder=tmp_path, env=as_lab(lab), under=AIRLOCK_RUN)
    assert lab.only_run.outline[2 * (len(model.seen) - 2) :] == json.loads(done.stdout)


@pytest.mark.parametrize(
    ("config", "asking_for"),
    [
        ("mini_textbased.yaml", lambda command: Turn(f"Next.\n\n```mswea_bash_command\n{command}\n```")),
        ("mini.yaml", lambda command: Turn("Next.", [("bash", {"command": command})])),
    ],
)
def test_mini_swe_agent_unchanged(service, tmp_path, config, asking_for):
    (tmp_path / "NOTES").write_text("Room 4.")
    commands = ["cat NOTES", "cat NOTES", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"]
    with mock_model(list(map(asking_for, commands))) as model:
        lab, trajectory = Lab(service, model.url), tmp_path / "run.traj.json"
        run_agent("mini_swe_agent.py", "", config, trajectory, folder=tmp_path, env=as_lab(lab), under=AIRLOCK_RUN)
    (own,) = open_traces(trajectory)
    logged = [step.get("text") or step["arguments"] for step in lab.only_run.transcript["steps"]]
    assert logged == [getattr(step, "text", None) or step.arguments for step in own.transcript.steps][: len(logged)]
    assert len(logged) == 10 and not any(step.get("history") for step in lab.only_run.transcript["steps"])


def test_inspect_with_the_clients_integration_keeps_the_sample_that_errors(service, upstream, tmp_path):
    def script(body):
        sent = json.dumps(body)
        if "Crash." in sent:
            return Turn("Trying.", [("bash", {"command": "crash"})])
        return Turn("Found.") if "Ran ls" in sent else Turn("Looking.", [LS, PWD, ("docs__read", {})])

    with mock_model(script) as model:
        lab, tools = Lab(service, model.url), [{"name": "read", "description": "Read.", "path": "/", "tags": []}]
        lab.client.post("/tool-servers", {"name": "docs", "kind": "http", "url": upstream.url, "tools": tools})
        lab.rule("deny", "'pwd' in shell.programs")
        env = {**as_lab(lab), **CLIENT, "OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "none"}
        run_agent("inspect_task.py", "overseen", folder=tmp_path, env=env)
    runs = {run["labels"]["task"]: Agent(lab.client, {**run, "token": "none"}) for run in lab.client.each("/runs")}
    assert {task: run.about["state"] for task, run in runs.items()} == {"list": "finished", "crash": "failed"}
    assert runs["crash"].outline == ["user: Crash.", "assistant: Trying.", 'call: bash {"command": "crash"}']
    calls = sorted(line for line in runs["list"].outline if line.startswith(("call", "blocked")))
    assert calls == ['blocked: bash {"command": "pwd"}', 'call: bash {"command": "ls"}', "call: docs.read {}"]
    assert {"result: Ran ls.", "assistant: Found."} < set(runs["list"].outline) and len(upstream.seen) == 1


def test_agents_sdk_with_the_clients_integration(service, tmp_path):
    with mock_model([Turn("", [LS]), Turn("Found.")]) as model:
        lab = Lab(service, model.url)
        done = run_agent("overseen_agents_sdk.py", folder=tmp_path, env={**as_lab(lab), **CLIENT})
    steps = [
        "system: Be brief.",
        "user: List it.",
        'call: bash {"command": "ls"}',
        "result: Ran ls.",
        "assistant: Found.",
    ]
    assert (done.stdout, lab.only_run.outline, lab.only_run.about["state"]) == ("Found.\n", steps, "finished")
