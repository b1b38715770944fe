"""Imports a lab's trace file.

The whole file is read once before anything is stored, so a file with a fault stores nothing. It is then stored in
short transactions, which leave room for the broker's; a repeat is recognised, so an import that was cut off resumes.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile

from airlock_core import clock
from airlock_core.crypto import blobs
from airlock_core.errors import BadInput, Problem
from airlock_core.models import Engagement, new_id
from airlock_core.parsing.labels import MAX_LABELS
from evidence.formats.steps import dump_steps
from evidence.imports.continuing import MAX_NAMESAKES, Outcome, continue_run
from evidence.imports.digests import keyed
from evidence.imports.span_runs import add_spans, contradicts, linked_run, record_spans
from evidence.log.appending import Appender, appending
from evidence.models import Log, Mode
from evidence.runs.reading import runs_of
from evidence.runs.recording import join_transcript, record_trace
from evidence.runs.rows import Private
from evidence.runs.transcripts import JobRef, Trace, Transcript
from evidence.traces.reading import open_traces, unread_of, unread_warning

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
    importer, runs = _Importer(log, options), []
    for batch in _batches(traces):
        runs += importer.store(batch)
        progress("storing", len(runs))
    return {
        "format": traces.format,
        "imported": importer.counts[Outcome.NEW] + importer.counts[Outcome.NAMESAKE],
        "continued": importer.counts[Outcome.CONTINUED],
        "runs": runs,
        "warnings": [*traces.notices, *warnings, *importer.warnings()],
    }


class _Importer:
    """Stores each run of a file as a new run, or as more of a stored one, or not at all if it is a repeat."""

    def __init__(self, log: Log, options: ImportOptions) -> None:
        self._log, self._options = log, options
        self._seen_without_id: Counter[str] = Counter()
        self.counts: Counter[Outcome] = Counter()
        self._namesakes: list[str | None] = []
        self._unknown_runs: list[str] = []

    def store(self, batch: list[Trace]) -> list[dict[str, Any]]:
        digests = [_identities(self._log, trace, self._seen_without_id) for trace in batch]
        names = [trace.external_id for trace in batch]
        answers = []
        with appending(self._log.pk) as appender:
            runs = runs_of(appender).filter(is_canary=False)
            known = dict(runs.filter(import_digest__in=list(chain(*digests))).values_list("import_digest", "pk"))
            taken = set(runs.filter(external_id__in=names).values_list("external_id", flat=True).distinct())
            brokered = set(runs.filter(pk__in=names, mode=Mode.BROKERED).values_list("pk", flat=True))
            for trace, (digest, *former) in zip(batch, digests, strict=True):
                if trace.external_id in brokered:
                    trace = replace(trace, run_id=trace.run_id or trace.external_id)
                if run_id := next(filter(None, map(known.get, (digest, *former))), None):
                    outcome = self._repeat(appender, run_id, trace)
                else:
                    run_id, outcome = self._store(appender, trace, digest, is_namesake=trace.external_id in taken)
                    known[digest] = run_id
                if trace.external_id is not None:
                    taken.add(trace.external_id)
                self.counts[outcome] += 1
                answers.append({"id": run_id, "external_id": trace.external_id, **unread_of(trace)})
        return answers

    def _repeat(self, appender: Appender, run_id: str, trace: Trace) -> Outcome:
        """Handle a trace that repeats a stored run.

        The same steps may come with a mark that the stored run lacks, as the first release made none.
        """
        if trace.transcript.unread and not runs_of(appender).get(pk=run_id).erased:
            join_transcript(appender, run_id, Transcript((), trace.transcript.unread))
        return Outcome.REPEAT

    def _store(self, appender: Appender, trace: Trace, digest: str, *, is_namesake: bool) -> tuple[str, Outcome]:
        if joined := self._join(appender, trace):
            return joined
        if trace.run_id:
            self._unknown_runs.append(trace.run_id)
        if is_namesake or trace.former_id:
            names = [trace.external_id, trace.former_id]
            namesakes = runs_of(appender).filter(external_id__in=names, mode=Mode.REPORTED, is_canary=False)
            for run in namesakes.order_by("-seq")[:MAX_NAMESAKES]:
                if outcome := continue_run(appender, run, trace):
                    return run.id, self._repeat(appender, run.id, trace) if outcome is Outcome.REPEAT else outcome
        if is_namesake:
            self._namesakes.append(trace.external_id)
        trace = self._options.applied_to(trace)
        if trace.spans:
            run_id = record_spans(appender, self._log, trace, digest)
        else:
            record_trace(appender, run_id := new_id(), trace, Private(trace.external_id, digest))
        return run_id, Outcome.NAMESAKE if is_namesake else Outcome.NEW

    def _join(self, appender: Appender, trace: Trace) -> tuple[str, Outcome] | None:
        """Add a trace to the run that it names, or that has earlier spans of it."""
        size = appender.size
        if trace.spans and (run := linked_run(appender, self._log, trace.spans)):
            if not trace.run_id and contradicts(run, trace.spans):
                return None
            add_spans(appender, self._log, run, trace.spans)
        elif trace.run_id and (run := runs_of(appender).filter(pk=trace.run_id, is_canary=False).first()):
            if not run.erased:
                join_transcript(appender, run.id, trace.transcript)
        else:
            return None
        return run.id, Outcome.CONTINUED if appender.size > size else Outcome.REPEAT

    def warnings(self) -> Iterator[str]:
        if repeats := self.counts[Outcome.REPEAT]:
            yield f"{repeats:,} runs were imported before. Their labels and jobs stay as they were."
        if continued := self.counts[Outcome.CONTINUED]:
            yield f"{continued:,} runs continue stored runs, which keep their labels and jobs and are scanned again."
        if self._namesakes:
            yield (
                f"{len(self._namesakes):,} runs have the id of another run but other content, such as "
                f"{self._namesakes[0]!r}. Each was stored as a run of its own."
            )
        if self._unknown_runs:
            yield (
                f"{len(self._unknown_runs):,} runs name a run that this lab does not have, such as "
                f"{self._unknown_runs[0]!r}. They were not joined to it."
            )


def faults_of(trace: Trace) -> Iterator[str]:
    """Say why a run that was read cannot be logged."""
    if len(trace.labels) > MAX_LABELS:
        yield f"with those given, the run has over {MAX_LABELS} labels"
    if trace.started_at and not 0 <= clock.from_datetime(trace.started_at) <= clock.now() + clock.DAY:
        yield "the run starts in the future or before 1970"


def _check(log: Log, traces: Iterable[Trace], options: ImportOptions, progress: Progress) -> list[str]:
    problems: list[Problem] = []
    jobless = unread = total = 0
    unused, providers = set(options.job_map), set()
    for total, trace in enumerate(traces, 1):
        jobless += trace.job is None and trace.run_id is None
        providers.add(trace.job.provider.lower() if trace.job else "")
        unused.discard(trace.external_id or "")
        unread += bool(trace.transcript.unread)
        problems += [Problem(trace.place, fault) for fault in faults_of(trace)]
        if total % 1000 == 0:
            progress("checking", total)
    if problems:
        raise BadInput("The trace file has faults, so nothing of it was stored.", problems=problems[:100])
    progress("checking", total)
    warnings = [unread_warning(unread, total)] if unread else []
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


def _identities(log: Log, trace: Trace, seen_without_id: Counter[str]) -> list[str]:
    """Return the digest by which a repeat is recognised, and then any that an earlier release gave the same run.

    A run is a repeat when its id and its content both are. Without an id, its place among its twins stands in.
    """
    started = trace.started_at and clock.from_datetime(trace.started_at)
    steps = dump_steps(Transcript(trace.transcript.steps))
    digest = keyed(log, trace.external_id, started, steps)
    if trace.external_id is not None:
        return [digest, keyed(log, trace.former_id, started, steps)] if trace.former_id else [digest]
    digest = keyed(log, digest, trace.labels, trace.job and [trace.job.provider, trace.job.id], trace.place)
    seen_without_id[digest] += 1
    return [keyed(log, digest, seen_without_id[digest])]


def only_trace(upload: UploadedFile) -> Trace:
    with blobs.as_file(upload.chunks()) as path:
        traces = list(islice(open_traces(path, name=upload.name), 2))
    if len(traces) != 1:
        raise BadInput("The file must hold exactly one run.")
    return traces[0]
