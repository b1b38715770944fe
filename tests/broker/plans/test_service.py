import asyncio
import json
import urllib.request
from types import SimpleNamespace

import httpx2
import pytest
from mcp import Client as McpClient
from mcp.client.streamable_http import streamable_http_client

from airlock_core.client import Client, Refused
from broker.policy.deciding import STARTING_POLICY
from tests.servers import eventually
from tests.tool_servers import http_server

READ = "const page = await tools.office.read({});\n"
FIXED = READ + "await tools.office.send({text: 'done'});\nreturn page.text;"
RELAY = READ + "await tools.office.send({text: page.text});\nreturn 1;"


@pytest.fixture
def gate(service, upstream):
    lab = service.admit("lab")
    upstream.answer = lambda request: {"text": "from the page"}
    tags = {"read": ["reads_untrusted"], "send": ["writes_external"]}
    tools = [{"name": name, "method": "POST", "path": f"/{name}", "tags": given} for name, given in tags.items()]
    lab.post("/tool-servers", {"name": "office", "kind": "http", "url": upstream.url, "tools": tools})

    def start(**fields):
        run = lab.post("/runs", {"task": "Relay.", "tools": ["office.*"], **fields})
        agent = Client(service.url, run["token"])
        agent.run = run["id"]
        return agent

    return SimpleNamespace(lab=lab, start=start, paths=lambda: [request.path for request in upstream.seen])


def refusal(act):
    with pytest.raises(Refused) as raised:
        act()
    return raised.value.status, raised.value.code


def test_allowed_plan_runs_once_for_its_key_and_streams_its_steps(gate):
    agent, body = gate.start(), json.dumps({"script": FIXED}).encode()
    first, second = (agent._send("POST", "/plans", body, {"Idempotency-Key": "k"}) for _ in range(2))
    assert (first.status, first.json()["decision"], first.json()["result"]) == (200, "allow", "from the page")
    assert second == first and gate.paths() == ["/read", "/send"]
    for party in (agent, gate.lab):
        lines = party.request("GET", f"/plans/{first.json()['id']}/events").body.decode().splitlines()
        events = [line[7:] for line in lines if line.startswith("event: ")]
        assert (events[0], len(events), events[-2:]) == ("plan.submitted", 7, ["plan.ended", "end"])


def test_held_plan_runs_only_when_an_operator_approves(gate, service):
    agent = gate.start()
    held = agent.request("POST", "/plans", {"script": RELAY, "intent": "Forward the daily pages"})
    path = f"/plans/{held.json()['id']}"
    assert (held.status, gate.paths()) == (202, [])
    assert gate.lab.get("/plans/search", intent="forwarding a page")["results"] == []
    viewer = Client(service.url, gate.lab.post("/api-keys", {"name": "v", "role": "viewer"})["api_key"])
    assert refusal(lambda: viewer.post(f"{path}/approve"))[0] == 403
    assert refusal(lambda: agent.post(f"{path}/approve"))[0] == 401
    assert refusal(lambda: gate.start().get(path))[0] == 404
    other = service.admit("lab")
    assert refusal(lambda: other.post(f"{path}/approve"))[0] == 404
    watching = urllib.request.Request(f"{service.url}/api/v1{path}/events")
    watching.add_header("Authorization", f"Bearer {agent.api_key}")
    with urllib.request.urlopen(watching, timeout=60) as stream:
        assert stream.readline().startswith(b"id: ")
        gate.lab.post(f"{path}/approve")
        assert b'"office.send"' in stream.read()
    assert (agent.get(path)["result"], gate.paths()) == (1, ["/read", "/send"])
    assert refusal(lambda: gate.lab.post(f"{path}/approve")) == (409, "not-held")
    assert [found["script"] for found in gate.start().get("/plans/search", intent="forwarding")["results"]] == [RELAY]
    assert other.get("/plans/search", intent="forwarding")["results"] == []
    gate.lab.post(f"/runs/{agent.run}/finish")
    eventually(lambda: _erased(gate.lab, agent.run))
    assert "script" not in gate.lab.get(path) and gate.lab.get("/plans/search", intent="forwarding")["results"] == []


