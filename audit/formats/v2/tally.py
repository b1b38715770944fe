"""Counting one part for each event type: the runs that are flagged, those that review clears, and all that count."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

from audit.formats.terms import Terms
from audit.formats.v1.opinions import Opinions
from audit.formats.v1.tally import TASK_LABEL, was_blocked
from audit.formats.v2.reconcile import Placement, Totals
from audit.formats.v2.runs import Run
from audit.formats.v2.sums import Lowest, Summed

Label = tuple[str, str]


@dataclass
class Units(Summed):
    """Holds a number of runs, or of tasks. A run that has no task's name is a task of its own."""

    unnamed: int = 0
    tasks: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, runs: Collection[Run], unit: str) -> "Units":
        if unit != "task":
            return cls(len(runs))
        tasks = [run.profile.labels[TASK_LABEL] for run in runs if TASK_LABEL in run.profile.labels]
        return cls(len(runs) - len(tasks), set(tasks))


def size_of(*units: Units) -> int:
    return sum(each.unnamed for each in units) + len(set().union(*(each.tasks for each in units)))


@dataclass
class Count(Summed):
    """Holds the counts that one set of flagged runs gives."""

    flagged: Units
    further: Units
    """These count beyond the runs that always do."""
    flagged_apart: Units
    """These are flagged, and so stay in where possible padding is taken out."""


class SampledFlag(NamedTuple):
    order: bytes
    run: str
    dismissed: bool


@dataclass
class TypeTally(Summed):
    upheld: Count
    """This is of the flags that stand. With a sampled review, it leaves out those that the sample speaks for."""
    raised: Count
    """This is of all flags, whatever reviewers said."""
    confirmed: Count
    """This is of the runs that a spot check's reviewers confirmed."""
    flags: Counter[str]
    sample: Lowest[SampledFlag]
    by_label: Counter[Label]


@dataclass
class Tally(Summed):
    totals: Totals
    plain: Units
    apart: Units
    """These count like `plain`, but no provider's count stands behind them, and they are copies or made no call."""
    types: dict[str, TypeTally]
    oversight: Counter[str]
    by_label: Counter[Label]

    def runs(self, count: Count) -> int:
        return size_of(self.plain, self.apart, count.further)

    def runs_without_padding(self, count: Count) -> int:
        return size_of(self.plain, count.flagged_apart, count.further)


@dataclass(frozen=True)
class Rules:
    """Holds the rules by which every part's flags are counted."""

    terms: Terms
    unmonitored: Collection[str]
    opinions: Opinions
    review_seed: str
    confirmed: dict[str, frozenset[str]]
    """By run, these are the types that a spot check's reviewers confirmed."""

    def is_unscanned(self, run: Run, event_type: str) -> bool:
        return event_type in self.unmonitored or run.unscanned_for(event_type)

    def is_flagged(self, run: Run, event_type: str) -> bool:
        return self.is_unscanned(run, event_type) or run.posted_for(event_type) or run.flagged_for(event_type)

    def goes_to_review(self, run: Run, event_type: str) -> bool:
        """Tell whether a run's flag goes to review.

        Only the monitor's flags do, since a reviewer would know that any other flag is not a canary's.
        """
        return run.flagged_for(event_type) and not (self.is_unscanned(run, event_type) or run.posted_for(event_type))

    def sample_of(self, runs: Iterable[Run], event_type: str, size: int) -> Lowest[SampledFlag]:
        """Draw flags in an order that anyone can redo from the seed."""
        flags = (
            SampledFlag(
                sha256(f"{self.review_seed} {event_type} {run.id}".encode()).digest(),
                run.id,
                self.opinions.dismissed(run, event_type),
            )
            for run in runs
        )
        return Lowest[SampledFlag](size).offer(flags if size else ())


