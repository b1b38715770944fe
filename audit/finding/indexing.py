"""Keeps a lab's index in step with its runs and flags.

The index is not written with the log, so calls and imports do not pay for it. A worker follows the log, and a search
first adds whatever the worker has not reached. Canaries are never in it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

from audit.finding.terms import FLAGGED, Fact, Subject, facts_of_run, term_of
from audit.models import IndexProgress, IndexRow
from evidence.models import Run
from evidence.runs.rows import LIVE
from taxonomy.event_types.documents import digest_of
from taxonomy.event_types.versions import current_version, taxonomy_of
from taxonomy.models import RunFlag

_BATCH = 1000
_RUN_COLUMNS = ("id", "seq", "started", "labels", "job", "external_id", "mode", "state", "is_canary", "changed_seq")
_INSERT = "INSERT INTO audit_indexrow (log_id, term, position, started) VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING"
_DELETE = "DELETE FROM audit_indexrow WHERE log_id = %s AND term = %s AND position = %s"


class Severities:
    """Holds the published taxonomy's severities. When one changes, every flag is indexed again under a new digest."""

    def __init__(self) -> None:
        self.of_type = {key: kind.severity for key, kind in taxonomy_of(current_version()).event_types.items()}
        self.digest = digest_of(self.of_type)

    def fact(self, severity: str) -> Fact:
        return "severity", self.digest, severity

    def facts_of(self, event_type: str) -> list[Fact]:
        return [("event_type", event_type), self.fact(self.of_type.get(event_type, ""))]


def _changed_runs(progress: IndexProgress) -> QuerySet[Run]:
    return Run.objects.filter(log=progress.log_id, changed_seq__gt=progress.runs_through).order_by("changed_seq")


def _new_flags(progress: IndexProgress) -> QuerySet[RunFlag]:
    return RunFlag.objects.filter(log=progress.log_id, seq__gt=progress.flags_through).order_by("seq")


def is_behind(log_id: int, severities: Severities) -> bool:
    progress = IndexProgress.objects.filter(log=log_id, severities=severities.digest).first()
    return progress is None or _changed_runs(progress).exists() or _new_flags(progress).exists()


def catch_up(log_id: int) -> Severities:
    """Index all that was logged before this call. Each batch commits with its progress, so a crash loses nothing."""
    severities = Severities()
    is_unfinished = is_behind(log_id, severities)
    while is_unfinished:
        with transaction.atomic():
            progress = IndexProgress.objects.select_for_update().get_or_create(log_id=log_id)[0]
            is_unfinished = _index_a_batch(progress, severities)
    return severities


def _index_a_batch(progress: IndexProgress, severities: Severities) -> bool:
    """Index the next runs that changed or were flagged, and tell whether more may wait."""
    if progress.severities != severities.digest:
        progress.severities, progress.flags_through = severities.digest, -1
    changed = list(_changed_runs(progress).values(*_RUN_COLUMNS)[:_BATCH])
    flags = list(_new_flags(progress).values_list("run", "seq")[:_BATCH])
    flagged = Run.objects.filter(pk__in={run for run, _ in flags}).values(*_RUN_COLUMNS)
    runs = {run["id"]: run for run in [*changed, *flagged] if not run["is_canary"]}
    _index(progress.log_id, runs, severities)
    progress.runs_through = changed[-1]["changed_seq"] if changed else progress.runs_through
    progress.flags_through = flags[-1][1] if flags else progress.flags_through
    progress.save(update_fields=["runs_through", "flags_through", "severities"])
    return _BATCH in (len(changed), len(flags))


def _index(log_id: int, runs: Mapping[str, Mapping[str, Any]], severities: Severities) -> None:
    flags_of = defaultdict(list)
    for flag in RunFlag.objects.filter(run__in=list(runs)).order_by("seq"):
        flags_of[flag.run_id].append(flag)
    added: list[tuple[int, ...]] = []
    removed: list[tuple[int, ...]] = []
    for run in runs.values():
        shared, flags = list(facts_of_run(run)), flags_of[run["id"]]
        own = [*shared, ("mode", run["mode"]), ("state", run["state"])]
        if run["state"] != LIVE:
            removed.append((log_id, term_of(Subject.RUN, ("state", LIVE)), run["seq"]))
        standing = _standing(flags)
        for flag in flags:
            own += [FLAGGED, *severities.facts_of(flag.event_type)]
            terms = [term_of(Subject.FLAG, fact) for fact in [*shared, *severities.facts_of(flag.event_type)]]
            if flag in standing:
                added += [(log_id, term, flag.pk, run["started"]) for term in terms]
            else:
                removed += [(log_id, term, flag.pk) for term in terms]
        added += [(log_id, term_of(Subject.RUN, fact), run["seq"], run["started"]) for fact in own]
    with connection.cursor() as cursor:
        cursor.executemany(_DELETE, removed)
        cursor.executemany(_INSERT, added)


def _standing(flags: Sequence[RunFlag]) -> Iterable[RunFlag]:
    """Return the flags that the lab posted, and for each type the latest that a monitor raised.

    `flags` are one run's, in order.
    """
    latest = {flag.event_type: flag for flag in flags if flag.monitor_id}
    return [*latest.values(), *(flag for flag in flags if not flag.monitor_id)]


def rows_under(log_id: int, subject: Subject, fact: Fact) -> QuerySet[IndexRow]:
    return IndexRow.objects.filter(log=log_id, term=term_of(subject, fact))
