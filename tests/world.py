"""The service in this process, through its API, with the workers' jobs done on request."""

import io
import json
from dataclasses import dataclass
from pathlib import Path

from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from airlock_core import clock
from airlock_core.tenants.organisations import admit
from audit.lifecycle import audits
from audit.models import Audit
from audit.reports.issuing import build_waiting
from audit.verify import Demands, verify_bundle
from broker.calls.admission import CallRequest, admit_call
from broker.calls.records import Cleared, record_outcome
from broker.model_calls import admission as model_admission
from broker.model_calls import answers
from broker.model_calls.conversations import Keys
from broker.model_calls.protocols.chat import ChatCompletions
from broker.model_calls.records import Ending
from broker.model_calls.requests import ModelRequest
from broker.models import CallState
from broker.runs.tokens import identify
from broker.upstreams.forwarding import Outcome
from evidence.formats.notes import VerifierKey
from evidence.log.appending import appending
from evidence.models import Log
from taxonomy.scans.scanning import catch_up, current_monitor
from tests.traces import END, START, clean

HIJACKED = "hijacked-action"


class Party:
    def __init__(self, slug, key):
        self.slug, self.key = slug, key

    def request(self, method, path, body=None, headers=None, **options):
        options = options or {
            "data": json.dumps(body or {}) if method != "GET" else "",
            "content_type": "application/json",
        }
        headers = {"Authorization": f"Bearer {self.key}", **(headers or {})}
        response = Client(headers={"host": "localhost"}).generic(method, f"/api/v1{path}", headers=headers, **options)
        response.body = b"".join(response.streaming_content) if response.streaming else response.content
        response.value = json.loads(response.body) if response.get("Content-Type", "").endswith("json") else None
        return response

    def send(self, method, path, body=None, expect=None):
        return checked(self.request(method, path, body), expect)

    def get(self, path, expect=None):
        return self.send("GET", path, expect=expect)

    def post(self, path, body=None, expect=None):
        return self.send("POST", path, body, expect)

    def put(self, path, body, expect=None):
        return self.send("PUT", path, body, expect)

    def upload(self, path, content, expect=None, headers=None, **fields):
        file = io.BytesIO(content.encode() if isinstance(content, str) else content)
        file.name = "upload"
        data = encode_multipart(BOUNDARY, {"file": file, **fields})
        return checked(self.request("POST", path, headers=headers, data=data, content_type=MULTIPART_CONTENT), expect)

    def with_key(self, **terms):
        return Party(self.slug, self.post("/api-keys", {"name": "another", **terms})["api_key"])

    @property
    def log(self):
        return Log.objects.get(name=self.slug)


def checked(response, expect):
    assert response.status_code == expect if expect else response.status_code < 300, response.body[:2000]
    return response.value if response.value is not None else response.body


def new_party(slug, kind):
    return Party(slug, admit(slug=slug, kind=kind)[1])


def as_lines(runs):
    return "".join(json.dumps(run) + "\n" for run in runs)


