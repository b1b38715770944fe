"""The terms that runs and flags are found under. Each is a 64-bit digest, so that the index stays narrow."""

import json
from collections.abc import Iterator, Mapping
from enum import StrEnum
from functools import lru_cache
from hashlib import blake2b
from typing import Any

Fact = tuple[str, ...]
"""Something true of a run or a flag, such as `("label", "model", "m1")`."""

ANY: Fact = ("any",)
FLAGGED: Fact = ("flagged",)


class Subject(StrEnum):
    RUN = "run"
    FLAG = "flag"


@lru_cache(maxsize=4096)
def term_of(subject: Subject, fact: Fact) -> int:
    return int.from_bytes(blake2b(json.dumps([subject, *fact]).encode(), digest_size=8).digest(), signed=True)


def facts_of_run(run: Mapping[str, Any]) -> Iterator[Fact]:
    """Yield what a run's row says of it. A later entry can add to these, and takes none away."""
    yield ANY
    yield from (("label", key, value) for key, value in run["labels"].items())
    if run["external_id"] is not None:
        yield "external_id", run["external_id"]
    if job := run["job"]:
        # An id can hold a colon itself, as an ARN does, so `PROVIDER:ID` is one more name for the job.
        yield from {("job", job["id"]), ("job", f"{job.get('provider', '')}:{job['id']}")}
