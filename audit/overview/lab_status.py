"""How labs stand: the gaps in their inventories, and whether an audit is overdue. A fixed number of queries each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from airlock_core import clock
from airlock_core.models import Engagement, Kind, Organisation
from audit.formats.v1.coverage import Window, covered_until, provider_gaps
from audit.inventories.uploads import current_slices
from audit.models import Audit, Report
from audit.overview.calendars import overlaps

_GAPS_LOOKED_BACK = 365 * clock.DAY


def valid_reports() -> QuerySet[Report]:
    return Report.objects.filter(bundle__isnull=False, withdrawn="").select_related("audit__log", "audit__auditor")


def latest_reports(reports: QuerySet[Report]) -> QuerySet[Report]:
    """Return each audit's last version among these reports."""
    return reports.filter(~Exists(reports.filter(audit=OuterRef("audit"), version__gt=OuterRef("version"))))


def provider_engagements() -> QuerySet[Engagement]:
    """Give each lab's latest engagement with each provider. One that ended within a year may still be owed for."""
    of_the_pair = Engagement.objects.filter(lab=OuterRef("lab"), party=OuterRef("party"))
    latest = Engagement.objects.filter(~Exists(of_the_pair.filter(created_at__gt=OuterRef("created_at"))))
    recent = Q(ended_at=None) | Q(ended_at__gt=clock.to_datetime(clock.now() - _GAPS_LOOKED_BACK))
    first_began = Subquery(of_the_pair.order_by("created_at").values("created_at")[:1])
    found = latest.filter(recent, party__kind=Kind.PROVIDER).annotate(first_began=first_began)
    return found.select_related("lab", "party").order_by("lab__slug", "party__slug")


def due_period(engagement: Engagement) -> Window:
    """Return the period for which a provider owes an inventory.

    An inventory is owed from when the two were first engaged, up to the last whole day or the engagement's end.
    """
    today = clock.now() // clock.DAY * clock.DAY
    until = min(today, clock.from_datetime(engagement.ended_at)) if engagement.ended_at else today
    return clock.from_datetime(getattr(engagement, "first_began", engagement.created_at)), until


def gaps_by_engagement(engagements: Sequence[Engagement], start: int, end: int) -> dict[Engagement, list[Window]]:
    """Find the gaps of each stretch of time by the accounts that the lab had then."""
    labs, providers = {each.lab_id for each in engagements}, {each.party_id for each in engagements}
    slices = current_slices(start, end).filter(log__lab__in=labs, upload__provider__in=providers)
    windows = defaultdict(list)
    columns = ("log__lab", "upload__provider", "upload__start", "upload__end", "upload__created_at", "accounts")
    for lab, provider, first, last, made, accounts in slices.values_list(*columns):
        until = covered_until(last, clock.from_datetime(made))
        windows[lab, provider].append({"start": first, "end": until, "accounts": accounts})
    history = defaultdict(list)
    for each in Engagement.objects.filter(lab__in=labs, party__in=providers).order_by("created_at"):
        history[each.lab_id, each.party_id].append(each)
    pairs = {each: (each.lab_id, each.party_id) for each in engagements}
    return {each: _gaps_through(history[pair], windows[pair], start, end) for each, pair in pairs.items()}


def _gaps_through(history: list[Engagement], uploads: list[dict[str, Any]], start: int, end: int) -> list[Window]:
    changes = [min(end, max(start, clock.from_datetime(each.created_at))) for each in history[1:]]
    gaps: list[Window] = []
    for engagement, (first, last) in zip(history, pairwise([start, *changes, end]), strict=True):
        for gap in overlaps(provider_gaps(start, end, engagement.accounts, uploads), first, last):
            continues_the_last = gaps and gaps[-1][1] == gap[0]
            gaps.append((gaps.pop()[0], gap[1]) if continues_the_last else gap)
    return gaps


def due_gaps(engagements: Iterable[Engagement]) -> dict[Engagement, list[Window]]:
    """Return each engagement's gaps for which an inventory is due, within the last year."""
    gaps = gaps_by_engagement(list(engagements), clock.now() - _GAPS_LOOKED_BACK, clock.now())
    return {each: overlaps(found, *due_period(each)) for each, found in gaps.items()}


@dataclass
class LabStatus:
    lab: Organisation
    audited_through: int | None = None
    unreported: list[Audit] = field(default_factory=list)
    """Audits whose period is over, and that no valid report covers to its end."""
    providers: list[dict[str, Any]] = field(default_factory=list)
    released: list[Report] = field(default_factory=list)
    reported: list[Window] = field(default_factory=list)
    """These are the stretches of time that its valid reports cover, in order and joined where they meet."""

    @property
    def due(self) -> int:
        since = max(self.audited_through or 0, clock.from_datetime(self.lab.created_at))
        return since + settings.AIRLOCK_AUDIT_INTERVAL_DAYS * clock.DAY

    @property
    def overdue(self) -> bool:
        return self.due < clock.now()


def _joined(windows: Iterable[Window]) -> list[Window]:
    joined: list[Window] = []
    for start, end in sorted(window for window in windows if window[0] < window[1]):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def statuses_of(labs: Sequence[Organisation]) -> list[LabStatus]:
    """Return each lab's status. Only the dates are used from a report that its lab has not released."""
    found: dict[int | None, LabStatus] = {lab.pk: LabStatus(lab) for lab in labs}
    reports, covered = valid_reports().filter(audit__log__lab__in=labs), set()
    for report in latest_reports(reports).defer("summary"):
        status, end = found[report.audit.log.lab_id], report.audit.terms["end"]
        through = min(end, clock.from_datetime(report.created_at))
        status.audited_through = max(status.audited_through or 0, through)
        status.reported = _joined([*status.reported, (report.audit.terms["start"], through)])
        if through == end:
            covered.add(report.audit_id)
    for audit in Audit.objects.filter(log__lab__in=labs).select_related("log", "auditor").order_by("created_at"):
        if audit.terms["end"] <= clock.now() and audit.pk not in covered:
            found[audit.log.lab_id].unreported.append(audit)
    for each, gaps in due_gaps(provider_engagements().filter(lab__in=labs)).items():
        if each.ended_at and not gaps:
            continue
        start, end = due_period(each)
        found[each.lab_id].providers.append({"slug": each.party.slug, "gaps": gaps, "anything_due": start < end})
    for report in latest_reports(reports.filter(released=True)).order_by("-created_at"):
        found[report.audit.log.lab_id].released.append(report)
    return list(found.values())
