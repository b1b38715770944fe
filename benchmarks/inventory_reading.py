"""Reading an inventory, against Python's bare csv.reader: python benchmarks/inventory_reading.py [--rows N]

Times are this process's CPU seconds, the best of several turns taken in alternation.
"""

import argparse
import csv
import random
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from audit.inventories.reading import read_inventory

TARGET = 10
CASES = {
    "CSV, UTC": ("job_id,account,start,end,runs", "job-{id},lab-{lab},{start}Z,{end}Z,{runs}", None),
    "CSV, local times": ("job_id,account,start,end,runs", "job-{id},lab-{lab},{start},{end},{runs}", "Asia/Tokyo"),
    "CSV, epoch seconds": ("job_id,account,start,end,runs", "job-{id},lab-{lab},{since},{until},{runs}", None),
    "sacct -P": (
        "JobID|JobIDRaw|Cluster|Account|Partition|State|Start|End",
        "{id}|{id}|main|lab-{lab}|gpu|COMPLETED|{start}|{end}",
        "UTC",
    ),
}


def write(path, header, template, rows):
    chance = random.Random(0)
    with path.open("w") as file:
        print(header, file=file)
        for id in range(rows):
            since = 1_735_689_600 + chance.randrange(90 * 86_400)
            until = since + chance.randrange(1, 86_400)
            start, end = (datetime.fromtimestamp(second, UTC).isoformat()[:19] for second in (since, until))
            cells = {"lab": id % 7, "runs": id % 50, "start": start, "end": end, "since": since, "until": until}
            print(template.format(id=id, **cells), file=file)


def measure(path, separator, timezone, rows):
    started = time.process_time()
    with path.open(newline="") as file:
        for _ in csv.reader(file, delimiter=separator):
            pass
    between = time.process_time()
    inventory = read_inventory(path, timezone=timezone)
    ended = time.process_time()
    assert len(inventory.jobs) == rows
    return between - started, ended - between


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--turns", type=int, default=3)
    arguments = parser.parse_args()
    print(f"{arguments.rows:,} rows; the target is {TARGET} times csv.reader")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "inventory"
        for name, (header, template, timezone) in CASES.items():
            write(path, header, template, arguments.rows)
            separator = "|" if "|" in header else ","
            turns = [measure(path, separator, timezone, arguments.rows) for _ in range(arguments.turns)]
            bare, ours = map(min, zip(*turns, strict=True))
            verdict = "met" if ours <= TARGET * bare else "missed"
            print(f"{name:<20}{bare:6.2f} s {ours:6.2f} s {ours / bare:6.1f} times  {verdict}", flush=True)


if __name__ == "__main__":
    main()
