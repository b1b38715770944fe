from django.conf import settings

from airlock_core import clock
from airlock_core.operations.task_queue import background, enqueue, enqueue_each
from evidence.imports import receiving, uploads
from evidence.log import signing
from evidence.log.self_check import check_log
from evidence.models import Log
from evidence.runs import erasure
from evidence.witnesses import cosignatures


@background("quick", every=1)
def sign_checkpoints() -> None:
    signing.sign_new_heads()


@background("bulk")
def submit_to_witnesses(log_id: int) -> None:
    cosignatures.submit_checkpoints(log_id)


@background("quick", every=5)
def sweep_witnesses() -> None:
    enqueue_each(submit_to_witnesses.name, cosignatures.behind(), "log_id")


@background("bulk")
def import_traces(log_id: int) -> None:
    uploads.finish_imports(log_id)


@background("quick", every=2)
def sweep_imports() -> None:
    enqueue_each(import_traces.name, uploads.unfinished(), "log_id")


@background("bulk")
def store_overdue_spans(log_id: int) -> None:
    receiving.store_overdue(log_id)


@background("quick", every=30)
def sweep_waiting_spans() -> None:
    for log_id in {due["log_id"] for due in receiving.overdue()}:
        enqueue(store_overdue_spans.name, log_id)


@background("bulk", every=min(600, settings.AIRLOCK_LOG_CHECK_SECONDS))
def check_logs() -> None:
    recently = clock.now() - settings.AIRLOCK_LOG_CHECK_SECONDS * clock.SECOND
    for log_id in Log.objects.exclude(self_check__checked_at__gt=recently).values_list("pk", flat=True):
        check_log(log_id)


@background("bulk", every=3600)
def apply_retention() -> None:
    erasure.erase_expired()
