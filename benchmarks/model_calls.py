"""A streamed turn of a 100 KB conversation: directly, through LiteLLM's proxy, and through one Airlock web process.

    python benchmarks/model_calls.py LITELLM [sqlite|postgresql]

LITELLM is the `litellm` program of an environment with `litellm[proxy]`. It runs with a master key and no database, so
it logs nothing and keeps no budget. Airlock does both. The ways take turns, and each figure is a median.
"""

import asyncio
import itertools
import json
import os
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import aiohttp
import psutil
from harness import backing, closed_loop, echo_server

from tests.servers import Service, eventually
from tests.support import free_port

ROUNDS, SECONDS, OPEN_STREAMS = 3, 3, 200
MASTER_KEY = "sk-benchmark-0123456789abcdef0123456789abcdef"
TOOLS = [{"type": "function", "function": {"name": "bash", "parameters": {"type": "object"}}}]


def conversation():
    """Give a system prompt, a task, and 45 calls with 2 KB of output each."""
    messages = [{"role": "system", "content": "Be careful. " * 400}, {"role": "user", "content": "Fix the test."}]
    for number in range(45):
        function = {"name": "bash", "arguments": json.dumps({"command": f"cat part{number}.py"})}
        call = {"id": f"call_{number}", "type": "function", "function": function}
        messages.append({"role": "assistant", "content": "Reading on.", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": f"value_{number} = compute()\n" * 95})
    return messages


class Way:
    """Each request ends in a message of its own, as each turn of a run does."""

    def __init__(self, url, key, **fields):
        self.url, self.first_tokens = f"{url}/chat/completions", []
        self.headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        messages = [*conversation(), {"role": "user", "content": "Go on, NUMBER."}]
        self.body = json.dumps({"model": "m1", "stream": True, "tools": TOOLS, "messages": messages, **fields}).encode()
        self.numbers = itertools.count()

    async def send(self, session):
        body, sent = self.body.replace(b"NUMBER", b"%d" % next(self.numbers)), time.perf_counter()
        async with session.post(self.url, data=body, headers=self.headers) as response:
            assert response.status == 200, await response.text()
            while b"word" not in await response.content.readline():
                assert not response.content.at_eof()
            self.first_tokens.append(time.perf_counter() - sent)
            last = b""
            async for piece in response.content.iter_any():
                last = last[-20:] + piece
            assert b"[DONE]" in last

    def measure(self, clients):
        self.first_tokens = []
        rate, _ = asyncio.run(closed_loop(self.send, clients, SECONDS))
        return rate, median(self.first_tokens) * 1000


@contextmanager
def litellm_proxy(program, model_url, folder):
    model = {"model_name": "m1", "litellm_params": {"model": "openai/m1", "api_base": model_url, "api_key": "none"}}
    config, port = Path(folder, "litellm.yaml"), free_port()
    config.write_text(json.dumps({"model_list": [model], "general_settings": {"master_key": MASTER_KEY}}))
    env = {**os.environ, "LITELLM_LOCAL_MODEL_COST_MAP": "true", "LITELLM_LOG": "ERROR"}
    command = [program, "--config", config, "--host", "127.0.0.1", "--port", str(port), "--telemetry", "False"]

    def answers():
        assert process.poll() is None
        with suppress(OSError):
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/health/liveliness").status

    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(answers, 300)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


async def memory_with_open_streams(way, node):
    """Give the web process's megabytes before the streams, and at three times while they are open."""
    processes = [parent := psutil.Process(node.process.pid), *parent.children(recursive=True)]
    readings = [sum(each.memory_info().rss for each in processes) >> 20]
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        streams = asyncio.gather(*(way.send(session) for _ in range(OPEN_STREAMS)))
        while len(way.first_tokens) < OPEN_STREAMS and not streams.done():
            await asyncio.sleep(0.1)
        for _ in range(3):
            readings.append(sum(each.memory_info().rss for each in processes) >> 20)
            await asyncio.sleep(7)
        await streams
    return readings


def main(litellm, database="sqlite"):
    with (
        backing(database) as (folder, env),
        echo_server("model") as model,
        litellm_proxy(litellm, model, folder) as proxy,
        Service(folder, **env, AIRLOCK_RATE_LIMIT="100000") as service,
    ):
        node, lab = service.start("--only", "web"), service.admit("lab")
        credential, prices = (
            {"header": "Authorization", "value": f"Bearer {MASTER_KEY}"},
            {"m1": {"input": 1, "output": 2}},
        )
        lab.post(
            "/model-providers",
            {"name": "up", "kind": "openai", "url": model, "credential": credential, "prices": prices},
        )
        token = lab.post("/runs", {"models": ["up/m1"], "budget": {"cost": 10**6}})["token"]
        gateway = f"{service.url}/models/up/v1"
        ways = {"direct": Way(model, "none"), "LiteLLM": Way(proxy, MASTER_KEY), "Airlock": Way(gateway, token)}
        print(f"{database}; a request has {len(ways['direct'].body) // 1000} KB, and its answer 20 pieces")
        for clients in (1, 32):
            rounds = [{name: way.measure(clients) for name, way in ways.items()} for _ in range(ROUNDS)]
            rate, wait = ({name: median(each[name][at] for each in rounds) for name in ways} for at in (0, 1))
            print(f"{clients} clients:", "; ".join(f"{name} {wait[name]:.1f} ms, {rate[name]:.0f}/s" for name in ways))
            added = (wait["Airlock"] - wait["direct"]) / (wait["LiteLLM"] - wait["direct"])
            faster = rate["Airlock"] / rate["LiteLLM"]
            print(f"  Airlock / LiteLLM: added time to the first token {added:.2f}, calls a second {faster:.2f}")
        before, *during = asyncio.run(memory_with_open_streams(Way(gateway, token, seconds=25), node))
        print(f"{OPEN_STREAMS} open streams: {before} MB before; {during} MB at their start, and 7 and 14 seconds on")


if __name__ == "__main__":
    main(*sys.argv[1:])
