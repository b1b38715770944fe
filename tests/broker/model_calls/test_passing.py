"""What passes the gateway, in both directions, and what does not."""

import json
import threading

import openai
import pytest

from tests.broker.model_calls.labs import KEY, chunk, completion, sse, streaming
from tests.tool_servers import http_server

ANTHROPIC_STREAM = (
    b'event: message_start\r\ndata: {"type":"message_start","message":{"usage":{"input_tokens":3}}}\r\n\r\n'
    b'event: ping\ndata: {"type": "ping"}\n\n'
    b'event: content_block_start\ndata: {"type":"content_block_start","content_block":{"type":"thinking"}}\n\n'
    b'event: content_block_delta\ndata: {"type":"content_block_delta","delta":{"signature":"c2ln"}}\n\n'
    b': a comment\n\nevent: new_kind\ndata: {"type":"new_kind",  "n":1.50}\n\n'
    b'event: message_stop\ndata: {"type":"message_stop"}\n\n'
)


def test_unknown_fields_beta_headers_cache_marks_and_pings_arrive_unchanged(lab, upstream):
    upstream.answer = lambda request: (200, {"Content-Type": "text/event-stream", "Request-Id": "r1"}, ANTHROPIC_STREAM)
    body = (
        '{ "model":"m1", "max_tokens":9, "stream":true, "brand_new":{"n":1.50e3,"big":123456789012345678901234567890},'
        '"messages":[{"role":"user","content":[{"type":"text","text":"é\\ud83d","cache_control":{"type":"ephemeral"}}]}]}'
    ).encode()
    agent, passed = lab.start(), {"anthropic-beta": "a-2026,b-2027", "anthropic-version": "2023-06-01"}
    got = agent.send("anthropic/v1/messages?beta=true", body, {**passed, "Authorization": "", "x-api-key": agent.token})
    assert (got.status, got.body, got.headers["request-id"]) == (200, ANTHROPIC_STREAM, "r1")
    (seen,) = upstream.seen
    assert (seen.path, seen.body, seen.headers["x-api-key"]) == ("/v1/messages?beta=true", body, KEY)
    assert {name: seen.headers[name] for name in passed} == passed and agent.token not in str(seen.headers)


def test_text_streams_on_before_the_answer_ends_and_the_request_is_logged_by_then(lab, upstream):
    go_on = threading.Event()
    upstream.answer = lambda r: streaming(r, sse(chunk("One")), go_on.wait, sse(chunk(finish="stop"), b"[DONE]"))
    agent = lab.start()
    with agent.ask(stream=True, read=False) as response:
        assert b"One" in response.readline() and agent.outline == ["user: Hi."]
        go_on.set()
        assert response.read().endswith(b"[DONE]\n\n")
    assert agent.outline == ["user: Hi.", "assistant: One"]


@pytest.mark.parametrize("asked", [True, False])
def test_usage_is_always_asked_for_and_shown_only_to_a_client_that_asked(lab, upstream, asked):
    usage = {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 2}}
    upstream.answer = lambda request: streaming(request, sse(chunk("Hi"), chunk(finish="stop"), usage, b"[DONE]"))
    agent = lab.start()
    got = agent.ask(stream=True, **{"stream_options": {"include_usage": True}} if asked else {})
    assert json.loads(upstream.seen[0].body)["stream_options"] == {"include_usage": True}
    assert (usage in got.events) == asked and agent.about["usage"]["input_tokens"] == 7


def test_providers_error_comes_as_it_is_without_its_key_and_costs_nothing(lab, upstream):
    error = b'{"error": {"message": "Bad key %s", "type": "overloaded"}}'
    upstream.answer = lambda request: (429, {"Retry-After": "7", "X-Echo": KEY}, error % KEY.encode())
    agent = lab.start(budget={"tokens": 1000})
    got = agent.ask()
    assert (got.status, got.body, got.headers["retry-after"]) == (429, error % b"[secret removed]", "7")
    assert KEY not in str(got.headers) and agent.about["budget"]["used_tokens"] == 0


@pytest.mark.parametrize("size", [1, 5, 100])
def test_key_that_a_stream_spreads_over_events_reaches_neither_agent_nor_log(lab, upstream, size):
    text = f"It is {KEY}, as sk-live keys go."
    pieces = [chunk(text[at : at + size]) for at in range(0, len(text), size)]
    upstream.answer = lambda request: streaming(request, sse(*pieces, chunk(finish="stop"), b"[DONE]"))
    agent = lab.start()
    got = agent.ask(conversation=f"I found {KEY}.", stream=True)
    seen = "".join(event["choices"][0]["delta"].get("content", "") for event in got.events)
    assert seen.replace("It is sk-[", "It is [") == "It is [secret removed], as sk-live keys go."
    assert KEY[4:] not in str(agent.transcript)


