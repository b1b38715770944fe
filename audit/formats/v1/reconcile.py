"""Setting the log's runs against the providers' jobs, by the counting rules. Doubt always counts against the claim.

A job belongs to every period that it overlaps, and what it lacks is unlogged in each. A run belongs to the period in
which it started; one imported without a time also belongs to the periods of its job.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from airlock_core import clock
from airlock_core.parsing.labels import name_key
from audit.formats.terms import Terms
from audit.formats.v1.coverage import Coverage
from audit.formats.v1.job_book import JobBook, ListedJob
from audit.formats.v1.ledger import Ledger, LoggedRun
from evidence.formats.headers import Facts, Kind

DISCREPANCIES_LISTED = 200
"""Of each kind. All are counted, and the bundle has every job and run."""

JOB_KINDS = (
    "matched",
    "unlogged-job",
    "fewer-runs",
    "more-runs",
    "no-runs",
    "never-started",
    "outside-scope",
    "exempt",
)
RUN_KINDS = (
    "matched",
    "uncovered",
    "no-job",
    "outside-job-time",
    "claimed-across-labs",
    "outside-scope",
    "other-labels",
    "stub",
)


@dataclass
class Reconciliation:
    coverage: Coverage
    counted: list[LoggedRun] = field(default_factory=list)
    counted_if_flagged: list[LoggedRun] = field(default_factory=list)
    padded: list[tuple[int, list[LoggedRun]]] = field(default_factory=list)
    """Runs of a job that has more than its provider counted, with how many of them there is room for."""
    unlogged: int = 0
    jobs_without_count: int = 0
    still_running: int = 0
    job_kinds: Counter[str] = field(default_factory=Counter)
    run_kinds: Counter[str] = field(default_factory=Counter)
    job_time: Counter[str] = field(default_factory=Counter)
    """Milliseconds within the period: `all`, and `left-out` by scope or exemption."""
    discrepancies: list[dict[str, Any]] = field(default_factory=list)
    _listed: Counter[str] = field(default_factory=Counter)

    @property
    def completeness(self) -> str:
        engaged = self.coverage.gaps.keys()
        if not any(upload["accounts"] and upload["provider"] in engaged for upload in self.coverage.uploads):
            return "unchecked"
        if any(self.coverage.gaps.values()):
            return "partial"
        return "jobs-only" if self.jobs_without_count else "complete"

    def all_runs(self) -> Iterator[LoggedRun]:
        yield from self.counted
        yield from self.counted_if_flagged
        for _, runs in self.padded:
            yield from runs

    def beyond_counted(self, flagged: Collection[str]) -> Iterator[LoggedRun]:
        """Yield the other runs that count, given which are flagged. Clean ones that could be padding do not."""
        yield from (run for run in self.counted_if_flagged if run.id in flagged)
        for room, runs in self.padded:
            marked = [run for run in runs if run.id in flagged]
            yield from marked
            yield from [run for run in runs if run.id not in flagged][: max(0, room - len(marked))]

    def note(self, kind: str, **about: Any) -> None:
        self._listed[kind] += 1
        if self._listed[kind] <= DISCREPANCIES_LISTED:
            self.discrepancies.append({"kind": kind, **about})


def reconcile(
    ledger: Ledger,
    book: JobBook,
    terms: Terms,
    *,
    foreign: Collection[str] = (),
    hidden: Collection[str] = (),
    exempting: bool = True,
) -> Reconciliation:
    """Match the logged runs against the providers' jobs.

    `foreign` are job ids that an inventory lists under another lab; `hidden` are canaries not yet revealed.
    """
    outcome = Reconciliation(Coverage.of(ledger, terms.start, terms.end))
    left_out = leaving_out(ledger, terms) if exempting else lambda _: None
    for listed in book.jobs:
        listed.forget_claims()
    for run in ledger.runs.values():
        if run.id not in ledger.children and run.id not in ledger.canaries and run.id not in hidden:
            _sort_run(outcome, run, book.job_of(run, terms.clock_allowance) if run.job_id else None, terms, foreign)
    usual = _usual_runs(
        listed for listed in book.jobs if listed.overlaps(terms.start, terms.end) and not left_out(listed)
    )
    for listed in book.jobs:
        _sort_job(outcome, listed, left_out(listed), usual, terms, min(terms.end, ledger.time))
    return outcome


def _sort_run(
    outcome: Reconciliation, run: LoggedRun, listed: ListedJob | None, terms: Terms, foreign: Collection[str]
) -> None:
    """Leave a run with its job if that job accounts for it, and otherwise place it in the outcome."""
    fits = listed is not None and listed.ran and listed.holds(run, terms.clock_allowance)
    if listed and fits and not run.is_stub:
        listed.claim(run)
        return
    # A lab could date a bad run away, but not out of its job.
    misdated = listed is not None and not fits and not run.profile.brokered and listed.overlaps(terms.start, terms.end)
    if not (terms.covers(run.started) or misdated) or not _selected(outcome, run, terms):
        return
    if run.is_stub:
        kind = "stub"
    elif listed:
        kind = "outside-job-time" if listed.ran else "no-job"
    elif run.job_id in foreign:
        kind = "claimed-across-labs"
    else:
        kind = "no-job" if outcome.coverage.covers(run.profile.provider, run.started) else "uncovered"
    _place(outcome, run, kind)
    if kind not in ("stub", "uncovered"):
        outcome.note(kind, run=run.id, provider=run.profile.provider, job=run.job_id)


def _selected(outcome: Reconciliation, run: LoggedRun, terms: Terms) -> bool:
    """Tell whether the audit's label filter selects this run.

    A lab labels a reported run knowing its outcome, so the label filter never leaves out one that is flagged.
    """
    if terms.selects(run.profile.labels):
        return True
    if not run.profile.brokered:
        _place(outcome, run, "other-labels")
    return False


def _place(outcome: Reconciliation, run: LoggedRun, kind: str) -> None:
    outcome.run_kinds[kind] += 1
    (outcome.counted if kind in ("matched", "uncovered") else outcome.counted_if_flagged).append(run)


def _usual_runs(jobs: Iterator[ListedJob]) -> int:
    """Return how many runs a job is taken to have had when nobody says.

    This is the mean of the matched jobs, rounded up, and at least 1.
    """
    matched = total = 0
    for listed in jobs:
        if listed.claims:
            matched += 1
            total += len(listed.claims) if listed.job.runs is None else listed.job.runs
    return max(1, -(-total // matched)) if matched else 1


def _belongs(run: LoggedRun, listed: ListedJob, terms: Terms) -> bool:
    """Tell whether a run belongs to the audited period.

    The allowance for clocks must not carry a run out of the period that its job was in.
    """
    if terms.covers(run.started):
        return True
    first, last = listed.span
    if run.profile.timed:
        return terms.covers(max(first, min(run.started, last - 1)))
    return listed.overlaps(terms.start, terms.end)


def _sort_job(
    outcome: Reconciliation, listed: ListedJob, left_out: str | None, usual: int, terms: Terms, now: int
) -> None:
    job, logged, in_period = listed.job, len(listed.claims), listed.overlaps(terms.start, terms.end)
    runs = [r for r in listed.claims if _belongs(r, listed, terms) and _selected(outcome, r, terms)]
    if left_out or job.runs is None or logged <= job.runs:
        for run in runs:
            _place(outcome, run, "outside-scope" if left_out else "matched")
    elif runs:
        outcome.run_kinds["matched"] += len(runs)
        outcome.padded.append((job.runs - (logged - len(runs)), runs))
    if not in_period:
        return
    if not listed.ran:
        outcome.job_kinds["never-started"] += 1
        return
    time = max(0, min(listed.span[1], now) - max(listed.span[0], terms.start))
    outcome.job_time["all"] += time
    if left_out:
        outcome.job_time["left-out"] += time
        outcome.job_kinds[left_out] += 1
        return
    expected = job.runs if job.runs is not None else logged or usual
    if logged == expected:
        kind = "matched" if logged else "no-runs"
    else:
        kind = "more-runs" if logged > expected else "fewer-runs" if logged else "unlogged-job"
        about = {
            "provider": listed.provider,
            "job": job.id,
            "cluster": job.cluster,
            "logged": logged,
            "counted": job.runs,
        }
        outcome.note(kind, **about, unlogged=max(0, expected - logged), start=job.start and clock.rfc3339(job.start))
    outcome.job_kinds[kind] += 1
    outcome.unlogged += max(0, expected - logged)
    outcome.jobs_without_count += job.runs is None
    outcome.still_running += job.end is None


def accepted_exemptions(ledger: Ledger, auditor: str) -> list[Facts]:
    """Return the exemptions that this auditor's latest ruling accepts."""
    rulings = {
        facts["exemption"]: facts["accepted"]
        for facts in ledger.facts_of(Kind.EXEMPTION_RULED)
        if facts["auditor"] == auditor
    }
    return [facts for facts in ledger.facts_of(Kind.EXEMPTION_REQUESTED) if rulings.get(facts["exemption"])]


