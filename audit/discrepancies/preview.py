"""A lab's log against its inventories as they stand now, and the jobs that its runs name but another lab has."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing
from typing import Any

from airlock_core import clock
from airlock_core.errors import BadInput
from airlock_core.parsing.labels import name_key
from audit.discrepancies.covering import fits
from audit.discrepancies.exemptions import reason_in, state_of
from audit.formats.terms import Terms
from audit.formats.v2.context import completeness_of, describe_reconciliation, discrepancies_in
from audit.formats.v2.counting import Counting
from audit.formats.v2.sums import total_of
from audit.inventories.uploads import current_slices, jobs_in
from audit.lifecycle.counting import read_log
from evidence.formats.headers import Kind
from evidence.models import Log

MAX_FOREIGN_JOBS = 2000

JobKey = tuple[str, str, str]
"""It holds a job's provider, cluster and id."""


def job_names(log: Log, start: int, end: int) -> Iterator[str]:
    """Yield every id by which a run could claim one of the lab's jobs of this period."""
    for piece in current_slices(start, end).filter(log=log):
        for job in jobs_in(piece):
            yield job.id
            yield from job.aliases


def foreign_jobs(log: Log, start: int, end: int) -> list[str]:
    """Return the job ids that this lab's runs name, and that its providers list only under another lab.

    Nothing else of those rows leaves.
    """
    slices = current_slices(start, end).filter(upload__provider__engaged_by__lab=log.lab_id).distinct()
    if not (others := list(slices.exclude(log=log))):
        return []
    named = log.runs.filter(started__gte=start, started__lt=end, is_canary=False).values_list("job", flat=True)
    of_others = (name for piece in others for job in jobs_in(piece) for name in (job.id, *job.aliases))
    with closing(sqlite3.connect("")) as scratch:  # There may be millions, so the set is kept on disk.
        scratch.execute("CREATE TABLE unmatched (name TEXT PRIMARY KEY, is_foreign) WITHOUT ROWID")
        scratch.executemany(
            "INSERT OR IGNORE INTO unmatched VALUES (?, 0)", ((job["id"],) for job in named.iterator() if job)
        )
        scratch.executemany("DELETE FROM unmatched WHERE name = ?", zip(job_names(log, start, end)))
        if scratch.execute("SELECT 1 FROM unmatched LIMIT 1").fetchone():
            scratch.executemany("UPDATE unmatched SET is_foreign = 1 WHERE name = ?", zip(of_others))
        found = scratch.execute("SELECT name FROM unmatched WHERE is_foreign ORDER BY name LIMIT ?", [MAX_FOREIGN_JOBS])
        return [name for (name,) in found]


def _requests_by_job(log: Log, terms: Terms, wanted: Collection[JobKey]) -> dict[JobKey, list[dict[str, str]]]:
    """Give each of these jobs' requests for an exemption, with its state for `terms.auditor`."""
    found: dict[JobKey, list[dict[str, str]]] = {}
    if not (wanted and (requests := list(log.exemptions.prefetch_related("rulings__auditor").order_by("seq")))):
        return found
    for piece in current_slices(terms.start, terms.end).filter(log=log).select_related("upload__provider"):
        provider = piece.upload.provider.slug
        for job in jobs_in(piece):
            if (key := (provider, name_key(job.cluster), job.id)) in wanted:
                fitting = (each for each in requests if each.provider == provider and fits(each, job))
                found[key] = [{"id": each.id, "state": state_of(each, terms.auditor)} for each in fitting]
    return found


def preview_reconciliation(log: Log, terms: Terms) -> dict[str, Any]:
    """Reconcile as a report would now. Exemptions count as `terms.auditor` ruled on them."""
    if terms.start >= terms.end:
        raise BadInput("`start` must be before `end`.")
    ledger, parts = read_log(log, terms)
    ledger.time = max(ledger.time, clock.now())
    counting = Counting(ledger, terms, foreign=set(foreign_jobs(log, terms.start, terms.end)))
    totals = total_of(counting.place(part).totals for part in parts)
    described = describe_reconciliation(totals, ledger, counting.setting)
    explained_in = {
        (facts["provider"], name_key(facts.get("cluster", "")), facts["job"]): header["seq"]
        for header in ledger.kept[Kind.JOB_EXPLAINED]
        if (facts := header["facts"])
    }
    for shown, (_, item) in zip(described["discrepancies"], discrepancies_in(totals), strict=True):
        entries = [explained_in[item.provider, cluster, item.job] for cluster in item.explained_as]
        shown["explanation"] = reason_in(log.pk, entries[0]) if entries else ""
    keys = [(each["provider"], name_key(each["cluster"]), each["job"]) for each in described["discrepancies"]]
    requests = _requests_by_job(log, terms, set(keys))
    for shown, key in zip(described["discrepancies"], keys, strict=True):
        shown["exemptions"] = requests.get(key, [])
    return {"completeness": completeness_of(totals, counting.setting), **described}
