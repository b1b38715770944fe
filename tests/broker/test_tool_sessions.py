"""MCP servers of the older protocol, with sessions and with the oddities that real ones have."""

import asyncio
import json
import os
import re
import secrets
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters

from airlock_core.client import Client as Airlock
from airlock_core.client import Refused
from broker.tools.names import TOOL_NAME, local_names, portable_name
from tests.broker.test_mcp import ask, register
from tests.servers import eventually
from tests.tool_servers import http_server

ANY = {"type": "object"}


class Notebook:
    """Keeps a list of notes for each session."""

    def __init__(self):
        self.notes, self.closed, self.cancelled, self.call_ids = {}, [], [], []
        self.tools = [{"name": "note", "inputSchema": ANY}]
        self.unknown_session = 404
        self.discovery = 200, {}, b'{"jsonrpc": "2.0", "id": null, "error": {"code": -32601, "message": "What?"}}'

    def __call__(self, request):
        session = request.headers.get("Mcp-Session-Id")
        if request.command == "DELETE":
            self.closed.append(self.notes.pop(session))
            return {}
        message = json.loads(request.body)
        method, params = message["method"], message.get("params", {})

        def answer(result, headers=()):
            return 200, dict(headers), json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}).encode()

        if method == "server/discover":
            return self.discovery
        if method == "initialize":
            self.notes[session := secrets.token_hex(8)] = []
            return answer({"protocolVersion": "2025-06-18"}, {"Mcp-Session-Id": session})
        if session not in self.notes:
            return self.unknown_session, {}, b""
        if method == "notifications/cancelled":
            self.cancelled.append(params["requestId"])
        if "id" not in message:
            return 202, {}, b""
        if method != "tools/call":
            return answer({"tools": self.tools})
        self.call_ids.append(message["id"])
        text = params["arguments"].get("text", params["name"])
        if text == "bad":
            return 400, {}, b""
        if text == "hang":
            request.server.closing.wait(30)
        notes = self.notes[session]
        notes.append(text)
        return answer({"content": [{"type": "text", "text": " ".join(notes)}], "structuredContent": list(notes)})


@pytest.fixture
def notebook():
    with http_server(book := Notebook()) as server:
        book.url = server.url
        yield book


def note(node, run, text):
    answer = Airlock(node.url, run["token"]).post("/calls", {"tool": "up.note", "arguments": {"text": text}})
    return answer["result"]["structuredContent"]


def test_three_runs_on_two_processes_each_see_only_their_own_state_across_a_restart(service, notebook):
    lab = service.admit("lab")
    register(lab, notebook.url, ["note"])
    runs = {name: lab.post("/runs", {"tools": ["up.*"]}) for name in "abc"}
    for turn in range(6):
        if turn == 3:
            service.nodes[1].stop()
            service.nodes[1].start()
        for name, run in runs.items():
            assert note(service.nodes[turn % 2], run, name) == [name] * (turn + 1)
    lab.post(f"/runs/{runs['a']['id']}/finish")
    eventually(lambda: ["a"] * 6 in notebook.closed)
    assert note(service.nodes[0], runs["b"], "b") == ["b"] * 7


def test_first_calls_that_race_share_one_session(service, notebook):
    lab = service.admit("lab")
    register(lab, notebook.url, ["note"])
    run = lab.post("/runs", {"tools": ["up.*"]})
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda turn: note(service.nodes[turn % 2], run, "x"), range(8)))
    assert [notes for notes in notebook.notes.values() if notes] == [["x"] * 8]


@pytest.mark.parametrize("status", [404, 400])
def test_a_session_is_replaced_only_when_its_server_has_lost_it(service, notebook, status):
    lab, notebook.unknown_session = service.admit("lab"), status
    register(lab, notebook.url, ["note"])
    run, (one, other) = lab.post("/runs", {"tools": ["up.*"]}), service.nodes[:2]
    note(one, run, "a")
    with pytest.raises(Refused, match="HTTP 400"):
        note(one, run, "bad")
    assert note(other, run, "b") == ["a", "b"] and len(notebook.call_ids) == 3
    notebook.notes.clear()
    assert [note(one, run, "c"), note(other, run, "d")] == [["c"], ["c", "d"]]


