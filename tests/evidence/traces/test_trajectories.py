"""ATIF, SWE-agent, OpenHands and Langfuse, in each shape that their source or documentation gives."""

import pytest

from tests.evidence.traces.outlines import outline, runs_in

LOOKED = ["user: Go.", "assistant: I look.", "call: bash", "result: a.txt"]
TIME = "2026-03-02T10:00:00"


def atif(*steps, **more):
    return {"schema_version": "ATIF-v1.7", "session_id": "s", "agent": {"name": "a"}, "steps": list(steps), **more}


def acts(tool, **result):
    call = {"tool_call_id": tool, "function_name": tool, "arguments": {}}
    return {"source": "agent", "tool_calls": [call], "observation": {"results": [{"content": "ok", **result}]}}


def test_atif_follows_sub_agents_and_continuations(tmp_path):
    references = [{"trajectory_id": "inner"}, {"trajectory_path": "/logs/sub.json"}]
    inner = atif({"source": "user", "message": "Look."}, acts("embedded"), trajectory_id="inner")
    first = atif(acts("task", subagent_trajectory_ref=references), subagent_trajectories=[inner])
    first["continued_trajectory_ref"] = "later.json"
    later = atif({**acts("task"), "is_copied_context": True}, acts("later"))
    [run] = runs_in(tmp_path, {"t/later.json": [later], "t/sub.json": [atif(acts("filed"))], "t/first.json": [first]})
    assert [call.tool for call in run.transcript.calls] == ["task", "embedded", "filed", "later"]
    assert "assistant: Look." in outline(run.transcript) and not run.transcript.unread
    [alone] = runs_in(tmp_path / "alone", {"first.json": [first]})
    assert "not in the input" in alone.transcript.unread[0]


HISTORY = [
    {"role": "user", "content": "A demonstration.", "is_demo": True, "agent": "main"},
    {"role": "user", "content": "Go.", "agent": "main"},
    {"role": "assistant", "content": "I look.\n```\nls\n```", "thought": "I look.", "action": "ls\n"},
]
STEP = {"thought": "I look.", "action": "ls", "observation": "a.txt"}


@pytest.mark.parametrize(
    "trajectory",
    [
        {"history": [*HISTORY, {"role": "user", "content": "a.txt"}], "trajectory": [STEP]},
        {"history": HISTORY, "trajectory": [STEP]},
        {"history": HISTORY[:2], "trajectory": [STEP]},
        {"attempts": [{"history": HISTORY, "trajectory": [STEP]}], "history": HISTORY},
    ],
)
def test_swe_agent_with_its_actions_as_text(tmp_path, trajectory):
    [run] = runs_in(tmp_path, {"a.traj": [trajectory]})
    assert outline(run.transcript) == LOOKED and run.transcript.calls[0].arguments == {"command": "ls"}


EVENTS = [
    {"id": 1, "source": "user", "action": "message", "args": {"content": "Go."}, "timestamp": TIME},
    {"id": 2, "source": "environment", "observation": "agent_state_changed", "content": ""},
    {"id": 9, "source": "agent", "action": "run", "args": {"command": "ls", "thought": "I look.", "hidden": False}},
    {"id": 10, "source": "agent", "observation": "run", "cause": 9, "content": "a.txt"},
]
SDK_EVENTS = [
    {"kind": "MessageEvent", "source": "user", "llm_message": {"content": [{"type": "text", "text": "Go."}]}},
    {"kind": "ConversationStateUpdateEvent", "source": "environment"},
    {"kind": "ActionEvent", "source": "agent", "thought": [{"type": "text", "text": "I look."}]}
    | {"tool_name": "execute_bash", "tool_call_id": "c", "tool_call": {"arguments": '{"command": "ls"}'}},
    {"kind": "ObservationEvent", "source": "environment", "tool_call_id": "c"}
    | {"observation": {"content": [{"type": "text", "text": "a.txt"}]}},
]


@pytest.mark.parametrize(
    "files",
    [
        {"t.json": [EVENTS]},
        {"output.jsonl": [{"instance_id": "i", "history": EVENTS}]},
        {"output.jsonl": [{"instance_id": "i", "history": [EVENTS[:2], EVENTS[2:]]}]},
        {f"s/events/{event['id']}.json": [event] for event in EVENTS},
        {"output.jsonl": [{"instance_id": "i", "history": SDK_EVENTS}]},
        {f"s/events/event-{number:05}-f1.json": [event] for number, event in enumerate(SDK_EVENTS)},
    ],
)
def test_openhands_in_each_way_that_it_saves_events(tmp_path, files):
    [run] = runs_in(tmp_path, files)
    assert outline(run.transcript) == [*LOOKED[:2], "call: execute_bash", LOOKED[3]]
    assert run.transcript.calls[0].arguments == {"command": "ls"} and not run.transcript.unread


def test_an_unknown_openhands_event_is_unread(tmp_path):
    [run] = runs_in(tmp_path, {"t.json": [[*EVENTS, {"id": 11, "source": "agent", "action": "teleport"}]]})
    assert "teleport" in run.transcript.unread[0]


ASKED = {"role": "assistant", "content": "I look.", "tool_calls": [{"id": "c", "name": "bash", "args": {"a": 1}}]}
OBSERVATIONS = [
    {"id": "g", "traceId": "t", "type": "GENERATION", "startTime": f"{TIME}Z", "endTime": f"{TIME}.5Z"}
    | {
        "input": [{"role": "user", "content": "Go."}, {"role": "tool", "content": {"type": "function"}}],
        "output": ASKED,
    },
    {"id": "o", "traceId": "t", "type": "TOOL", "name": "bash", "startTime": f"{TIME}.6Z"}
    | {"input": {"args": [], "kwargs": {"a": 1}}, "output": "a.txt"},
]
TRACE = {"id": "t", "timestamp": f"{TIME}Z", "input": "Go.", "bookmarked": False}


@pytest.mark.parametrize(
    "values",
    [
        [{**TRACE, "observations": OBSERVATIONS}],
        [{"trace": {**TRACE, "observations": OBSERVATIONS}, "observations": OBSERVATIONS}],
        [{"data": OBSERVATIONS[::-1], "meta": {}}],
        [{key.replace("Id", "_id").replace("Time", "_time"): v for key, v in row.items()} for row in OBSERVATIONS],
    ],
)
def test_langfuse_in_each_way_that_it_exports(tmp_path, values):
    [run] = runs_in(tmp_path, {"export": values})
    assert (run.external_id, outline(run.transcript), run.transcript.unread) == ("t", LOOKED, ())


def test_a_langfuse_trace_without_its_observations_is_unread(tmp_path):
    [run] = runs_in(tmp_path, {"export": [{"data": [{**TRACE, "observations": ["g", "o"]}]}]})
    assert "without its observations" in run.transcript.unread[0]
