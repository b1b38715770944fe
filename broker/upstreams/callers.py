"""Says on whose behalf a tool server is called."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

OnProgress = Callable[[float, float | None, str | None], Awaitable[None]]
"""Takes how far a call has come, the total if it is known, and the server's message."""


@dataclass(frozen=True, slots=True)
class Caller:
    run: str | None = None
    """A run has a session of its own on a stateful server. Without one, the session is this process's."""
    on_progress: OnProgress | None = None


NO_RUN = Caller()
