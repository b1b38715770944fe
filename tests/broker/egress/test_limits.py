"""The gate's limits, with no browser."""

import asyncio
import io

import pytest

from broker.egress.gate import Gate
from broker.egress.reading import Content, results_of, text_of
from broker.egress.refusals import Refusal
from broker.egress.screening import clean_query, clean_url
from broker.egress.settings import read_settings

SETTINGS = read_settings({"AIRLOCK_EGRESS_DOMAIN": "https://site.test"})


@pytest.mark.parametrize(
    ("clean", "text", "most"),
    [(clean_query, "tea " * 63 + "green", 256), (lambda url: clean_url(url, SETTINGS.domain), "/tea" * 129, 512)],
    ids=["query", "address"],
)
def test_what_is_sent_has_a_limit(clean, text, most):
    assert clean(text[:most]).endswith(text[:most])
    with pytest.raises(Refusal, match=f"at most {most} characters"):
        clean(text[: most + 1])


def test_what_comes_back_is_cut():
    pages = [text_of(Content("t" * 501, "x" * length, False)) for length in (50_000, 50_001)]
    assert [(len(page["title"]), len(page["text"]), page["truncated"]) for page in pages] == [
        (500, 50_000, False),
        (500, 50_000, True),
    ]
    [result] = results_of(Content("", "", False), [["t" * 501, "https://site.test/", "s" * 501]], "tea", SETTINGS)
    assert (len(result["title"]), len(result["snippet"])) == (500, 500)


def test_one_call_is_made_at_a_time_and_16_wait_even_if_their_clients_leave(monkeypatch):
    gate, begun, finish = Gate(SETTINGS, io.StringIO()), [], asyncio.Event()

    async def attempt(read):
        begun.append(read)
        await finish.wait()
        return {}

    async def main():
        clients = [asyncio.create_task(gate.answer("search", {"query": "tea"})) for _ in range(17)]
        statuses = [(await clients[-1])["status"]]
        for client in clients:
            client.cancel()
        await asyncio.gather(*clients, return_exceptions=True)
        at_once = len(begun)
        finish.set()
        return at_once, [*statuses, (await gate.answer("search", {"query": "tea"}))["status"]]

    monkeypatch.setattr(gate, "_attempt", attempt)
    assert asyncio.run(main()) == (1, ["busy", "busy"])
