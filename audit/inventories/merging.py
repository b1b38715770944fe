"""Makes one job from several records of it."""

from airlock_core import clock
from audit.inventories import limits
from audit.inventories.context import Context
from audit.inventories.findings import BadValue, quoted
from audit.inventories.jobs import Job
from audit.inventories.tables import too_many_jobs

Key = tuple[str, str]
"""A job's cluster and id. An id that is used again has a number added."""

_LONGEST_REQUEUE = 30 * clock.DAY
_NAMESAKES_COMPARED = 8


def spanning(one: Job, other: Job) -> Job:
    """Join two records into a job from the first start to the last end.

    It has not ended while its latest attempt has not.
    """
    if one.account != other.account and one.account and other.account:
        raise BadValue(
            f"job {quoted(one.id)} has the account {quoted(other.account)} here, but {quoted(one.account)} earlier"
        )
    if one.runs != other.runs and None not in (one.runs, other.runs):
        raise BadValue(f"job {quoted(one.id)} has {other.runs} runs here, but {one.runs} earlier")
    aliases = tuple(dict.fromkeys(one.aliases + other.aliases))
    if len(aliases) > max(limits.MOST_JOINED_NAMES, len(one.aliases), len(other.aliases)):
        raise BadValue(f"the records of job {quoted(one.id)} give it over {limits.MOST_JOINED_NAMES:,} other ids")
    last_end = max((job.end for job in (one, other) if job.end is not None), default=None)
    still_open = any(job.end is None and job.start is not None and job.start >= (last_end or 0) for job in (one, other))
    waiting_again = other.start is None and other.end is None
    return one._replace(
        account=one.account or other.account,
        start=min((job.start for job in (one, other) if job.start is not None), default=None),
        end=None if still_open or waiting_again else last_end,
        runs=other.runs if one.runs is None else one.runs,
        partition=other.partition if other.start is not None and other.partition else one.partition,
        aliases=aliases,
        never_started=one.never_started and other.never_started,
    )


class Attempts:
    """Collects a scheduler's jobs, in file order.

    It may list one job several times, since a job can be run again. It may also give an old job's id to a new one.
    """

    def __init__(self, context: Context) -> None:
        self.context = context
        self.jobs: dict[Key, Job] = {}
        self._reused: dict[Key, list[Key]] = {}
        self._may_go_on: set[Key] = set()

    def add(self, job: Job, place: str, *, is_final: bool = False) -> None:
        """Add a record. `is_final` says that its state is one after which a job is not run again."""
        if job.start is not None and job.end is not None and job.end < job.start:
            self.context.findings.notice("An end before its job's start was read as unknown", place)
            job = job._replace(end=None)
        key = (job.cluster, job.id)
        if self.jobs.setdefault(key, job) != job:
            key = self._join_or_set_apart(key, job, place, is_final)
        if not is_final:
            self._may_go_on.add(key)
        elif self._may_go_on and self.jobs[key].end == job.end:
            self._may_go_on.discard(key)
        if len(self.jobs) > limits.MOST_JOBS:
            raise too_many_jobs(self.context)

    def latest(self, key: Key) -> Key:
        """Return the key of the job that was listed last under this cluster and id."""
        return self._reused[key][-1] if key in self._reused else key

    def _join_or_set_apart(self, first_key: Key, job: Job, place: str, is_final: bool) -> Key:
        keys = self._reused.get(first_key, [first_key])
        for key in reversed(keys[-_NAMESAKES_COMPARED:]):
            known = self.jobs[key]
            if _is_followed_by_another(known, job, key not in self._may_go_on):
                continue
            if _is_followed_by_another(job, known, is_final):
                continue
            if known.start == job.start and None not in (job.start, job.end, known.end) and known.end != job.end:
                raise BadValue(f"job {quoted(job.id)} is listed earlier with the same start but another end")
            self.jobs[key] = spanning(known, job)
            self.context.findings.notice("A job's several records were joined, from first start to last end", place)
            return key
        keys.append(key := (job.cluster, f"{job.id}\0{len(keys)}"))
        self._reused[first_key], self.jobs[key] = keys, job
        self.context.findings.notice("An id that was used again is another job", place)
        return key


def _is_followed_by_another(earlier: Job, later: Job, is_final: bool) -> bool:
    """Tell whether the later record is of a new job that got the earlier one's id."""
    if earlier.end is None:
        return False
    has_other_account = bool(earlier.account and later.account) and earlier.account != later.account
    began = later.end if later.start is None else later.start
    if began is None:  # It is still in the queue.
        return is_final or has_other_account
    if has_other_account:
        return began > earlier.end
    return began - earlier.end > (clock.DAY if is_final else _LONGEST_REQUEUE)
