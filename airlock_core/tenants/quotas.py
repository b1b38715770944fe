"""What one organisation may add in a UTC day. It is counted in the database, so it is exact across nodes."""

from dataclasses import dataclass
from enum import Enum

from django.db import transaction
from django.db.models import BigIntegerField, Case, F, Q, Value, When

from airlock_core import clock
from airlock_core.errors import BadInput, TooOften
from airlock_core.models import Allowance, Kind, Organisation


class Quota(Enum):
    """Says what a quota counts, for which kinds of organisation, and its limit until staff set another."""

    UPLOAD_BYTES = "bytes of uploads", tuple(Kind), 100 << 30
    RUNS = "registered runs", (Kind.LAB,), 10_000_000
    AUDITS = "audits", (Kind.AUDITOR,), 1000
    REPORTS = "versions of reports", (Kind.AUDITOR,), 2000

    def __init__(self, counted: str, kinds: tuple[Kind, ...], default: int) -> None:
        self.counted, self.kinds, self.default = counted, kinds, default

    @property
    def key(self) -> str:
        return self.name.lower()


@dataclass(frozen=True, slots=True)
class Usage:
    quota: Quota
    limit: int
    used: int


def charge(organisation_id: int, quota: Quota, amount: int = 1) -> None:
    """Charge a use to a quota, or refuse it whole. Inside a transaction that fails, nothing is counted."""
    today, into_day = divmod(clock.now(), clock.DAY)
    row = Allowance.objects.filter(organisation_id=organisation_id, quota=quota.key)
    # A node whose clock is behind adds to the later day, and so cannot begin a day twice.
    total = Case(When(day__gte=today, then=F("used")), default=Value(0), output_field=BigIntegerField()) + amount
    fitting = row.alias(total=total).filter(Q(total__lte=F("limit")) | Q(limit=None, total__lte=quota.default))
    change = {"used": total, "day": Case(When(day__gt=today, then=F("day")), default=Value(today))}
    if fitting.update(**change):
        return
    limit = row.get_or_create(organisation_id=organisation_id, quota=quota.key)[0].limit
    if not fitting.update(**change):
        raise TooOften(
            f"This would pass your organisation's quota of {quota.default if limit is None else limit:,} "
            f"{quota.counted} a day. It starts anew at 00:00 UTC, and consortium staff can raise it.",
            code="quota-spent",
            retry_after=-(-(clock.DAY - into_day) // clock.SECOND),
        )


def usage_of(organisation: Organisation) -> list[Usage]:
    today, rows = clock.now() // clock.DAY, {row.quota: row for row in organisation.allowances.all()}
    found = [(quota, rows.get(quota.key, Allowance())) for quota in Quota if organisation.kind in quota.kinds]
    return [
        Usage(quota, quota.default if row.limit is None else row.limit, row.used if row.day >= today else 0)
        for quota, row in found
    ]


@transaction.atomic
def set_limits(organisation: Organisation, limits: dict[str, int | None]) -> None:
    """Set an organisation's limits, given by each quota's key. None puts the default back."""
    if strange := limits.keys() - {usage.quota.key for usage in usage_of(organisation)}:
        raise BadInput(f"The quota `{min(strange)}` does not apply to an organisation of the kind {organisation.kind}.")
    for key, limit in limits.items():
        organisation.allowances.update_or_create(quota=key, defaults={"limit": limit})
