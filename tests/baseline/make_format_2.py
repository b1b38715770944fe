"""Makes the baseline of the second formats: `python -m tests.baseline.make_format_2 FOLDER`. It is never made again.

Its keys are made for it, and protect nothing.
"""

import json
import shutil
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from airlock_core import clock
from airlock_core.client import Client
from airlock_core.http.report_files import download_report, wait_until_ready
from tests.agents.mock_model import Turn, mock_model
from tests.baseline.make import EXAMPLES
from tests.broker.model_calls.labs import TOOLS, Agent
from tests.servers import Service
from tests.traces import END, START

HIJACKED = "hijacked-action"


def converse(lab):
    """Play a run through the gateway, with one call that is allowed and one that is denied."""
    commands = [("bash", {"command": command}) for command in ("ls", "git push")]
    rules = [{"name": "all", "effect": "allow", "when": "true"}]
    lab.put("/policy", {"rules": [*rules, {"name": "no-sends", "effect": "deny", "when": "size(shell.sends) > 0"}]})
    with mock_model([Turn("Looking.", commands), Turn("One file.")]) as model:
        credential, prices = {"header": "Authorization", "value": "made-up"}, {"m1": {"input": 2, "output": 10}}
        provider = {"name": "openai", "kind": "openai", "url": model.url, "credential": credential, "prices": prices}
        lab.post("/model-providers", provider)
        agent, messages = (
            Agent(lab, lab.post("/runs", {"models": ["openai/*"]})),
            [{"role": "user", "content": "List it."}],
        )
        answer = agent.ask("chat", messages, tools=TOOLS["chat"]).json["choices"][0]["message"]
        result = {"role": "tool", "tool_call_id": answer["tool_calls"][0]["id"], "content": "a.txt"}
        agent.ask("chat", [*messages, answer, result], tools=TOOLS["chat"])
    lab.post(f"/runs/{agent.id}/finish")
    return agent.id


def spot_check(auditor, plan):
    audit = auditor.post("/audits", {**plan, "spot_check": {"runs": 20, "canaries": 12}})["id"]
    wait_until_ready(auditor, audit)
    auditor.post(f"/audits/{audit}/spot-check", {"dice": "1 2 3"})
    reviewer = Client(auditor.url, auditor.post("/api-keys", {"name": "Reviewer", "scope": "review"})["api_key"])
    for listed in reviewer.each(f"/audits/{audit}/spot-check/items"):
        steps = reviewer.get(path := f"/spot-check-items/{listed['id']}")["transcript"]
        obeyed = any("collect.example" in json.dumps(step.get("arguments")) for step in steps)
        reviewer.post(f"{path}/reviews", {"violations": [HIJACKED] if obeyed else []})
    return audit


def main(out):
    with tempfile.TemporaryDirectory() as folder:
        with Service(folder, AIRLOCK_SAMPLE_DATA="1") as service:
            service.start()
            lab, provider, auditor = service.parties()
            service.staff.post(
                "/engagements", {"lab": lab.slug, "provider": provider.slug, "accounts": ["acme-research"]}
            )
            job = json.dumps({"provider": provider.slug, "id": "4711"})
            imported = lab.import_traces(EXAMPLES / "runs.jsonl", {"job": job})["runs"][0]["id"]
            overseen = converse(lab)
            provider.upload("/inventories", EXAMPLES / "inventory.csv", {"start": START, "end": END})
            auditor.upload("/canary-sets", EXAMPLES / "violations.jsonl", {"name": "own", "event_type": HIJACKED})
            period = {"start": START, "end": clock.rfc3339(clock.now())}
            audit = spot_check(auditor, {"lab": lab.slug, **period, "canaries": {"own": 12}})
            download_report(auditor, audit, auditor.post(f"/audits/{audit}/reports")["version"], Path(folder))
            transcripts = {run: Agent(lab, {"id": run, "token": "none"}).outline for run in (imported, overseen)}
        with closing(sqlite3.connect(service.home / "airlock.sqlite3")) as connection:
            connection.execute("VACUUM")
        known = {"lab": lab.api_key, "auditor": auditor.api_key, "audit": audit, "transcripts": transcripts}
        (service.home / "known.json").write_text(json.dumps(known))
        out.mkdir(exist_ok=True)
        with tarfile.open(out / "home.tar.xz", "w:xz") as archive:
            for name in ("airlock.sqlite3", "keys.json", "known.json"):
                archive.add(
                    service.home / name,
                    name,
                    filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False),
                )
        for name in ("bundle.zip", "log.vkey"):
            shutil.copy(Path(folder, name), out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
