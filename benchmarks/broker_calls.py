"""One MCP echo tool: directly, through FastMCP's proxy on a connected client, and through one Airlock web process.

    python benchmarks/broker_calls.py FASTMCP_PYTHON [sqlite|postgresql]

FASTMCP_PYTHON is the Python of an environment with `fastmcp` and `uvicorn[standard]`. The ways take turns, and each
figure is the median of the rounds.
"""

import asyncio
import sys
from statistics import median

from harness import backing, closed_loop, echo_server, flush_milliseconds, percentile
from mcp_types import CLIENT_CAPABILITIES_META_KEY, PROTOCOL_VERSION_META_KEY
from mcp_types.version import LATEST_MODERN_VERSION

from tests.servers import Service

ROUNDS, SECONDS = 5, 2


def caller(url, tool, token=""):
    meta = {PROTOCOL_VERSION_META_KEY: LATEST_MODERN_VERSION, CLIENT_CAPABILITIES_META_KEY: {}}
    body = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": tool, "arguments": {"text": "hi"}, "_meta": meta},
    }
    headers = {"MCP-Protocol-Version": LATEST_MODERN_VERSION, "Mcp-Method": "tools/call", "Mcp-Name": tool}
    headers |= {
        "Accept": "application/json, text/event-stream",
        **({"Authorization": f"Bearer {token}"} if token else {}),
    }

    async def send(session):
        async with session.post(f"{url}/mcp", json=body, headers=headers) as response:
            answer = await response.json()
        assert answer["result"]["content"][0]["text"] == "hi", answer

    return send


def main(fastmcp_python, database="sqlite"):
    with (
        backing(database) as (folder, env),
        echo_server("echo") as echo,
        echo_server("proxy", f"{echo}/mcp", python=fastmcp_python) as proxy,
        Service(folder, **env, AIRLOCK_RATE_LIMIT="100000") as service,
    ):
        service.start("--only", "web")
        lab = service.admit("lab")
        lab.post(
            "/tool-servers",
            {"name": "up", "kind": "mcp", "url": f"{echo}/mcp", "tools": [{"name": "echo", "tags": []}]},
        )
        token = lab.post("/runs", {"tools": ["up.*"], "budget": {"calls": 10**9}})["token"]
        ways = {
            "direct": caller(echo, "echo"),
            "FastMCP": caller(proxy, "echo"),
            "Airlock": caller(service.url, "up.echo", token),
        }
        print(f"{database}; a flush of the disk takes {flush_milliseconds(folder):.2f} ms")
        for clients in (1, 32):
            rounds = [
                {name: asyncio.run(closed_loop(send, clients, SECONDS)) for name, send in ways.items()}
                for _ in range(ROUNDS)
            ]
            rate = {name: median(each[name][0] for each in rounds) for name in ways}
            wait = {name: median(percentile(each[name][1], 50) for each in rounds) * 1000 for name in ways}
            print(f"{clients} clients:", "; ".join(f"{name} {wait[name]:.1f} ms, {rate[name]:.0f}/s" for name in ways))
            print(
                f"  Airlock / FastMCP: median {wait['Airlock'] / wait['FastMCP']:.2f}, "
                f"calls a second {rate['Airlock'] / rate['FastMCP']:.2f}"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
