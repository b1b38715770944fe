"""The jobs of all uploads around a period, each once with what was counted of it when, and the job that a run names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from airlock_core import clock
from airlock_core.parsing.labels import name_key
from audit.formats.terms import Terms
from audit.formats.v1.coverage import SEAM
from audit.formats.v1.job_book import FOREVER, ListedJob, merged, same_job
from audit.formats.v1.ledger import Ledger
from audit.formats.v2.runs import Run
from audit.inventories.jobs import Job
from evidence.formats.headers import Facts, Kind

AROUND_THE_PERIOD = 366 * clock.DAY
"""Uploads this near are read too. They say what a long job had counted before the period, and where it went on."""


class Upload(NamedTuple):
    seq: int
    provider: str
    start: int
    end: int
    made: int
    superseded_seq: int

    def is_current(self, size: int) -> bool:
        """Say whether it stood, uncorrected, among the log's first `size` entries."""
        return self.seq < size <= self.superseded_seq


class Listing(NamedTuple):
    """Holds one upload's row for one job."""

    upload: Upload
    job: Job


def uploads_to_read(ledger: Ledger, terms: Terms, fixed_size: int) -> list[tuple[Upload, Facts]]:
    """List the uploads near the period that stand now, or stood when the runs were fixed, by their windows' starts."""
    headers = ledger.kept[Kind.INVENTORY_UPLOADED]
    corrected_at = {(h["facts"]["provider"], h["facts"].get("supersedes")): h["seq"] for h in reversed(headers)}
    found = []
    for header in headers:
        facts = header["facts"]
        superseded_seq = corrected_at.get((facts["provider"], facts["upload"]), FOREVER)
        upload = Upload(header["seq"], facts["provider"], facts["start"], facts["end"], header["time"], superseded_seq)
        is_near = upload.start < terms.end + AROUND_THE_PERIOD and upload.end > terms.start - AROUND_THE_PERIOD
        if is_near and (upload.is_current(ledger.size) or upload.is_current(fixed_size)):
            found.append((upload, facts))
    return sorted(found, key=lambda pair: (pair[0].start, pair[0].seq))


class Window(NamedTuple):
    """Describes a stretch of one job's life, and how many runs its provider counted in it, if it gave a count."""

    start: int
    end: int
    runs: int | None


class Fit(IntEnum):
    """Ranks how well a job fits a run that names it. The run takes the best."""

    NONE = 0
    WRONG_TIME = 1
    AFTER_LAST_LISTED = 2
    WITHIN_ALLOWANCE = 3
    EXACT = 4


