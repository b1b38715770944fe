"""Calls at a usual load and at ten times it, and a quiet lab beside a noisy one, on the deployed topology.

    python benchmarks/load.py [USUAL_CALLS_A_SECOND]

Calls leave on a fixed schedule, whether or not earlier ones were answered, and are timed from when they were due.
"""

import asyncio
import sys
import time
from collections import Counter

import aiohttp
import psutil
from harness import backing, echo_server, percentile

from tests.fleet import fleet

SECONDS = 20


async def offer(service, token, rate):
    """The seconds that each answered call took, and how many got each status."""
    times, statuses, started = [], Counter(), time.perf_counter()

    async def call(session, number, due):
        url, body = f"{service.nodes[number % 2].url}/api/v1/calls", {"tool": "api.echo", "arguments": {"n": number}}
        async with session.post(url, json=body, headers={"Authorization": f"Bearer {token}"}) as response:
            await response.read()
        statuses[response.status] += 1
        if response.status == 200:
            times.append(time.perf_counter() - due)

    async with (
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=500)) as session,
        asyncio.TaskGroup() as calls,
    ):
        for number in range(rate * SECONDS):
            await asyncio.sleep(max(0, (due := started + number / rate) - time.perf_counter()))
            calls.create_task(call(session, number, due))
    answered = len(times) / (time.perf_counter() - started)
    waits = f"median {percentile(times, 50) * 1000:.0f} ms, 99th percentile {percentile(times, 99) * 1000:.0f} ms"
    return f"{rate}/s offered, {answered:.0f}/s answered, {waits}, statuses {dict(statuses)}"


async def run(service, quiet, noisy, usual):
    def memory():
        return (
            f"web nodes {[psutil.Process(node.process.pid).memory_info().rss >> 20 for node in service.nodes[:2]]} MiB"
        )

    for name, rate in (("usual", usual), ("ten times", 10 * usual), ("ten times, again", 10 * usual)):
        print(f"{name}: {await offer(service, quiet, rate)}; {memory()}")
    both = await asyncio.gather(offer(service, quiet, usual), offer(service, noisy, 30 * usual))
    print(f"quiet lab: {both[0]}\nnoisy lab: {both[1]}; {memory()}")


def main(usual="20"):
    with (
        backing("postgresql", redis=True) as (folder, env),
        echo_server("http") as echo,
        fleet(folder, env["DATABASE_URL"], env["CELERY_BROKER_URL"], AIRLOCK_RATE_LIMIT=str(6 * int(usual))) as service,
    ):
        tokens = []
        for lab in (service.admit("lab") for _ in range(2)):
            lab.post(
                "/tool-servers",
                {"name": "api", "kind": "http", "url": echo, "tools": [{"name": "echo", "path": "/", "tags": []}]},
            )
            tokens.append(lab.post("/runs", {"tools": ["api.*"]})["token"])
        asyncio.run(run(service, *tokens, int(usual)))


if __name__ == "__main__":
    main(*sys.argv[1:])
