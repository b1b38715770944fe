"""Feeding the pure tally from the database, for whatever needs to know which runs count before there is a report."""

from collections.abc import Iterator

import orjson

from audit.formats.terms import Terms
from audit.formats.v1.document import JobsOf
from audit.formats.v2.document import parts_of
from audit.formats.v2.jobs import AROUND_THE_PERIOD
from audit.formats.v2.ledger import Ledger
from audit.formats.v2.parts import Part
from audit.inventories.jobs import Job
from audit.inventories.uploads import jobs_in
from audit.models import StoredSlice
from evidence.formats.headers import Facts
from evidence.log.reading import current_size, leaves
from evidence.models import Log


def stored_slice(log: Log, upload: Facts) -> StoredSlice:
    return log.slices.select_related("rows").get(upload=upload["upload"])


def jobs_from(log: Log) -> JobsOf:
    def jobs_of(upload: Facts) -> Iterator[Job]:
        return jobs_in(stored_slice(log, upload))

    return jobs_of


def read_log(log: Log, terms: Terms, *, size: int | None = None, fixed_size: int = 0) -> tuple[Ledger, list[Part]]:
    """Read the log's first `size` entries, or all, and give the lab's own runs with their jobs."""
    ledger = Ledger(terms.audit, terms.monitor, fixed_size=fixed_size)
    for leaf in leaves(log.pk, 0, size or current_size(log.pk)):
        ledger.add(orjson.loads(leaf))
    hidden = set(log.runs.filter(is_canary=True).values_list("pk", flat=True))
    return ledger, parts_of(ledger, terms, jobs_from(log), hidden=hidden)


def names_of_jobs(log: Log, terms: Terms) -> Iterator[str]:
    """Yield every name by which a run could claim a job of the period, in any upload that a report might read."""
    near = log.slices.filter(upload__start__lt=terms.end + AROUND_THE_PERIOD)
    for piece in near.filter(upload__end__gt=terms.start - AROUND_THE_PERIOD).select_related("upload", "rows"):
        for job in jobs_in(piece):
            if (job.start or 0) < terms.end and max(job.start or 0, job.end or piece.upload.end) >= terms.start:
                yield job.id
                yield from job.aliases
