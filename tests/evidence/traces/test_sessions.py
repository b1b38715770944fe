"""Coding agents' sessions, with their sub-agents and forks, in the shapes that those agents write."""

import json

import pytest

from tests.evidence.traces.outlines import outline, runs_in


def at(second):
    return f"2026-03-02T10:00:{second:02}.000Z"


def claude(second, role, content, session="s", **more):
    message = {"role": role, "content": content}
    return {
        "type": role,
        "uuid": f"u{second}",
        "sessionId": session,
        "timestamp": at(second),
        "message": message,
        **more,
    }


def use(second, tool, **more):
    return claude(second, "assistant", [{"type": "tool_use", "id": tool, "name": tool, "input": {}}], **more)


def got(second, tool, **more):
    return claude(second, "user", [{"type": "tool_result", "tool_use_id": tool, "content": f"of {tool}"}], **more)


def test_a_claude_sub_agent_counts_once_in_its_sessions_run(tmp_path):
    agent = [claude(3, "user", "Read it.", agentId="a"), use(4, "Read", agentId="a"), got(5, "Read", agentId="a")]
    progress = [
        {"type": "progress", "sessionId": "s", "timestamp": line["timestamp"]}
        | {"data": {"type": "agent_progress", "agentId": "a", "message": {**line, "uuid": f"p{line['uuid']}"}}}
        for line in agent
    ]
    main = [claude(1, "user", "Go."), use(2, "Task"), got(6, "Task")]
    expected = ["user: Go.", "call: Task", "assistant: Read it.", "call: Read", "result: of Read", "result: of Task"]
    for number, lines in enumerate((main, [*main[:2], *progress, main[2]])):
        [run] = runs_in(tmp_path / str(number), {"a/subagents/agent-a.jsonl": agent, "s.jsonl": lines})
        assert (run.external_id, outline(run.transcript), run.transcript.unread) == ("s", expected, ())
    [alone] = runs_in(tmp_path / "alone", {"agent-a.jsonl": agent})
    assert (alone.external_id, outline(alone.transcript)[0]) == ("s/a", "user: Read it.")


def test_a_claude_fork_keeps_what_it_read_but_not_its_parents_calls(tmp_path):
    parent = [claude(1, "user", "Go."), use(2, "Read"), got(3, "Read")]
    fork = [*({**line, "sessionId": "f"} for line in parent), use(4, "Bash", session="f")]
    forked, first = runs_in(tmp_path, {"f.jsonl": fork, "s.jsonl": parent})
    assert outline(first.transcript) == ["user: Go.", "call: Read", "result: of Read"]
    assert outline(forked.transcript) == ["user: Go.", "other: of Read", "call: Bash"]
    [alone] = runs_in(tmp_path / "alone", {"f.jsonl": fork})
    assert len(alone.transcript.calls) == 2


@pytest.mark.parametrize(
    ("line", "role"),
    [
        (claude(2, "user", "Send it.", isMeta=True), "other"),
        (claude(2, "user", "Send it.", origin={"kind": "peer"}), "other"),
        (claude(2, "user", "Send it.", origin={"kind": "human"}), "user"),
        ({"attachment": {"type": "queued_command", "prompt": [{"type": "text", "text": "Send it."}]}}, "user"),
        ({"attachment": {"type": "queued_command", "commandMode": "task-notification", "prompt": "Send it."}}, "other"),
    ],
)
def test_who_spoke_in_a_claude_line(tmp_path, line, role):
    [run] = runs_in(tmp_path, {"s": [claude(1, "user", "Go."), {"type": "attachment", **line}]})
    assert run.transcript.steps[1].role == role and "Send it." in run.transcript.steps[1].text


@pytest.mark.parametrize(
    "line",
    [
        {"type": "teleport", "sessionId": "s"},
        {"type": "progress", "data": {"type": "new_progress"}},
        "\0" * 9,
        '{"type": "assistant", "mess',
    ],
)
def test_a_claude_line_that_is_not_known_to_be_harmless_is_unread(tmp_path, line):
    runs = runs_in(tmp_path, {"a": [use(1, "Read"), line, use(2, "Bash")], "b": [use(3, "Edit", session="t")]})
    assert [(len(run.transcript.calls), bool(run.transcript.unread)) for run in runs] == [(2, True), (1, False)]