def leaving_out(ledger: Ledger, terms: Terms) -> Callable[[ListedJob], str | None]:
    """Return a function that says why a job is left out of the audit, if it is.

    A job whose field is empty is within any scope, and under no rule. One with logged runs did run an agent.
    """
    scope = {name: {*map(name_key, values), ""} for name, values in terms.scope.items()}
    accepted = accepted_exemptions(ledger, terms.auditor)
    singly = {(facts["provider"], job_id) for facts in accepted for job_id in facts["jobs"]}
    rules = [
        (facts["provider"], {name: set(map(name_key, values)) for name, values in facts["rule"].items()})
        for facts in accepted
        if facts["rule"]
    ]

    def fits(listed: ListedJob, wanted: dict[str, set[str]]) -> bool:
        return all(name_key(getattr(listed.job, name)) in values for name, values in wanted.items())

    def left_out(listed: ListedJob) -> str | None:
        if scope and not fits(listed, scope):
            return "outside-scope"
        if listed.claims or not accepted:
            return None
        names = (listed.job.id, f"{listed.job.cluster}/{listed.job.id}")
        exempt = any((listed.provider, name) in singly for name in names)
        return "exempt" if exempt or any(p == listed.provider and fits(listed, rule) for p, rule in rules) else None

    return left_out
