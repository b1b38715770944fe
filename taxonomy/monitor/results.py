"""What a scan gives."""

from dataclasses import dataclass

MAX_CITATION = 400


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
