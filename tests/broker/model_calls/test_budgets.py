"""Tokens and money: reserved, settled and priced."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from broker.budgets import reserving
from broker.budgets.prices import Price, Usage
from tests.broker.model_calls.labs import chunk, completion, sse, streaming
from tests.servers import eventually

CACHED = {"cached_tokens": 800}
ANTHROPIC_START = {"input_tokens": 100, "cache_read_input_tokens": 800, "cache_creation_input_tokens": 100}
ANTHROPIC_START |= {"cache_creation": {"ephemeral_1h_input_tokens": 40}, "output_tokens": 1}
RESPONSE = {"output": [], "usage": {"input_tokens": 1000, "input_tokens_details": CACHED, "output_tokens": 50}}


@pytest.mark.parametrize(
    ("protocol", "answer", "cost"),
    [
        ("chat", completion(prompt_tokens=1000, prompt_tokens_details=CACHED, completion_tokens=50), "0.0013"),
        ("chat", completion(prompt_tokens=1000, completion_tokens=20, total_tokens=1050), "0.0025"),
        ("responses", RESPONSE, "0.0013"),
        ("responses", [{"type": "response.completed", "response": RESPONSE}], "0.0013"),
        ("messages", {"content": [], "usage": {**ANTHROPIC_START, "output_tokens": 50}}, "0.00141"),
        (
            "messages",
            [
                {"type": "message_start", "message": {"usage": ANTHROPIC_START}},
                {"type": "message_delta", "usage": {"output_tokens": 30, "input_tokens": None}},
                {"type": "message_delta", "usage": {"output_tokens": 50}},
                {"type": "message_stop"},
            ],
            "0.00141",
        ),
    ],
)
def test_cached_and_reasoning_tokens_are_priced_by_each_protocols_own_rule(lab, upstream, protocol, answer, cost):
    is_stream = isinstance(answer, list)
    upstream.answer = lambda request: streaming(request, sse(*answer)) if is_stream else answer
    parent = lab.start()
    child = parent.client.post("/runs", {})
    parent.token = child["token"]
    assert parent.ask(protocol, stream=is_stream).status == 200
    for run in (parent.about, lab.client.get(f"/runs/{child['id']}")):
        assert run["usage"] == {"input_tokens": 1000, "output_tokens": 50, "cost": cost}
        assert (run["budget"]["used_tokens"], run["budget"]["used_cost"]) == (1050, cost)
    today = lab.client.get("/limits")["used_today"]
    assert (today["tokens"], today["cost"]) == (1050, cost)


@pytest.mark.parametrize("limited", ["run", "parent", "day", "cost"])
@pytest.mark.parametrize("own_limit", [{"max_tokens": 100}, {}])
def test_concurrent_calls_on_two_processes_overspend_nothing_and_use_what_there_is(
    service, lab, upstream, limited, own_limit
):
    def use_all_that_is_allowed(request):
        body = json.loads(request.body)
        return completion(completion_tokens=min(100, body.get("max_tokens") or body["max_completion_tokens"]))

    upstream.answer = use_all_that_is_allowed
    lab.client.put("/limits", {"tokens": 600} if limited == "day" else {})
    payer = lab.start(budget={"cost": {"cost": "0.0056"}, "day": {}}.get(limited, {"tokens": 600}))

    def ask(number):
        agent = lab.start(parent=payer.id) if limited == "parent" else lab.start() if limited == "day" else payer
        agent.url = service.nodes[number % 2].url
        return agent.ask(**own_limit).status

    with ThreadPoolExecutor(12) as pool:
        statuses = list(pool.map(ask, range(12)))
    assert set(statuses) == {200, 403} and statuses.count(200) == len(upstream.seen) >= 5
    used = lab.client.get("/limits")["used_today"]
    assert float(used["cost"]) <= 0.0056 if limited == "cost" else used["tokens"] <= 600


def test_model_without_a_price_is_refused_under_any_cost_budget(lab, upstream):
    upstream.answer = lambda request: completion()
    assert lab.start().ask(model="m2").status == 200
    assert lab.start(budget={"cost": 5}).ask(model="m2").json["error"]["code"] == "model-not-priced"
    lab.client.put("/limits", {"cost": 5})
    assert lab.start().ask(model="m2").json["error"]["code"] == "model-not-priced"
    lab.client.put("/model-providers/openai/prices", {"prices": {"m2": {"input": 1, "output": 1}}})
    assert lab.start().ask(model="m2").status == 200


@pytest.mark.parametrize("who_cuts", ["provider", "agent"])
def test_stream_that_is_cut_is_charged_by_estimate_and_reserves_nothing_more(lab, upstream, who_cuts):
    hung_up = threading.Event()

    def until_the_gateway_hangs_up(request):
        request.rfile.read(1)
        hung_up.set()

    def answer(request):
        rest = [lambda: until_the_gateway_hangs_up(request)] if who_cuts == "agent" else []
        streaming(request, sse(chunk("word " * 60)), *rest)

    upstream.answer, agent = answer, lab.start(budget={"tokens": 1_000_000})
    with agent.ask(stream=True, read=False) as response:
        response.readline()
        assert who_cuts == "agent" or b"answer-cut" in response.read()
    usage = eventually(lambda: agent.about["usage"]["output_tokens"] and agent.about["usage"])
    assert usage["output_tokens"] == 100 and 10 < usage["input_tokens"] < 100 and float(usage["cost"]) > 0
    assert agent.about["budget"]["used_tokens"] == usage["input_tokens"] + 100
    assert agent.outline[1].startswith("assistant: word") and (who_cuts == "provider" or hung_up.wait(30))


def test_child_can_only_narrow_its_parents_models_and_end_no_other_run(lab):
    parent, other = lab.start(models=["openai/m1"]), lab.start()
    with pytest.raises(Exception, match="only narrow"):
        parent.client.post("/runs", {"models": ["openai/*"]})
    for path, body in (("/runs", {"parent": other.id}), (f"/runs/{other.id}/finish", {})):
        with pytest.raises(Exception, match="no such run"):
            parent.client.post(path, body)
    with parent.client.run() as child:
        assert child.model_providers == {"openai": "openai"}
    about = lab.client.get(f"/runs/{child.id}")
    assert (about["root_id"], about["state"], about["models"]) == (parent.id, "finished", ["openai/m1"])


amounts = st.integers(0, 300_000)


@given(amounts, st.none() | st.integers(1, 200_000), st.integers(1, 3), amounts, amounts, st.tuples(*[amounts] * 5))
def test_what_a_call_may_use_fits_its_reservation_and_that_fits_the_budget(
    prompt, limit, answers, tokens, cost, prices
):
    demand, price, room = (
        reserving.Demand(prompt, prompt, limit, 0, answers),
        Price(*prices),
        reserving.Room(tokens, cost),
    )
    if reserved := reserving.beside_others(demand, price, room) or reserving.alone(demand, price, room):
        output = (reserved.output_limit or limit or reserving.LONGEST_ANSWER) * answers
        for usage in (Usage(prompt, output), Usage(prompt, output, prompt), Usage(prompt, output, 0, prompt, prompt)):
            assert usage.tokens <= reserved.tokens <= tokens and price.cost_of(usage) <= reserved.cost <= cost
