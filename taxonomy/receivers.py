"""What the packages below set off in this one. `airlock_core/wiring.py` connects each function."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Max

from evidence.models import Log, Run
from evidence.runs.rows import LIVE
from taxonomy.models import Monitor, TaxonomyVersion


def check_flags_table(log: Log) -> Iterator[str]:
    from taxonomy.scans.flags import check_flags

    return check_flags(log)


def publish_starter_set(**_: Any) -> None:
    if not TaxonomyVersion.objects.exists():
        from taxonomy.event_types.versions import current_version

        current_version()


def offer_new_starter(**_: Any) -> None:
    from taxonomy.event_types.versions import offer_starter

    offer_starter()


def count_backlog() -> float:
    """Count the ended runs that their lab's newest monitor has not reached."""
    newest = Monitor.objects.values("log").annotate(newest=Max("pk")).values("newest")
    cursors = dict(Monitor.objects.filter(pk__in=newest).values_list("log", "cursor"))
    ended = Run.objects.exclude(state=LIVE)
    return sum(
        ended.filter(log=log, changed_seq__gt=cursors.get(log, -1)).count()
        for log in Log.objects.values_list("pk", flat=True)
    )
