"""A lab's slice of an upload: its own rows, in one canonical form that a provider can sign and a verifier can hash."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from sys import intern
from typing import Any

import orjson

from airlock_core.errors import BadInput
from airlock_core.json_text import is_storable
from airlock_core.labels import name_key
from audit.inventories.jobs import Job

FORMAT = "airlock-inventory/1"
MAGIC = b'["airlock-inventory/1"'


@dataclass(frozen=True)
class Slice:
    provider: str
    lab: str
    start: int
    end: int
    accounts: Sequence[str]
    """The lab's accounts for which the upload lists every job from `start` to `end`."""
    jobs: Sequence[Job]

    def lines(self) -> Iterator[bytes]:
        yield orjson.dumps([FORMAT, self.provider, self.lab, self.start, self.end, list(self.accounts)]) + b"\n"
        for job in self.jobs:
            yield orjson.dumps(tuple(job)) + b"\n"

    def digest(self) -> str:
        running = sha256()
        for line in self.lines():
            running.update(line)
        return running.hexdigest()


def statement(digest: str) -> str:
    """The text of the note that a provider signs."""
    return f"airlock inventory slice v1\n{digest}\n"


def cut_slices(
    jobs: Iterable[Job],
    *,
    provider: str,
    start: int,
    end: int,
    labs: Mapping[str, Sequence[str]],
    only: Sequence[str] = (),
) -> tuple[list[Slice], dict[str, int]]:
    """The slices for `labs` (each with its accounts), and how many jobs each other account has.

    A file that has rows, but none of some lab's, is not taken to say that the lab ran nothing, unless `only` names its
    accounts: it may just be another lab's file.
    """
    lab_of = {name_key(account): lab for lab, accounts in labs.items() for account in accounts}
    named = {name_key(account) for account in only}
    rows: dict[str, list[Job]] = defaultdict(list)
    strangers: dict[str, int] = defaultdict(int)
    for job in jobs:
        key = name_key(job.account)
        if named and key not in named:
            continue
        if key in lab_of:
            rows[lab_of[key]].append(job)
        else:
            strangers[job.account] += 1
    slices = []
    for lab, accounts in sorted(labs.items()):
        covered = sorted({name_key(account) for account in accounts} & (named or lab_of.keys()))
        if covered and (named or lab in rows or not (rows or strangers)):
            slices.append(Slice(provider, lab, start, end, covered, rows.get(lab, [])))
    return slices, dict(strangers)


def read_jobs(lines: Iterable[bytes]) -> Iterator[Job]:
    """The jobs of a slice, whose first line is passed over."""
    for number, line in enumerate(lines, 1):
        if number > 1:
            try:
                yield _job(*orjson.loads(line))
            except (ValueError, TypeError):
                raise BadInput(f"Line {number} is not a job in the form {FORMAT}.") from None


def _job(id: str, account: str, start: Any, end: Any, runs: Any, *rest: Any) -> Job:
    cluster, partition, service, aliases, never_started = rest
    whole = all(value is None or (type(value) is int and 0 <= value < 2**53) for value in (start, end, runs))
    if not (whole and id and is_storable("".join([id, account, cluster, partition, service, *aliases]))):
        raise ValueError
    shared = map(intern, (cluster, partition, service))
    return Job(id, intern(account), start, end, runs, *shared, tuple(aliases), bool(never_started))  # type: ignore[call-arg,arg-type]
