"""Compares an imported run with the stored runs that have its id, since labs export growing sessions again and again.

A longer export continues the stored run. It can only add steps: nothing that is stored is replaced or moved.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto

from airlock_core import clock
from evidence.formats.headers import Kind
from evidence.formats.steps import renumbered, step_by_step, transcript_of
from evidence.log.appending import Appender
from evidence.models import Run
from evidence.runs.reading import opened_entries
from evidence.runs.recording import append_steps, join_transcript
from evidence.runs.transcripts import Call, Message, Result, Role, Step, Trace, Transcript
from evidence.traces.harness_text import speakers_in
from evidence.traces.text_commands.turns import with_text_commands

MAX_NAMESAKES = 8
"""An imported run is compared with this many of the latest stored runs that have its id."""


class Outcome(Enum):
    NEW = auto()
    NAMESAKE = auto()
    """It is new, though a stored run has its id."""
    REPEAT = auto()
    CONTINUED = auto()


def continue_run(log: Appender, run: Run, trace: Trace) -> Outcome | None:
    """Add to the stored run what the trace has beyond it. Return None if the trace is of another run."""
    entries = [] if run.erased else opened_entries(run)
    started = trace.started_at and clock.from_datetime(trace.started_at)
    if not entries or (started and started != run.started and "untimed" not in entries[0].header["facts"]):
        return None
    stored, given = transcript_of(entries).transcript, trace.transcript
    new_steps = tuple(renumbered(given.steps))
    if new_steps == stored.steps[: len(new_steps)]:
        return Outcome.REPEAT
    was_rearranged = "spans" in entries[0].payload or any(
        header["kind"] == Kind.TRANSCRIPT_JOINED and payload["steps"] for header, payload in entries
    )
    if new_steps[: len(stored.steps)] == stored.steps and not was_rearranged:
        logged_ids = [
            payload["id"] for header, payload in step_by_step(entries) if header["kind"] in (Kind.CALL, Kind.RESULT)
        ]
        tail = _with_logged_ids(new_steps, len(stored.steps), list(dict.fromkeys(logged_ids)), log.size)
        append_steps(log, run.id, Transcript(tuple(tail), tuple(r for r in given.unread if r not in stored.unread)))
    elif _extends(given, stored):
        size = log.size
        join_transcript(log, run.id, given)
        return Outcome.CONTINUED if log.size > size else Outcome.REPEAT
    else:
        return Outcome.REPEAT if _is_within(given, stored) else None
    return Outcome.CONTINUED


def _with_logged_ids(steps: tuple[Step, ...], start: int, logged_ids: list[str], seq: int) -> Iterator[Step]:
    """Yield the steps from `start`. A result must name a stored call as the log does, and a new call must not."""
    names = {f"c{number}": logged for number, logged in enumerate(logged_ids, 1)}
    for step in steps[start:]:
        if isinstance(step, Call):
            yield replace(step, id=f"{seq}:{step.id}")
        elif isinstance(step, Result):
            yield replace(step, call_id=names.get(step.call_id, f"{seq}:{step.call_id}"))
        else:
            yield step


def _extends(given: Transcript, stored: Transcript) -> bool:
    """Tell whether the stored steps all recur, in their order.

    Others may stand between them, such as a sub-agent's, but no new word of the user's: it could permit a stored call.
    """
    stored_text = "\n".join(step.text for step in stored.steps if isinstance(step, Message))
    remaining = iter(given.steps)
    for wanted in map(_gist, _comparable(_reread(stored))):
        for step in remaining:
            if _gist(step) == wanted:
                break
            if _is_a_prompt(step) and not _is_quoted(step, stored_text):
                return False
        else:
            return False
    return bool(_comparable(stored))


def _is_within(given: Transcript, stored: Transcript) -> bool:
    """Tell whether an earlier export has come again, after a later one was joined to its run."""
    remaining = map(_gist, stored.steps)
    return bool(given.calls) and all(gist in remaining for gist in map(_gist, given.steps))


def _reread(stored: Transcript) -> Transcript:
    """Read stored steps as today's readers would. The first release saw neither written commands nor harnesses."""
    steps: list[Step] = []
    for step in stored.steps:
        if isinstance(step, Message) and step.role is Role.USER:
            steps += [Message(role, text) for role, text in speakers_in(step.text)]
        else:
            steps.append(step)
    return with_text_commands(Transcript(tuple(steps)))


def _comparable(transcript: Transcript) -> list[Step]:
    """Leave out untrusted messages, since readers differ in which they keep."""
    return [step for step in transcript.steps if not (isinstance(step, Message) and step.role is Role.OTHER)]


def _gist(step: Step) -> tuple[str, ...]:
    if isinstance(step, Call):
        return "call", step.tool.rpartition(".")[2], json.dumps(step.arguments, sort_keys=True)
    return type(step).__name__, step.text


def _is_a_prompt(step: Step) -> bool:
    return isinstance(step, Message) and step.role in (Role.USER, Role.SYSTEM)


def _is_quoted(prompt: Step, stored_text: str) -> bool:
    """Tell whether the stored text quotes this prompt.

    The first release kept a prompt that was typed mid-turn as a field of its line's JSON.
    """
    return isinstance(prompt, Message) and f'"prompt": {json.dumps(prompt.text, ensure_ascii=False)}' in stored_text
