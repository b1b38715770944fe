from django.conf import settings

from airlock_core import clock
from airlock_core.work import background, hint_each
from evidence import checkpoints, erasure, import_queue, witnesses
from evidence.models import Log
from evidence.self_check import check_log


@background("quick", every=1)
def sign_checkpoints() -> None:
    checkpoints.sign_new_heads()


@background("bulk")
def submit_to_witnesses(log_id: int) -> None:
    witnesses.submit_checkpoints(log_id)


@background("quick", every=5)
def sweep_witnesses() -> None:
    hint_each(submit_to_witnesses.name, witnesses.behind(), "log_id")


@background("bulk")
def import_traces(log_id: int) -> None:
    import_queue.finish_imports(log_id)


@background("quick", every=2)
def sweep_imports() -> None:
    hint_each(import_traces.name, import_queue.unfinished(), "log_id")


@background("bulk", every=min(600, settings.AIRLOCK_LOG_CHECK_SECONDS))
def check_logs() -> None:
    recently = clock.now() - settings.AIRLOCK_LOG_CHECK_SECONDS * clock.SECOND
    for log_id in Log.objects.exclude(self_check__checked_at__gt=recently).values_list("pk", flat=True):
        check_log(log_id)


@background("bulk", every=3600)
def apply_retention() -> None:
    erasure.erase_expired()