class KnownJob(ListedJob):
    __slots__ = ("_counts", "_first_upload", "_last_upload", "has_runs_elsewhere", "listed_until", "span")

    def __init__(self, listing: Listing) -> None:
        upload, job = listing
        super().__init__(upload.provider, job)
        self._first_upload = self._last_upload = upload
        self.listed_until = _known_until(listing)
        self._counts = [] if job.runs is None else [(self.listed_until, job.runs)]
        self._note_span()
        self.has_runs_elsewhere = False
        """A run names it at a time that no upload speaks of, so it did not go wholly unlogged."""

    def is_same_as(self, later: "KnownJob") -> bool:
        return same_job(self, later) or self._is_continued_by(later)

    def _is_continued_by(self, later: "KnownJob") -> bool:
        """Tell whether `later` is the next piece of this job.

        Billing exports and `sacct --truncate` cut a job off at their window's edges, and list each piece.
        """
        if self.job.runs is not None or later.job.runs is not None or self._last_upload == later._last_upload:
            return False
        begins_where_it_stopped = later.job.start is not None and abs(later.job.start - self.listed_until) <= SEAM
        return begins_where_it_stopped and _identity(self) == _identity(later)

    def absorb(self, later: "KnownJob") -> None:
        if self.job.never_started and not later.job.never_started:
            self.listed_until = later.listed_until
        runs_on = later.job.end is None and later.listed_until > self.listed_until and later.ran
        self.job = merged(self.job, later.job)
        if runs_on:
            self.job = self.job._replace(end=None)
        if later.ran:
            self.listed_until = max(self.listed_until, later.listed_until)
        self._counts += later._counts
        self._last_upload = later._last_upload
        self._note_span()

    def _note_span(self) -> None:
        """Record the job's start and end.

        A job that is still running is known only as far as its last upload's window.
        """
        self.span = self.job.start or 0, self.listed_until if self.job.end is None else self.job.end  # type: ignore[misc]

    def sole_count_within(self, start: int, end: int) -> int | None:
        """Give its count, if it ended within that time and was counted once, as most jobs are."""
        first, last = self.span
        is_simple = len(self._counts) == 1 and self._counts[0][0] == last == self.job.end
        return self._counts[0][1] if is_simple and start <= first <= last < end else None

    def windows(self) -> Iterator[Window]:
        """Yield the job's windows.

        A running job's count is of the runs so far, so each later count adds a window with the difference.
        """
        last = self.span[1]
        by_end: dict[int, int] = {}
        for until, runs in sorted(self._counts):
            by_end[min(until, last)] = max(runs, by_end.get(min(until, last), 0))
        start, counted = self.span[0], 0
        for end, runs in by_end.items():
            yield Window(start, end, max(0, runs - counted))
            start, counted = end, max(counted, runs)
        if last not in by_end:
            yield Window(start, last, None)

    def fit(self, run: Run, terms: Terms) -> Fit:
        first, last = self.span
        in_period = self.overlaps(terms.start, terms.end)
        if self.ran and first - terms.clock_allowance <= run.started:
            if not run.profile.timed:
                return Fit.EXACT if in_period else Fit.NONE
            if first <= run.started < last:
                return Fit.EXACT
            if self.job.end is None and run.started >= last:
                return Fit.AFTER_LAST_LISTED
            if run.started <= last + terms.clock_allowance:
                return Fit.WITHIN_ALLOWANCE
        return Fit.WRONG_TIME if in_period else Fit.NONE

    def may_reach(self, moment: int) -> bool:
        """Say whether it could have been running then, for all that its uploads show."""
        first, last = self.span
        if moment < first:
            return abs(first - self._first_upload.start) <= SEAM
        return self.job.end is None or abs(last - self._last_upload.end) <= SEAM


def _identity(known: KnownJob) -> tuple[str, str, str]:
    return known.provider, name_key(known.job.cluster), name_key(known.job.account)


def _known_until(listing: Listing) -> int:
    """Return the time up to which a listing speaks of its job.

    A row speaks of its job up to the job's end, or else up to the end of its window or the time of its upload.
    """
    upload, job = listing
    if job.end is not None:
        return job.end
    begins_after_the_window = job.start is not None and job.start >= upload.end
    return max(job.start or 0, upload.made + 1 if begins_after_the_window else min(upload.end, upload.made + 1))


class JobBook:
    def __init__(self, listings: Iterable[Listing]) -> None:
        """Index the jobs in `listings`, which come in the order of their uploads."""
        self._by_id: dict[str, list[KnownJob]] = defaultdict(list)
        for listing in listings:
            new, namesakes = KnownJob(listing), self._by_id[listing.job.id]
            if same := next((known for known in reversed(namesakes) if known.is_same_as(new)), None):
                same.absorb(new)
            else:
                namesakes.append(new)
        self.jobs = [known for namesakes in self._by_id.values() for known in namesakes]
        self._by_alias: dict[str, list[KnownJob]] = defaultdict(list)
        for known in self.jobs:
            for alias in known.job.aliases:
                self._by_alias[alias].append(known)

    def job_of(self, run: Run, terms: Terms) -> tuple[KnownJob | None, Fit]:
        """Return the job that fits a run best, and how well it fits.

        Where several jobs fit equally, the run takes the first, so it never accounts for two.
        """
        best, best_fit = None, Fit.NONE
        provider, cluster = run.profile.provider, run.profile.cluster
        for known in (*self._by_id.get(run.job_id, ()), *self._by_alias.get(run.job_id, ())):
            if provider in ("", known.provider) and (not cluster or name_key(known.job.cluster) in ("", cluster)):
                fit = known.fit(run, terms)
                if fit > best_fit:
                    best, best_fit = known, fit
        return best, best_fit

    def is_on_several_clusters(self, provider: str, job_id: str) -> bool:
        namesakes = self._by_id.get(job_id, ())
        return len({name_key(known.job.cluster) for known in namesakes if known.provider == provider}) > 1
