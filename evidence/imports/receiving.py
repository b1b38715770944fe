"""Receives an exporter's batches of spans.

A trace's root span ends last, so it is sent last, and often it alone says which run the trace is part of. The other
spans wait for it in the database. If it does not come, they are stored without it.
"""

import json
from collections.abc import Sequence

from django.db.models import Max, Min, Q, QuerySet

from airlock_core import clock
from airlock_core.crypto.sealing import seal, unseal
from airlock_core.errors import BadInput
from evidence.imports.digests import keyed
from evidence.imports.span_runs import add_spans, linked_run, record_spans
from evidence.imports.storing import faults_of
from evidence.log.appending import Appender, appending
from evidence.models import Log, WaitingSpans
from evidence.runs.recording import join_transcript
from evidence.runs.transcripts import Transcript
from evidence.traces.notes import Notes
from evidence.traces.telemetry.assembly import is_of_an_agent, run_from_sightings
from evidence.traces.telemetry.otlp import REJECTED, Batch
from evidence.traces.telemetry.sightings import Sighting, dump_sightings, load_sightings

QUIET_WAIT = 5 * clock.MINUTE
LONGEST_WAIT = 60 * clock.MINUTE
CONTEXT = "spans"


def receive(log: Log, batch: Batch) -> list[str]:
    """Store a batch, and return a reason for each span that was rejected. A bad trace costs no other."""
    rejected = list(batch.rejected)
    for trace_id, sightings in batch.traces.items():
        with appending(log.pk) as appender:
            try:
                _receive_trace(appender, log, keyed(log, "otlp", trace_id), sightings)
            except BadInput as error:
                rejected += [f"trace {trace_id}: {error.detail}"] * len(sightings)
    return rejected


def _receive_trace(appender: Appender, log: Log, digest: str, new: list[Sighting]) -> None:
    waiting = log.waiting_spans.filter(trace=digest)
    has_root = any(not seen.parent for seen in new) or waiting.filter(has_root=True).exists()
    if has_root or linked_run(appender, log, new):
        sightings = [*_sightings_in(waiting), *new]
        if _store(appender, log, sightings):
            waiting.delete()
            return
    sealed = seal(json.dumps(dump_sightings(new)).encode(), CONTEXT)
    log.waiting_spans.create(trace=digest, has_root=has_root, received_at=clock.now(), sealed_spans=sealed)


def _sightings_in(waiting: QuerySet[WaitingSpans]) -> list[Sighting]:
    dumps = (json.loads(unseal(sealed, CONTEXT)) for sealed in waiting.values_list("sealed_spans", flat=True))
    return [seen for dumped in dumps for seen in load_sightings(dumped)]


def _store(appender: Appender, log: Log, sightings: Sequence[Sighting]) -> bool:
    """Put a trace's spans into their run, and tell whether they have one. Those of no agent have none."""
    if run := linked_run(appender, log, sightings):
        try:
            add_spans(appender, log, run, sightings)
        except BadInput:
            join_transcript(appender, run.id, Transcript((), (REJECTED,)))
            raise
        return True
    if not is_of_an_agent(sightings):
        return False
    trace = run_from_sightings(sightings, "", Notes("The spans"))
    if fault := next(faults_of(trace), None):
        raise BadInput(fault)
    record_spans(appender, log, trace)
    return True


def overdue() -> QuerySet:
    """List the traces that have waited long enough for their roots."""
    now = clock.now()
    traces = WaitingSpans.objects.values("log_id", "trace").annotate(first=Min("received_at"), last=Max("received_at"))
    return traces.filter(Q(last__lte=now - QUIET_WAIT) | Q(first__lte=now - LONGEST_WAIT))


def store_overdue(log_id: int) -> None:
    log = Log.objects.get(pk=log_id)
    for due in list(overdue().filter(log_id=log_id)):
        with appending(log_id) as appender:
            waiting = log.waiting_spans.filter(trace=due["trace"])
            if sightings := _sightings_in(waiting):
                _store_somehow(appender, log, sightings)
            waiting.delete()


def _store_somehow(appender: Appender, log: Log, sightings: list[Sighting]) -> None:
    """Store the spans or, if they are refused, a run that is marked as unread.

    They were already acknowledged, so nobody is left to tell of a fault.
    """
    try:
        _store(appender, log, sightings)
    except BadInput as error:
        marker = Sighting(sightings[0].trace, "rejected", "", 0, 0, "plain", unread=f"{REJECTED}: {error.detail}")
        _store(appender, log, [marker])