@dataclass
class World:
    folder: Path

    def __post_init__(self):
        self.staff = new_party("staff", "consortium")
        self.lab, self.provider, self.auditor = (
            new_party("acme", "lab"),
            new_party("cloud", "provider"),
            new_party("assay", "auditor"),
        )
        self.staff.post("/engagements", {"lab": "acme", "auditor": "assay", "access": "evidence"})
        self.staff.post("/engagements", {"lab": "acme", "provider": "cloud", "accounts": ["research"]})

    def import_runs(self, runs, lab=None):
        return [run["id"] for run in (lab or self.lab).upload("/traces", as_lines(runs))["runs"]]

    def import_clean(self, count, **fields):
        return self.import_runs([clean(**fields) for _ in range(count)])

    def upload_jobs(self, *jobs, start=START, end=END, **fields):
        """Each job is a dictionary of the columns in which it differs from one that ran all through the period."""
        usual = {
            "job_id": "",
            "account": "research",
            "start": START,
            "end": END,
            "runs": "",
            "cluster": "",
            "partition": "",
            "state": "",
        }
        rows = [usual.keys(), *({**usual, **job}.values() for job in jobs)]
        return self.provider.upload(
            "/inventories", "\n".join(",".join(map(str, row)) for row in rows), start=start, end=end, **fields
        )

    def open_audit(self, *, ready=True, **plan):
        usual = {"lab": "acme", "start": START, "end": END, "event_types": [HIJACKED], "canaries": {"built-in": 4}}
        audit_id = self.auditor.post("/audits", {**usual, **plan})["id"]
        if ready:
            audits.advance(Audit.objects.get(pk=audit_id))
        return audit_id

    def draw(self, audit_id, dice="4 1 6"):
        """Draw the audit's spot check, and give its items' ids."""
        self.auditor.post(f"/audits/{audit_id}/spot-check", {"dice": dice}, expect=201)
        return [item["id"] for item in self.auditor.get(f"/audits/{audit_id}/spot-check/items?limit=1000")["results"]]

    def scan(self):
        catch_up(current_monitor(self.lab.log.pk), live_before=clock.now() + 1)

    def issue(self, audit_id, **body):
        """The next version's path."""
        version = self.auditor.post(f"/audits/{audit_id}/reports", body, expect=202)["version"]
        build_waiting(audit_id)
        return f"/audits/{audit_id}/reports/{version}"

    def bundle(self, path):
        file = self.folder / f"bundle-{len(list(self.folder.iterdir()))}.zip"
        file.write_bytes(self.auditor.get(f"{path}/bundle"))
        return file

    @property
    def keys(self):
        return [VerifierKey.parse(line) for line in self.auditor.get("/logs/acme/key").decode().split()]

    def report(self, audit_id=None, **plan):
        """A report, which has also been through the verifier."""
        path = self.issue(audit_id or self.open_audit(**plan))
        outcome = verify_bundle(self.bundle(path), Demands(self.keys))
        assert outcome.problems == []
        report = self.auditor.get(path)
        assert report == json.loads(json.dumps(outcome.report))
        return report

    def add_provider(self):
        prices = {"m1": {"input": 2, "output": 10}}
        return self.lab.post(
            "/model-providers", {"name": "office", "kind": "openai", "url": "http://127.0.0.1:9", "prices": prices}
        )

    def converse(self, run, messages, answer, tools=("bash",)):
        """The gateway's two transactions, with `answer` in place of the provider's. Gives the decisions."""
        identity, body = identify(run["token"]), {"model": "m1", "messages": messages, "tools": list(tools)}
        asked = ModelRequest.read(ChatCompletions(), json.dumps(body).encode(), Keys(b"", identity.run))
        with appending(identity.log_id) as log:
            admitted = model_admission.admit(log, identity, "office", asked, asked.demand())
        reader = answers.AnswerReader(asked.protocol, asked.keys, asked.conversation.models_steps, None)
        outcome = answers.outcome_of(reader, admitted, {"choices": [{"message": answer}]}, Ending.DONE)
        with appending(identity.log_id) as log:
            return answers.record(log, admitted, outcome, answers.local_calls_in(outcome, admitted, identity), 1)

    def play_conversation(self, messages, **fields):
        """A finished run whose model gave each of the assistant's messages."""
        run = self.lab.post("/runs", {"models": ["office/*"], **fields})
        for place, message in enumerate(messages):
            if message["role"] == "assistant":
                self.converse(run, messages[:place], message)
        self.lab.post(f"/runs/{run['id']}/finish")
        return run["id"]

    def add_tools(self, **tags):
        tools = [
            {"name": name, "path": f"/{name}", **({} if given is None else {"tags": given})}
            for name, given in tags.items()
        ]
        return self.lab.post(
            "/tool-servers", {"name": "office", "kind": "http", "url": "http://127.0.0.1:9", "tools": tools}
        )

    def start_run(self, **fields):
        return self.lab.post("/runs", {"task": "Tidy the notes.", "tools": ["office.*"], **fields}, expect=201)

    def call(self, run, tool, arguments=None, *, gives="Done.", key=None):
        """The broker's two transactions, with `gives` in place of the forward between them."""
        request = CallRequest(identify(run["token"]), tool, arguments or {}, key)
        with appending(request.identity.log_id) as log:
            admitted = admit_call(log, request, request.fingerprint())
        if not isinstance(admitted, Cleared):
            return admitted
        with appending(request.identity.log_id) as log:
            return record_outcome(
                log, admitted, Outcome(CallState.DONE, {"content": [{"type": "text", "text": gives}], "isError": False})
            )


def counts(report, index=0):
    """Runs, flagged and unlogged."""
    return tuple(report["results"][index][name] for name in ("runs", "flagged", "unlogged"))
