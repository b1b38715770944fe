import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from airlock_core.errors import BadInput
from airlock_core.http.model_client import Completion, ModelFailed, model_from_environment
from tests.servers import eventually

HELLO = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}]


def model(url, **settings):
    environ = {"AIRLOCK_MODEL_URL": url, "AIRLOCK_MODEL": "m", "AIRLOCK_MODEL_API_KEY": "sesame", **settings}
    return model_from_environment("review", environ)


def completion(text="Hi", tokens=9):
    return {"choices": [{"message": {"content": text}}], "usage": {"prompt_tokens": tokens, "completion_tokens": 2}}


def error(status, message="", **headers):
    return status, headers, json.dumps({"error": {"message": message}}).encode()


@pytest.mark.parametrize(("ending", "kind"), [("/v1/messages", ""), ("", "anthropic"), ("/v1/", "Anthropic")])
def test_anthropics_protocol_is_spoken(upstream, ending, kind):
    upstream.answer = lambda request: {
        "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Hi"}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 3, "cache_read_input_tokens": 40, "output_tokens": 2},
    }
    client = model(upstream.url + ending, AIRLOCK_MODEL_KIND=kind)
    assert client.chat(HELLO, response_format={"type": "json_object"}) == Completion("Hi", 43, 2)
    (request,) = upstream.seen
    assert request.path == "/v1/messages" and request.headers["Content-Type"] == "application/json"
    assert (request.headers["x-api-key"], request.headers["Authorization"]) == ("sesame", None)
    assert json.loads(request.body) == {"model": "m", "system": "Be brief.", "messages": HELLO[1:], "max_tokens": 4096}


@pytest.mark.parametrize(("stop", "cause"), [("max_tokens", "cut off"), ("refusal", "refused")])
def test_anthropics_partial_answer_fails(upstream, stop, cause):
    upstream.answer = lambda request: {"content": [{"type": "text", "text": "Hi"}], "stop_reason": stop}
    with pytest.raises(ModelFailed, match=cause):
        model(f"{upstream.url}/v1/messages").chat(HELLO)


@pytest.mark.parametrize("ending", ["", "/chat/completions"])
def test_azures_query_and_key_header_are_kept(upstream, ending):
    upstream.answer = lambda request: completion()
    model(f"{upstream.url}/openai/deployments/d{ending}?api-version=2024-10-21").chat(HELLO)
    assert upstream.seen[0].path == "/openai/deployments/d/chat/completions?api-version=2024-10-21"
    assert upstream.seen[0].headers["api-key"] == "sesame"


def test_the_sdks_own_settings_reach_no_endpoint(upstream, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "ambient")
    upstream.answer = lambda request: completion()
    model(upstream.url, AIRLOCK_MODEL_API_KEY="").chat(HELLO)
    assert "ambient" not in str(upstream.seen[0].headers) and "Authorization" not in upstream.seen[0].headers


def test_retry_after_is_waited_for(upstream):
    times = []

    def busy_at_first(request):
        times.append(time.monotonic())
        return error(429, **{"Retry-After": "1"}) if len(times) == 1 else completion()

    upstream.answer = busy_at_first
    assert model(upstream.url).chat(HELLO).text == "Hi" and times[1] - times[0] >= 1


def test_time_out_is_retried_and_then_named(upstream):
    upstream.answer = lambda request: upstream.closing.wait() and None
    with pytest.raises(ModelFailed, match=r"within 0\.2 seconds"):
        replace(model(upstream.url), timeout=0.2, retry_waits=(0,)).chat(HELLO)
    eventually(lambda: len(upstream.seen) == 2)


def test_refused_options_are_renamed_or_dropped_and_that_is_remembered(upstream):
    def reasoning_model(request):
        refused = [name for name in ("max_tokens", "temperature") if name in json.loads(request.body)]
        return error(400, f"Unsupported parameter: '{refused[0]}'.") if refused else completion()

    upstream.answer, client = reasoning_model, model(upstream.url)
    for _ in range(2):
        client.chat(HELLO, max_tokens=50, temperature=0)
    assert len(upstream.seen) == 4
    assert json.loads(upstream.seen[-1].body) == {"model": "m", "messages": HELLO, "max_completion_tokens": 50}


@pytest.mark.parametrize("text", ["<think>Hm.</think>{}", "Hm, {maybe}.\n</think>{}", [{"type": "text", "text": "{}"}]])
def test_reasoning_is_not_part_of_the_answer(upstream, text):
    upstream.answer = lambda request: completion(text)
    assert model(upstream.url).chat(HELLO).text == "{}"


@pytest.mark.parametrize(("tokens", "is_cut"), [(2050, True), (3000, True), (4096, True), (4500, False), (5600, False)])
def test_silently_cut_prompt_fails(upstream, tokens, is_cut):
    upstream.answer = lambda request: completion(tokens=tokens)
    prompt = [{"role": "user", "content": "some plain words " * 1500}]
    if is_cut:
        with pytest.raises(ModelFailed, match="cut the prompt"):
            model(upstream.url).chat(prompt)
    else:
        assert model(upstream.url).chat(prompt).input_tokens == tokens


def test_failure_names_its_cause_and_quotes_nothing(upstream):
    upstream.answer = lambda request: error(401, "The key sesame is wrong.")
    with pytest.raises(ModelFailed, match="AIRLOCK_MODEL_API_KEY") as failure:
        model(upstream.url).chat(HELLO)
    assert "sesame" not in str(failure.value) and len(upstream.seen) == 1


def test_threads_share_a_client_and_any_text_can_be_sent(upstream):
    upstream.answer = lambda request: completion(json.loads(request.body)["messages"][0]["content"])
    client, texts = model(upstream.url), [f"{number}\ud800" for number in range(16)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda text: client.chat([{"role": "user", "content": text}]).text, texts)) == texts


@pytest.mark.parametrize("settings", [{"AIRLOCK_MODEL_KIND": "other"}, {"AIRLOCK_MODEL_URL": "http://host:port"}])
def test_bad_setting_is_named(settings):
    with pytest.raises(BadInput, match=next(iter(settings))):
        model("http://127.0.0.1", **settings)