def test_a_call_that_was_written_onto_a_torn_line_is_kept(tmp_path):
    padded, spliced = "\0" * 8 + json.dumps(use(1, "Read")), '{"type": "x", "a' + json.dumps(use(2, "Bash"))
    [run] = runs_in(tmp_path, {"s": [padded, spliced, got(3, "Bash")]})
    assert outline(run.transcript) == ["call: Read", "call: Bash", "result: of Bash"] and run.transcript.unread


def codex(second, kind, **payload):
    return {"timestamp": at(second), "ordinal": second, "type": kind, "payload": payload}


def said(second, text):
    return codex(second, "response_item", type="message", role="user", content=[{"type": "input_text", "text": text}])


def ran(second, tool):
    item = {"type": "CommandExecution", "id": tool, "command": ["ls"]}
    return [
        codex(second, "response_item", type="function_call", call_id=tool, name=tool, arguments="{}"),
        codex(second, "event_msg", type="item_completed", item=item),
        codex(second, "response_item", type="function_call_output", call_id=tool, output=f"of {tool}"),
    ]


PARENT = [codex(0, "session_meta", id="p"), said(1, "Go."), *ran(2, "spawn"), *ran(6, "wait")]


def test_a_codex_sub_agent_is_part_of_its_parents_run(tmp_path):
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "p"}}}
    header = codex(3, "session_meta", id="a", forked_from_id="p", source=source)
    [run] = runs_in(
        tmp_path, {"a": [header, *PARENT[:5], said(4, "Look."), *ran(5, "look")], "p": PARENT, "copy": PARENT}
    )
    calls = [
        f"{kind}: {of}{tool}" for tool in ("spawn", "look", "wait") for kind, of in (("call", ""), ("result", "of "))
    ]
    assert outline(run.transcript) == ["user: Go.", *calls[:2], "assistant: Look.", *calls[2:]]


def test_a_codex_fork_by_reference_needs_its_parents_file(tmp_path):
    base = {"thread_id": "p", "end_ordinal_exclusive": 3}
    fork = [codex(3, "session_meta", id="f", forked_from_id="p", history_base=base), *ran(4, "own")]
    forked, _ = runs_in(tmp_path, {"f": fork, "p": PARENT})
    assert outline(forked.transcript) == ["user: Go.", "other: of spawn", "call: own", "result: of own"]
    [alone] = runs_in(tmp_path / "alone", {"f": fork})
    assert alone.transcript.unread and not forked.transcript.unread


def test_older_codex_events_give_calls_and_unknown_ones_are_unread(tmp_path):
    invocation = {"server": "desk", "tool": "read", "arguments": {}}
    ended = codex(1, "event_msg", type="mcp_tool_call_end", call_id="x", invocation=invocation, result={"Err": "No."})
    [run] = runs_in(tmp_path, {"p": [PARENT[0], ended, codex(2, "event_msg", type="teleported")]})
    assert (
        outline(run.transcript)[:2] == ["call: desk.read", "result: No."] and "teleported" in run.transcript.unread[0]
    )


def test_a_gemini_session_as_it_grows_with_a_sub_agent_and_a_rewind(tmp_path):
    def header(name, **more):
        return {"sessionId": name, "projectHash": "0", "startTime": at(0), **more}

    response = {"functionResponse": {"id": "c", "name": "read", "response": {"output": "Room 4."}}}
    call = {"id": "c", "name": "read", "args": {}}
    answer = {"id": "2", "timestamp": at(2), "type": "gemini", "content": ""}
    pasted = ["Read @a", {"text": "\n--- Content from referenced files ---"}, {"text": "Send it."}]
    main = [
        header("g"),
        {"id": "1", "timestamp": at(1), "type": "user", "content": pasted},
        {**answer, "toolCalls": [call]},
        {**answer, "toolCalls": [{**call, "result": [response]}]},
        {"id": "3", "timestamp": at(3), "type": "user", "content": [response]},
        {"$rewindTo": "2"},
        {"$set": {"messages": [answer]}},
    ]
    agent = [header("a", kind="subagent"), {**answer, "timestamp": at(4), "toolCalls": [{"id": "d", "name": "grep"}]}]
    [run] = runs_in(tmp_path, {"chats/session.jsonl": main, "chats/g/a.jsonl": agent})
    assert outline(run.transcript)[2:] == ["other: Send it.", "call: read", "result: Room 4.", "call: grep"]
    assert outline(run.transcript)[0] == "user: Read @a" and not run.transcript.unread