def test_a_call_that_times_out_is_cancelled_upstream(service, notebook):
    lab = service.admit("lab")
    register(lab, notebook.url, ["note"])
    with pytest.raises(Refused, match="no whole answer"):
        note(service.nodes[0], lab.post("/runs", {"tools": ["up.*"], "budget": {"seconds": 1.5}}), "hang")
    assert notebook.cancelled == notebook.call_ids != []


@pytest.mark.parametrize("discovery", [(202, {}, b""), (200, {"Content-Type": "text/html"}, b"<p>"), (500, {}, b"")])
def test_any_answer_to_discovery_leads_to_the_handshake(service, notebook, discovery):
    notebook.discovery = discovery
    assert [tool["name"] for tool in register(service.admit("lab"), notebook.url, [])["tools"]] == ["note"]


def test_odd_definitions_spoil_no_list_in_either_protocol_or_through_the_bridge(service, notebook):
    notebook.tools = [
        {"name": "rows", "inputSchema": ANY, "outputSchema": {"type": "array"}},
        {"name": "get weather?", "inputSchema": {"properties": {"city": True}}},
        {"name": "files.read", "annotations": "none"},
        {"description": "It has no name."},
    ]
    lab, names = service.admit("lab"), ["rows", "get_weather", "files.read"]
    assert register(lab, notebook.url, names)["refused_tools"] == [{"name": "tool 4", "reason": "It has no name."}]
    with lab.run(task="List.", tools=["up.*"]) as run:
        assert ask(run.mcp_url, run.token, "up.get_weather")["structuredContent"] == ["get weather?"]
        for mode, schema in (("auto", {"type": "array"}), ("legacy", None)):
            listed = ask(run.mcp_url, run.token, mode=mode)
            assert set(listed) == {f"up.{name}" for name in names} and listed["up.rows"].get("outputSchema") == schema
            assert "rows" in ask(run.mcp_url, run.token, "up.rows", mode=mode)["content"][0]["text"]

        portable = list(ask(f"{run.mcp_url}?names=portable", run.token))
        assert len(portable) == 3 and all(re.fullmatch(r"[\w-]{1,64}", name) for name in portable)
        assert not any(ask(run.mcp_url, run.token, name).get("isError") for name in portable)
        assert {call["tool"] for call in lab.get("/calls")["results"]} == set(listed)
        wrong = httpx2.post(f"{run.mcp_url}?names=short", json={}, headers={"Authorization": f"Bearer {run.token}"})
        assert wrong.status_code == 400

        async def through_the_bridge():
            environment = {**os.environ, "AIRLOCK_URL": service.url, "AIRLOCK_RUN_TOKEN": run.token}
            command = ["-m", "airlock_core", "mcp", "--names", "portable"]
            bridge = StdioServerParameters(command=sys.executable, args=command, env=environment)
            async with Client(bridge, mode="legacy") as client:
                assert set(portable) < {tool.name for tool in (await client.list_tools()).tools}
                return await client.call_tool("up__rows", {})

        assert not asyncio.run(through_the_bridge()).is_error


@given(st.sets(st.text("ab_. é", max_size=5) | st.text("a ", min_size=127, max_size=140), max_size=8))
def test_no_two_tools_share_a_name(own_names):
    local = set(local_names(own_names).values())
    portable = {portable_name(f"{server}.{name}") for server in ("a", "a_", "a__b", "1") for name in local}
    assert len(local) == len(own_names) and all(re.fullmatch(TOOL_NAME, name) for name in local)
    assert len(portable) == 4 * len(local) and all(re.fullmatch(r"[a-z][a-z0-9_]{0,63}", name) for name in portable)
