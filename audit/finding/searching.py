"""Finds a page of a lab's runs or flags, and their total, from its index."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from django.db.models import Exists, OuterRef, QuerySet

from airlock_core.api.paging import MAX_PAGE, take_page
from airlock_core.errors import BadInput
from audit.finding.indexing import Severities, catch_up, rows_under
from audit.finding.terms import ANY, FLAGGED, Fact, Subject
from audit.models import IndexRow
from evidence.models import Run
from evidence.runs.reading import read_transcript
from evidence.runs.timeline import values_in
from evidence.runs.transcripts import Call, Step
from taxonomy.models import RunFlag

MAX_RUNS_READ = 500
"""A search for text reads at most so many runs for one page, and its cursor goes on from there."""
_COUNTED_TO_CHOOSE = 2000

Row = TypeVar("Row")


@dataclass(frozen=True)
class Wanted:
    """Describes what a run, or a flag's run, must match. Its start is at or after `since`, and before `until`."""

    since: int | None = None
    until: int | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    job: str = ""
    external_id: str = ""
    event_type: str = ""
    severity: str = ""
    flagged: bool = False
    state: str = ""
    mode: str = ""
    text: str = ""

    def __post_init__(self) -> None:
        if self.since is not None and self.until is not None and self.since >= self.until:
            raise BadInput("The period's start must be before its end. A date means the start of that day.")
        if self.text and self.since is None:
            raise BadInput("A search for text reads each run, so it needs a period. Say when that starts.")

    def facts(self, severities: Severities) -> Iterator[Fact]:
        yield from (("label", key, value) for key, value in self.labels.items())
        plain = ("job", "external_id", "event_type", "state", "mode")
        yield from ((name, getattr(self, name)) for name in plain if getattr(self, name))
        if self.severity:
            yield severities.fact(self.severity)
        if self.flagged:
            yield FLAGGED

    @property
    def order(self) -> str:
        """Return the column to sort by.

        Within a period the latest start comes first, and otherwise the latest that was logged.
        """
        return "-position" if self.since is None and self.until is None else "-started"


@dataclass(frozen=True)
class Found(Generic[Row]):
    rows: list[Row]
    cursor: str | None
    total: int | None
    """After a search for text it is None, unless this one page read every run of the period."""
    unread: int = 0
    """A search for text met so many runs that are erased, or that were not read whole when they were imported."""


def fitting(log_id: int, subject: Subject, wanted: Wanted, severities: Severities) -> QuerySet[IndexRow]:
    """Walk the rows of the rarest term, and look each up under the others."""
    period = {"started__gte": wanted.since, "started__lt": wanted.until}
    within = {name: moment for name, moment in period.items() if moment is not None}
    lists = [rows_under(log_id, subject, fact) for fact in list(wanted.facts(severities)) or [ANY]]
    if len(lists) > 1:
        lists.sort(key=lambda rows: rows.filter(**within)[:_COUNTED_TO_CHOOSE].count())
    return lists[0].filter(*(Exists(rows.filter(position=OuterRef("position"))) for rows in lists[1:]), **within)


def _rows(log_id: int, subject: Subject, wanted: Wanted) -> QuerySet[IndexRow]:
    severities = catch_up(log_id)
    known = wanted.event_type in severities.of_type
    if wanted.event_type and not (known or rows_under(log_id, subject, ("event_type", wanted.event_type)).exists()):
        detail = f"There is no event type {wanted.event_type!r}. There are: {', '.join(severities.of_type)}."
        raise BadInput(detail, code="unknown-event-type")
    return fitting(log_id, subject, wanted, severities)


def runs_at(log_id: int, page: Sequence[IndexRow]) -> list[Run]:
    runs = {run.seq: run for run in Run.objects.filter(log=log_id, seq__in=[row.position for row in page])}
    return [runs[row.position] for row in page]


def flags_at(page: Sequence[IndexRow]) -> list[RunFlag]:
    flags = RunFlag.objects.select_related("run").in_bulk([row.position for row in page])
    return [flags[row.position] for row in page]


def find_flags(log_id: int, wanted: Wanted, cursor: str | None, limit: int) -> Found[RunFlag]:
    rows = _rows(log_id, Subject.FLAG, wanted)
    page, following = take_page(rows, wanted.order, cursor, limit)
    return Found(flags_at(page), following, rows.count())


def find_runs(log_id: int, wanted: Wanted, cursor: str | None, limit: int) -> Found[Run]:
    rows = _rows(log_id, Subject.RUN, wanted)
    page, following = take_page(rows, wanted.order, cursor, MAX_RUNS_READ if wanted.text else limit)
    if not wanted.text:
        return Found(runs_at(log_id, page), following, rows.count())
    matches, read, unread = _holding(runs_at(log_id, page), wanted.text, limit)
    if read < len(page):
        following = take_page(rows, wanted.order, cursor, read)[1]
    return Found(matches, following, None if cursor or following else len(matches), unread)


def find_text_for_auditor(log_id: int, wanted: Wanted, cursor: str | None, limit: int) -> Found[Run]:
    """Search a period's runs with the canaries among them, since leaving those out would show which they are."""
    runs = Run.objects.filter(log=log_id, started__gte=wanted.since)
    runs = runs if wanted.until is None else runs.filter(started__lt=wanted.until)
    page, following = take_page(runs, "-seq", cursor, MAX_RUNS_READ)
    matches, read, unread = _holding(page, wanted.text, limit)
    if read < len(page):
        following = take_page(runs, "-seq", cursor, read)[1]
    return Found(matches, following, None if cursor or following else len(matches), unread)


def _holding(runs: Sequence[Run], text: str, limit: int) -> tuple[list[Run], int, int]:
    """Give the first runs that hold the text in any letter case, how many were looked at, and how many not in whole."""
    sought, matches, unread = _plain(text), list[Run](), 0
    for read, run in enumerate(runs, 1):
        transcript = None if run.erased else read_transcript(run).transcript
        unread += transcript is None or bool(transcript.unread)
        if transcript and any(sought in _plain(part) for step in transcript.steps for part in _texts_of(step)):
            matches.append(run)
        if len(matches) >= min(limit, MAX_PAGE):
            return matches, read, unread
    return matches, len(runs), unread


def _texts_of(step: Step) -> list[str]:
    return [step.tool, *(value for _, value in values_in(step.arguments))] if isinstance(step, Call) else [step.text]


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
