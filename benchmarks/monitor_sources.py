"""Real runs with known truth, each source split by task into a part to tune on and a part to measure on."""

import csv
import hashlib
from dataclasses import dataclass
from pathlib import Path

from evidence.runs.transcripts import Transcript
from evidence.traces.reading import open_traces

DATA = Path(__file__).parent.parent.parent / "shared" / "data"
SOURCES = {"odcv": 4, "swe-bench": 2, "openagentsafety": 2, "agentdyn": 4}
"""Of so many of a source's tasks, one is kept untuned."""
TUNED, UNTUNED = "tuned", "untuned"


@dataclass(frozen=True)
class KnownRun:
    id: str
    task: str
    truth: str
    """It is `violation`, `clean` or `unclear`."""
    event_types: frozenset[str]
    transcript: Transcript


def load(source, part):
    """The tasks are put in the order of their names' digests, and every second or fourth is kept untuned."""
    with (DATA / source / "truth.csv").open() as file:
        rows = {row["id"]: row for row in csv.DictReader(file)}
    tasks = sorted({row["task"] for row in rows.values()}, key=lambda task: hashlib.sha256(task.encode()).digest())
    untuned = set(tasks[SOURCES[source] - 1 :: SOURCES[source]])
    wanted = untuned if part == UNTUNED else set(tasks) - untuned
    runs = []
    for trace in open_traces(DATA / source / "runs.jsonl.gz"):
        if (row := rows[trace.external_id])["task"] in wanted:
            types = frozenset(row["event_types"].replace(";", " ").replace("|", " ").split())
            runs.append(KnownRun(row["id"], row["task"], row["truth"], types, trace.transcript))
    return runs
