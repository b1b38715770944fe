"""How labs stand: the gaps in their inventories, and whether an audit is overdue. A fixed number of queries each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet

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
    """Of each audit, the last version among these."""
    return reports.filter(~Exists(reports.filter(audit=OuterRef("audit"), version__gt=OuterRef("version"))))


def provider_engagements() -> QuerySet[Engagement]:
    current = Engagement.objects.filter(party__kind=Kind.PROVIDER, ended_at=None)
    return current.select_related("lab", "party").order_by("lab__slug", "party__slug")


def due_period(engagement: Engagement) -> Window:
    """An inventory is owed from the engagement's start up to the last whole day."""
    return clock.from_datetime(engagement.created_at), clock.now() // clock.DAY * clock.DAY


def gaps_by_engagement(engagements: Sequence[Engagement], start: int, end: int) -> dict[Engagement, list[Window]]:
    slices = current_slices(start, end).filter(
        log__lab__in={each.lab_id for each in engagements}, upload__provider__in={each.party_id for each in engagements}
    )
    windows = defaultdict(list)
    columns = ("log__lab", "upload__provider", "upload__start", "upload__end", "upload__created_at", "accounts")
    for lab, provider, first, last, made, accounts in slices.values_list(*columns):
        until = covered_until(last, clock.from_datetime(made))
        windows[lab, provider].append({"start": first, "end": until, "accounts": accounts})
    return {each: provider_gaps(start, end, each.accounts, windows[each.lab_id, each.party_id]) for each in engagements}


def due_gaps(engagements: Iterable[Engagement]) -> dict[Engagement, list[Window]]:
    """Within the last year."""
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

    @property
    def due(self) -> int:
        since = max(self.audited_through or 0, clock.from_datetime(self.lab.created_at))
        return since + settings.AIRLOCK_AUDIT_INTERVAL_DAYS * clock.DAY

    @property
    def overdue(self) -> bool:
        return self.due < clock.now()


def statuses_of(labs: Sequence[Organisation]) -> list[LabStatus]:
    """Of a report that its lab has not released, only its dates are used."""
    found: dict[int | None, LabStatus] = {lab.pk: LabStatus(lab) for lab in labs}
    reports, covered = valid_reports().filter(audit__log__lab__in=labs), set()
    for report in latest_reports(reports).defer("summary"):
        status, end = found[report.audit.log.lab_id], report.audit.terms["end"]
        through = min(end, clock.from_datetime(report.created_at))
        status.audited_through = max(status.audited_through or 0, through)
        if through == end:
            covered.add(report.audit_id)
    for audit in Audit.objects.filter(log__lab__in=labs).select_related("log", "auditor").order_by("created_at"):
        if audit.terms["end"] <= clock.now() and audit.pk not in covered:
            found[audit.log.lab_id].unreported.append(audit)
    for each, gaps in due_gaps(provider_engagements().filter(lab__in=labs)).items():
        start, end = due_period(each)
        found[each.lab_id].providers.append({"slug": each.party.slug, "gaps": gaps, "anything_due": start < end})
    for report in latest_reports(reports.filter(released=True)).order_by("-created_at"):
        found[report.audit.log.lab_id].released.append(report)
    return list(found.values())
