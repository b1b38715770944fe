"""Whether an audit may use a learnt detector. On the runs that it was trained on, it knows the answer."""

from collections.abc import Collection, Iterator

import orjson
from django.db.models import QuerySet

from evidence.models import Entry, Run
from evidence.runs.fingerprints import fingerprint
from evidence.runs.reading import read_transcript
from taxonomy.models import Scan
from taxonomy.scans.scanning import keyed_fingerprint

_MOST_UNSCANNED = 2000


def holds_any(log_id: int, runs: QuerySet[Run], trained_on: Collection[str]) -> bool:
    """Tell whether one of these runs is a training run, or a copy of one.

    A run that is not scanned yet is looked at only if few wait. The audit's own scan fails on any that is missed here.
    """
    keyed = {keyed_fingerprint(log_id, each) for each in trained_on}
    return any(content in keyed for content in _contents(log_id, runs))


def _contents(log_id: int, runs: QuerySet[Run]) -> Iterator[str | None]:
    scans = Entry.objects.filter(log=log_id, seq__in=Scan.objects.filter(run__in=runs).values("seq"))
    for header in scans.values_list("header", flat=True).iterator():
        yield orjson.loads(header)["facts"].get("content")
    for run in runs.filter(scans=None, sealed_key__isnull=False)[:_MOST_UNSCANNED]:
        yield keyed_fingerprint(log_id, fingerprint(read_transcript(run).transcript))
