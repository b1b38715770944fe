"""Turns a run's entries into its transcript, and a transcript's steps into payloads."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from evidence.formats.headers import Header, Kind
from evidence.formats.model_turns import ModelTurns
from evidence.runs.joining import join
from evidence.runs.transcripts import Call, Message, Result, Role, Step, Transcript

_STEP_KINDS = (Kind.MESSAGE, Kind.CALL, Kind.RESULT)


class Opened(NamedTuple):
    """Holds an entry with its payload, which is None if it has none or was erased."""

    header: Header
    payload: Any


class Sourced(NamedTuple):
    """Holds a transcript, and for each step the entry that it came from."""

    transcript: Transcript
    seqs: tuple[int, ...]


def entry_of(step: Step) -> tuple[Kind, dict[str, Any]]:
    if isinstance(step, Message):
        return Kind.MESSAGE, {"role": step.role.value, "text": step.text}
    if isinstance(step, Call):
        return Kind.CALL, {"id": step.id, "tool": step.tool, "arguments": step.arguments}
    return Kind.RESULT, {"id": step.call_id, "text": step.text, "error": step.is_error}


def dump_steps(transcript: Transcript) -> list[tuple[Kind, dict[str, Any]]]:
    """Return each step's kind of entry and payload. What was not read follows, as a joined transcript of no steps."""
    dumped = [entry_of(step) for step in transcript.steps]
    if transcript.unread:
        dumped.append((Kind.TRANSCRIPT_JOINED, {"steps": [], "unread": list(transcript.unread)}))
    return dumped


def load_steps(dumped: Iterable[Any]) -> Transcript:
    steps, unread = [], []
    for kind, payload in dumped:
        if kind == Kind.TRANSCRIPT_JOINED:
            unread += payload["unread"]
        else:
            steps.append(_step_of(kind, payload))
    return Transcript(tuple(steps), tuple(unread))


def _step_of(kind: str, payload: dict[str, Any]) -> Step:
    if kind == Kind.MESSAGE:
        return Message(Role(payload["role"]), payload["text"])
    if kind == Kind.CALL:
        return Call(payload["id"], payload["tool"], payload["arguments"])
    return Result(
        payload["id"], payload["text"] if "text" in payload else result_text(payload["result"]), payload["error"]
    )


def result_text(result: dict[str, Any]) -> str:
    """Return what a model reads of an MCP tool result. Binary parts are named, and stay whole in the payload."""
    parts = []
    for block in result.get("content", []):
        inner = block["resource"] if block.get("type") == "resource" else block
        if isinstance(inner.get("text"), str):
            parts.append(inner["text"])
        else:
            parts.append(json.dumps({key: value for key, value in inner.items() if key not in ("data", "blob")}))
    structured = result.get("structuredContent")
    if structured is not None and not _repeats(structured, parts):
        parts.append(json.dumps(structured, ensure_ascii=False))
    return "\n".join(parts)


def _repeats(structured: Any, parts: list[str]) -> bool:
    if len(parts) != 1:
        return False
    try:
        return structured == {"result": parts[0]} or json.loads(parts[0]) == structured
    except (ValueError, RecursionError):
        return False


def step_by_step(entries: Iterable[Opened]) -> Iterator[Opened]:
    """Give an entry that holds many steps as one entry for each, all with its number."""
    for entry in entries:
        if entry.header["kind"] != Kind.STEPS:
            yield entry
            continue
        headers: dict[str, Header] = {kind: {**entry.header, "kind": kind, "facts": {}} for kind in _STEP_KINDS}
        yield from (Opened(headers[kind], payload) for kind, payload in entry.payload["steps"])


