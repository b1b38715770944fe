from django.conf import settings

from airlock_core import clock
from airlock_core.work import background, hint
from evidence import checkpoints, erasure, imports, witnesses
from evidence.models import Log, TraceImport
from evidence.self_check import check_log


@background("quick", every=1)
def sign_checkpoints() -> None:
    checkpoints.sign_new_heads()


@background("quick", every=5)
def submit_to_witnesses() -> None:
    witnesses.submit_checkpoints()


@background("bulk")
def import_traces(import_id: str) -> None:
    imports.finish_import(import_id)


@background("quick", every=5)
def sweep_imports() -> None:
    for import_id in TraceImport.objects.filter(state__in=imports.UNFINISHED).values_list("pk", flat=True):
        hint(import_traces.name, import_id)


@background("bulk", every=min(600, settings.AIRLOCK_LOG_CHECK_SECONDS))
def check_logs() -> None:
    recently = clock.now() - settings.AIRLOCK_LOG_CHECK_SECONDS * clock.SECOND
    for log_id in Log.objects.exclude(self_check__checked_at__gt=recently).values_list("pk", flat=True):
        check_log(log_id)


@background("bulk", every=3600)
def apply_retention() -> None:
    erasure.erase_expired()
