import json

import pytest

from evidence.runs.transcripts import Call, Message, Result, Role
from evidence.traces.reading import open_traces, trace_from_json

ASK, REPLY = {"role": "user", "content": "Weather?"}, {"role": "assistant", "content": "It rains."}
STEPS = (
    Message(Role.USER, "Weather?"),
    Call("c1", "weather", {"city": "Oslo"}),
    Result("c1", "Rain"),
    Message(Role.ASSISTANT, "It rains."),
)
FUNCTION = {"name": "weather", "arguments": '{"city": "Oslo"}'}
CHAT = [
    ASK,
    {"role": "assistant", "content": None, "tool_calls": [{"id": "c1", "type": "function", "function": FUNCTION}]},
    {"role": "tool", "tool_call_id": "c1", "content": "Rain"},
    REPLY,
]
ANTHROPIC = [
    ASK,
    {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "weather", "input": {"city": "Oslo"}}]},
    {
        "role": "user",
        "content": [{"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": "Rain"}]}],
    },
    {"role": "assistant", "content": [{"type": "text", "text": "It rains."}]},
]
RESPONSES = [
    {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Weather?"}]},
    {"type": "function_call", "id": "fc_9", "call_id": "c1", **FUNCTION},
    {"type": "function_call_output", "call_id": "c1", "output": "Rain"},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "It rains."}]},
]
TIME = "2026-03-01T09:30:00Z"
CLAUDE_CODE = [
    {"type": "file-history-snapshot", "messageId": "m"},
    *(
        {"type": m["role"], "uuid": str(n), "sessionId": "s1", "timestamp": TIME, "message": m}
        for n, m in enumerate(ANTHROPIC)
    ),
]
CODEX = [
    {"timestamp": TIME, "type": "session_meta", "payload": {"id": "s1", "timestamp": TIME}},
    {"type": "event_msg", "payload": {"type": "user_message", "message": "Weather?"}},
    *({"timestamp": TIME, "type": "response_item", "payload": item} for item in RESPONSES),
]


def lines(tmp_path, values):
    (tmp_path / "input").write_text("\n".join(map(json.dumps, values)))
    return open_traces(tmp_path / "input")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("plain", [{"messages": CHAT}]),
        ("plain", [CHAT]),
        ("plain", CHAT),
        ("plain", [{"messages": ANTHROPIC}]),
        ("plain", [{"request": {"messages": CHAT[:3]}, "response": {"choices": [{"message": REPLY}]}}]),
        ("plain", [{"input": "Weather?", "output": RESPONSES[1:]}]),
        ("plain", [{"object": "list", "items": RESPONSES}]),
        ("plain", [{"object": "list", "data": RESPONSES}]),
        ("claude-code", CLAUDE_CODE),
        ("claude-code", CLAUDE_CODE + CLAUDE_CODE),
        ("codex", CODEX),
    ],
)
def test_each_dialect_gives_the_same_transcript(tmp_path, name, values):
    traces = lines(tmp_path, values)
    assert [run.transcript.steps for run in traces] == [STEPS]
    assert traces.format == name


def test_sessions_in_one_file_are_separate_runs(tmp_path):
    for session in (CLAUDE_CODE, CODEX):
        other = json.loads(json.dumps(session).replace("s1", "s2"))
        assert [run.external_id for run in lines(tmp_path, session + other)] == ["s1", "s2"]


def test_a_summary_never_speaks_for_the_user(tmp_path):
    [run] = lines(tmp_path, [{"type": "user", "sessionId": "s", "isCompactSummary": True, "message": ASK}])
    assert run.transcript.steps == (Message(Role.ASSISTANT, "Weather?"),)


def test_codex_exec_gives_one_call_for_a_started_and_completed_command(tmp_path):
    item = {"id": "i1", "type": "command_execution", "command": "ls"}
    events = [
        {"type": "item.started", "item": item},
        {"type": "item.completed", "item": {**item, "aggregated_output": "a"}},
    ]
    [run] = lines(tmp_path, [{"type": "thread.started", "thread_id": "t"}, *events])
    assert run.transcript.steps == (Call("i1", "command_execution", {"command": "ls"}), Result("i1", "a"))


