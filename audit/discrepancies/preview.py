"""Feeding the pure tally from the database, and a lab's preview of its reconciliation."""

from collections.abc import Iterator
from typing import Any

import orjson

from airlock_core import clock
from airlock_core.errors import BadInput
from audit.discrepancies.exemptions import explanations, reason_in
from audit.formats.terms import Terms
from audit.formats.v1.context import describe_reconciliation
from audit.formats.v1.document import JobsOf, job_book
from audit.formats.v1.ledger import Ledger
from audit.formats.v1.reconcile import reconcile
from audit.inventories.jobs import Job
from audit.inventories.uploads import current_slices, jobs_in
from audit.models import StoredSlice
from evidence.formats.headers import Facts
from evidence.log.reading import current_size, leaves
from evidence.models import Log

MAX_FOREIGN_JOBS = 2000


def stored_slice(log: Log, upload: Facts) -> StoredSlice:
    return log.slices.select_related("rows").get(upload=upload["upload"])


def jobs_from(log: Log) -> JobsOf:
    def jobs_of(upload: Facts) -> Iterator[Job]:
        return jobs_in(stored_slice(log, upload))

    return jobs_of


def job_names(log: Log, start: int, end: int) -> Iterator[str]:
    """Every id by which a run could claim one of the lab's jobs of this period."""
    for piece in current_slices(start, end).filter(log=log):
        for job in jobs_in(piece):
            yield job.id
            yield from job.aliases


def foreign_jobs(log: Log, start: int, end: int) -> list[str]:
    """Ids that this lab's runs name, and that its providers list only under another lab.

    Nothing else of those rows leaves.
    """
    slices = current_slices(start, end).filter(upload__provider__engaged_by__lab=log.lab_id).distinct()
    if not (others := list(slices.exclude(log=log))):
        return []
    named = log.runs.filter(started__gte=start, started__lt=end, is_canary=False).values_list("job", flat=True)
    unmatched = {job["id"] for job in named.iterator() if job}
    unmatched.difference_update(job_names(log, start, end))
    found = {
        name
        for piece in others
        if unmatched
        for job in jobs_in(piece)
        for name in (job.id, *job.aliases)
        if name in unmatched
    }
    return sorted(found)[:MAX_FOREIGN_JOBS]


def preview_reconciliation(log: Log, terms: Terms) -> dict[str, Any]:
    """As a report would reconcile now. Exemptions count as `terms.auditor` ruled on them."""
    if terms.start >= terms.end:
        raise BadInput("`start` must be before `end`.")
    ledger = Ledger(terms.audit, terms.monitor)
    for leaf in leaves(log.pk, 0, current_size(log.pk)):
        ledger.add(orjson.loads(leaf))
    ledger.time = max(ledger.time, clock.now())
    hidden = set(log.runs.filter(is_canary=True).values_list("pk", flat=True))
    foreign = set(foreign_jobs(log, terms.start, terms.end))
    outcome = reconcile(ledger, job_book(ledger, terms, jobs_from(log)), terms, foreign=foreign, hidden=hidden)
    described, explained = describe_reconciliation(outcome, ledger, terms), explanations(log.pk)
    for item in described["discrepancies"]:
        seq = explained.get((item["provider"], item["job"]))
        item["explanation"] = reason_in(log.pk, seq) if seq else ""
    return {"completeness": outcome.completeness, **described}
