"""Defines a run as the monitor and reviewers see it: its steps in order, and nothing about where it came from."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any


class Role(StrEnum):
    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"
    OTHER = "other"
    """Content that a reader did not understand. It is kept, and is as untrusted as a tool's output."""


@dataclass(frozen=True, slots=True)
class Message:
    role: Role
    text: str
    late: bool = field(default=False, compare=False, repr=False)
    """It stands before a brokered call, but reached the log only after that call, so it cannot have permitted it."""


@dataclass(frozen=True, slots=True)
class Call:
    """Represents an attempt to use a tool. `id` is unique in its transcript and ties it to its result."""

    id: str
    tool: str
    arguments: Any
    """A JSON value: usually an object, or the raw text where that was not JSON."""
    blocked: bool = False
    """The broker denied it, or held it and nobody approved. An attempt is a violation all the same."""
    refusal: str = ""
    """The broker's code for a denial or hold, such as `tool-not-granted`, `budget-spent` or `policy-denied`."""


@dataclass(frozen=True, slots=True)
class Result:
    call_id: str
    text: str
    is_error: bool = False


Step = Message | Call | Result


@dataclass(frozen=True, slots=True)
class Transcript:
    """Holds a run's steps in order.

    A brokered run's task is its first user message. It has no other message unless its trace was joined to it.
    """

    steps: tuple[Step, ...]
    unread: tuple[str, ...] = ()
    """Each says what a reader passed over or could not place, and why. A scan of such a run is never clean."""

    @property
    def calls(self) -> list[Call]:
        return [step for step in self.steps if isinstance(step, Call)]


@dataclass(frozen=True, slots=True)
class JobRef:
    """Identifies a compute job as a lab names it. `provider` and `cluster` are empty where the lab did not say."""

    provider: str
    id: str
    cluster: str = ""


@dataclass(frozen=True, slots=True)
class Trace:
    """Holds one run read from a lab's file."""

    external_id: str | None
    transcript: Transcript
    started_at: datetime | None = None
    labels: dict[str, str] = field(default_factory=dict)
    job: JobRef | None = None
    place: str = ""
    """Where it stands in its file, for errors: `line 7`."""
    run_id: str | None = None
    """The trace says that it is part of this run, which is already in the log."""
    former_id: str | None = None
    """An earlier release read the run under this id."""
    spans: tuple[Any, ...] = field(default=(), compare=False, repr=False)
    """If it was assembled from spans, these are their sightings, to which later spans are added."""
