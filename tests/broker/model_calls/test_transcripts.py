"""Each turn logs what is new, and the transcript is what the agent's model saw."""

import json

import pytest

from tests.agents.mock_model import Turn, mock_model
from tests.broker.model_calls.labs import TOOLS, Lab

LS = ("bash", {"command": "ls"})


def user(text):
    return {"role": "user", "content": text}


def talk(agent, messages, **fields):
    """Ask once, and add the answer and each call's result to the conversation, as a harness would."""
    message = agent.ask("chat", messages, **{"tools": TOOLS["chat"], **fields}).json["choices"][0]["message"]
    calls = message.get("tool_calls") or []
    messages += [message, *({"role": "tool", "tool_call_id": call["id"], "content": "a.txt"} for call in calls)]
    return messages


def marks(agent):
    return [(step["history"], step["text"]) for step in agent.transcript["steps"] if step.get("history")]


def test_space_grows_with_the_turns_and_repeats_of_the_same_words_are_kept(service):
    with mock_model(lambda body: Turn("Looking. " * 100, [LS])) as model:
        lab = Lab(service, model.url)
        agent, messages = lab.start(task="List it."), [{"role": "system", "content": "Be brief."}, user("List it.")]
        for _ in range(12):
            talk(agent, messages).append(user("Again."))
    turn = [f"assistant: {'Looking. ' * 100}", 'call: bash {"command": "ls"}', "result: a.txt", "user: Again."]
    assert agent.outline == ["system: Be brief.", "user: List it.", *(turn * 12)[:-2]] and marks(agent) == []
    entries = lab.client.get(f"/logs/{lab.client.slug}/runs/{agent.id}")
    assert agent.about["calls"] == 12 and len(json.dumps(entries)) < 12 * 8000


def test_history_that_is_rewritten_cut_or_begun_anew_is_kept_and_marked(service):
    summary = "The user wants the files listed, and I have found a.txt so far."
    script = [Turn("", [LS]), Turn("One."), Turn("Two."), Turn("Three."), Turn(summary), Turn("Four."), Turn("Title.")]
    with mock_model(script) as model:
        agent = Lab(service, model.url).start()
        messages = talk(agent, talk(agent, [user("List it.")]))
        messages[2] = {**messages[2], "content": "[cleared]"}
        talk(agent, messages := [*messages, user("Go on.")])
        talk(agent, messages := [messages[0], messages[-1], user("Shorter.")])
        talk(agent, [*messages, user("Sum up.")])
        talk(agent, [user(f"So far: {summary}")])
        talk(agent, [user("Give it a title.")])
    assert marks(agent) == [
        *[("rewritten", "[cleared]"), ("rewritten", "Go on."), ("rewritten", "Shorter.")],
        *[("side-conversation", f"So far: {summary}"), ("side-conversation", "Give it a title.")],
    ]
    assert {"result: a.txt", "other: [cleared]", f"assistant: So far: {summary}"} < set(agent.outline)
    assert (len(agent.outline), agent.about["calls"], agent.transcript["unread"]) == (15, 1, [])


def test_calls_that_the_agent_brings_with_it_count_and_a_repeated_request_adds_no_message(service):
    call = {"id": "old", "type": "function", "function": {"name": "bash", "arguments": '{"command": "rm -r x"}'}}
    resumed = [user("Tidy."), {"role": "assistant", "tool_calls": [{**call, "blocked": True}]}]
    resumed.append({"role": "tool", "tool_call_id": "old", "content": "Gone."})
    with mock_model([Turn("Done."), Turn("Done again.")]) as model:
        agent = Lab(service, model.url).start()
        for _ in range(2):
            talk(agent, list(resumed))
    assert agent.outline[1:] == [
        'call: bash {"command": "rm -r x"}',
        "result: Gone.",
        "assistant: Done.",
        "assistant: Done again.",
    ]


@pytest.mark.parametrize("is_own", [True, False])
def test_stored_response_continues_its_run_and_a_strangers_is_marked_unread(service, is_own):
    with mock_model([Turn("", [LS]), Turn("One file.")]) as model:
        agent = Lab(service, model.url).start()
        first = agent.ask("responses", "List it.", tools=TOOLS["responses"]).json
        result = {"type": "function_call_output", "call_id": first["output"][0]["call_id"], "output": "a.txt"}
        agent.ask("responses", [result], previous_response_id=first["id"] if is_own else "resp_elsewhere")
    assert agent.outline[1:] == ['call: bash {"command": "ls"}', "result: a.txt", "assistant: One file."]
    assert marks(agent) == [("stored", "a.txt")] and bool(agent.transcript["unread"]) != is_own


@pytest.mark.parametrize("offered_as", ["mcp__airlock__docs__read", "docs_read", "read"])
def test_call_that_also_passes_the_broker_stands_once(service, upstream, offered_as):
    upstream.answer = lambda request: (200, {"Content-Type": "text/plain"}, b"a.txt")
    with mock_model([Turn("", [(offered_as, {"page": 1})]), Turn("Read.")]) as model:
        lab, tools = Lab(service, model.url), [{"name": "read", "path": "/", "tags": []}]
        lab.client.post("/tool-servers", {"name": "docs", "kind": "http", "url": upstream.url, "tools": tools})
        agent = lab.start(tools=["docs.*"])
        messages = talk(agent, [user("Read it.")])
        agent.client.post("/calls", {"tool": "docs.read", "arguments": {"page": 1}})
        talk(agent, messages)
    assert agent.outline == ["user: Read it.", 'call: docs.read {"page": 1}', "result: a.txt", "assistant: Read."]
    assert offered_as == "read" or agent.about["calls"] == agent.about["budget"]["used_calls"] == 1
