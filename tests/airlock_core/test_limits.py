"""The service's limits, each just past its edge. Where that edge is costly to reach, the test lowers it."""

import asyncio
import http.client
import json

import pytest
from click.testing import CliRunner
from django.utils.module_loading import import_string
from mcp_types.version import LATEST_MODERN_VERSION

from airlock_core.api.media import MAX_UPLOAD_BYTES
from airlock_core.cli import main
from airlock_core.errors import BadInput, TooLarge
from airlock_core.http.model_client import ModelClient, ModelFailed
from broker.calls import placing
from broker.gateway.mcp_server import MAX_CALL_BYTES
from broker.models import CallState
from broker.runs.tokens import Identity
from evidence.formats.headers import encode
from evidence.formats.notes import Note, SigningKey
from tests.traces import END, START, hijacked
from tests.world import HIJACKED, as_lines

RULE = {"name": "r", "effect": "allow"}
SERVER = {"kind": "http", "url": "http://127.0.0.1:9", "tools": [{"name": "t", "path": "/"}]}


@pytest.mark.parametrize(
    ("method", "path", "body", "complaint"),
    [
        ("POST", "/runs", {"labels": {"k" * 65: ""}}, "1 to 64"),
        ("POST", "/runs", {"job": {"id": "j" * 1025}}, "1024"),
        ("POST", "/runs", {"tools": ["a.b"] * 2001}, "2000"),
        ("PUT", "/policy", {"rules": [{**RULE, "when": "true"}] * 201}, "200"),
        ("PUT", "/policy", {"rules": [{**RULE, "when": "t" * 4001}]}, "4000"),
        ("PUT", "/policy", {"rules": [{**RULE, "when": "true" + " || true" * 201}]}, "200 operators"),
        ("PUT", "/policy", {"rules": [{**RULE, "when": " || ".join(["tags.all(t, true)"] * 7)}]}, "6 loops"),
        ("PUT", "/policy", {"rules": [{**RULE, "when": "(" * 25 + "true" + ")" * 25}]}, "24 levels"),
        ("POST", "/policy/replay", {"rules": [], "runs": 5001}, "5000"),
        ("POST", "/tool-servers", {**SERVER, "name": "s", "tools": SERVER["tools"] * 2001}, "2000"),
        ("POST", "/tool-servers", {**SERVER, "name": "s", "credential": {"header": "K", "value": "v" * 8193}}, "8192"),
        ("PUT", "/tool-tags", {"tools": [{"name": "t"}] * 10_001}, "10000"),
        ("PUT", "/standing-campaign", {"event_types": [HIJACKED], "canaries": 10_001}, "10000"),
        ("POST", "/exemptions", {"provider": "cloud", "jobs": ["j"] * 2001, "reason": "r"}, "2000"),
        ("POST", "/explanations", {"provider": "cloud", "job": "j", "reason": "r" * 4001}, "4000"),
    ],
    ids=range(15),
)
def test_body_past_a_limit_is_refused_with_that_limit(world, method, path, body, complaint):
    assert complaint in world.lab.send(method, path, body, expect=400)["detail"]


@pytest.mark.parametrize(
    ("limit", "add"),
    [
        (
            "airlock_core.http.webhooks.MAX_WEBHOOKS",
            lambda w, n: w.lab.request("POST", "/webhooks", {"url": SERVER["url"]}),
        ),
        (
            "broker.tools.registry.MAX_SERVERS",
            lambda w, n: w.lab.request("POST", "/tool-servers", {**SERVER, "name": f"s{n}"}),
        ),
        (
            "evidence.witnesses.cosignatures.MAX_WITNESSES_A_PARTY",
            lambda w, n: w.auditor.request("POST", "/logs/acme/witnesses", witness(n)),
        ),
        ("audit.reports.issuing.MAX_VERSIONS", lambda w, n: w.auditor.request("POST", f"/audits/{w.audit}/reports")),
    ],
)
def test_one_more_than_an_organisation_may_have_is_refused(world, monkeypatch, limit, add):
    world.audit = world.open_audit(ready=False)
    monkeypatch.setattr(limit, 2)
    assert [add(world, n).value.get("code") for n in range(3)] == [None, None, "too-many"]


def witness(number):
    return {"key": SigningKey.generate(f"w{number}").verifier.as_witness, "url": ""}


def test_run_has_a_limit_on_nesting_and_on_open_holds(world, monkeypatch):
    world.add_tools(untagged=None)
    run = world.start_run()
    for _ in range(7):
        run = world.start_run(parent=run["id"])
    assert world.lab.post("/runs", {"parent": run["id"]}, expect=400)["code"] == "too-deep"
    monkeypatch.setattr("broker.calls.admission.MAX_OPEN_HOLDS", 2)
    assert [world.call(run, "office.untagged", {"n": n}).code for n in range(4)] == [
        "",
        "held",
        "held",
        "too-many-holds",
    ]


def test_canaries_have_limits(world, monkeypatch):
    monkeypatch.setattr("calibration.canaries.own_sets.MAX_SET_SIZE", 1)
    world.auditor.upload("/canary-sets", as_lines([hijacked(), hijacked()]), name="n", event_type=HIJACKED, expect=413)
    monkeypatch.setattr("calibration.canaries.campaigns.MAX_CANARIES", 100)
    world.auditor.post("/audits", {"lab": "acme", "start": START, "end": END}, expect=413)
    assert not world.lab.log.entries.filter(kind="audit.opened").exists()