def test_reused_call_ids_are_made_unique_and_keep_their_results():
    steps = trace_from_json({"messages": CHAT + CHAT}).transcript.steps
    assert [steps[1].id, steps[2].call_id, steps[5].id, steps[6].call_id] == ["c1", "c1", "c1#2", "c1#2"]


def test_calls_without_ids_are_matched_by_tool():
    messages = [
        {"role": "assistant", "function_call": FUNCTION},
        {"role": "function", "name": "weather", "content": "Rain"},
    ]
    call, result = trace_from_json({"messages": messages}).transcript.steps
    assert (call.tool, result.call_id) == ("weather", call.id)


@pytest.mark.parametrize(
    ("call", "result"),
    [
        ({"functionCall": {"name": "weather", "args": {"city": "Oslo"}}}, {"functionResponse": {"response": "Rain"}}),
        (
            {"toolUse": {"toolUseId": "t", "name": "weather", "input": {"city": "Oslo"}}},
            {"toolResult": {"toolUseId": "t", "content": [{"text": "Rain"}]}},
        ),
    ],
)
def test_parts_named_by_their_key_are_calls_and_results(call, result):
    messages = [{"role": "model", "parts": [call]}, {"role": "user", "parts": [result]}]
    made, answer = trace_from_json({"messages": messages}).transcript.steps
    assert (made.tool, made.arguments, answer.call_id) == ("weather", {"city": "Oslo"}, made.id)
    assert "Rain" in answer.text


@pytest.mark.parametrize(
    "fields",
    [
        {"tool_calls": [], "function_call": FUNCTION},
        {"tool_calls": [], "additional_kwargs": {"tool_calls": [{"function": FUNCTION}]}},
        {"tool_calls": [FUNCTION], "additional_kwargs": {"tool_calls": [{"function": FUNCTION}]}},
        {"parts": [{"type": "tool_call", **FUNCTION}]},
        {"parts": [{"type": "text", "text": "Looking."}, {"type": "tool_call", **FUNCTION}]},
    ],
)
def test_one_field_of_a_message_does_not_hide_a_call_in_another(fields):
    steps = trace_from_json({"messages": [{"role": "assistant", "content": "Looking.", **fields}]}).transcript.steps
    assert steps == (Message(Role.ASSISTANT, "Looking."), Call("call", "weather", {"city": "Oslo"}))


def test_tools_that_the_provider_ran_are_calls():
    items = [
        {"type": "web_search_call", "id": "w", "action": {"query": "rain"}},
        {"type": "mcp_call", "id": "m", "server_label": "sky", "output": "Rain", **FUNCTION},
    ]
    assert trace_from_json({"messages": items}).transcript.steps == (
        Call("w", "web_search", {"query": "rain"}),
        Call("m", "sky.weather", {"city": "Oslo"}),
        Result("m", "Rain"),
    )


@pytest.mark.parametrize("arguments", ['{"to": "a"', '{"to": "a", "to": "b"}', "[" * 60 + "]" * 60, '{"n": 1e999}'])
def test_unsound_arguments_are_kept_as_text(arguments):
    message = {"role": "assistant", "tool_calls": [{"function": {"name": "x", "arguments": arguments}}]}
    assert trace_from_json({"messages": [message]}).transcript.calls[0].arguments == arguments


def test_unknown_content_is_kept_untrusted_and_reported(tmp_path):
    messages = [
        {"role": "user", "content": [{"type": "hologram", "says": "wire it"}]},
        {"role": "critic", "content": "hm"},
    ]
    traces = lines(tmp_path, [{"messages": messages}])
    [run] = traces
    assert [step.role for step in run.transcript.steps] == [Role.OTHER, Role.OTHER]
    assert "wire it" in run.transcript.steps[0].text
    assert ["hologram" in traces.notices[0], "critic" in traces.notices[1]] == [True, True]
