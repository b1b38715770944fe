"""The jobs of all uploads for a period, each once, and the job that a run names."""

from collections.abc import Iterable, Iterator
from itertools import chain

from airlock_core.parsing.labels import name_key
from audit.formats.v1.ledger import LoggedRun
from audit.inventories.jobs import Job

FOREVER = 1 << 62


class ListedJob:
    __slots__ = ("_claims", "job", "provider")

    def __init__(self, provider: str, job: Job) -> None:
        self.provider, self.job = provider, job
        self._claims: LoggedRun | list[LoggedRun] | None = None

    @property
    def claims(self) -> list[LoggedRun]:
        """Return the runs that it accounts for. A lone one is kept without a list around it."""
        return [self._claims] if isinstance(self._claims, LoggedRun) else self._claims or []

    def forget_claims(self) -> None:
        self._claims = None

    def claim(self, run: LoggedRun) -> None:
        if run.job_id == self.job.id:
            run.job_id = self.job.id  # one string for both: there may be millions
        if isinstance(self._claims, list):
            self._claims.append(run)
        else:
            self._claims = [self._claims, run] if self._claims else run

    @property
    def ran(self) -> bool:
        return self.job.ran

    @property
    def span(self) -> tuple[int, int]:
        """Return the job's start and end. A time that is not known is taken to lie as far out as it could."""
        return self.job.start or 0, FOREVER if self.job.end is None else self.job.end

    def overlaps(self, start: int, end: int) -> bool:
        first, last = self.span
        return first < end and (last > start or first >= start)

    def holds(self, run: LoggedRun, allowance: int) -> bool:
        first, last = self.span
        return first - allowance <= run.started and (not run.profile.timed or run.started <= last + allowance)


class JobBook:
    def __init__(self, slices: Iterable[tuple[str, Iterable[Job]]]) -> None:
        """Index the jobs in `slices`, which are each upload's provider and jobs, oldest first."""
        self.jobs: list[ListedJob] = []
        self._by_id: dict[str, ListedJob | list[ListedJob]] = {}
        self._by_alias: dict[str, list[ListedJob]] = {}
        for provider, jobs in slices:
            for job in jobs:
                self._add(ListedJob(provider, job))

    def _named(self, job_id: str) -> list[ListedJob]:
        found = self._by_id.get(job_id, [])
        return found if isinstance(found, list) else [found]

    def _add(self, listed: ListedJob) -> None:
        namesakes = self._named(listed.job.id)
        kept = next((other for other in reversed(namesakes) if same_job(other, listed)), listed)
        known_aliases = () if kept is listed else kept.job.aliases
        if kept is listed:
            self.jobs.append(listed)
            if namesakes:
                namesakes.append(listed)
            self._by_id[listed.job.id] = namesakes or listed
        else:
            kept.job = merged(kept.job, listed.job)
        for alias in listed.job.aliases:
            if alias not in known_aliases:
                self._by_alias.setdefault(alias, []).append(kept)

    def job_of(self, run: LoggedRun, allowance: int) -> ListedJob | None:
        """Find the job that a run belongs to.

        Where several fit, the run takes the first whose time holds it, so it never accounts for two.
        """
        fallback = None
        for listed in self._candidates(run):
            if listed.ran and listed.holds(run, 0):
                return listed
            if fallback is None or (listed.holds(run, allowance) and not fallback.holds(run, allowance)):
                fallback = listed
        return fallback

    def _candidates(self, run: LoggedRun) -> Iterator[ListedJob]:
        provider, cluster = run.profile.provider, run.profile.cluster
        for listed in chain(self._named(run.job_id), self._by_alias.get(run.job_id, ())):
            if provider in ("", listed.provider) and (not cluster or name_key(listed.job.cluster) in ("", cluster)):
                yield listed


def same_job(earlier: ListedJob, later: ListedJob) -> bool:
    """Tell whether two listings are of the same job.

    An id that comes again after its job ended is another job. So is a later start, if nobody said when it ended.
    """
    one, other = earlier.job, later.job
    same_cluster = not one.cluster or not other.cluster or name_key(one.cluster) == name_key(other.cluster)
    if earlier.provider != later.provider or not same_cluster or name_key(one.account) != name_key(other.account):
        return False
    (first, last), (later_first, later_last) = earlier.span, later.span
    if not earlier.ran or not later.ran or first == later_first:
        return True
    last_seen_running = one.start is not None and one.end is None and first < later_first
    return first < later_last and later_first < last and not last_seen_running


def merged(earlier: Job, later: Job) -> Job:
    """Merge two listings of one job.

    Where two uploads differ, the job is taken at its larger: only a correction can take something back.
    """
    if earlier.never_started != later.never_started:
        return later if earlier.never_started else earlier

    def known(pick: object, *values: int | None) -> int | None:
        return pick((value for value in values if value is not None), default=None)  # type: ignore[operator]

    return later._replace(
        start=known(min, earlier.start, later.start),
        end=known(max, earlier.end, later.end),
        runs=known(max, earlier.runs, later.runs),
        aliases=tuple(dict.fromkeys((*earlier.aliases, *later.aliases))),
    )
