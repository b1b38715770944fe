"""Makes one job from several records of it."""

from audit.inventories import limits
from audit.inventories.context import Context
from audit.inventories.findings import BadValue, quoted
from audit.inventories.jobs import Job
from audit.inventories.tables import too_many_jobs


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
    """A scheduler's jobs, in file order. It may list one several times, since a job can be run again."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.jobs: dict[tuple[str, str], Job] = {}

    def add(self, job: Job, place: str) -> None:
        if job.start is not None and job.end is not None and job.end < job.start:
            self.context.findings.notice("An end before its job's start was read as unknown", place)
            job = job._replace(end=None)
        earlier = self.jobs.setdefault((job.cluster, job.id), job)
        if earlier != job:
            if earlier.start == job.start and None not in (job.start, job.end, earlier.end) and earlier.end != job.end:
                raise BadValue(f"job {quoted(job.id)} is listed earlier with the same start but another end")
            self.jobs[job.cluster, job.id] = spanning(earlier, job)
            self.context.findings.notice("A job's several records were joined, from first start to last end", place)
        if len(self.jobs) > limits.MOST_JOBS:
            raise too_many_jobs(self.context)
