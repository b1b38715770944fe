"""Takes uploads of trace files. A lab's large ones wait in the database, and a worker stores them one at a time."""

import json
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet

from airlock_core.api.problems import DATABASE_FAULTS, document_of, explained
from airlock_core.crypto import blobs
from airlock_core.errors import TooOften
from airlock_core.operations.task_queue import enqueue
from airlock_core.parsing.json_text import storable
from evidence.imports.storing import ImportOptions, import_file
from evidence.models import Log, TraceImport

MAX_BYTES_AT_ONCE = 4 << 20
MAX_WAITING_IMPORTS = 100
UNFINISHED = ("waiting", "checking", "storing")


def unfinished() -> QuerySet[TraceImport]:
    return TraceImport.objects.filter(state__in=UNFINISHED, upload__isnull=False)


def import_upload(log: Log, upload: UploadedFile, options: ImportOptions) -> dict[str, Any] | TraceImport:
    """Import an uploaded file.

    A small file is stored at once. A large one goes to a worker, and its import is returned to follow.
    """
    name = storable(upload.name or "the upload", 256)
    if (upload.size or 0) > MAX_BYTES_AT_ONCE:
        return _queue(log, upload, name=name, options=options)
    with blobs.as_file(upload.chunks()) as path:
        outcome = import_file(log, path, name=name, options=options)
    counts = {"runs_read": len(outcome["runs"]), "runs_stored": outcome["imported"]}
    TraceImport.objects.create(log=log, name=name, options={}, state="done", outcome=json.dumps(outcome), **counts)
    return outcome


def _queue(log: Log, stream: Any, *, name: str, options: ImportOptions) -> TraceImport:
    if unfinished().filter(log=log).count() >= MAX_WAITING_IMPORTS:
        detail = f"Your lab has {MAX_WAITING_IMPORTS} imports waiting. Send this one when some of them are done."
        raise TooOften(detail, code="too-many-imports", retry_after=60)
    upload = blobs.store(stream)
    with transaction.atomic():
        blobs.keep(upload)
        enqueue("evidence.tasks.import_traces", log.pk)
        return TraceImport.objects.create(log=log, name=name, upload=upload, options=vars(options))


def finish_imports(log_id: int) -> None:
    """Store a lab's waiting imports, in the order that they came."""
    while queued := unfinished().filter(log_id=log_id).order_by("created_at").first():
        _finish(queued)


def _finish(queued: TraceImport) -> None:
    """Store one waiting import.

    A fault of the database or the disk leaves it to be resumed. Any other ends it, or it would block the rest.
    """
    row, upload = TraceImport.objects.filter(pk=queued.pk), queued.upload
    assert upload

    def progress(state: str, runs: int) -> None:
        row.update(state=state, **{"runs_read" if state == "checking" else "runs_stored": runs})

    try:
        with blobs.as_file(blobs.chunks(upload)) as path:
            options = ImportOptions(**queued.options)
            state, outcome = "done", import_file(queued.log, path, name=queued.name, options=options, progress=progress)
    except (*DATABASE_FAULTS, OSError):
        raise
    except Exception as error:
        state, outcome = "failed", document_of(explained(error))
    with transaction.atomic():
        row.update(state=state, outcome=json.dumps(outcome))
        upload.delete()
