"""One lab's import of real runs: the disk that it takes, and the time to scan it with one worker and with two.

    python benchmarks/real_backlog.py RUNS.jsonl.gz [WORKERS…]

The workers are real, and idle until the import is stored. By default there is one.
"""

import gzip
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

from harness import backing

from evidence.traces.reading import open_traces
from tests.servers import Service, eventually


def query(service, statement):
    with closing(sqlite3.connect(service.home / "airlock.sqlite3")) as database:
        return database.execute(statement).fetchone()[0]


def bytes_used(service):
    pages = query(service, "PRAGMA page_count") - query(service, "PRAGMA freelist_count")
    return pages * query(service, "PRAGMA page_size")


def import_and_scan(file, workers):
    """Give the bytes that the runs take with their scans, and the seconds from the first scan to the last."""
    runs = sum(1 for _ in open_traces(file))
    with backing("sqlite") as (folder, env), Service(folder, **env) as service:
        service.start("--only", "web")
        for _ in range(workers):
            service.start("--only", "worker")
        lab, before = service.admit("lab"), bytes_used(service)
        lab.import_traces(file, {})
        service.start("--only", "scheduler")  # Only its sweep starts the scanning.
        eventually(lambda: query(service, "SELECT count(*) FROM taxonomy_scan"))
        started = time.perf_counter()
        eventually(lambda: query(service, "SELECT count(*) FROM taxonomy_scan") == runs, 3600)
        return bytes_used(service) - before, time.perf_counter() - started


def main(file, *workers):
    raw, seconds = len(gzip.decompress(Path(file).read_bytes())), []
    for count in map(int, workers or [1]):
        used, took = import_and_scan(Path(file), count)
        seconds.append(took)
        print(f"{count} workers: {took:.1f} s, {seconds[0] / took:.2f} times as fast")
        print(f"  the disk holds {used / raw:.2f} of the file's {raw >> 20} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
