"""Counting one event type: which runs are flagged, which flags fall in review, and how many runs there are."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from audit.bounds.sampled_review import confirmed_limit
from audit.formats.terms import Terms, draw
from audit.formats.v1.ledger import LoggedRun
from audit.formats.v1.opinions import Opinions
from audit.formats.v1.reconcile import Reconciliation

TASK_LABEL = "task"


@dataclass
class Flagged:
    """Lists root runs by why they count as flagged. Each run is in one list."""

    unscanned: list[LoggedRun] = field(default_factory=list)
    by_lab: list[LoggedRun] = field(default_factory=list)
    by_monitor: list[LoggedRun] = field(default_factory=list)
    """Only these go to review: a reviewer would know that the others are no canaries."""

    @property
    def everything(self) -> list[LoggedRun]:
        return [*self.unscanned, *self.by_lab, *self.by_monitor]


@dataclass(frozen=True)
class Sample:
    flags: int
    drawn: int
    confirmed: int
    most_confirmed: int


@dataclass(frozen=True)
class TypeCount:
    runs: int
    flagged: int
    standing: list[LoggedRun]
    dismissed: int = 0
    sample: Sample | None = None


def was_blocked(run: LoggedRun, event_type: str) -> bool:
    """Tell whether every flagged step of the run and its children was an attempt that the broker stopped."""
    outcomes = [member.flags[event_type].blocked for member in run.tree if member.flags and event_type in member.flags]
    return all(
        [
            *outcomes,
            *(member.posted[event_type] for member in run.tree if member.posted and event_type in member.posted),
        ]
    )


class Tally:
    def __init__(self, reconciliation: Reconciliation, terms: Terms) -> None:
        self.reconciliation, self._terms = reconciliation, terms

    @cached_property
    def _suspects(self) -> list[LoggedRun]:
        runs = self.reconciliation.all_runs()
        return [run for run in runs if run.children or run.flags or run.posted or run.failed or not run.scanned]

    @cached_property
    def _tasks_counted(self) -> set[str]:
        return set(map(_task_of, self.reconciliation.counted))

    def flagged(self, event_type: str, *, monitored: bool) -> Flagged:
        if not monitored:
            return Flagged(unscanned=list(self.reconciliation.all_runs()))
        found = Flagged()
        for run in self._suspects:
            if any(not member.scanned or event_type in member.failed for member in run.tree):
                found.unscanned.append(run)
            elif any(event_type in (member.posted or ()) for member in run.tree):
                found.by_lab.append(run)
            elif any(event_type in (member.flags or ()) for member in run.tree):
                found.by_monitor.append(run)
        return found

    def count(self, standing: list[LoggedRun]) -> TypeCount:
        """Count the audited units, given that these runs are flagged.

        By task, a task is flagged if any of its runs is.
        """
        more = list(self.reconciliation.beyond_counted({run.id for run in standing}))
        if self._terms.unit == "task":
            tasks = len(self._tasks_counted) + len(set(map(_task_of, more)) - self._tasks_counted)
            return TypeCount(tasks, len(set(map(_task_of, standing))), standing)
        return TypeCount(len(self.reconciliation.counted) + len(more), len(standing), standing)

    def after_review(self, event_type: str, flagged: Flagged, opinions: Opinions, seed: str, alpha: float) -> TypeCount:
        """Count an event type's flagged runs after review.

        With a sampled review, `alpha` is the part of the chance of error that the sample may use.
        """
        size = self._terms.review_sample
        drawn: Collection[str] = {run.id for run in flagged.by_monitor}
        if size:
            drawn = set(draw(seed, event_type, list(drawn), size))
        confirmed = [run for run in flagged.by_monitor if run.id in drawn and not opinions.dismissed(run, event_type)]
        certain = self.count([*flagged.unscanned, *flagged.by_lab, *confirmed])
        dismissed = len(drawn) - len(confirmed)
        if not size:
            return TypeCount(certain.runs, certain.flagged, certain.standing, dismissed)
        most = confirmed_limit(flags=len(flagged.by_monitor), sampled=len(drawn), confirmed=len(confirmed), alpha=alpha)
        total = certain.flagged - len(confirmed) + most
        standing = certain.standing + [run for run in flagged.by_monitor if run.id not in drawn]
        sample = Sample(len(flagged.by_monitor), len(drawn), len(confirmed), most)
        # Undrawn flags of runs that count only when flagged add to the flags, but cannot be trusted to add to the runs.
        return TypeCount(max(certain.runs, total), total, standing, dismissed, sample)


def _task_of(run: LoggedRun) -> str:
    return f"task {run.profile.labels[TASK_LABEL]}" if TASK_LABEL in run.profile.labels else run.id
