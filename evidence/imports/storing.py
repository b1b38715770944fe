"""Imports a lab's trace file.

The whole file is read once before anything is stored, so a file with a fault stores nothing. It is then stored in
short transactions, which leave room for the broker's; a repeat is recognised, so an import that was cut off resumes.
"""

import hmac
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from airlock_core import clock
from airlock_core.crypto import blobs
from airlock_core.errors import BadInput, Problem
from airlock_core.models import Engagement, new_id
from airlock_core.parsing.labels import MAX_LABELS
from evidence.formats.steps import dump_steps
from evidence.log.appending import appending
from evidence.models import Log, Run
from evidence.runs.reading import runs_of
from evidence.runs.recording import join_transcript, record_trace
from evidence.runs.rows import Private
from evidence.runs.transcripts import JobRef, Trace
from evidence.traces.reading import open_traces

_STEPS_A_TRANSACTION = 2000
_RUNS_A_TRANSACTION = 400

Progress = Callable[[str, int], None]


@dataclass(frozen=True)
class ImportOptions:
    """Holds labels for every run, and a job for every run or for each by its id. They win over the file's own."""

    labels: dict[str, str] = field(default_factory=dict)
    job: dict[str, str] | None = None
    job_map: dict[str, dict[str, str]] = field(default_factory=dict)

    def applied_to(self, trace: Trace) -> Trace:
        job = self.job_map.get(trace.external_id or "") or self.job
        return replace(trace, labels={**trace.labels, **self.labels}, job=JobRef(**job) if job else trace.job)


def import_file(
    log: Log, path: Path, *, name: str, options: ImportOptions, progress: Progress = lambda *_: None
) -> dict[str, Any]:
    traces = open_traces(path, name=name)
    warnings = _check(log, map(options.applied_to, traces), options, progress)
    runs, imported = [], 0
    seen_without_id: Counter[str] = Counter()
    for batch in _batches(traces):
        digests = [_identity(log, trace, seen_without_id) for trace in batch]
        with appending(log.pk) as appender:
            known = dict(Run.objects.filter(import_digest__in=digests).values_list("import_digest", "pk"))
            for trace, digest in zip(batch, digests, strict=True):
                if digest not in known:
                    known[digest] = new_id()
                    record_trace(appender, known[digest], options.applied_to(trace), Private(trace.external_id, digest))
                    imported += 1
                runs.append({"id": known[digest], "external_id": trace.external_id})
        progress("storing", len(runs))
    if imported < len(runs):
        warnings.append(f"{len(runs) - imported:,} runs were imported before. Their labels and jobs stay as they were.")
    return {"format": traces.format, "imported": imported, "runs": runs, "warnings": [*traces.notices, *warnings]}


def _check(log: Log, traces: Iterable[Trace], options: ImportOptions, progress: Progress) -> list[str]:
    problems, jobless, total, unused = [], 0, 0, set(options.job_map)
    latest, providers = clock.now() + clock.DAY, set()
    for total, trace in enumerate(traces, 1):
        jobless += trace.job is None
        providers.add(trace.job.provider.lower() if trace.job else "")
        unused.discard(trace.external_id or "")
        if len(trace.labels) > MAX_LABELS:
            problems.append(Problem(trace.place, f"with those given, the run has over {MAX_LABELS} labels"))
        if trace.started_at and not 0 <= clock.from_datetime(trace.started_at) <= latest:
            problems.append(Problem(trace.place, "the run starts in the future or before 1970"))
        if total % 1000 == 0:
            progress("checking", total)
    if problems:
        raise BadInput("The trace file has faults, so nothing of it was stored.", problems=problems[:100])
    progress("checking", total)
    warnings = []
    if jobless:
        warnings.append(
            f"{jobless:,} of {total:,} runs name no job. Where an inventory covers their time, an audit leaves "
            "the clean ones out. Give jobs with --job or --job-map."
        )
    engaged = Engagement.objects.filter(lab=log.lab_id, access="").values_list("party__slug", flat=True)
    if strangers := providers - {"", *engaged}:
        warnings.append(
            f"Runs name the provider {min(strangers)!r}, which is not engaged with this lab, so no job will match them."
        )
    if unused:
        warnings.append(f"{len(unused):,} ids of the job map are not in the file, such as {min(unused)!r}.")
    return warnings


def _batches(traces: Iterable[Trace]) -> Iterator[list[Trace]]:
    batch: list[Trace] = []
    steps = 0
    for trace in traces:
        batch.append(trace)
        steps += len(trace.transcript.steps)
        if steps >= _STEPS_A_TRANSACTION or len(batch) >= _RUNS_A_TRANSACTION:
            yield batch
            batch, steps = [], 0
    if batch:
        yield batch


def _keyed(log: Log, *parts: Any) -> str:
    """Return a keyed digest of the parts, so that what stays after an erasure cannot confirm a guess at the content."""
    return hmac.digest(
        settings.SECRET_KEY.encode(), json.dumps([log.name, *parts], sort_keys=True).encode(), "sha256"
    ).hex()


def _identity(log: Log, trace: Trace, seen_without_id: Counter[str]) -> str:
    """Return the digest by which a repeat is recognised.

    A run is a repeat when its id and its content both are. Without an id, its place among its twins stands in.
    """
    started = trace.started_at and clock.from_datetime(trace.started_at)
    digest = _keyed(log, trace.external_id, started, dump_steps(trace.transcript))
    if trace.external_id is not None:
        return digest
    digest = _keyed(log, digest, trace.labels, trace.job and [trace.job.provider, trace.job.id], trace.place)
    seen_without_id[digest] += 1
    return _keyed(log, digest, seen_without_id[digest])


def import_spans(log: Log, traces: Iterable[Trace]) -> None:
    """Store the runs of one OTLP request.

    An exporter sends one trace's spans in several requests, so later ones are joined to the run that it began.
    """
    traces = list(traces)
    _check(log, traces, ImportOptions(), lambda *_: None)
    with appending(log.pk) as appender:
        for trace in traces:
            digest = _keyed(log, "otlp", trace.external_id)
            if run := runs_of(appender).filter(import_digest=digest).first():
                if not run.erased:
                    join_transcript(appender, run.id, trace.transcript)
            else:
                record_trace(appender, new_id(), trace, Private(trace.external_id, digest))


def only_trace(upload: UploadedFile) -> Trace:
    with blobs.as_file(upload.chunks()) as path:
        traces = list(islice(open_traces(path, name=upload.name), 2))
    if len(traces) != 1:
        raise BadInput("The file must hold exactly one run.")
    return traces[0]
