"""What the first release used to count runs and to show claims, and audits no longer use."""

from django.db.models import QuerySet

from airlock_core.commands.terminal import visible
from audit.models import Audit
from evidence.formats.headers import Kind
from evidence.log.reading import headers_of_kind
from evidence.models import Run


def runs_in_period(audit: Audit) -> QuerySet[Run]:
    return Run.objects.filter(log=audit.log_id, started__gte=audit.terms["start"], started__lt=audit.terms["end"])


def explanations(log_id: int) -> dict[tuple[str, str], int]:
    """Give the entry of the latest explanation, by provider and job."""
    return {(h["facts"]["provider"], h["facts"]["job"]): h["seq"] for h in headers_of_kind(log_id, Kind.JOB_EXPLAINED)}


def headline(claim: str) -> str:
    """Give a claim up to its limits."""
    return visible(claim.partition("; ")[0])


def limits(claim: str) -> str:
    return visible("".join(claim.partition("; ")[1:]))