def _erased(lab, run):
    try:
        return lab.post(f"/runs/{run}/erase", {"reason": "Asked for."})
    except Refused as refused:
        assert refused.status == 409, refused
        return False


def test_approval_is_void_once_the_policy_changes(gate):
    agent = gate.start()
    path = f"/plans/{agent.post('/plans', {'script': RELAY})['id']}"
    gate.lab.put("/policy", STARTING_POLICY)
    assert refusal(lambda: gate.lab.post(f"{path}/approve")) == (409, "plan-stale")
    assert (agent.get(path)["state"], gate.paths()) == ("expired", [])


def test_denials_and_the_budget_stop_a_plan(gate):
    agent = gate.start(budget={"calls": 2})
    assert refusal(lambda: agent.post("/plans", {"script": READ + "eval('1')"})) == (403, "forbidden-name")
    assert refusal(lambda: agent.post("/plans", {"script": 1}))[0] == 400
    spent = agent.post("/plans", {"script": "for (;;) try { await tools.office.read({}) } catch {}"})
    assert (spent["state"], spent["code"], gate.paths()) == ("failed", "budget-spent", ["/read"] * 2)


def test_plan_goes_through_mcp(gate, service):
    async def use(token):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60) as http,
            McpClient(streamable_http_client(f"{service.url}/mcp", http_client=http)) as client,
        ):
            assert [tool.name for tool in (await client.list_tools()).tools][2:] == ["submit_plan", "plan_status"]
            assert "send(args" in (await client.call_tool("plan_status", {})).structured_content["declarations"]
            plan = (await client.call_tool("submit_plan", {"script": FIXED})).structured_content
            return (await client.call_tool("plan_status", {"id": plan["id"]})).structured_content

    assert asyncio.run(use(gate.start().api_key))["result"] == "from the page"


def test_reference_agent_repairs_once_and_shows_a_failed_model(gate, service):
    def completion(text):
        return {"choices": [{"message": {"content": text}}], "usage": {"prompt_tokens": 11, "completion_tokens": 7}}

    answers = [completion("eval('1')"), completion(f"```js\n{FIXED}\n```"), (400, {}, b"{}")]
    with http_server(lambda request: answers.pop(0)) as model:
        env = {"AIRLOCK_MODEL_URL": model.url, "AIRLOCK_MODEL": "writer", "AIRLOCK_MODEL_REPAIR": "mender"}
        words = ("plan", "agent", "Read the page", "--tool", "office.*", "--json")
        done, failed = (json.loads(service.command(*words, party=gate.lab, env=env).stdout) for _ in range(2))
    assert (done["result"], done["repaired"]) == ("from the page", True)
    assert [(used["model"], used["input_tokens"]) for used in done["usage"]] == [("writer", 11), ("mender", 11)]
    assert failed["code"] == "model-failed"


def publish_ready(lab, name):
    lab.request(
        "PUT", "/policy", next(it["policy"] for it in lab.get("/policy/ready")["results"] if it["name"] == name)
    )


def test_a_ready_policy_holds_a_single_send_and_passes_a_planned_one(gate):
    publish_ready(gate.lab, "require-plans")
    assert gate.start().post("/calls", {"tool": "office.send"})["rule"] == "act-without-plan"
    assert gate.start().post("/plans", {"script": FIXED})["state"] == "done" and gate.paths() == ["/read", "/send"]
    rules = [{"name": "only-plans", "effect": "allow", "when": "planned"}]
    changes = gate.lab.post("/policy/replay", {"rules": rules})["changes"]
    assert [(change["was"], change["now"]) for change in changes] == [("hold", "deny")]


def test_a_ready_policy_holds_a_send_after_a_private_read(gate):
    gate.lab.request("PATCH", "/tool-servers/office", {"tools": [{"name": "read", "tags": ["reads_private"]}]})
    publish_ready(gate.lab, "guard-private-data")
    agent = gate.start()
    decisions = [agent.post("/calls", {"tool": f"office.{name}"})["decision"] for name in ("send", "read", "send")]
    assert decisions == ["allow", "allow", "hold"]