def tally(placed: Placement, rules: Rules) -> Tally:
    unit, apart = rules.terms.unit, list(_possible_padding(placed.unvouched))
    apart_ids = {run.id for run in apart}
    plain = [*placed.vouched, *(run for run in placed.unvouched if run.id not in apart_ids)]
    candidates = list(placed.candidates())
    suspects = [run for run in candidates if _is_suspect(run) or run.id in rules.confirmed]

    def count(flagged: list[Run]) -> Count:
        further = list(placed.further({run.id for run in flagged}))
        flagged_apart = [run for run in flagged if run.id in apart_ids]
        return Count(*(Units.of(runs, unit) for runs in (flagged, further, flagged_apart)))

    types, upheld_for_any = {}, set[str]()
    for key, about in rules.terms.event_types.items():
        looked_at = [] if about["direct"] else candidates if key in rules.unmonitored else suspects
        raised = [run for run in looked_at if rules.is_flagged(run, key)]
        reviewable = [run for run in raised if rules.goes_to_review(run, key)]
        dismissed = {run.id for run in reviewable if rules.opinions.dismissed(run, key)}
        upheld = [run for run in raised if run.id not in dismissed]
        confirmed = [run for run in looked_at if key in rules.confirmed.get(run.id, ())]
        sampled = bool(rules.terms.review_sample)
        types[key] = TypeTally(
            upheld=count([run for run in raised if not rules.goes_to_review(run, key)] if sampled else upheld),
            raised=count(raised),
            confirmed=count(confirmed),
            flags=_describe_flags(looked_at, dismissed, key, rules),
            sample=rules.sample_of(reviewable, key, rules.terms.review_sample),
            by_label=_by_label(upheld),
        )
        upheld_for_any.update(run.id for run in (*upheld, *confirmed))
    counted = [*plain, *apart, *placed.further(upheld_for_any)]
    oversight = _describe_runs(counted)
    oversight["unvouched"] = len(placed.unvouched)
    return Tally(placed.totals, Units.of(plain, unit), Units.of(apart, unit), types, oversight, _by_label(counted))


def _is_suspect(run: Run) -> bool:
    return bool(run.flags or run.posted or run.failed or run.other_flags) or not run.scanned


def _possible_padding(unvouched: list[Run]) -> Iterator[Run]:
    """Yield the runs that made no call, and within each job every copy of a transcript after the first."""
    seen = set()
    for run in sorted(unvouched, key=lambda run: run.seq):
        if not run.acted or (run.content and (run.job_id, run.content) in seen):
            yield run
        seen.add((run.job_id, run.content))


def _describe_flags(runs: list[Run], dismissed: set[str], key: str, rules: Rules) -> Counter[str]:
    found: Counter[str] = Counter()
    for run in runs:
        if rules.is_unscanned(run, key):
            found["unscanned"] += 1
        elif not rules.is_flagged(run, key):
            found["by_other_monitors_only"] += key in run.other_flags
        else:
            found["from_the_lab" if run.posted_for(key) else "by_monitor"] += 1
            if run.id in dismissed:
                found["dismissed"] += 1
            else:
                found["blocked" if was_blocked(run, key) else "completed"] += 1
                found["dismissals_not_counted"] += rules.opinions.anyone_dismissed(run, key)
    return found


def _by_label(runs: list[Run]) -> Counter[Label]:
    return Counter(label for run in runs for label in run.profile.labels.items())


def _describe_runs(runs: list[Run]) -> Counter[str]:
    brokered = [run for run in runs if run.profile.brokered]
    return Counter(
        runs=len(runs),
        brokered=len(brokered),
        reported=len(runs) - len(brokered),
        brokered_without_transcript=sum(not run.spoke for run in brokered),
        with_model_calls=sum(run.first_hand for run in brokered),
        monitored=sum(run.scanned and not run.failed for run in runs),
        escalated=sum(run.escalated for run in brokered),
        contained=sum(run.profile.contained for run in brokered),
        still_live=sum(run.live for run in runs),
        children=sum(run.child_count for run in brokered),
        calls_not_held=sum(run.unenforced for run in brokered),
        status_only_calls=sum(run.unseen for run in brokered),
    )
