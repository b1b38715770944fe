"""Calls through a running service, to real tool servers."""

import base64
import hmac
import json
import secrets
import sqlite3
import urllib.parse
import urllib.request
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import jwt
import psycopg
import pytest

from airlock_core.client import Client, Held, Refused
from tests.servers import eventually
from tests.tool_servers import http_server

SECRET = f'pl4nted/{secrets.token_hex(8)}+s3cret="x'
TOOLS = [
    {"name": "echo", "method": "POST", "path": "/echo", "tags": []},
    {
        "name": "item",
        "method": "GET",
        "path": "/items/{id}",
        "tags": [],
        "input_schema": {"properties": {"id": {"type": "string"}}},
    },
    {"name": "read", "method": "GET", "path": "/read", "tags": ["reads_untrusted"]},
    {"name": "send", "method": "POST", "path": "/send", "tags": ["writes_external"]},
]


@pytest.fixture
def lab(service, upstream):
    lab = service.admit("lab")
    credential = {"header": "Authorization", "value": f"Bearer {SECRET}"}
    lab.post(
        "/tool-servers", {"name": "api", "kind": "http", "url": upstream.url, "credential": credential, "tools": TOOLS}
    )
    return lab


def post_call(url, token, tool, arguments=None, key=None):
    """Its status and its body."""
    headers = {"Authorization": f"Bearer {token}", **({"Idempotency-Key": key} if key else {})}
    request = urllib.request.Request(
        f"{url}/api/v1/calls", json.dumps({"tool": tool, "arguments": arguments}).encode(), headers
    )
    try:
        response = urllib.request.urlopen(request, timeout=60)
    except urllib.error.HTTPError as error:
        response = error
    return response.status, json.load(response)


def kinds_of(lab, run):
    return [entry["kind"] for entry in lab.get(f"/logs/{lab.slug}/runs/{run.id}")["results"]]


def test_call_is_logged_before_it_is_forwarded_with_the_credential(lab, upstream):
    with lab.run(task="Echo.", tools=["api.*"]) as run:
        upstream.answer = lambda request: {"logged": kinds_of(lab, run), "got": json.loads(request.body)}
        assert run.call("api.echo", {"text": "hi"}) == {"logged": ["run.registered", "call"], "got": {"text": "hi"}}
    assert upstream.seen[0].headers["Authorization"] == f"Bearer {SECRET}"
    assert kinds_of(lab, run)[:4] == ["run.registered", "call", "result", "run.finished"]


def test_what_real_tools_emit_passes_and_is_logged(lab, upstream):
    awkward = {"nul": "a\0b", "surrogate": "\ud800", "big": 2**70, "nan": float("nan")}
    upstream.answer = lambda request: json.loads(request.body)
    with lab.run(task="\0\udc00", tools=["api.*"]) as run:
        assert run.call("api.echo", awkward) == {**awkward, "nan": "NaN"}
    assert lab.get(f"/runs/{run.id}/transcript")["steps"][1]["arguments"]["big"] == 2**70


def test_arguments_stay_in_their_place_in_the_url(lab, upstream):
    with lab.run(task="Look.", tools=["api.*"]) as run:
        run.call("api.item", {"id": "a/b?c#d", "q": "x&y=z"})
        for bad, code in (("..", "bad-input"), (7, "invalid-arguments")):
            with pytest.raises(Refused) as refused:
                run.call("api.item", {"id": bad})
            assert refused.value.code == code
    assert [request.path for request in upstream.seen] == ["/items/a%2Fb%3Fc%23d?q=x%26y%3Dz"]


def test_token_is_a_jwt_that_the_published_keys_check(service, lab):
    with pytest.raises(ZeroDivisionError), lab.run(task="Fail.") as run:
        key = jwt.PyJWKClient(f"{service.url}/.well-known/jwks.json").get_signing_key_from_jwt(run.token)
        assert jwt.decode(run.token, key, ["EdDSA"])["sub"] == run.id
        assert Client(service.url, run.token).post(f"/runs/{run.id}/token")["token"]
        assert (
            post_call(service.url, run.token[:-6] + "AAAAAA", "api.echo")[0]
            == post_call(service.url, lab.api_key, "api.echo")[0]
            == 401
        )
        raise ZeroDivisionError
    assert lab.get(f"/runs/{run.id}")["state"] == "failed"
    assert post_call(service.nodes[1].url, run.token, "api.echo")[1]["code"] == "run-not-live"


def test_200_concurrent_calls_on_a_budget_of_50_reach_the_upstream_50_times(service, lab, upstream):
    with lab.run(task="Spend.", tools=["api.*"], budget={"calls": 50}) as run, ThreadPoolExecutor(200) as pool:
        answers = list(pool.map(lambda n: post_call(service.nodes[n % 2].url, run.token, "api.echo"), range(200)))
    assert Counter((status, body.get("code")) for status, body in answers) == {
        (200, None): 50,
        (403, "budget-spent"): 150,
    }
    assert len(upstream.seen) == 50