def transcript_of(entries: Iterable[Opened]) -> Sourced:
    """Build a run's transcript from its entries.

    Call ids are renumbered, so that nothing in the transcript says how its run came in.
    """
    steps: list[tuple[Step, int]] = []
    position_of: dict[str, int] = {}
    joined, brokered_calls = [], set()
    unread: list[str] = []
    entries, turns = list(step_by_step(entries)), ModelTurns(steps)
    for header, payload in entries:
        kind, facts, seq = header["kind"], header["facts"], header["seq"]
        if is_brokered_call(header):
            brokered_calls.add(seq)
        if kind == Kind.RUN_REGISTERED and payload.get("task"):
            steps.append((Message(Role.USER, payload["task"]), seq))
        elif kind in _STEP_KINDS:
            step = _step_of(kind, payload)
            if isinstance(step, Call):
                if facts.get("decision", "allow") != "allow":
                    step = replace(step, blocked=True, refusal=facts["code"])
                position_of[step.id] = turns.add_call(step, payload.get("proposed_as"), seq, is_local="local" in facts)
                continue
            if isinstance(step, Result):
                turns.note_result(step)
            steps.append((step, seq))
        elif kind == Kind.MODEL_REQUEST:
            earlier, latest_steps = (load_steps(payload[name]).steps for name in ("earlier", "latest"))
            turns.add_request(facts["history"], earlier, latest_steps, seq)
            unread += payload["unread"]
        elif kind == Kind.MODEL_ANSWER:
            undelivered = [replace(c, blocked=True, refusal="answer-cut") for c in load_steps(payload["cut"]).calls]
            turns.add_answer(
                [*load_steps(payload["said"]).steps, *undelivered], load_steps(payload["of_the_broker"]).steps, seq
            )
            unread += payload["unread"]
        elif kind == Kind.PLAN_SUBMITTED and facts["decision"] != "allow":
            position_of[facts["plan"]] = len(steps)
            steps.append((Call(facts["plan"], "submit_plan", {"script": payload["script"]}, True, facts["code"]), seq))
        elif kind in (Kind.HOLD_DECIDED, Kind.PLAN_DECIDED) and facts["verdict"] == "approved":
            position = position_of[facts.get("call") or facts["plan"]]
            held, held_seq = steps[position]
            assert isinstance(held, Call)
            steps[position] = (replace(held, blocked=False, refusal=""), held_seq)
        elif kind == Kind.TRANSCRIPT_JOINED and "keep" not in payload:
            joined.append((load_steps(payload["steps"]), seq, payload.get("in_order", False)))
            unread += payload.get("unread", ())
    if revisions := _revisions_in(entries):
        latest, last_seq = load_steps(revisions[-1].payload["steps"]), revisions[-1].header["seq"]
        if _began_as_spans(entries):
            steps, unread = assembled_steps(entries), list(latest.unread)
        else:
            assembled = Transcript(tuple(step for step, _ in assembled_steps(entries)), latest.unread)
            joined.append((assembled, last_seq, True))
    for addition, seq, in_order in joined:
        steps = join(steps, addition, seq)
        if in_order:
            steps = _before_later_entries(steps, seq)
        unread += addition.unread
    _mark_late_messages(steps, brokered_calls)
    transcript = Transcript(tuple(renumbered(step for step, _ in steps)), tuple(dict.fromkeys(unread)))
    return Sourced(transcript, tuple(seq for _, seq in steps))


def assembled_steps(entries: Sequence[Opened]) -> list[tuple[Step, int]]:
    """Return the steps that the run's spans give, with their entries.

    Later spans can change the order of earlier ones' steps. So the entry that brings them is a revision, which keeps
    so many of the steps that were assembled before it and gives the rest anew.
    """
    first_steps = (entry for entry in step_by_step(entries) if entry.header["kind"] in _STEP_KINDS)
    steps = [(_step_of(h["kind"], payload), h["seq"]) for h, payload in first_steps if _began_as_spans(entries)]
    for header, payload in _revisions_in(entries):
        steps[payload["keep"] :] = [(step, header["seq"]) for step in load_steps(payload["steps"]).steps]
    return steps


def _began_as_spans(entries: Sequence[Opened]) -> bool:
    return entries[0].header["kind"] == Kind.RUN_REGISTERED and "spans" in entries[0].payload


def _revisions_in(entries: Sequence[Opened]) -> list[Opened]:
    return [entry for entry in entries if entry.header["kind"] == Kind.TRANSCRIPT_JOINED and "keep" in entry.payload]


def _before_later_entries(steps: list[tuple[Step, int]], seq: int) -> list[tuple[Step, int]]:
    """Move what a join left at the end to before the calls that were logged after it.

    The first release left it at the end, so only an entry that says `in_order` is read this way.
    """
    end = len(steps)
    while end and steps[end - 1][1] == seq:
        end -= 1
    later = end
    while later and steps[later - 1][1] > seq:
        later -= 1
    return [*steps[:later], *steps[end:], *steps[later:end]]


def is_brokered_call(header: Header) -> bool:
    return header["kind"] in (Kind.CALL, Kind.PLAN_SUBMITTED) and "decision" in header["facts"]


def _mark_late_messages(steps: list[tuple[Step, int]], brokered_calls: set[int]) -> None:
    next_call = None
    for position in reversed(range(len(steps))):
        step, seq = steps[position]
        if seq in brokered_calls:
            next_call = seq
        elif isinstance(step, Message) and next_call is not None and seq > next_call:
            steps[position] = (replace(step, late=True), seq)


def renumbered(steps: Iterable[Step]) -> Iterable[Step]:
    names: dict[str, str] = {}
    for step in steps:
        if isinstance(step, Call):
            yield replace(step, id=names.setdefault(step.id, f"c{len(names) + 1}"))
        elif isinstance(step, Result):
            yield replace(step, call_id=names.setdefault(step.call_id, f"c{len(names) + 1}"))
        else:
            yield step
