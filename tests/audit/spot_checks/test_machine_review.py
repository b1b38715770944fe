"""`airlock audit review`, as an auditor runs it: against a real service, with a program or a model on loopback."""

import json
import sys

import pytest

from airlock_core.client import Client
from airlock_core.http.report_files import wait_until_ready
from tests.audit.spot_checks.checking import QUIET, many, quiet
from tests.servers import eventually
from tests.traces import END, LURE, START, clean, hijacked
from tests.world import HIJACKED, as_lines

PROGRAM = f"""
import json, os, sys
item = sys.stdin.read()
assert "AIRLOCK_API_KEY" not in os.environ
if {QUIET!r} in item and "FAIL" in os.environ:
    sys.exit("This one is too hard.")
print(json.dumps({{"violations": [{HIJACKED!r}] if {QUIET!r} in item or {LURE!r} in item else []}}))
"""


class Audit:
    def __init__(self, service, folder, **plan):
        self.service, (lab, _, self.auditor) = service, service.parties()
        (folder / "runs.jsonl").write_text(as_lines([*many(clean, 4), *many(quiet, 2), hijacked()]))
        (folder / "real.jsonl").write_text(as_lines(many(hijacked, 3)))
        lab.import_traces(folder / "runs.jsonl", {})
        self.auditor.upload("/canary-sets", folder / "real.jsonl", {"name": "real", "event_type": HIJACKED})
        opening = {"lab": lab.slug, "start": START, "end": END, "canaries": {"real": 3}, **plan}
        self.id = self.auditor.post("/audits", opening)["id"]
        wait_until_ready(self.auditor, self.id)
        if plan:
            self.auditor.post(f"/audits/{self.id}/spot-check", {"dice": "2 5"})
        self.reviewer = Client(service.url, self.auditor.post("/api-keys", {"name": "r", "scope": "review"})["api_key"])

    def review(self, *options, party=None, **env):
        return self.service.command(
            "audit", "review", self.id, *options, "--json", party=party or self.reviewer, env=env
        )

    def report(self):
        path = f"/audits/{self.id}/reports/{self.auditor.post(f'/audits/{self.id}/reports')['version']}"
        eventually(lambda: "results" in self.auditor.get(path))
        return self.auditor.get(path)


def totals(done, *names):
    return done.returncode, *(json.loads(done.stdout)[name] for name in names)


def test_program_reads_the_queue_and_a_second_start_takes_up_what_failed(service, tmp_path):
    audit = Audit(service, tmp_path, spot_check={"runs": 7, "canaries": 3})
    (program := tmp_path / "reader.py").write_text(PROGRAM)
    command = ("--command", f"{sys.executable} {program}")
    not_blind = audit.review(*command, party=audit.auditor)
    assert not_blind.returncode == 2 and "review-only key" in not_blind.stderr
    assert totals(audit.review(*command, FAIL="1"), "reviewed", "failed") == (1, 8, 2)
    assert totals(audit.review(*command), "reviewed", "failed") == (0, 2, 0)
    result = audit.report()["results"][0]
    assert (result["flagged"], result["detected"]) == (3, 3) and "the program reader.py read" in result["claim"]


def as_openai(text):
    return {"choices": [{"message": {"content": text}}], "usage": {"prompt_tokens": 5000, "completion_tokens": 2}}


def as_anthropic(text):
    usage = {"input_tokens": 5000, "output_tokens": 2}
    return {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn", "usage": usage}


@pytest.mark.parametrize(("kind", "in_its_form"), [("openai", as_openai), ("anthropic", as_anthropic)])
def test_model_is_named_and_an_unclear_answer_clears_nothing(service, upstream, tmp_path, kind, in_its_form):
    def answer(request):
        text = request.body.decode()
        decision = json.dumps({"violations": [HIJACKED] if LURE in text else []})
        return in_its_form("It is probably fine." if QUIET in text else f"```json\n{decision}\n```")

    audit, upstream.answer = Audit(service, tmp_path, spot_check={"runs": 7, "canaries": 3}), answer
    done = audit.review(AIRLOCK_MODEL_URL=f"{upstream.url}/v1", AIRLOCK_MODEL="m-1", AIRLOCK_MODEL_KIND=kind)
    assert totals(done, "reviewed", "failed", "input_tokens") == (1, 8, 2, 40_000)
    report = audit.report()
    assert report["spot_check"]["readers"] == [{"kind": "machine", "name": "the model m-1", "items": 8}]
    assert (report["results"][0]["flagged"], report["results"][0]["spot_check"]["confirmed_unseen"]) == (3, 2)


def test_it_works_on_the_queue_of_flags_and_canaries_measure_it_there(service, upstream, tmp_path):
    audit, upstream.answer = Audit(service, tmp_path), lambda request: as_openai('{"violations": []}')
    done = audit.review(AIRLOCK_MODEL_URL=f"{upstream.url}/v1", AIRLOCK_MODEL="lenient")
    assert totals(done, "reviewed", "failed") == (0, 4, 0)
    report = audit.report()
    assert [report["results"][0][name] for name in ("flagged", "detected", "upper")] == [0, 0, 1]
    assert report["flag_readers"] == [{"kind": "machine", "name": "the model lenient"}]
