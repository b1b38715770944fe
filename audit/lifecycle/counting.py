"""Feeding the pure tally from the database, for whatever needs to know which runs count before there is a report."""

from collections.abc import Iterator
from typing import Any

import orjson
from django.db.models import Q, QuerySet

from audit.formats.terms import Terms
from audit.formats.v1.document import JobsOf
from audit.formats.v2.jobs import AROUND_THE_PERIOD
from audit.formats.v2.ledger import Ledger
from audit.formats.v2.sorting.parts import HeadersBetween, Parts, SortedLog
from audit.inventories.jobs import Job
from audit.inventories.uploads import jobs_in
from audit.models import StoredSlice
from evidence.formats.headers import Facts, Header
from evidence.log.reading import current_size, leaves
from evidence.models import Log


def stored_slice(log: Log, upload: Facts) -> StoredSlice:
    return log.slices.select_related("rows").get(upload=upload["upload"])


def jobs_from(log: Log) -> JobsOf:
    def jobs_of(upload: Facts) -> Iterator[Job]:
        return jobs_in(stored_slice(log, upload))

    return jobs_of


def read_log(log: Log, terms: Terms, *, size: int | None = None, fixed_size: int = 0) -> tuple[Ledger, Parts]:
    """Read the log's first `size` entries, or all, and give the lab's own runs with their jobs."""

    def headers_between(start: int, end: int) -> Iterator[Header]:
        return map(orjson.loads, leaves(log.pk, start, end))

    return _sorted(log, terms, size or current_size(log.pk), fixed_size, headers_between, jobs_from(log))


def read_trees(log: Log, terms: Terms, size: int, roots: QuerySet[Any]) -> tuple[Ledger, Parts]:
    """Read only some trees and the jobs that they name. Whether a run could count depends on no other run."""
    members = log.runs.filter(Q(pk__in=roots) | Q(root_id__in=roots))
    entries = log.entries.filter(Q(run=None) | Q(run__in=members.values("pk"))).order_by("seq")
    names = {job["id"] for job in members.values_list("job", flat=True).iterator() if job}

    def headers_between(start: int, end: int) -> Iterator[Header]:
        return map(orjson.loads, entries.filter(seq__gte=start, seq__lt=end).values_list("header", flat=True))

    def named_jobs(upload: Facts) -> Iterator[Job]:
        jobs = jobs_in(stored_slice(log, upload))
        return (job for job in jobs if job.id in names or not names.isdisjoint(job.aliases))

    return _sorted(log, terms, size, 0, headers_between, named_jobs)


def _sorted(
    log: Log, terms: Terms, size: int, fixed_size: int, headers_between: HeadersBetween, jobs_of: JobsOf
) -> tuple[Ledger, Parts]:
    read = SortedLog(Ledger(terms.audit, terms.monitor, fixed_size=fixed_size), size, headers_between)
    hidden = set(log.runs.filter(is_canary=True).values_list("pk", flat=True))
    return read.ledger, read.with_jobs(terms, jobs_of, hidden)


def names_of_jobs(log: Log, terms: Terms) -> Iterator[str]:
    """Yield every name by which a run could claim a job of the period, in any upload that a report might read."""
    near = log.slices.filter(upload__start__lt=terms.end + AROUND_THE_PERIOD)
    for piece in near.filter(upload__end__gt=terms.start - AROUND_THE_PERIOD).select_related("upload", "rows"):
        for job in jobs_in(piece):
            if (job.start or 0) < terms.end and max(job.start or 0, job.end or piece.upload.end) >= terms.start:
                yield job.id
                yield from job.aliases
