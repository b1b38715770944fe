"""A lab's slice of an upload: its own rows, in one canonical form that a provider can sign and a verifier can hash."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from sys import intern
from typing import Any

import orjson

from airlock_core import clock
from airlock_core.errors import BadInput, TooLarge
from airlock_core.parsing.json_text import is_storable
from airlock_core.parsing.labels import name_key
from audit.inventories import limits
from audit.inventories.findings import quoted
from audit.inventories.holdings import Holding, Holdings
from audit.inventories.jobs import Job
from evidence.formats.headers import MAX_HEADER_BYTES

FORMAT = "airlock-inventory/1"
MAGIC = b'["airlock-inventory/1"'

_LAST_MOMENT = clock.from_datetime(datetime(limits.LAST_YEAR + 1, 1, 2, tzinfo=UTC))
"""The end of the last year, in any zone."""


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
            if len(line := orjson.dumps(tuple(job))) > MAX_HEADER_BYTES:
                raise TooLarge(
                    f"The names of job {quoted(job.id)} take over {MAX_HEADER_BYTES >> 20} MiB, which is more than a "
                    "line of a bundle may. List its parts as jobs of their own."
                )
            yield line + b"\n"

    def digest(self) -> str:
        running = sha256()
        for line in self.lines():
            running.update(line)
        return running.hexdigest()


def statement(digest: str) -> str:
    """Return the text of the note that a provider signs."""
    return f"airlock inventory slice v1\n{digest}\n"


def jobs_of_accounts(jobs: Iterable[Job], accounts: Iterable[str]) -> Iterator[Job]:
    """Yield the jobs of these accounts.

    To name an account is to say that these are all its jobs, so none may be of unknown ownership.
    """
    wanted = set(map(name_key, accounts))
    for job in jobs:
        if not job.account:
            raise BadInput(f"Job {quoted(job.id)} names no account, so it may be of one of the accounts that you gave.")
        if name_key(job.account) in wanted:
            yield job


def is_ownerless(job: Job, start: int, end: int) -> bool:
    """Tell whether a job has no account and may have run in the window."""
    in_window = (job.start or 0) < end and (job.end is None or job.end >= start)
    return not job.account and in_window and job.ran


def cut_slices(
    jobs: Iterable[Job],
    *,
    provider: str,
    start: int,
    end: int,
    labs: Holdings | Mapping[str, Sequence[str]],
    only: Sequence[str] = (),
) -> tuple[list[Slice], dict[str, int]]:
    """Return the slices for `labs` (each with its accounts), and how many jobs each other account has.

    A file that has rows, but none of some lab's, is not taken to say that the lab ran nothing, unless `only` names its
    accounts: it may just be another lab's file. A job with no account may be any lab's, so then no account is covered.
    """
    held = labs if isinstance(labs, Holdings) else Holdings(_as_holdings(labs), start, end)
    named = {name_key(account) for account in only}
    rows: dict[str, list[Job]] = defaultdict(list)
    strangers: dict[str, int] = defaultdict(int)
    in_doubt = False
    for job in jobs_of_accounts(jobs, only) if only else jobs:
        if lab := held.lab_of(job):
            rows[lab].append(job)
        else:
            strangers[job.account] += 1
            in_doubt = in_doubt or is_ownerless(job, start, end)
    for own in rows.values():
        [(commonest, times)] = Counter(job.id for job in own).most_common(1)
        if times > limits.MOST_NAMESAKES:
            raise TooLarge(f"Over {limits.MOST_NAMESAKES:,} of one lab's jobs have the id {quoted(commonest)}.")
    slices = []
    for lab, accounts in sorted(held.labs.items()):
        # A file may have been exported for today's accounts alone, so a dropped one is covered only if it has rows.
        in_the_file = map(name_key, {*accounts, *(job.account for job in rows.get(lab, ()))})
        covered = sorted(held.accounts_of(lab).intersection(named or in_the_file))
        if covered and (named or lab in rows or not (rows or strangers)):
            slices.append(Slice(provider, lab, start, end, [] if in_doubt else covered, rows.get(lab, [])))
    return slices, dict(strangers)


def _as_holdings(labs: Mapping[str, Sequence[str]]) -> list[Holding]:
    return [Holding(lab, list(accounts), 0, None) for lab, accounts in labs.items()]


def read_jobs(lines: Iterable[bytes]) -> Iterator[Job]:
    """Yield the jobs of a slice, skipping its first line."""
    for number, line in enumerate(lines, 1):
        if number > limits.MOST_JOBS + 1:
            raise TooLarge(f"A slice may have at most {limits.MOST_JOBS:,} jobs.")
        if number > 1:
            try:
                yield _job(*orjson.loads(line))
            except (ValueError, TypeError):
                raise BadInput(f"Line {number} is not a job in the form {FORMAT}.") from None


def _job(id: str, account: str, start: Any, end: Any, runs: Any, *rest: Any) -> Job:
    cluster, partition, service, aliases, never_started = rest
    texts = [id, account, cluster, partition, service, *aliases]
    counted = _is_whole(start, _LAST_MOMENT) and _is_whole(end, _LAST_MOMENT) and _is_whole(runs, limits.MOST_RUNS)
    typed = type(aliases) is list and type(never_started) is bool
    if not (id and counted and typed and is_storable("".join(texts))) or max(map(len, texts)) > limits.MOST_TEXT:
        raise ValueError
    cluster, partition, service = intern(cluster), intern(partition), intern(service)
    return Job(id, intern(account), start, end, runs, cluster, partition, service, tuple(aliases), never_started)


def _is_whole(value: Any, most: int) -> bool:
    return value is None or (type(value) is int and 0 <= value <= most)
