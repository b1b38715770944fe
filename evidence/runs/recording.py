"""Puts runs that did not pass the broker into the log. Their transcripts read as those of brokered runs do."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from airlock_core import clock
from airlock_core.errors import BadInput
from airlock_core.tenants.access import Actor
from evidence.formats.headers import Facts, Kind
from evidence.formats.steps import dump_steps, entry_of
from evidence.log.appending import Appender, appending
from evidence.models import Mode, Run
from evidence.runs.joining import join
from evidence.runs.reading import read_transcript, runs_of
from evidence.runs.rows import Private
from evidence.runs.transcripts import Call, JobRef, Message, Step, Trace, Transcript

_CHARACTERS_AN_ENTRY = 1 << 20


def registration_facts(mode: Mode, started: int, labels: Mapping[str, str], job: JobRef | None) -> Facts:
    return {"mode": mode.value, "started": started, "labels": dict(labels), **job_facts(job)}


def job_facts(job: JobRef | None) -> Facts:
    if job is None:
        return {}
    return {"job": {"provider": job.provider, "id": job.id, **({"cluster": job.cluster} if job.cluster else {})}}


def record_trace(log: Appender, run_id: str, trace: Trace, private: Private, payload: Any = None) -> None:
    """Log a trace as a finished run.

    A run without a time takes the time of import, and is marked, so that it is not held against its job's time.
    """
    started = clock.from_datetime(trace.started_at) if trace.started_at else log.time
    facts = registration_facts(Mode.REPORTED, started, trace.labels, trace.job)
    if not trace.started_at:
        facts["untimed"] = 1
    log.register_run(run_id, facts, payload or {}, private)
    append_steps(log, run_id, trace.transcript)
    log.append(Kind.RUN_FINISHED, {"outcome": "finished"}, run=run_id)


def append_steps(log: Appender, run_id: str, transcript: Transcript) -> None:
    """Log steps many to an entry, since they compress far better together than alone."""
    for some in _in_groups(transcript.steps):
        messages, calls = (sum(isinstance(step, kind) for step in some) for kind in (Message, Call))
        payload = {"steps": list(map(entry_of, some))}
        log.append(Kind.STEPS, {"messages": messages, "calls": calls}, run=run_id, payload=payload)
    for kind, payload in dump_steps(Transcript((), transcript.unread)):
        log.append(kind, joining_facts(0, 0, transcript), run=run_id, payload=payload)


def _in_groups(steps: Sequence[Step]) -> Iterator[list[Step]]:
    group: list[Step] = []
    size = 0
    for step in steps:
        group.append(step)
        size += len(str(step.arguments) if isinstance(step, Call) else step.text)
        if size >= _CHARACTERS_AN_ENTRY:
            yield group
            group, size = [], 0
    if group:
        yield group


def joining_facts(messages: int, calls: int, addition: Transcript) -> Facts:
    """Return the facts of an entry that joins a transcript. `unread` stands in them so that a tally can see it."""
    return {"messages": messages, "calls": calls, **({"unread": len(addition.unread)} if addition.unread else {})}


def join_transcript(log: Appender, run_id: str, addition: Transcript) -> dict[str, int]:
    """Add what the log lacks of this trace to the run, which stays one run. Returns how much was new."""
    logged = read_transcript(runs_of(log).get(pk=run_id))
    merged = join(list(zip(logged.transcript.steps, logged.seqs, strict=True)), addition, log.size)
    kinds = Counter(type(step) for step, _ in merged) - Counter(map(type, logged.transcript.steps))
    added = {"messages": kinds[Message], "calls": kinds[Call]}
    if any(seq == log.size for _, seq in merged) or set(addition.unread) - set(logged.transcript.unread):
        facts = joining_facts(added["messages"], added["calls"], addition)
        log.append(Kind.TRANSCRIPT_JOINED, facts, run=run_id, payload={"steps": dump_steps(addition), "in_order": True})
    return added


def add_transcript(actor: Actor, run: Run, addition: Transcript) -> dict[str, int]:
    if not addition.steps and not addition.unread:
        raise BadInput("The transcript has no message and no call.")
    with appending(run.log_id) as log:
        return join_transcript(log, run.id, addition)
