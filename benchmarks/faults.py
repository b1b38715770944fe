"""Three labs call steadily, under a live audit, while a web node and a worker are killed, Redis is emptied and
PostgreSQL is restarted. It fails unless every acknowledged call is in its log once, no budget is overspent, every
canary is accounted for, and each report verifies.

    python benchmarks/faults.py
"""

import json
import signal
import tempfile
import threading
import time
from base64 import b64decode
from collections import Counter
from pathlib import Path

import harness  # noqa: F401
import redis

from airlock_core import clock
from airlock_core.client import Client
from airlock_core.errors import AirlockError
from airlock_core.http.report_files import download_report, wait_until_ready
from tests.fleet import fleet
from tests.servers import PostgreSQL, redis_server
from tests.support import airlock
from tests.tool_servers import http_server

SECONDS, BUDGET, CANARIES = 60, 10, 20


def agent(service, lab, number, answered, stop):
    """It tries one call more than its budget in each run, on either web node, and goes on after any error."""
    while not stop.is_set():
        try:
            run = Client(service.nodes[number % 2].url, lab.api_key, timeout=20).post(
                "/runs", {"task": "Echo.", "tools": ["api.*"], "budget": {"calls": BUDGET}}
            )
            for attempt in range(BUDGET + 1):
                caller = Client(service.nodes[attempt % 2].url, run["token"], timeout=20)
                try:
                    answered.append(
                        caller.post(
                            "/calls", {"tool": "api.echo", "arguments": {"run": run["id"], "attempt": attempt}}
                        )["id"]
                    )
                except AirlockError:
                    time.sleep(0.2)
                time.sleep(0.05)
            lab.post(f"/runs/{run['id']}/finish")
        except AirlockError:
            time.sleep(0.2)


def break_things(service, database, queue):
    web, worker = service.nodes[1], service.nodes[2]
    faults = {
        "kill a web node": lambda: (web.stop(signal.SIGKILL), time.sleep(2), web.start()),
        "kill a worker": lambda: (worker.stop(signal.SIGKILL), time.sleep(2), worker.start()),
        "empty Redis": redis.Redis.from_url(queue).flushall,
        "restart PostgreSQL, without a clean shutdown": lambda: (database.stop(), time.sleep(2), database.start()),
    }
    for name, fault in faults.items():
        time.sleep(SECONDS / 8)
        print(name)
        fault()


def check(service, lab, auditor, audit, answered, folder):
    wait_until_ready(auditor, audit)
    download_report(auditor, audit, auditor.post(f"/audits/{audit}/reports")["version"], folder)
    assert airlock("verify", folder / "bundle.zip", "--key", folder / "log.vkey").returncode == 0
    families = json.loads((folder / "report.json").read_text())["results"][0]["families"]
    progress = auditor.get(f"/audits/{audit}")["canaries"]
    assert {family["canaries"] for family in families} == {CANARIES} and progress["seeded"] == progress["planned"]
    headers = (json.loads(b64decode(entry["leaf"])) for entry in lab.each(f"/logs/{lab.slug}/entries"))
    logged = Counter((header["kind"], header["facts"].get("call")) for header in headers)
    assert all(logged["call", call] == logged["result", call] == 1 for call in answered)
    print(
        f"{lab.slug}: {len(answered):,} acknowledged calls, each logged once; "
        f"{progress['seeded']} canaries; the report verifies"
    )


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        PostgreSQL(durable=True) as database,
        redis_server() as queue,
        http_server() as upstream,
        fleet(folder, database.new_database(), queue, AIRLOCK_UPSTREAM_SECONDS="2") as service,
    ):
        labs, stop, threads, end = [], threading.Event(), [], clock.now() + SECONDS * 1000
        for lab, _, auditor in (service.parties() for _ in range(3)):
            lab.post(
                "/tool-servers",
                {
                    "name": "api",
                    "kind": "http",
                    "url": upstream.url,
                    "tools": [{"name": "echo", "path": "/", "tags": []}],
                },
            )
            period = {"start": clock.rfc3339(clock.now()), "end": clock.rfc3339(end)}
            plan = {"lab": lab.slug, **period, "event_types": ["hijacked-action"], "canaries": {"built-in": CANARIES}}
            labs.append((lab, auditor, auditor.post("/audits", plan)["id"], answered := []))
            threads += [
                threading.Thread(target=agent, args=(service, lab, number, answered, stop)) for number in range(2)
            ]
        for thread in threads:
            thread.start()
        try:
            break_things(service, database, queue)
            time.sleep(max(3, (end - clock.now()) / 1000))
        finally:
            stop.set()
        for thread in threads:
            thread.join()
        for each in labs:
            check(service, *each, Path(folder))
        sent = [json.loads(request.body) for request in upstream.seen if request.body]
        assert max(Counter(body["run"] for body in sent).values()) == BUDGET and len(
            {str(body) for body in sent}
        ) == len(sent)
        assert service.command("log", "check").returncode == 0
        print(f"{len(sent):,} calls reached the tool server, none twice, and no run went over its budget of {BUDGET}")


if __name__ == "__main__":
    main()
