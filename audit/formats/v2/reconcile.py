"""Setting one part's runs against its jobs, by the counting rules. This is the one definition of which runs count.

Doubt always counts against the claim: a run that the lab could have added counts only if it is flagged, and a run that
a provider counted and the log lacks is unlogged.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from airlock_core.parsing.labels import name_key
from audit.formats.terms import Terms
from audit.formats.v1 import reconcile as v1
from audit.formats.v1.coverage import Coverage
from audit.formats.v1.job_book import ListedJob
from audit.formats.v2.accounts import Account, account_for
from audit.formats.v2.jobs import Fit, JobBook, KnownJob, Listing
from audit.formats.v2.runs import Run
from audit.formats.v2.sums import Lowest, Summed

RUN_KINDS = (*v1.RUN_KINDS, "began-earlier")


@dataclass(frozen=True)
class Setting:
    """Holds the inputs that are the same for the reconciliation of every part."""

    terms: Terms
    coverage: Coverage
    now: int
    left_out: Callable[[ListedJob], str | None]
    """It says why a job is left out, if the scope or an exemption does that."""
    foreign: Collection[str] = ()
    """An inventory lists these job ids under another lab."""
    explained: Collection[tuple[str, str, str]] = ()
    """The lab has explained these jobs. Each is a provider, a cluster (which may be empty) and an id."""


class Discrepancy(NamedTuple):
    provider: str
    job: str
    cluster: str
    run: str = ""
    start: int = -1
    logged: int = 0
    counted: int = -1
    unlogged: int = 0
    milliseconds: int = -1
    """For a job whose runs must be estimated, this is its time within the period."""
    explained_as: tuple[str, ...] = ()
    """If the lab explained it, this holds the cluster that the explanation named."""


@dataclass
class Totals(Summed):
    job_kinds: Counter[str] = field(default_factory=Counter)
    run_kinds: Counter[str] = field(default_factory=Counter)
    discrepancies: dict[str, Lowest[Discrepancy]] = field(default_factory=dict)
    unlogged_by_count: int = 0
    to_estimate: Counter[int] = field(default_factory=Counter)
    """These jobs have no count and no logged run. They are counted by their milliseconds within the period."""
    matched_jobs: int = 0
    matched_runs: int = 0
    timed_runs: int = 0
    timed_milliseconds: int = 0
    """The matched jobs whose start is known ran for this long, and had `timed_runs`."""
    runs_beyond_count: int = 0
    jobs_without_count: int = 0
    still_running: int = 0
    reported_across_an_edge: int = 0
    """These reported runs are of jobs whose count spans an edge of the period, so only their own dates place them."""
    job_milliseconds: int = 0
    left_out_milliseconds: int = 0

    def estimate(self, milliseconds: int) -> int:
        """Take an unlogged job to be like the matched ones: by their mean or by their hours, whichever gives more."""
        by_job = -(-self.matched_runs // self.matched_jobs) if self.matched_jobs else 0
        by_time = -(-self.timed_runs * milliseconds // self.timed_milliseconds) if self.timed_milliseconds else 0
        return max(1, by_job, by_time)

    @property
    def estimated(self) -> int:
        return sum(self.estimate(milliseconds) * jobs for milliseconds, jobs in self.to_estimate.items())

    @property
    def unlogged(self) -> int:
        return self.unlogged_by_count + self.estimated


class Pool(NamedTuple):
    """Holds a job's runs when they are more than its provider's count has room for."""

    room: int
    runs: list[Run]


@dataclass
class Placement:
    """Records where each run of a part stands. A run that is in none of these lists is not of the period."""

    vouched: list[Run] = field(default_factory=list)
    """These count, and a provider's count stands behind them."""
    unvouched: list[Run] = field(default_factory=list)
    """These count on the lab's word."""
    if_flagged: list[Run] = field(default_factory=list)
    pools: list[Pool] = field(default_factory=list)
    totals: Totals = field(default_factory=Totals)

    def candidates(self) -> Iterator[Run]:
        """Yield every run that would count if it were flagged."""
        yield from self.vouched
        yield from self.unvouched
        yield from self.if_flagged
        for pool in self.pools:
            yield from pool.runs

    def further(self, flagged: Collection[str]) -> Iterator[Run]:
        """Yield the runs that count beyond the first two lists, given which are flagged."""
        yield from (run for run in self.if_flagged if run.id in flagged)
        for room, runs in self.pools:
            marked = [run for run in runs if run.id in flagged]
            yield from marked
            yield from [run for run in runs if run.id not in flagged][: max(0, room - len(marked))]


def reconcile(trees: Iterable[Run], listings: Iterable[Listing], setting: Setting) -> Placement:
    return _Reconciler(JobBook(listings), setting).reconcile(trees)