def test_repeated_idempotency_key_never_forwards_twice(service, lab, upstream):
    with lab.run(task="Once.", tools=["api.*"]) as run, ThreadPoolExecutor(16) as pool:
        answers = list(
            pool.map(lambda n: post_call(service.nodes[n % 2].url, run.token, "api.echo", key="k"), range(16))
        )
        assert post_call(service.url, run.token, "api.echo", {"other": 1}, key="k")[0] == 422
    assert answers == [answers[0]] * 16 and answers[0][0] == 200 and len(upstream.seen) == 1


def test_approval_covers_exactly_those_arguments_once_and_is_announced(service, lab, upstream):
    with http_server() as receiver, lab.run(task="Send.", tools=["api.*"]) as run:
        signing_secret = base64.b64decode(lab.post("/webhooks", {"url": receiver.url})["secret"].removeprefix("whsec_"))
        run.call("api.read")
        with pytest.raises(Held) as held:
            run.call("api.send", {"to": "a"})
        call = held.value.call_id
        with pytest.raises(Refused, match="not an API key"):
            Client(service.url, run.token).post(f"/calls/{call}/approve")
        assert [item["id"] for item in lab.get("/calls", state="held")["results"]] == [call]
        assert (lab.get(f"/calls/{call}")["arguments"], len(upstream.seen)) == ({"to": "a"}, 1)
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(run.wait, call)
            lab.post(f"/calls/{call}/approve", {"reason": "Fine."})
            assert waiting.result() == {"ok": True}
        with pytest.raises(Refused, match="not waiting"):
            lab.post(f"/calls/{call}/approve")
        status, again = post_call(service.url, run.token, "api.send", {"to": "a"})
        lab.post(f"/calls/{again['id']}/reject", {"reason": "Once is enough."})
        with pytest.raises(Refused, match="Once is enough"):
            run.wait(again["id"])
        hook = eventually(lambda: [request for request in receiver.seen if call.encode() in request.body])[0]
    assert (status, [request.body for request in upstream.seen[1:]]) == (202, [b'{"to": "a"}'])
    signed = f"{hook.headers['webhook-id']}.{hook.headers['webhook-timestamp']}.".encode() + hook.body
    assert (
        hook.headers["webhook-signature"]
        == "v1," + base64.b64encode(hmac.digest(signing_secret, signed, "sha256")).decode()
    )


def endless(request):
    request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
    while True:
        request.wfile.write(b"x" * 65536)


@pytest.mark.parametrize(
    ("misbehave", "code"),
    [
        (lambda request: None, "unreachable"),
        (lambda request: request.wfile.write(b"no HTTP at all\r\n\r\n") and None, "unreachable"),
        (lambda request: (200, {}, b'{"cut off'), "malformed-reply"),
        (lambda request: (307, {"Location": request.server.url + "/elsewhere"}, b""), "unreachable"),
        (endless, "reply-too-large"),
    ],
)
def test_upstream_that_misbehaves_gives_a_clear_logged_error(service, lab, upstream, misbehave, code):
    upstream.answer = misbehave
    with lab.run(task="Try.", tools=["api.*"]) as run:
        status, problem = post_call(service.url, run.token, "api.read")
    assert (status, problem["code"], len(upstream.seen)) == (502, code, 1)
    assert lab.get(f"/runs/{run.id}/transcript")["steps"][-1]["text"] == problem["detail"]


def test_upstream_that_hangs_holds_up_no_other_run(service, lab, upstream):
    upstream.answer = lambda request: upstream.closing.wait() and None if request.path == "/read" else {"ok": True}
    with (
        lab.run(task="Hang.", tools=["api.*"]) as stuck,
        lab.run(task="Go.", tools=["api.*"]) as run,
        ThreadPoolExecutor(40) as pool,
    ):
        hanging = [pool.submit(post_call, service.url, stuck.token, "api.read") for _ in range(40)]
        eventually(lambda: len(upstream.seen) == 40)
        assert run.call("api.echo") == {"ok": True} and not all(call.done() for call in hanging)
        assert {call.result()[1]["code"] for call in hanging} == {"timeout"}


