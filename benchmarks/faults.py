"""Three labs call tools and a model steadily, under a live audit, while a web node and a worker are killed, Redis is
emptied and PostgreSQL is restarted. Then each has a spot check, whose reading meets the same faults. It fails unless
every acknowledged call, turn and decision is in its log once, no budget is overspent or left reserved, every canary is
accounted for, and each report verifies.

    python benchmarks/faults.py
"""

import itertools
import json
import signal
import tempfile
import threading
import time
from base64 import b64decode
from collections import Counter
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path

import harness  # noqa: F401
import redis

from airlock_core import clock
from airlock_core.client import Client
from airlock_core.errors import AirlockError
from airlock_core.http.report_files import download_report, wait_until_ready
from tests.broker.model_calls.labs import Agent, chunk, sse, streaming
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


def talker(service, lab, answers, stop):
    """It asks its model for one streamed turn after another, each under a number that the answer repeats."""
    for number in itertools.count():
        if stop.is_set():
            return
        with suppress(AirlockError, OSError, HTTPException):
            if number % 10 == 0:
                run = Agent(lab, lab.post("/runs", {"models": ["openai/*"], "budget": {"tokens": 10**6}}))
            run.url = service.nodes[number % 2].url
            if b"[DONE]" in run.ask(conversation=f"Turn {number}.", stream=True).body:
                answers.append((run.id, f"assistant: Turn {number}."))
        time.sleep(0.1)


def slow_model(request):
    said = json.loads(request.body)["messages"][-1]["content"]
    streaming(request, sse(chunk(said)), lambda: time.sleep(0.5), sse(chunk(finish="stop"), b"[DONE]"))


def reviewer(auditor, audit, decided):
    """It clears every item, and tries each again until that is acknowledged."""
    blind = Client(auditor.url, auditor.post("/api-keys", {"name": "Reviewer", "scope": "review"})["api_key"])
    for item in list(blind.each(f"/audits/{audit}/spot-check/items")):
        while item["id"] not in decided:
            with suppress(AirlockError):
                blind.post(f"/spot-check-items/{item['id']}/reviews", {"violations": []})
                decided.add(item["id"])
            time.sleep(1)


def check_turns(lab, answers):
    runs = {run["id"]: Agent(lab, {**run, "token": "none"}) for run in lab.each("/runs")}
    outlines = {run: runs[run].outline for run in dict(answers)}
    assert answers and all(outlines[run].count(line) == 1 for run, line in answers)
    for about in (runs[run].about for run in outlines):
        assert about["budget"]["used_tokens"] == about["usage"]["input_tokens"] + about["usage"]["output_tokens"]
    print(f"{lab.slug}: {len(answers):,} acknowledged turns, each logged once, and nothing left reserved")


def read_spot_checks(service, database, queue, audits):
    readings = []
    for auditor, audit in audits:
        wait_until_ready(auditor, audit)
        items = auditor.post(f"/audits/{audit}/spot-check", {"dice": "1"})["items"]
        readings.append((threading.Thread(target=reviewer, args=(auditor, audit, set())), auditor, audit, items))
        readings[-1][0].start()
    break_things(service, database, queue)
    for thread, auditor, audit, items in readings:
        thread.join()
        assert auditor.get(f"/audits/{audit}")["spot_check"]["decided"] == items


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
    assert {family["canaries"] for family in families if family["seeded"]} == {CANARIES} and progress[
        "seeded"
    ] == progress["planned"]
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
        http_server(slow_model) as model,
        fleet(folder, database.new_database(), queue, AIRLOCK_UPSTREAM_SECONDS="2") as service,
    ):
        labs, stop, threads, end = [], threading.Event(), [], clock.now() + SECONDS * 1000
        turns = {}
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
            plan["spot_check"] = {"runs": 30, "canaries": 5}
            lab.post("/model-providers", {"name": "openai", "kind": "openai", "url": model.url})
            threads.append(threading.Thread(target=talker, args=(service, lab, turns.setdefault(lab, []), stop)))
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
        read_spot_checks(service, database, queue, [(auditor, audit) for _, auditor, audit, _ in labs])
        for each in labs:
            check(service, *each, Path(folder))
            check_turns(each[0], turns[each[0]])
        sent = [json.loads(request.body) for request in upstream.seen if request.body]
        assert max(Counter(body["run"] for body in sent).values()) == BUDGET and len(
            {str(body) for body in sent}
        ) == len(sent)
        assert service.command("log", "check").returncode == 0
        print(f"{len(sent):,} calls reached the tool server, none twice, and no run went over its budget of {BUDGET}")


if __name__ == "__main__":
    main()