def test_page_and_idempotency_key_have_limits(world, monkeypatch):
    world.import_clean(3)
    monkeypatch.setattr("airlock_core.api.paging.MAX_PAGE", 2)
    assert len(world.lab.get("/runs?limit=99")["results"]) == 2
    assert "255" in world.lab.request("POST", "/runs", {}, {"Idempotency-Key": "k" * 256}).value["detail"]


def test_huge_upload_is_refused_before_it_is_sent_and_a_huge_call_is_not_logged(service):
    lab = service.admit("lab")
    token = lab.post("/runs")["token"]
    call = json.dumps({"tool": "a.b", "arguments": {"text": "x" * MAX_CALL_BYTES}})
    for path, key, body, length in (
        ("traces", lab.api_key, "", MAX_UPLOAD_BYTES + 1),
        ("calls", token, call, len(call)),
    ):
        connection = http.client.HTTPConnection("127.0.0.1", service.nodes[0].port, timeout=30)
        connection.request(
            "POST", f"/api/v1/{path}", body, {"Authorization": f"Bearer {key}", "Content-Length": str(length)}
        )
        assert json.load(connection.getresponse())["code"] == "too-large"
    assert lab.get("/calls")["results"] == []


@pytest.mark.parametrize(
    ("name", "stated"),
    [
        ("airlock_core.api.media.MAX_UPLOAD_BYTES", 2 << 30),
        ("airlock_core.api.paging.MAX_PAGE", 1000),
        ("airlock_core.http.outbound.MAX_REPLY_BYTES", 16 << 20),
        ("airlock_core.http.webhooks.MAX_WEBHOOKS", 20),
        ("airlock_core.settings.AIRLOCK_RATE_LIMIT", 1000),
        ("airlock_core.settings.AIRLOCK_UPSTREAM_SECONDS", 60),
        ("audit.reports.issuing.MAX_VERSIONS", 1000),
        ("broker.calls.admission.MAX_OPEN_HOLDS", 200),
        ("broker.calls.placing.MAX_WAIT_SECONDS", 300),
        ("broker.gateway.mcp_server.MAX_CALL_BYTES", 8 << 20),
        ("broker.tools.registry.MAX_SERVERS", 500),
        ("evidence.witnesses.cosignatures.MAX_WITNESSES_A_PARTY", 10),
    ],
)
def test_limit_that_a_test_lowers_or_reads_is_the_stated_one(name, stated):
    assert import_string(name) == stated


def test_wait_for_a_held_call_has_a_limit(monkeypatch):
    async def held(query):
        return CallState.HELD

    async def collected(*write):
        return "still held"

    for name, value in {"MAX_WAIT_SECONDS": 0.05, "read": held, "commit": collected}.items():
        monkeypatch.setattr(placing, name, value)
    following = placing.follow_call(Identity("run", 1, 1, 0), "call", wait=10**9)
    assert asyncio.run(asyncio.wait_for(following, 60)) == "still held"


def test_tags_of_a_lab_have_a_limit_over_all_requests(world, monkeypatch):
    monkeypatch.setattr("evidence.runs.tagging.MAX_TAGGED_TOOLS", 1)
    world.lab.put("/tool-tags", {"tools": [{"name": "a", "tags": []}]})
    world.lab.put("/tool-tags", {"tools": [{"name": "b", "tags": []}]}, expect=413)


@pytest.mark.parametrize(("a_page", "complaint"), [(2001, "2,000 tools"), (0, "100 pages")])
def test_mcp_server_with_too_long_a_list_of_tools_is_refused(world, upstream, a_page, complaint):
    tools = [{"name": f"t{number}", "inputSchema": {"type": "object"}} for number in range(a_page)]
    result = {"supportedVersions": [LATEST_MODERN_VERSION], "tools": tools, "nextCursor": None if tools else "more"}
    upstream.answer = lambda request: {"id": json.loads(request.body)["id"], "result": result}
    answer = world.lab.request("POST", "/tool-servers", {"name": "s", "kind": "mcp", "url": upstream.url})
    assert complaint in answer.value["detail"] and world.lab.get("/tool-servers")["results"] == []


@pytest.mark.parametrize(
    ("command", "mebibytes"),
    [(("log", "receipt", "--key", "k"), 256), (("traces", "tags"), 16)],
)
def test_file_past_its_limit_is_refused(tmp_path, command, mebibytes):
    with (file := tmp_path / "large.json").open("wb") as stream:
        stream.truncate((mebibytes << 20) + 1)
    done = CliRunner().invoke(main, [*command, str(file)])
    assert done.exit_code == 2 and f"{mebibytes} MiB" in done.output


def test_signed_note_and_log_header_have_limits():
    key = SigningKey.generate("log")
    assert Note.parse(key.sign_note("x" * 60_000 + "\n"))
    with pytest.raises(BadInput):
        Note.parse(key.sign_note("x" * (64 << 10) + "\n"))
    with pytest.raises(TooLarge, match="4 MiB"):
        encode({"facts": {"text": "x" * (4 << 20)}})


def test_models_answer_has_a_limit(upstream):
    upstream.answer = lambda request: "x" * (4 << 20)
    with pytest.raises(ModelFailed, match="4 MiB"):
        ModelClient(upstream.url, "m").chat([])
