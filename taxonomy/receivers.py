from collections.abc import Iterator
from typing import Any

from django.db.models import Max
from django.dispatch import receiver

from airlock_core.health import gauge
from airlock_core.signals import service_opened
from evidence.models import Log, Run
from evidence.run_rows import LIVE
from evidence.self_check import TABLE_CHECKS
from taxonomy.models import Monitor, TaxonomyVersion


def _check_flags(log: Log) -> Iterator[str]:
    from taxonomy.flags import check_flags

    return check_flags(log)


TABLE_CHECKS.append(_check_flags)


@receiver(service_opened)
def publish_starter_set(**_: Any) -> None:
    if not TaxonomyVersion.objects.exists():
        from taxonomy.versions import current_version

        current_version()


@gauge("airlock_scan_backlog_runs", "Ended runs that their lab's newest monitor has not reached.")
def _backlog() -> float:
    newest = Monitor.objects.values("log").annotate(newest=Max("pk")).values("newest")
    cursors = dict(Monitor.objects.filter(pk__in=newest).values_list("log", "cursor"))
    ended = Run.objects.exclude(state=LIVE)
    return sum(
        ended.filter(log=log, changed_seq__gt=cursors.get(log, -1)).count()
        for log in Log.objects.values_list("pk", flat=True)
    )
