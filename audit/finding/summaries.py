"""What happened in a lab over a period: for its home page, for `GET /summary` and for the weekly webhook."""

from dataclasses import dataclass, field, replace

from django.db.models import Count, Exists, F, OuterRef, Q

from airlock_core import clock
from audit.finding.indexing import Severities, catch_up
from audit.finding.searching import Wanted, fitting, flags_at
from audit.finding.spending import Spend, spend_in
from audit.finding.terms import Subject, term_of
from audit.models import IndexRow
from evidence.log.entry_lists import open_entries
from evidence.models import Run
from evidence.runs.rows import LIVE
from taxonomy.event_types.versions import current_version, taxonomy_of
from taxonomy.models import Scan
from taxonomy.scans.scanning import current_monitor

WEEK = 7 * clock.DAY
FLAGS_GROUPED = 100


@dataclass(frozen=True)
class Group:
    """Holds flags of one type that one detector raised, with the latest of them as an example."""

    event_type: str
    detector: str
    flags: int
    example: str
    reason: str


@dataclass(frozen=True)
class Day:
    start: int
    event_types: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Summary:
    since: int
    until: int
    runs: int
    flagged: int
    unscanned: int
    event_types: dict[str, int]
    days: list[Day]
    groups: list[Group]
    spend: Spend


def last_week() -> tuple[int, int]:
    """Give the six whole UTC days before today, and today."""
    tomorrow = (clock.now() // clock.DAY + 1) * clock.DAY
    return tomorrow - WEEK, tomorrow


def summarise(log_id: int, since: int, until: int) -> Summary:
    """Count the runs that started in the period. A run counts once under each type that it is flagged for."""
    period, severities = Wanted(since, until), catch_up(log_id)
    days = _days(log_id, since, until, severities)
    totals: dict[str, int] = {}
    for day in days:
        totals |= {key: totals.get(key, 0) + count for key, count in day.event_types.items()}
    return Summary(
        since=since,
        until=until,
        runs=fitting(log_id, Subject.RUN, period, severities).count(),
        flagged=fitting(log_id, Subject.RUN, replace(period, flagged=True), severities).count(),
        unscanned=_unscanned(log_id, since, until),
        event_types=dict(sorted(totals.items(), key=lambda item: (-item[1], item[0]))),
        days=days,
        groups=_groups(log_id, period, severities),
        spend=spend_in(log_id, since, until),
    )


def _days(log_id: int, since: int, until: int, severities: Severities) -> list[Day]:
    """List the UTC days on which a flagged run started. A type that has left the taxonomy still shows."""
    keys = {*severities.of_type, *taxonomy_of(current_version()).mappings}
    types = {term_of(Subject.RUN, ("event_type", key)): key for key in keys}
    rows = IndexRow.objects.filter(log=log_id, term__in=types, started__gte=since, started__lt=until)
    days: dict[int, Day] = {}
    for term, day, count in (
        rows.annotate(day=F("started") / clock.DAY).values_list("term", "day").annotate(Count("pk"))
    ):
        days.setdefault(day, Day(day * clock.DAY)).event_types[types[term]] = count
    return [days[day] for day in sorted(days)]


def _unscanned(log_id: int, since: int, until: int) -> int:
    """Count the runs that today's monitor has not read whole. Each way of being so has an index of its own."""
    monitor = current_monitor(log_id)
    read_whole = Scan.objects.filter(monitor=monitor, run=OuterRef("pk"), through=OuterRef("content_seq"), failures=0)
    failed = Scan.objects.filter(monitor=monitor, failures__gt=0).values("run")
    runs = Run.objects.filter(~Exists(read_whole), started__gte=since, started__lt=until, is_canary=False)
    ways = (Q(log=log_id, changed_seq__gt=monitor.cursor), Q(log=log_id, state=LIVE), Q(log=log_id, sealed_key=None))
    first, *others = (runs.filter(way).values("pk") for way in (Q(pk__in=failed), *ways))
    return first.union(*others).count()


def _groups(log_id: int, period: Wanted, severities: Severities) -> list[Group]:
    """Group the period's latest flags, since a flag's detector is known only from its encrypted entry."""
    flags = flags_at(
        list(fitting(log_id, Subject.FLAG, period, severities).order_by("-started", "-pk")[:FLAGS_GROUPED])
    )
    entries = open_entries((log_id, flag.seq) for flag in flags)
    groups: dict[tuple[str, str], Group] = {}
    for flag in flags:
        findings = (entries[log_id, flag.seq].payload or {"flags": []})["flags"]
        erased = {"detector": "erased", "reason": "The run was erased."}
        found = next((each for each in findings if each["event_type"] == flag.event_type), erased)
        key = flag.event_type, found["detector"]
        group = groups.get(key) or Group(*key, flags=0, example=flag.run_id, reason=found["reason"])
        groups[key] = replace(group, flags=group.flags + 1)
    return sorted(groups.values(), key=lambda group: -group.flags)
