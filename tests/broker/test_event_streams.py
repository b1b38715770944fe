"""MCP servers that answer with event streams."""

import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from airlock_core.errors import Unreachable
from airlock_core.http import outbound
from broker.calls.scrubbing import Scrubber
from broker.tools.credentials import Credential
from broker.tools.setups import ReadyTool, Upstream
from broker.upstreams import http_api, mcp_http
from broker.upstreams.event_stream import EventStream

LINES = [
    *("\ufeffdata: one", "", ": a comment", "id: 7", "retry: 250", "data:", ""),
    *("event: other", "data: no", "", "event: message", "data:two", "data", "data:  three", "", "id: 8", "data: cut"),
]
STREAM = {"Content-Type": "text/event-stream"}


@given(st.sampled_from(["\n", "\r", "\r\n"]), st.lists(st.integers(0, 160)))
def test_stream_reads_the_same_with_any_line_end_wherever_it_is_cut(end, cuts):
    whole, stream, edges = end.join(LINES).encode(), EventStream(), [0, *sorted(cuts), None]
    messages = [data for start, stop in pairwise(edges) for data in stream.feed(whole[start:stop])]
    assert (messages, stream.last_id, stream.retry_seconds) == ([b"one", b"two\n\n three"], "7", 0.25)


@pytest.fixture
def call(upstream, monkeypatch):
    monkeypatch.setenv("AIRLOCK_ALLOW_PRIVATE_UPSTREAMS", "127.0.0.1")
    server = Upstream("up", "mcp", upstream.url, Credential(), Scrubber([]), session={"Mcp-Session-Id": "s"})
    tool = ReadyTool("up.slow", server, {"name": "slow"}, None, frozenset(), 0, False)
    return lambda seconds=30: outbound.run(mcp_http.call(tool, {}, seconds))


def event(number, **message):
    return f"id: {number}\nretry: 0\ndata: {json.dumps(message) if message else ''}\n\n".encode()


def test_stream_that_the_server_ends_early_is_resumed_and_its_ping_answered(upstream, call):
    def answer(request):
        after = request.headers.get("Last-Event-ID")
        if after == "2":
            return 200, STREAM, event(3, id=json.loads(upstream.seen[0].body)["id"], result={"content": []})
        if after == "1":
            return 200, STREAM, event(2, id="p", method="ping")
        return (200, STREAM, event(1)) if b"tools/call" in request.body else (202, {}, b"")

    upstream.answer = answer
    assert call() == {"content": []}
    assert [request.command for request in upstream.seen] == ["POST", "GET", "POST", "GET"]
    assert json.loads(upstream.seen[2].body) == {"jsonrpc": "2.0", "id": "p", "result": {}}
    assert {request.headers["Mcp-Session-Id"] for request in upstream.seen} == {"s"}


@pytest.mark.parametrize(("later", "code"), [((404, {}, b""), "malformed-reply"), ((200, STREAM, event(1)), "timeout")])
def test_stream_that_cannot_be_resumed_fails_and_the_call_is_not_sent_again(upstream, call, later, code):
    upstream.answer = lambda request: later if request.command == "GET" else (200, STREAM, event(1))
    with pytest.raises(Unreachable) as failure:
        call(0.5 if code == "timeout" else 30)
    assert failure.value.code == code and sum(b"tools/call" in request.body for request in upstream.seen) == 1


@pytest.mark.parametrize("charset", ["punycode", "undefined", "no-such", "utf-8\0"])
def test_reply_in_what_is_no_character_set_is_read_as_utf_8(charset):
    result = http_api._as_result(outbound.Reply(200, "text/plain", "é-a".encode(), charset))
    assert result["content"] == [{"type": "text", "text": "é-a"}]
