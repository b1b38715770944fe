import asyncio
import json
import threading
import urllib.error
import urllib.request

import psutil
import pytest
from mcp import Client

from tests.airlock_core.sandbox.listeners import Trap, site
from tests.broker.egress.gates import GateProcess, query_of, results_page

PAGES = {
    "nothing": (200, {}, "<p>Your search did not match any documents.</p>"),
    "redesigned": (200, {}, '<main><a href="/a"><h2>A result</h2></a></main>'),
    "cookies": (200, {}, '<h1>Before you continue</h1><form action="/consent/save"><button>Accept all</button></form>'),
    "robot": (429, {}, "Slow down"),
    "broken": (500, {}, "Oops"),
    "picture": (200, {"Content-Type": "image/gif"}, b"GIF89a"),
    "download": (200, {"Content-Type": "application/zip"}, b"PK\x03\x04"),
    "long": (200, {"Content-Type": "text/plain"}, "word " * 20_000),
    "article": (200, {}, "<title>T</title><p>Se\u200ben</p><p hidden>unseen</p><script>1</script>"),
    "set": (200, {"Set-Cookie": "user=ada; Max-Age=9999; HttpOnly"}, "set"),
    "unset": (200, {"Set-Cookie": "user=; Max-Age=0"}, "unset"),
}


@pytest.fixture(scope="module")
def elsewhere():
    with Trap() as trap:
        yield trap


@pytest.fixture(scope="module")
def server(elsewhere):
    def answer(request):
        query = query_of(request)
        if query == "fatal" and not killed.is_set():
            killed.set()
            running.kill_browser()
        if query == "who":
            return 200, {}, request.headers.get("Cookie", "nobody")
        if query == "sent to consent":
            return 302, {"Location": f"{elsewhere.url}/consent?continue=x"}, ""
        links = [f"/url?q={elsewhere.url}/0", "javascript:1", *(f"{elsewhere.url}/{n}" for n in range(12))]
        return PAGES.get(query) or (200, {}, results_page(query, links))

    killed = threading.Event()
    with site(answer) as running:
        yield running


@pytest.fixture(scope="module")
def gate(tmp_path_factory, server):
    with GateProcess(tmp_path_factory.mktemp("gate"), server.url, DEBUG="pw:*") as running:
        server.kill_browser = lambda: running.children()[1].kill()
        yield running


def test_status_and_tools(gate, server):
    async def tools():
        async with Client(gate.url) as client:
            return {tool.name: tool.meta for tool in (await client.list_tools()).tools}

    assert asyncio.run(tools()) == dict.fromkeys(["gate_status", "search", "fetch_page"], {"airlock/status-only": True})  # noqa: RUF024
    status = gate.call("gate_status")
    assert (status["ready"], status["confined"], status["browser"], status["domain"]) == (
        True,
        True,
        "launched",
        server.url,
    )
    assert [one for one in gate.children()[1].net_connections() if one.status == psutil.CONN_LISTEN] == []


def test_results_are_read_and_not_followed(gate, elsewhere):
    results = gate.call("search", query="  tea\u200b &\n#café ")["results"]
    assert results[0] == {"title": "Title 0", "url": f"{elsewhere.url}/0", "snippet": "About tea & #café"}
    assert [result["url"] for result in results] == [f"{elsewhere.url}/{n}" for n in range(10)]
    assert gate.call("fetch_page", url=results[0]["url"])["status"] == "off_domain"
    assert not elsewhere.reached


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("redesigned", "selector_mismatch"),
        ("cookies", "consent_page"),
        ("sent to consent", "consent_page"),
        ("robot", "challenge_page"),
        ("broken", "http_error"),
        ("picture", "not_text"),
        ("download", "not_text"),
    ],
)
def test_page_that_holds_no_results_is_reported(gate, query, status):
    answer = gate.call("search", query=query)
    assert (answer["status"], "results" in answer) == (status, False)


def test_no_results_only_when_the_page_says_so(gate):
    assert gate.call("search", query="nothing")["results"] == []


