"""Signing checkpoints, and noticing when the database has fallen behind one that was signed."""

from pathlib import Path

from django.conf import settings

from airlock_core.operations.alarms import raise_alarm
from airlock_core.operations.home import write_whole
from evidence.formats.checkpoints import TreeHead
from evidence.formats.headers import Kind
from evidence.formats.merkle import fold, split_hashes
from evidence.formats.notes import Note
from evidence.log.appending import Appender, appending
from evidence.log.changes import ChangedLogs
from evidence.log.proofs import root_at
from evidence.log.reading import signing_key
from evidence.models import Checkpoint, Log

_changed = ChangedLogs()


def latest_checkpoint(log_id: int) -> Checkpoint:
    """Return a checkpoint that covers every entry committed so far, signing one now if need be."""
    log = Log.objects.get(pk=log_id)
    if found := log.checkpoints.filter(size=log.size).first():
        return found
    head = TreeHead(log.origin, log.size, fold(split_hashes(bytes(log.peaks))))
    note = signing_key(log).sign_note(head.text)
    return Checkpoint.objects.get_or_create(log=log, size=log.size, defaults={"note": note})[0]


def checkpoint_of(log: Appender) -> Checkpoint:
    """Sign the log as it stands, with all that this block has appended."""
    log.flush()
    return latest_checkpoint(log.log_id)


def sign_new_heads() -> None:
    _changed.visit(_sign_and_remember)


def _sign_and_remember(log: Log) -> bool:
    latest_checkpoint(log.pk)
    _remember_outside(log)
    return True


def _memory_of(log: Log) -> Path:
    return settings.AIRLOCK_HOME / "checkpoints" / log.origin.replace("/", "_")


def _remember_outside(log: Log) -> None:
    """Keep the latest checkpoint outside the database, where restoring a backup does not take it back."""
    path = _memory_of(log)
    remembered = path.read_text(encoding="utf-8") if path.exists() else ""
    if remembered:
        head = TreeHead.of(Note.parse(remembered))
        log.refresh_from_db()
        if head.size == log.size and head.root == fold(split_hashes(bytes(log.peaks))):
            return
        if head.size > log.size or root_at(log, head.size) != head.root:
            _admit_rollback(log, head, remembered)
    write_whole(path, latest_checkpoint(log.pk).note.encode())


def _admit_rollback(log: Log, lost: TreeHead, note: str) -> None:
    with appending(log.pk) as appender:
        appender.append(Kind.LOG_ROLLED_BACK, {"lost_size": lost.size, "checkpoint": note})
        detail = (
            f"The log {log.name} no longer extends a checkpoint of {lost.size} entries that this service signed. "
            "The database was restored or rewritten. Reports will say so, and witnesses will refuse the log."
        )
        raise_alarm(log.lab_id, "log-check-failed", f"{log.name} rolled back", detail)
