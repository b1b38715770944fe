"""Shares a large report's tally among workers.

Every worker that helps runs the same stages. It skips the tasks that are done or that another has in hand, and puts its
pieces in the database. A worker that dies frees its lock, so only the task that it was doing is done again.
"""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Max

from airlock_core.crypto.sealing import seal, unseal
from airlock_core.db.locks import exclusively
from audit.formats.v2.sorting.stages import Task, collecting_less, packed, unpacked
from audit.models import Report, ReportPiece

_CONTEXT = "report piece"
_BYTES_A_WRITE = 4 << 20


class AlreadyBuilt(Exception):
    """Signals that another worker has finished the report, and its pieces may be gone."""


class SharedStages:
    def __init__(self, report: Report) -> None:
        self._report = report

    def run(self, stage: str, tasks: int, task: Task) -> None:
        marks = self._report.pieces.filter(topic=stage)
        for wait in (False, True):
            for number in sorted(set(range(tasks)).difference(marks.values_list("task", flat=True))):
                with exclusively(f"{stage} {number} of log {self._report.audit.log_id}", wait=wait) as had:
                    if had and not marks.filter(task=number).exists():
                        self._require_unbuilt()
                        self._do(task, number)
                        self._store(
                            [ReportPiece(report=self._report, topic=stage, bucket=tasks, task=number, number=0)]
                        )

    @collecting_less()
    def _do(self, task: Task, number: int) -> None:
        """Run one task and store its pieces.

        A task gives the same pieces each time, so those that an earlier try left are simply kept.
        """
        rows, size = [], 0
        for place, (topic, bucket, value) in enumerate(task(number)):
            sealed = seal(packed(value), _CONTEXT)
            rows.append(
                ReportPiece(report=self._report, topic=topic, bucket=bucket, task=number, number=place, sealed=sealed)
            )
            if (size := size + len(sealed)) > _BYTES_A_WRITE:
                self._store(rows)
                rows, size = [], 0
        self._store(rows)

    def _store(self, rows: list[ReportPiece]) -> None:
        ReportPiece.objects.bulk_create(rows, batch_size=100, ignore_conflicts=True)

    def read(self, topic: str, bucket: int = 0) -> Iterator[Any]:
        pieces = self._report.pieces.filter(topic=topic, bucket=bucket).order_by("task", "number")
        found = list(pieces.values_list("sealed", flat=True))
        self._require_unbuilt()
        return (unpacked(unseal(sealed, _CONTEXT)) for sealed in found if sealed)

    def _require_unbuilt(self) -> None:
        if not Report.objects.filter(pk=self._report.pk, bundle=None, error="").exists():
            raise AlreadyBuilt


def progress_of(report: Report) -> dict[str, Any] | None:
    """Give the latest stage of a large report, and how many of its tasks are done."""
    stages = report.pieces.filter(sealed=None).values("topic", "bucket").annotate(done=Count("pk"), latest=Max("pk"))
    latest = stages.order_by("-latest").first()
    return {"stage": latest["topic"], "done": latest["done"], "parts": latest["bucket"]} if latest else None


def drop_needless_pieces() -> None:
    ReportPiece.objects.exclude(report__bundle=None, report__error="").delete()
