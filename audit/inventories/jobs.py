"""Defines a job, as every inventory format is read into it."""

from typing import Any, NamedTuple

from airlock_core.clock import rfc3339


class Job(NamedTuple):
    """Describes one compute job.

    Times are milliseconds since the epoch, UTC, and None where unknown. Text is empty where not given.
    """

    id: str
    account: str
    start: int | None
    end: int | None
    runs: int | None = None
    """How many agent runs the provider counted in it."""
    cluster: str = ""
    partition: str = ""
    service: str = ""
    aliases: tuple[str, ...] = ()
    """Other ids by which a lab may name it, such as a Slurm array task's raw id."""
    never_started: bool = False
    """The file says that it was pending, or cancelled in the queue. A start that is merely missing does not count."""

    def as_json(self) -> dict[str, Any]:
        times = {"start": self.start, "end": self.end}
        return self._asdict() | {name: rfc3339(time) for name, time in times.items() if time is not None}

    @property
    def ran(self) -> bool:
        """Tell whether the job ran. A count of runs outweighs a state that says that it never started."""
        return not self.never_started or bool(self.runs)