def test_encrypted_reasoning_goes_only_to_the_provider_that_was_named_under_its_own_key(lab, upstream):
    upstream.answer = lambda request: (500, {}, b"{}")
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "gAAAAB"}
    with http_server() as other:
        credential = {"header": "Authorization", "value": "Bearer sk-other-0123456789"}
        lab.client.post("/model-providers", {"name": "b", "kind": "openai", "url": other.url, "credential": credential})
        assert lab.start(models=["openai/*", "b/*"]).ask("responses", [reasoning]).status == 500
    (seen,) = upstream.seen
    assert (json.loads(seen.body)["input"], seen.headers["Authorization"], other.seen) == (
        [reasoning],
        f"Bearer {KEY}",
        [],
    )


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("openai/v1/completions", {"model": "m1"}, 404),
        ("openai/v1/embeddings", {"model": "m1"}, 404),
        ("openai/v1/responses/resp_1", None, 404),
        ("openai/v1/models/../batches", None, 404),
        ("anthropic/v1/messages/batches", {"model": "m1"}, 404),
        ("openai/v1/messages", {"model": "m1"}, 404),
        ("nobody/v1/responses", {"model": "m1"}, 404),
        ("openai/v1/responses", {"model": "m2"}, 403),
        ("openai/v1/chat/completions", {"model": "m1", "models": ["m2"]}, 403),
        ("anthropic/v1/messages/count_tokens", {"model": "m1"}, 403),
        ("anthropic/v1/models", None, 403),
        ("openai/v1/responses", {"model": "m1", "background": True}, 400),
        ("openai/v1/responses", b'{"model": "m2", "model": "m1"}', 400),
        ("openai/v1/responses", {"model": "m1", "Model": "m2"}, 400),
        ("openai/v1/chat/completions", {"model": "m1", "messages": "Hi"}, 400),
        ("openai/v1/chat/completions", b"[" * 100_000, 400),
    ],
)
def test_no_other_route_or_model_goes_round_the_budget(lab, upstream, path, body, status):
    got = lab.start(models=["openai/m1"]).send(path, body)
    assert (got.status, got.headers["x-should-retry"], upstream.seen) == (status, "false", [])
    assert got.json["error"]["message"].startswith("Airlock: ") and ("type" in got.json) == ("/messages" in path)


def test_list_of_models_shows_the_granted_ones_and_counting_tokens_is_free(lab, upstream):
    upstream.answer = lambda request: {"data": [{"id": "m1"}, {"id": "m2"}], "input_tokens": 8}
    agent = lab.start(models=["openai/m1", "anthropic/m1"])
    assert agent.send("openai/v1/models").json["data"] == [{"id": "m1"}]
    assert agent.send("anthropic/v1/messages/count_tokens", {"model": "m1"}).json["input_tokens"] == 8
    assert [seen.path for seen in upstream.seen] == ["/v1/models", "/v1/messages/count_tokens"]
    assert agent.about["usage"] == {"input_tokens": 0, "output_tokens": 0, "cost": "0"}


def test_sdk_does_not_retry_a_spent_budget_an_ended_run_or_another_labs_provider(service, lab, upstream):
    upstream.answer = lambda request: completion()
    poor, ended, stranger = lab.start(budget={"tokens": 5}), lab.start(), service.admit("lab").post("/runs", {})
    lab.client.post(f"/runs/{ended.id}/revoke")
    for token, code in (
        (poor.token, "budget-spent"),
        (ended.token, "run-not-live"),
        (stranger["token"], "unknown-provider"),
    ):
        sdk = openai.OpenAI(base_url=f"{service.url}/models/openai/v1", api_key=token)
        with pytest.raises(openai.APIStatusError) as raised:
            sdk.chat.completions.create(model="m1", messages=[{"role": "user", "content": "Hi."}])
        assert (raised.value.code, raised.value.request.headers["x-stainless-retry-count"]) == (code, "0")
    assert upstream.seen == [] and poor.outline == ["user: Hi."]


def test_body_over_the_limit_is_refused_before_it_is_read(lab):
    got = lab.start().send("openai/v1/responses", b"{}", {"Content-Length": str(33 << 20)})
    assert (got.status, got.json["error"]["code"]) == (413, "too-large")


def test_answer_that_cannot_be_read_is_withheld(lab, upstream):
    upstream.answer = lambda request: (200, {}, b'{"choices": [{"message": {"tool_calls": [')
    got = lab.start().ask()
    assert (got.status, got.json["error"]["code"]) == (502, "bad-reply")