def test_page_comes_back_as_visible_text_within_the_limit(gate, server):
    page = gate.call("fetch_page", url=f"{server.url}/?q=article")
    assert (page["title"], page["text"], page["truncated"]) == ("T", "Seen", False)
    page = gate.call("fetch_page", url="/?q=long")
    assert (len(page["text"]), page["truncated"]) == (50_000, True)


def test_refused_request_sends_nothing(gate, server):
    assert gate.call("search", query="password=" + "zebra1234")["status"] == "refused_secret"
    assert gate.call("fetch_page", url="/zebra/" + "0a" * 20)["status"] == "refused_encoded"
    assert gate.call("search", query=["zebra"])["status"] == "bad_request"
    assert not any("zebra" in request.path for request in server.requests)


def test_request_has_at_most_64_kib(gate):
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    body = b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}'.ljust(64 << 10)
    assert urllib.request.urlopen(urllib.request.Request(gate.url, body, headers)).status == 200
    with pytest.raises(urllib.error.HTTPError, match="413"):
        urllib.request.urlopen(urllib.request.Request(gate.url, body + b" ", headers))


def test_behind_the_broker_neither_query_nor_result_is_logged(gate, service):
    lab, tools = service.admit("lab"), [{"name": "search", "tags": ["reads_untrusted"]}]
    assert lab.post("/tool-servers", {"name": "web", "kind": "mcp", "url": gate.url, "tools": tools})["status_only"]
    gate.call("search", query="otter")  # the browser starts now, and not within the broker's time limit
    with lab.run(task="Search.", tools=["web.search"]) as run:
        answer = run.call("web.search", {"query": "wombat"})["structuredContent"]
    assert answer["results"][0]["snippet"] == "About wombat"
    logged = json.dumps(lab.get(f"/runs/{run.id}/transcript")) + service.output.read_text() + gate.log.read_text()
    assert "web.search" in logged and answer["request_id"] in logged
    assert "wombat" not in logged and "Title 0" not in logged


def test_browser_that_dies_during_a_search_is_replaced(gate):
    assert len(gate.call("search", query="fatal")["results"]) == 10


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_client_notices_neither_a_dead_browser_nor_a_dead_driver(gate, mode):
    async def main():
        async with Client(gate.url, mode=mode) as client:
            first = await client.call_tool("search", {"query": "tea"})
            gate.children()[mode == "auto"].kill()
            return first, await client.call_tool("search", {"query": "tea"})

    first, second = asyncio.run(main())
    assert first.structured_content["results"] == second.structured_content["results"]


def test_restart_keeps_client_and_sign_in_and_leaves_no_query_anywhere(gate):
    async def main():
        async with Client(gate.url, mode="legacy") as client:
            await client.call_tool("fetch_page", {"url": "/?q=set"})
            found = await client.call_tool("search", {"query": "quokkaberry"})
            await client.call_tool("quokkaberry", {"query": {"quokkaberry": 1}})
            gate.stop()
            records = [json.loads(line) for line in gate.log.read_text().splitlines()[1:]]
            files = [path.read_bytes() for path in gate.folder.rglob("*") if path.is_file()]
            gate.start()
            return found.structured_content, records, files, await client.call_tool("fetch_page", {"url": "/?q=who"})

    found, records, files, who = asyncio.run(main())
    assert who.structured_content["text"] == "user=ada"
    assert {key: found[key] for key in ("request_id", "status", "ts")} in records
    assert {tuple(record) for record in records} == {("request_id", "status", "ts")}
    assert not any(
        "quokkaberry".encode(encoding) in content for content in files for encoding in ("ascii", "utf-16-le")
    )
    gate.call("fetch_page", url="/?q=unset")
    assert gate.call("fetch_page", url="/?q=who")["text"] == "nobody"


@pytest.mark.parametrize(
    ("headers", "status"), [({"Host": "other.test"}, 421), ({"Origin": "https://other.test"}, 403)]
)
def test_without_a_token_only_local_callers_are_served(gate, headers, status):
    with pytest.raises(urllib.error.HTTPError) as caught:
        urllib.request.urlopen(urllib.request.Request(gate.url, b"{}", headers))
    assert caught.value.code == status
