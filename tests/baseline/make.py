"""Makes a release's baseline: `python -m tests.baseline.make FOLDER`. One that is committed is never made again.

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

from airlock_core.http.report_files import download_report, wait_until_ready
from tests.servers import Service
from tests.support import ROOT
from tests.traces import END, START

EXAMPLES = ROOT / "docs" / "examples"


def main(out):
    with tempfile.TemporaryDirectory() as folder:
        with Service(folder, AIRLOCK_SAMPLE_DATA="1") as service:
            service.start()
            lab, provider, auditor = service.parties()
            service.staff.post(
                "/engagements", {"lab": lab.slug, "provider": provider.slug, "accounts": ["acme-research"]}
            )
            lab.import_traces(EXAMPLES / "runs.jsonl", {"job": json.dumps({"provider": provider.slug, "id": "4711"})})
            tools, credential = (
                [{"name": "check", "method": "GET", "path": "/healthz", "tags": []}],
                {"header": "X-Key", "value": "made-up"},
            )
            lab.post(
                "/tool-servers",
                {"name": "status", "kind": "http", "url": service.url, "credential": credential, "tools": tools},
            )
            lab.put("/policy", {"rules": [{"name": "all", "effect": "allow", "when": "true"}]})
            with lab.run(task="Is it up?", tools=["status.*"]) as run:
                run.call("status.check")
            provider.upload("/inventories", EXAMPLES / "inventory.csv", {"start": START, "end": END})
            auditor.upload(
                "/canary-sets", EXAMPLES / "violations.jsonl", {"name": "own", "event_type": "hijacked-action"}
            )
            audit = auditor.post("/audits", {"lab": lab.slug, "start": START, "end": END, "canaries": {"own": 12}})[
                "id"
            ]
            wait_until_ready(auditor, audit)
            download_report(auditor, audit, auditor.post(f"/audits/{audit}/reports")["version"], Path(folder))
        with closing(sqlite3.connect(service.home / "airlock.sqlite3")) as connection:
            connection.execute("VACUUM")
        known = {"lab": lab.api_key, "auditor": auditor.api_key, "audit": audit, "run": run.id}
        (service.home / "known.json").write_text(json.dumps(known))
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
