import json
import re
import urllib.request

import psycopg
import redis
import yaml

from airlock_core.client import Client
from airlock_core.http.report_files import download_report, wait_until_ready
from evidence.imports.uploads import MAX_BYTES_AT_ONCE
from tests.fleet import fleet
from tests.servers import Service, eventually, redis_server
from tests.support import ROOT, airlock, free_port
from tests.traces import END, START, clean, hijacked, trace
from tests.world import HIJACKED, as_lines


def test_two_web_nodes_and_two_workers_give_the_counts_of_one_even_when_redis_is_emptied(postgresql, tmp_path):
    """The file is large enough to go to a worker."""
    long_run = trace([{"role": "user", "content": "Hello. " * (MAX_BYTES_AT_ONCE // 70)}])
    runs = [
        *(clean() for _ in range(40)),
        *(hijacked() for _ in range(3)),
        *({**long_run, "id": f"long-{n}", "job": None} for n in range(11)),
    ]
    (violations := tmp_path / "violations.jsonl").write_text(as_lines(hijacked() for _ in range(20)))
    (inventory := tmp_path / "jobs.csv").write_text(f"job_id,account,start,end,runs\nj1,research,{START},{END},45\n")
    with redis_server() as queue, fleet(tmp_path, postgresql.new_database(), queue) as service:
        lab, provider, auditor = service.parties()
        (traces := tmp_path / "runs.jsonl").write_text(as_lines(runs).replace('"cloud"', f'"{provider.slug}"'))
        elsewhere, polled = Client(service.nodes[1].url, auditor.api_key), []
        assert lab.import_traces(traces, {}, polled.append)["imported"] == 54 and polled
        with psycopg.connect(service.env["DATABASE_URL"]) as holding:
            holding.execute("SELECT 1 FROM evidence_log WHERE name = %s FOR NO KEY UPDATE", [lab.slug])
            assert service.admit("lab").post("/runs")["token"], "one lab does not wait for another's log"
        provider.upload("/inventories", inventory, {"start": START, "end": END})
        elsewhere.upload("/canary-sets", violations, {"name": "own", "event_type": HIJACKED})
        audit = auditor.post("/audits", {"lab": lab.slug, "start": START, "end": END, "canaries": {"own": 20}})["id"]
        redis.Redis.from_url(queue).flushall()
        wait_until_ready(elsewhere, audit)
        download_report(auditor, audit, elsewhere.post(f"/audits/{audit}/reports")["version"], tmp_path)
        metrics = urllib.request.urlopen(f"{service.url}/metrics").read().decode()
    result = json.loads((tmp_path / "report.json").read_text())["results"][0]
    assert [result[name] for name in ("runs", "flagged", "unlogged", "detected", "canaries")] == [43, 3, 2, 20, 20]
    assert airlock("verify", tmp_path / "bundle.zip", "--key", tmp_path / "log.vkey").returncode == 0
    for rule in yaml.safe_load((ROOT / "deploy/prometheus/alerts.yaml").read_text())["groups"][0]["rules"]:
        assert re.search(r"airlock_\w+(\{.*?\})?", rule["expr"])[0] in metrics


def test_request_is_answered_while_redis_hangs_and_work_goes_on_after_it_restarts(tmp_path):
    port = free_port()
    with Service(tmp_path, CELERY_BROKER_URL=f"redis://127.0.0.1:{port}/0") as service:
        with redis_server(port) as queue:
            service.start()
            lab, _, auditor = service.parties()
            (traces := tmp_path / "runs.jsonl").write_text(as_lines([clean()]))
            lab.import_traces(traces, {})
            plan = {"lab": lab.slug, "start": START, "end": END, "event_types": [HIJACKED], "canaries": {"built-in": 1}}
            wait_until_ready(auditor, auditor.post("/audits", plan)["id"])
            redis.Redis.from_url(queue).client_pause(600_000, all=False)
            audit = Client(service.url, auditor.api_key, timeout=60).post("/audits", plan)["id"]
        with redis_server(port):
            eventually(lambda: auditor.get(f"/audits/{audit}")["state"] == "ready")
