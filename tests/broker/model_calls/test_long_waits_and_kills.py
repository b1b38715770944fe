"""What needs a service of its own: short lives for tokens, and a kill."""

import asyncio
import signal
import threading

import openai
import pytest

from airlock_client import AsyncClient, Client
from tests.agents.mock_model import Turn, mock_model
from tests.broker.model_calls.labs import TOOLS, Lab, chunk, completion, sse, streaming
from tests.servers import eventually


def test_run_outlives_its_token_a_hold_is_kept_alive_and_a_kill_leaks_nothing(own_service, upstream):
    own_service.env |= {"AIRLOCK_KEEP_ALIVE_SECONDS": "0.1", "AIRLOCK_TOKEN_SECONDS": "6"}
    web = own_service.start("--only", "web", wait=False)
    for part in ("worker", "scheduler"):
        own_service.start("--only", part)
    web.wait()
    lab = Lab(own_service, upstream.url)

    upstream.answer = lambda request: completion("Acknowledged.")
    with lab.client.run(models=["openai/*"], budget={"tokens": 1_000_000}) as run:
        sdk = openai.OpenAI(base_url=run.relayed(run.model_path("openai")), api_key=run.first_token, max_retries=0)
        messages = [{"role": "user", "content": "One."}]
        messages += [sdk.chat.completions.create(model="m1", messages=messages).choices[0].message.to_dict()]

        _holds_are_kept_alive(own_service)

        never = threading.Event()
        upstream.answer = lambda request: streaming(request, sse(chunk("Half")), lambda: never.wait(60))
        stream = sdk.chat.completions.create(
            model="m1", messages=[*messages, {"role": "user", "content": "Two."}], stream=True
        )
        next(stream)
        assert lab.only_run.about["budget"]["used_tokens"] > 100_000
        web.stop(signal.SIGKILL)
        with pytest.raises(Exception, match=r"(?i)incomplete|connection"):
            list(stream)
        never.set()
        web.start()
        eventually(lambda: lab.only_run.about["budget"]["used_tokens"] < 200)
        assert lab.only_run.outline == ["user: One.", "assistant: Acknowledged.", "user: Two."]

        with pytest.raises(Exception, match="expired"):
            Client(lab.client.url, run.first_token).post("/decisions", {"tool": "ls"})
        upstream.answer = lambda request: completion()
        assert sdk.chat.completions.create(model="m1", messages=messages[:1]).choices[0].message.content == "Hello."
    about = lab.only_run.about
    assert about["budget"]["used_tokens"] == about["usage"]["input_tokens"] + about["usage"]["output_tokens"]


def _holds_are_kept_alive(service):
    with mock_model(lambda body: Turn("", [("bash", {"command": "ls"})])) as model:
        (lab := Lab(service, model.url)).rule("hold", "true")
        for protocol, stream, filler in (("messages", True, b"event: ping\n"), ("chat", False, b"\n")):
            with lab.start().ask(protocol, tools=TOOLS[protocol], stream=stream, read=False) as response:
                while response.readline() != filler:
                    pass
                lab.client.post(f"/calls/{lab.held()[0]['id']}/approve")
                assert b"bash" in response.read()

    async def wait_for_approval():
        async with AsyncClient(lab.client.url, lab.client.api_key).run() as run:
            deciding = asyncio.create_task(run.decide("bash", {"command": "ls"}, wait=60))
            (held,) = await asyncio.to_thread(eventually, lab.held)
            lab.client.post(f"/calls/{held['id']}/approve")
            await deciding

    asyncio.run(wait_for_approval())