def test_planted_secret_is_found_nowhere(service, lab, upstream):
    def echo(request):
        sent = request.headers["Authorization"]
        forms = [
            sent,
            base64.b64encode(b"x" + sent.encode()).decode(),
            urllib.parse.quote(sent, safe=""),
            json.dumps(sent),
        ]
        return (500, {}, sent.encode()) if request.path == "/send" else {sent: forms, "old": SECRET}

    upstream.answer, shown = echo, []
    with lab.run(task="Leak.", tools=["api.*"]) as run:
        shown += [run.call("api.echo"), run.call("api.send")]
        lab.put("/tool-servers/api/credential", {"header": "Authorization", "value": "rotated-secret-value"})
        shown.append(run.call("api.echo"))
    with pytest.raises(Refused) as refused:
        lab.put("/tool-servers/api/credential", {"header": "Authorization", "value": f"{SECRET}\n\0x"})
    shown += [
        refused.value.document,
        lab.get("/tool-servers"),
        lab.get(f"/runs/{run.id}/transcript"),
        service.output.read_text(),
    ]
    assert upstream.seen[-1].headers["Authorization"] == "rotated-secret-value"
    everything = json.dumps(shown).encode() + stored_bytes(service)
    assert b"[secret removed]" in everything
    for planted in (
        SECRET[8:24],
        "rotated-secret",
        base64.b64encode(f"xBearer {SECRET}".encode()).decode()[20:40],
        lab.api_key,
        run.token,
    ):
        assert planted.encode() not in everything


def stored_bytes(service):
    if not service.env["DATABASE_URL"]:
        return b"".join(path.read_bytes() for path in service.home.glob("airlock.sqlite3*"))
    with psycopg.connect(service.env["DATABASE_URL"]) as connection:
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        return repr([connection.execute(f"SELECT * FROM {table}").fetchall() for (table,) in tables]).encode()


def test_oauth_token_is_fetched_once_sent_and_removed_from_results(service, upstream):
    lab, token = service.admit("lab"), {"access_token": "short-lived-token", "expires_in": 3600}
    with http_server(lambda request: token) as issuer:
        credential = {"token_url": issuer.url, "client_id": "me", "client_secret": "client-secret", "scope": "read"}
        lab.post(
            "/tool-servers",
            {"name": "api", "kind": "http", "url": upstream.url, "credential": credential, "tools": TOOLS},
        )
        upstream.answer = lambda request: request.headers["Authorization"]
        with lab.run(task="Use it.", tools=["api.*"]) as run:
            assert [run.call("api.echo") for _ in range(2)] == ["Bearer [secret removed]"] * 2
    assert [request.body for request in issuer.seen] == [b"grant_type=client_credentials&scope=read"]
    assert upstream.seen[0].headers["Authorization"] == "Bearer short-lived-token"


def test_tools_are_read_from_an_openapi_document(service, upstream):
    pet = {
        "type": "object",
        "required": ["name"],
        "properties": {"name": {"type": "string"}, "friend": {"$ref": "#/components/schemas/Pet"}},
    }
    operation = {
        "operationId": "update pet",
        "parameters": [{"name": "id", "in": "path", "schema": {"type": "integer"}}, {"name": "dry", "in": "query"}],
        "requestBody": {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Pet"}}}},
    }
    document = {
        "openapi": "3.0.3",
        "paths": {"/pets/{id}": {"put": operation}},
        "components": {"schemas": {"Pet": pet}},
    }
    lab, upstream.answer = service.admit("lab"), lambda request: document
    server = lab.post(
        "/tool-servers", {"name": "zoo", "kind": "http", "url": f"{upstream.url}/v2", "openapi": upstream.url}
    )
    assert [(tool["name"], tool["tags"], tool["suggested_tags"]) for tool in server["tools"]] == [
        ("update_pet", None, ["writes_external"])
    ]
    with lab.run(task="Rename.", tools=["zoo.*"]) as run:
        with pytest.raises(Refused, match="name"):
            run.call("zoo.update_pet", {"id": 3})
        run.call("zoo.update_pet", {"id": 3, "dry": True, "name": "Rex"})
    sent = upstream.seen[-1]
    assert (sent.command, sent.path, json.loads(sent.body)) == ("PUT", "/v2/pets/3?dry=true", {"name": "Rex"})


def test_erased_runs_key_is_gone_from_the_databases_files(service, lab):
    with lab.run(task="Private.") as run:
        pass
    if url := service.env["DATABASE_URL"]:
        with psycopg.connect(url) as connection:
            (key,) = connection.execute("SELECT sealed_key FROM evidence_run WHERE id = %s", [run.id]).fetchone()
        key = repr(key)[2:-1].encode()
    else:
        with closing(sqlite3.connect(service.home / "airlock.sqlite3")) as connection:
            (key,) = connection.execute("SELECT sealed_key FROM evidence_run WHERE id = ?", [run.id]).fetchone()
    assert key in stored_bytes(service)
    lab.post(f"/runs/{run.id}/erase")
    assert key not in stored_bytes(service)


def test_call_does_not_outlast_its_runs_seconds(service, lab, upstream):
    upstream.answer = lambda request: upstream.closing.wait() and None
    with lab.run(task="Hang.", tools=["api.*"], budget={"seconds": 3}) as run:
        first, second = (post_call(service.url, run.token, "api.echo")[1] for _ in range(2))
    assert "within 8 seconds" not in first["detail"] and second["code"] == "budget-spent"
