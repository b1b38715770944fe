"""A lab's view of its flags, and the flags that its own monitor posts."""

from collections.abc import Iterator
from typing import Any

import orjson
from django.db.models import Exists, OuterRef, QuerySet

from airlock_core.errors import BadInput
from airlock_core.tenants.access import Actor
from evidence.formats.headers import Kind
from evidence.log.appending import appending
from evidence.log.reading import open_entry
from evidence.models import Log, Run
from taxonomy.event_types.versions import current_version, taxonomy_of
from taxonomy.models import Monitor, RunFlag

_ENTRIES_AT_ONCE = 20_000


def own_flags(actor: Actor) -> QuerySet[RunFlag]:
    """Return the flags that the lab posted and, for each run and type, the latest that a monitor raised."""
    later = RunFlag.objects.filter(run=OuterRef("run"), event_type=OuterRef("event_type"), seq__gt=OuterRef("seq"))
    flags = RunFlag.objects.filter(log__lab=actor.organisation, run__is_canary=False)
    return flags.exclude(Exists(later.exclude(monitor=None)), monitor__isnull=False)


def findings_of(flag: RunFlag) -> list[dict[str, Any]]:
    """Return a flag's findings, with their detectors, reasons and citations. An erased run has none."""
    payload = open_entry(flag.log_id, flag.seq).payload or {"flags": []}
    return [found for found in payload["flags"] if found["event_type"] == flag.event_type]


def post_flag(actor: Actor, run: Run, *, event_type: str, reason: str, blocked: bool) -> RunFlag:
    """Log the lab's own flag. It counts as a flag, but never as the detection of a canary, which a lab can know."""
    if event_type not in taxonomy_of(current_version()).event_types:
        raise BadInput(
            f"There is no event type {event_type!r}. GET /event-types lists them.", code="unknown-event-type"
        )
    finding = {"event_type": event_type, "detector": "lab", "reason": reason, "blocked": blocked, "citations": []}
    facts = {"by": actor.name, "flags": {event_type: "blocked" if blocked else "completed"}}
    with appending(run.log_id) as log:
        seq = log.append(Kind.FLAG_POSTED, facts, run=run.id, payload={"flags": [finding]})
        return RunFlag.objects.create(log_id=run.log_id, run=run, event_type=event_type, blocked=blocked, seq=seq)


def check_flags(log: Log) -> Iterator[str]:
    """Compare the table of flags with the log in both directions, and describe each difference."""
    monitors = dict(Monitor.objects.filter(log=log).values_list("pk", "seq"))
    raising = log.entries.filter(kind__in=(Kind.SCAN, Kind.FLAG_POSTED))
    for first in range(0, log.size, _ENTRIES_AT_ONCE):
        stretch = {"seq__gte": first, "seq__lt": min(first + _ENTRIES_AT_ONCE, log.size)}
        logged = {
            (header["run"], header["facts"].get("monitor"), key): header["seq"]
            for header in map(orjson.loads, raising.filter(**stretch).values_list("header", flat=True))
            for key in header["facts"].get("flags", ())
        }
        rows = log.flags.filter(**stretch).values_list("run_id", "monitor_id", "event_type")
        stored = {(run, monitors.get(monitor), key) for run, monitor, key in rows}
        for run, _, key in sorted(stored - logged.keys(), key=str):
            yield f"the table of flags has {key} on run {run}, which the log lacks"
        for (run, monitor, key), seq in logged.items():
            raised_again = {"run_id": run, "monitor__seq": monitor, "event_type": key, "seq__gt": seq}
            if (run, monitor, key) not in stored and not log.flags.filter(**raised_again).exists():
                yield f"the table of flags lacks {key} on run {run}, which entry {seq} has"
