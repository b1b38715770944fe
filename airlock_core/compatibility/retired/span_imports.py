"""Stores spans that were already assembled, as the first release did. `evidence.imports.receiving` took its place."""

from collections.abc import Iterable

from airlock_core.errors import BadInput
from airlock_core.models import new_id
from evidence.imports.digests import keyed
from evidence.imports.storing import faults_of
from evidence.log.appending import appending
from evidence.models import Log
from evidence.runs.reading import runs_of
from evidence.runs.recording import join_transcript, record_trace
from evidence.runs.rows import Private
from evidence.runs.transcripts import Trace


def import_spans(log: Log, traces: Iterable[Trace]) -> None:
    """Store the runs of one OTLP request, joining each to the run that an earlier request began."""
    traces = list(traces)
    if faults := [fault for trace in traces for fault in faults_of(trace)]:
        raise BadInput(f"The spans have faults, so nothing of them was stored: {faults[0]}.")
    with appending(log.pk) as appender:
        for trace in traces:
            digest = keyed(log, "otlp", trace.external_id)
            if run := runs_of(appender).filter(import_digest=digest).first():
                if not run.erased:
                    join_transcript(appender, run.id, trace.transcript)
            else:
                record_trace(appender, new_id(), trace, Private(trace.external_id, digest))
