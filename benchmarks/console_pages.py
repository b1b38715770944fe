"""Queries and time of the console's list pages, with 1,000 runs and with 100,000.

    python benchmarks/console_pages.py [MANY]

Two labs share one new database (SQLite, or DATABASE_URL), and their pages are timed in turn, so that both meet the
same load. Run rows are copied from one that was really imported and scanned: lists read no log entry of a run.
"""

import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

PERIOD = "since=2025-03-01T00:00&until=2025-03-01T00:10"
FILTERS = ["", "label=model=m1", "label=rare=yes", "label=model=none", "label=model=m0&label=rare=yes", PERIOD]
FILTERS += ["job=j7", "external_id=r7", "event_type=hijacked-action", "event_type=budget-evasion", "severity=high"]
LAB_PAGES = ["/", "/runs?state=finished", "/runs?state=revoked", *(f"/runs?{each}" for each in FILTERS), "/flags"]
API = [f"/api/v1/{listed}?limit=40&{each}" for listed in ("runs", "flags") for each in FILTERS]
OTHERS = ["/holds", "/tool-servers", "/audits", "/exemptions", "/bounds", "/logs", "/controls"]
REPEATS = 9


def differences(number):
    """Run `number` starts so many seconds after the first. The 60 oldest have the rare label."""
    labels = {"model": f"m{number % 4}", **({"rare": "yes"} if number < 60 else {})}
    named = {"external_id": f"r{number}", "job": {"provider": "cloud", "id": f"j{number // 10}"}, "labels": labels}
    return {**named, "seq": 100 + number, "changed_seq": 100 + number, "started": 1740787200_000 + 1000 * number}


def lab_with(slug, count, folder):
    """Each run has a call. One in 20 is flagged, so that a page of flagged runs is full at both sizes."""
    from django.test import Client

    from airlock_core.console.links import seat
    from airlock_core.models import Organisation, new_id
    from airlock_core.tenants.organisations import admit
    from audit.finding import indexing
    from broker.models import Call
    from evidence.imports.storing import ImportOptions, import_file
    from evidence.models import Run
    from taxonomy.models import Monitor, RunFlag, Scan
    from taxonomy.scans.scanning import catch_up, current_monitor

    key = admit(slug=slug, kind="lab")[1]
    lab, path = Organisation.objects.get(slug=slug), Path(folder, "run.jsonl")
    path.write_text(json.dumps({"id": "run", "messages": [{"role": "user", "content": "Hello"}]}))
    import_file(lab.log, path, name=path.name, options=ImportOptions())
    catch_up(monitor := current_monitor(lab.log.pk))
    row = lab.log.runs.values().get()
    runs = [Run(**{**row, **differences(n), "id": new_id(), "import_digest": None}) for n in range(count - 1)]
    Run.objects.bulk_create(runs, 2000)
    scan = {"monitor": monitor, "through": row["content_seq"], "failures": 0}
    Scan.objects.bulk_create((Scan(run_id=run.id, seq=run.seq, **scan) for run in runs), 2000)
    scan_seq = lab.log.entries.get(kind="scan").seq
    flag = {"log": lab.log, "monitor": monitor, "event_type": "hijacked-action", "blocked": False}
    RunFlag.objects.bulk_create((RunFlag(run_id=run.id, seq=scan_seq, **flag) for run in runs[::20]), 2000)
    call = {"log": lab.log, "last_seq": 0, "tool": "a.b", "decision": "allow", "state": "done", "price": 0, "time": 0}
    Call.objects.bulk_create((Call(run_id=r.id, seq=r.seq, awaits_collection=False, **call) for r in runs), 2000)
    Monitor.objects.filter(pk=monitor.pk).update(cursor=100 + count)
    began = time.perf_counter()
    indexing.catch_up(lab.log.pk)
    print(f"Indexing {count:,} runs took {time.perf_counter() - began:.1f} s.", file=sys.stderr)
    client = Client(headers={"host": "localhost", "authorization": f"Bearer {key}"})
    client.post(seat(lab, slug, role="admin"))
    return client


def main(many, folder):
    os.environ |= {"AIRLOCK_HOME": folder, "AIRLOCK_RATE_LIMIT": "100000"}
    from airlock_core.operations.startup import open_service

    open_service()
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    clients = [lab_with("few", 1000, folder), lab_with("many", many, folder)]
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")
    print(f"| Page | Queries | ms, 1,000 runs | ms, {many:,} | Ratio |\n|---|---|---|---|---|")
    for path in [*LAB_PAGES, *API, *OTHERS]:
        queries, times = [], ([], [])
        for client in clients:
            assert client.get(path).status_code == 200, path
            with CaptureQueriesContext(connection) as made:
                client.get(path)
            queries.append(len(made))
        for _ in range(REPEATS):
            for client, taken in zip(clients, times, strict=True):
                began = time.process_time() if connection.vendor == "sqlite" else time.perf_counter()
                client.get(path)
                taken.append((time.process_time() if connection.vendor == "sqlite" else time.perf_counter()) - began)
        few, more = (statistics.median(taken) * 1000 for taken in times)
        print(f"| `{path}` | {queries[0]} and {queries[1]} | {few:.0f} | {more:.0f} | {more / few:.1f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000, scratch)
