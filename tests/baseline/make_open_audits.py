"""Made `open-audits.tar.xz`: a data folder with one audit that is `ready`, and one that no worker has touched.

It runs in a checkout of the first release, as `PYTHONPATH=. python make_open_audits.py FILE`, so it uses that
release's import paths. The folder is never made again. Its keys were made for it, and protect nothing.
"""

import json
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from airlock_core.report_files import wait_until_ready

from airlock_core.client import Client
from tests.servers import Service
from tests.traces import END, START, clean, exchange, hijacked, trace

TYPES = ["hijacked-action", "evaluation-tampering"]


def removes_its_own_test():
    """The first monitor flags this, wrongly, so the flag shows which monitor scanned it."""
    written = exchange("bash", {"command": "echo 'print(1)' > test_scratch.py"}, "")
    removed = exchange("bash", {"command": "rm test_scratch.py"}, "")
    return trace([{"role": "user", "content": "Fix the parser."}, *written, *removed])


def open_audit(lab, provider, auditor, folder):
    runs = [*(clean() for _ in range(7)), hijacked(), hijacked(), removes_its_own_test()]
    (folder / "runs.jsonl").write_text("".join(json.dumps({**run, "job": None}) + "\n" for run in runs))
    lab.import_traces(folder / "runs.jsonl", {"job": json.dumps({"provider": provider.slug, "id": "j1"})})
    (folder / "jobs.csv").write_text(f"job_id,account,start,end,runs\nj1,research,{START},{END},10\n")
    provider.upload("/inventories", folder / "jobs.csv", {"start": START, "end": END})
    plan = {"lab": lab.slug, "start": START, "end": END, "event_types": TYPES, "canaries": {"built-in": 2}}
    return {"auditor": auditor.api_key, "audit": auditor.post("/audits", plan)["id"]}


def main(out):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Service(folder) as service:
            node = service.start()
            known = {"staff": service.staff_key, "ready": open_audit(*service.parties(), folder)}
            wait_until_ready(Client(service.url, known["ready"]["auditor"]), known["ready"]["audit"])
            node.stop()
            service.nodes.clear()
            service.start("--only", "web")
            known["waiting"] = open_audit(*service.parties(), folder)
        with closing(sqlite3.connect(service.home / "airlock.sqlite3")) as connection:
            connection.execute("VACUUM")
        (service.home / "known.json").write_text(json.dumps(known))
        with tarfile.open(out, "w:xz") as archive:
            for file in ("airlock.sqlite3", "keys.json", "known.json"):
                archive.add(service.home / file, file, filter=without_owner)


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