class _Reconciler:
    def __init__(self, book: JobBook, setting: Setting) -> None:
        self._book, self._setting, self._terms = book, setting, setting.terms
        self._placed = Placement()
        self._totals = self._placed.totals
        self._noted: dict[str, list[Discrepancy]] = defaultdict(list)

    def reconcile(self, trees: Iterable[Run]) -> Placement:
        for run in trees:
            job, fit = self._book.job_of(run, self._terms)
            if job and fit >= Fit.WITHIN_ALLOWANCE and not run.is_stub:
                job.claim(run)
            else:
                self._place_without_job(run, job, fit)
        for job in self._book.jobs:
            self._settle(job)
        for kind, noted in self._noted.items():
            self._totals.discrepancies[kind] = Lowest[Discrepancy](v1.DISCREPANCIES_LISTED).offer(noted)
        return self._placed

    def _place_without_job(self, run: Run, job: KnownJob | None, fit: Fit) -> None:
        if job and not run.is_stub and job.may_reach(run.started):
            job.has_runs_elsewhere = True
        # A lab could date a bad run away, but not out of its job.
        misdated = fit is Fit.WRONG_TIME and not run.profile.brokered
        if not self._is_audited(run, in_period=misdated or self._terms.covers(run.started)):
            return
        if run.is_stub:
            kind = "stub"
        elif job and fit is Fit.WRONG_TIME:
            kind = "outside-job-time" if job.ran else "no-job"
        elif run.job_id in self._setting.foreign:
            kind = "claimed-across-labs"
        else:
            kind = "no-job" if self._setting.coverage.covers(run.profile.provider, run.started) else "uncovered"
        self._place([run], kind, self._placed.unvouched if kind == "uncovered" else self._placed.if_flagged)
        if kind not in ("stub", "uncovered"):
            self._note(kind, Discrepancy(run.profile.provider, run.job_id, run.profile.cluster, run.id))

    def _is_audited(self, run: Run, *, in_period: bool) -> bool:
        """Say whether the run is of the audit's period and labels. One that only may be is placed here."""
        terms, selected = self._terms, self._terms.selects(run.profile.labels)
        if in_period and selected:
            return True
        # A lab labels a reported run knowing its outcome, and could put a tree's work under a root with other labels.
        may_be_selected = selected or not run.profile.brokered or any(map(terms.selects, run.child_labels))
        if may_be_selected and in_period:
            self._place([run], "other-labels", self._placed.if_flagged)
        elif may_be_selected and run.started < terms.start <= run.last_active:
            self._place([run], "began-earlier", self._placed.if_flagged)
        return False

    def _place(self, runs: list[Run], kind: str, among: list[Run]) -> None:
        self._totals.run_kinds[kind] += len(runs)
        among += runs

    def _note(self, kind: str, item: Discrepancy) -> None:
        """Note a discrepancy, with its explanation if it has one.

        An explanation that names no cluster holds only where the id is on just one.
        """
        clusters = [name_key(item.cluster)]
        if not self._book.is_on_several_clusters(item.provider, item.job):
            clusters.append("")
        explained = [name for name in clusters if (item.provider, name, item.job) in self._setting.explained]
        self._noted[kind].append(item._replace(explained_as=tuple(explained[:1])))

    def _audited_among(self, claims: list[Run], job: KnownJob) -> Iterator[Run]:
        """Yield those of a job's runs that are audited.

        The allowance for clocks carries no clean run into a period, and no flagged one out of it.
        """
        first, last = job.span
        for run in claims:
            by_its_job = not run.profile.timed or self._terms.covers(max(first, min(run.started, last - 1)))
            if not self._is_audited(run, in_period=by_its_job or self._terms.covers(run.started)):
                continue
            if by_its_job:
                yield run
            else:
                self._place([run], "outside-job-time", self._placed.if_flagged)

    def _settle(self, job: KnownJob) -> None:
        terms, totals = self._terms, self._totals
        claims = [run for run in job.claims if isinstance(run, Run)]
        audited = list(self._audited_among(claims, job))
        if not job.overlaps(terms.start, terms.end):
            return
        if not job.ran:
            totals.job_kinds["never-started"] += 1
            return
        first, last = job.span
        milliseconds = max(0, min(last, terms.end, self._setting.now) - max(first, terms.start))
        totals.job_milliseconds += milliseconds
        if left_out := self._setting.left_out(job):
            self._place(audited, "outside-scope", self._placed.if_flagged)
            totals.left_out_milliseconds += milliseconds
            totals.job_kinds[left_out] += 1
            return
        account = account_for(job, claims, audited, terms)
        self._place_matched(audited, account)
        self._count_job(job, len(claims), account, milliseconds)

    def _place_matched(self, audited: list[Run], account: Account) -> None:
        counted = audited
        if account.uncounted:
            uncounted = {run.id for run in account.uncounted}
            counted = [run for run in audited if run.id not in uncounted]
            self._place(account.uncounted, "matched", self._placed.unvouched)
        if len(counted) <= account.room:
            self._place(counted, "matched", self._placed.vouched)
        else:
            self._placed.pools.append(pool := Pool(account.room, []))
            self._place(counted, "matched", pool.runs)
            self._totals.runs_beyond_count += len(counted) - account.room
        self._totals.reported_across_an_edge += account.reported_across_an_edge

    def _count_job(self, job: KnownJob, claims: int, account: Account, milliseconds: int) -> None:
        totals = self._totals
        totals.still_running += job.job.end is None
        totals.jobs_without_count += account.lacks_a_count
        totals.unlogged_by_count += account.unlogged
        if claims:
            runs = claims if job.job.runs is None else job.job.runs
            totals.matched_jobs += 1
            totals.matched_runs += runs
            if job.job.start is not None:
                totals.timed_runs += runs
                totals.timed_milliseconds += job.span[1] - job.span[0]
        if account.unlogged or account.logged > account.counted:
            kind = ("fewer-runs" if account.logged else "unlogged-job") if account.unlogged else "more-runs"
            self._note(
                kind, _about(job)._replace(logged=account.logged, counted=account.counted, unlogged=account.unlogged)
            )
        elif account.lacks_a_count and not claims and not job.has_runs_elsewhere:
            kind = "unlogged-job"
            totals.to_estimate[milliseconds] += 1
            self._note(kind, _about(job)._replace(milliseconds=milliseconds))
        else:
            kind = "matched" if account.logged or account.lacks_a_count else "no-runs"
        totals.job_kinds[kind] += 1


def _about(job: KnownJob) -> Discrepancy:
    return Discrepancy(job.provider, job.job.id, job.job.cluster, start=-1 if job.job.start is None else job.job.start)
