"""A lab on a real service, with a provider of each kind that leads to one mock."""

import json
import urllib.error
import urllib.request
from dataclasses import dataclass

from airlock_core.client import Client

KEY = "sk-live-0123456789abcdefghij"
ALLOW = {"name": "all", "effect": "allow", "when": "true"}
ROUTES = {"chat": "chat/completions", "responses": "responses", "messages": "messages"}
SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}
TOOLS = {
    "chat": [{"type": "function", "function": {"name": "bash", "parameters": SCHEMA}}],
    "responses": [{"type": "function", "name": "bash", "parameters": SCHEMA}],
    "messages": [{"name": "bash", "input_schema": SCHEMA}],
}


@dataclass
class Got:
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def events(self):
        lines = (line.removeprefix("data:").strip() for line in self.body.decode().splitlines() if line[:5] == "data:")
        return [json.loads(line) for line in lines if line != "[DONE]"]


def sse(*events):
    return b"".join(b"data: %s\n\n" % (e if isinstance(e, bytes) else json.dumps(e).encode()) for e in events)


def streaming(request, *parts):
    """Answer with a stream. A part is bytes to send, or a function to call before going on."""
    request.send_response(200)
    request.send_header("Content-Type", "text/event-stream")
    request.end_headers()
    for part in parts:
        part() if callable(part) else request.wfile.write(part)


def chunk(text=None, finish=None):
    return {"choices": [{"index": 0, "delta": {"content": text} if text else {}, "finish_reason": finish}]}


def completion(text="Hello.", **usage):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    return {"id": "c1", "choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 5, **usage}}


class Lab:
    def __init__(self, service, model_url, prices=None):
        self.client = service.admit("lab")
        for name, url, credential in (
            ("openai", f"{model_url}/v1", {"header": "Authorization", "value": f"Bearer {KEY}"}),
            ("anthropic", model_url, {"header": "x-api-key", "value": KEY}),
        ):
            provider = {"name": name, "kind": name, "url": url, "credential": credential, "prices": prices or {}}
            self.client.post("/model-providers", provider)

    def rule(self, effect, when):
        self.client.put("/policy", {"rules": [ALLOW, {"name": "house-rule", "effect": effect, "when": when}]})

    def start(self, **terms):
        return Agent(self.client, self.client.post("/runs", {"models": ["openai/*", "anthropic/*"], **terms}))

    def held(self):
        return self.client.get("/calls", state="held")["results"]

    @property
    def only_run(self):
        (run,) = self.client.get("/runs")["results"]
        return Agent(self.client, {**run, "token": "none"})


class Agent:
    def __init__(self, lab, registered):
        self.lab, self.id, self.token, self.url = lab, registered["id"], registered["token"], lab.url
        self.client = Client(lab.url, self.token)

    def open(self, path, body=None, headers=None):
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        given = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json", **(headers or {})}
        try:
            return urllib.request.urlopen(urllib.request.Request(f"{self.url}/models/{path}", data, given), timeout=90)
        except urllib.error.HTTPError as refusal:
            return refusal

    def send(self, path, body=None, headers=None):
        with self.open(path, body, headers) as response:
            return Got(response.status, response.headers, response.read())

    def ask(self, protocol="chat", conversation="Hi.", *, read=True, **fields):
        items = [{"role": "user", "content": conversation}] if isinstance(conversation, str) else conversation
        body = {"model": "m1", "input" if protocol == "responses" else "messages": items, **fields}
        path = f"{'anthropic' if protocol == 'messages' else 'openai'}/v1/{ROUTES[protocol]}"
        return (self.send if read else self.open)(path, body)

    @property
    def about(self):
        return self.lab.get(f"/runs/{self.id}")

    @property
    def transcript(self):
        return self.lab.get(f"/runs/{self.id}/transcript")

    @property
    def outline(self):
        def line(step):
            if step["type"] == "call":
                return f"{'blocked' if step['blocked'] else 'call'}: {step['tool']} {json.dumps(step['arguments'])}"
            return f"{step.get('role', 'result')}: {step['text']}"

        return list(map(line, self.transcript["steps"]))
