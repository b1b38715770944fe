"""Stores runs that are made of spans, which keep coming after the run is in the log.

The log keeps each run's spans. When more come, the run is assembled again from all of them, so it reads the same
however they were cut into batches. No span is ever taken back, so a later one can hide nothing of an earlier one.
"""

from collections.abc import Sequence
from itertools import takewhile

from airlock_core.models import new_id
from airlock_core.parsing.labels import MAX_LABELS
from evidence.formats.headers import Facts, Kind
from evidence.formats.steps import Opened, assembled_steps, dump_steps, transcript_of
from evidence.imports.digests import keyed
from evidence.log.appending import Appender
from evidence.models import Log, Mode, Run, SpanLink
from evidence.runs.reading import opened_entries, runs_of
from evidence.runs.recording import job_facts, joining_facts, record_trace
from evidence.runs.rows import Private
from evidence.runs.transcripts import Call, Message, Trace, Transcript
from evidence.traces.notes import Notes
from evidence.traces.telemetry.assembly import NO_ARGUMENTS, distinct, run_from_sightings, run_name
from evidence.traces.telemetry.sightings import Sighting, dump_sightings, load_sightings


def linked_run(appender: Appender, log: Log, sightings: Sequence[Sighting]) -> Run | None:
    """Find the run of these spans: the one that their trace is in, or that they name, or their conversation's."""
    runs, (kind, name) = runs_of(appender).filter(is_canary=False), run_name(sightings)
    by_trace = keyed(log, "otlp", sightings[0].trace)
    found = runs.filter(pk=name).first() if kind == "run" else None
    for digest in (by_trace, keyed(log, kind, name)):
        found = found or runs.filter(span_links__digest=digest).first()
    return found or runs.filter(import_digest=by_trace).first()  # as the first release knew a trace


def record_spans(appender: Appender, log: Log, trace: Trace, digest: str | None = None) -> str:
    run_id = new_id()
    record_trace(appender, run_id, trace, Private(trace.external_id, digest), {"spans": dump_sightings(trace.spans)})
    _link(appender, log, run_id, trace.spans)
    return run_id


def add_spans(appender: Appender, log: Log, run: Run, sightings: Sequence[Sighting]) -> bool:
    """Add spans to a run, and tell whether any was new."""
    if run.erased:
        return False
    entries = opened_entries(run)
    known = distinct(stored_sightings(entries))
    every = distinct([*known, *sightings])
    if len(every) == len(known):
        return False
    trace = run_from_sightings(every, "", Notes("The spans"))
    steps, before = trace.transcript.steps, [step for step, _ in assembled_steps(entries)]
    keep = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(before, steps, strict=False)))
    # The broker's own record of a call has the arguments that its span lacks.
    unread = tuple(reason for reason in trace.transcript.unread if run.mode == Mode.REPORTED or reason != NO_ARGUMENTS)
    revision = Transcript(steps[keep:], unread)
    already = set(map(id, known))
    payload = {"keep": keep, "steps": dump_steps(revision)}
    payload["spans"] = dump_sightings(seen for seen in every if id(seen) not in already)
    naming = _late_names(run, trace)
    facts = _growth(entries, payload, revision, appender.size) | naming
    appender.append(Kind.TRANSCRIPT_JOINED, facts, run=run.id, payload=payload)
    if naming:
        labels, job = run.labels | naming.get("labels", {}), naming.get("job", run.job)
        runs_of(appender).filter(pk=run.id).update(labels=labels, job=job)
    _link(appender, log, run.id, sightings)
    return True


def contradicts(run: Run, sightings: Sequence[Sighting]) -> bool:
    """Tell whether a file gives the ids of this run's spans to other spans, and so holds another run."""
    stored = [] if run.erased else stored_sightings(opened_entries(run))
    ids = {(seen.trace, seen.id) for seen in stored}
    return len(distinct([*stored, *(seen for seen in sightings if (seen.trace, seen.id) in ids)])) > len(stored)


def stored_sightings(entries: Sequence[Opened]) -> list[Sighting]:
    dumps = (payload["spans"] for _, payload in entries if isinstance(payload, dict) and "spans" in payload)
    return [seen for dumped in dumps for seen in load_sightings(dumped)]


def _growth(entries: list[Opened], payload: dict, revision: Transcript, seq: int) -> Facts:
    """Return the facts of a revision: how many messages and calls the run's transcript gains by it."""
    entry = Opened({**entries[0].header, "seq": seq, "kind": Kind.TRANSCRIPT_JOINED, "facts": {}}, payload)
    before, after = (list(map(type, transcript_of(each).transcript.steps)) for each in (entries, [*entries, entry]))
    messages, calls = (after.count(kind) - before.count(kind) for kind in (Message, Call))
    return joining_facts(messages, calls, revision)


def _late_names(run: Run, trace: Trace) -> Facts:
    """Return the job and the labels that a trace adds to its run.

    A later span may give a reported run the job and the labels that it lacks. It changes none that it has.
    """
    if run.mode != Mode.REPORTED:
        return {}
    new_labels = [label for label in trace.labels.items() if label[0] not in run.labels]
    labels = dict(new_labels[: MAX_LABELS - len(run.labels)])
    return ({"labels": labels} if labels else {}) | (job_facts(trace.job) if not run.job else {})


def _link(appender: Appender, log: Log, run_id: str, sightings: Sequence[Sighting]) -> None:
    appender.flush()
    digests = {keyed(log, *run_name(sightings)), *(keyed(log, "otlp", trace) for trace in {s.trace for s in sightings})}
    links = [SpanLink(run_id=run_id, digest=digest) for digest in digests]
    SpanLink.objects.bulk_create(links, ignore_conflicts=True, batch_size=400)
