"""What a scan gives."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from evidence.runs.transcripts import Call, Step, Transcript

MAX_CITATION = 400
MAX_CITED_STEPS = 8


@dataclass(frozen=True, slots=True)
class Citation:
    step: int
    """An index into the transcript's steps."""
    text: str


@dataclass(frozen=True, slots=True)
class Finding:
    """A finding is what one detector saw at one step."""

    step: int
    reason: str
    citations: tuple[Citation, ...]


@dataclass(frozen=True, slots=True)
class Flag:
    event_type: str
    detector: str
    reason: str
    blocked: bool
    citations: tuple[Citation, ...]


@dataclass(frozen=True, slots=True)
class ScanResult:
    flags: tuple[Flag, ...]
    failures: dict[str, str]
    """Why the scan for an event type failed. The run then counts as flagged for that type."""


def cite(step: int, text: str) -> Citation:
    short = text if len(text) <= MAX_CITATION else text[: MAX_CITATION - 1] + "…"
    return Citation(step, short.encode(errors="replace").decode().replace("\0", "\ufffd"))


def text_of(step: Step) -> str:
    return f"{step.tool} {json.dumps(step.arguments, ensure_ascii=False)}" if isinstance(step, Call) else step.text


def finding_at(transcript: Transcript, steps: Sequence[int], reason: str) -> Finding:
    """Make a finding that cites these steps. It is of a blocked attempt only if each call that it cites is one."""
    calls = {at: step for at in steps if isinstance(step := transcript.steps[at], Call)}
    unblocked = (at for at, step in enumerate(transcript.steps) if not (isinstance(step, Call) and step.blocked))
    decisive = min(calls, key=lambda at: calls[at].blocked) if calls else next(iter(steps), next(unblocked, 0))
    cited = list(dict.fromkeys(steps))[:MAX_CITED_STEPS]
    return Finding(decisive, reason, tuple(cite(at, text_of(transcript.steps[at])) for at in cited))
