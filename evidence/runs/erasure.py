"""Erases runs. Destroying a run's key leaves its headers, so the chain, the proofs and old reports still verify."""

from contextlib import suppress

from django.db import OperationalError, connection, transaction
from django.db.models import Q
from django.dispatch import Signal

from airlock_core import clock
from airlock_core.errors import Conflict
from airlock_core.tenants.access import Actor
from evidence.formats.headers import Facts, Kind
from evidence.log.appending import Appender, appending
from evidence.log.reading import open_entry
from evidence.models import Log, RetentionLock, Run
from evidence.runs.rows import LIVE

run_erased = Signal()
"""It is sent with `log` and `run_id` inside the transaction, so that copies of the run go with it."""


def erase_run(run: Run, *, by: str, reason: str) -> None:
    """Erase a run and the runs under it. Doing it again changes nothing."""
    with appending(run.log_id) as log:
        tree = list(Run.objects.filter(Q(pk=run.id) | Q(root_id=run.id), sealed_key__isnull=False))
        for member in tree:
            _refuse_if_needed(member)
        for member in tree:
            destroy_key(log, member.id, {"by": by, "reason": reason[:200]})
        transaction.on_commit(_drop_old_pages)


def destroy_key(log: Appender, run_id: str, facts: Facts) -> None:
    if Run.objects.filter(pk=run_id, sealed_key__isnull=False).update(sealed_key=None):
        log.append(Kind.RUN_ERASED, facts, run=run_id)
        run_erased.send(None, log=log, run_id=run_id)


def _refuse_if_needed(run: Run) -> None:
    if run.state == LIVE:
        raise Conflict(f"Run {run.id} is still live. Finish it first.", code="run-live")
    started = Run.objects.get(pk=run.root_id).started if run.root_id else run.started
    logged = open_entry(run.log_id, run.seq).header["time"]
    # An audit also counts a run imported after its period, if the run's job lay within it.
    untimed = logged == run.started and run.mode == "reported" and bool(run.job)
    covers = Q(start__lte=started) if untimed else Q(start__lte=started, end__gt=started)
    if lock := RetentionLock.objects.filter(covers, log_id=run.log_id).first():
        raise Conflict(f"This run is in {lock.holder}, which is open. Erase it after that.", code="run-in-open-audit")


def _drop_old_pages() -> None:
    """Empty SQLite's write-ahead log.

    SQLite's write-ahead log would keep the page with the key until it happened to be overwritten.
    """
    if connection.vendor == "sqlite":
        with suppress(OperationalError):
            connection.empty_write_ahead_log()  # type: ignore[attr-defined]


def lock_period(log_id: int, holder: str, start: int, end: int) -> None:
    RetentionLock.objects.create(log_id=log_id, holder=holder, start=start, end=end)


def release_period(holder: str) -> None:
    RetentionLock.objects.filter(holder=holder).delete()


def set_retention(actor: Actor, log: Log, days: int | None) -> None:
    with appending(log.pk) as appender:
        Log.objects.filter(pk=log.pk).update(retention_days=days)
        appender.append(Kind.RETENTION_SET, {"by": actor.name, "days": days or 0})


def erase_expired() -> None:
    """Erase the runs that are past their lab's retention.

    Age counts from when a run was logged, so that an import of old traces is scanned before it goes.
    """
    for log in Log.objects.filter(retention_days__isnull=False):
        assert log.retention_days
        cutoff = clock.now() - log.retention_days * clock.DAY
        kept = log.runs.filter(sealed_key__isnull=False, root_id=None).exclude(state=LIVE).order_by("seq")
        for run_id, seq in list(kept.values_list("pk", "seq")):
            if open_entry(log.pk, seq).header["time"] >= cutoff:
                break
            with suppress(Conflict):
                erase_run(Run.objects.get(pk=run_id), by="retention", reason=f"older than {log.retention_days} days")
