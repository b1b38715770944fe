"""What staff see of each lab (dates, gaps and released claims, and never a payload), and the members' table."""

from collections.abc import Iterator

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import paged, show
from airlock_core.console.routing import Need, needs_you, page
from airlock_core.models import Kind, Organisation
from airlock_core.tenants.access import Actor, Permission
from audit.overview.lab_status import statuses_of
from audit.publishing.table import table_for


@page("/labs", Permission.READ_CONSORTIUM, nav=Nav("Labs", 10))
def labs(request: HttpRequest, actor: Actor) -> HttpResponse:
    listing = paged(request, Organisation.objects.filter(kind=Kind.LAB), "slug", 20)
    days = settings.AIRLOCK_AUDIT_INTERVAL_DAYS
    return show(request, "audit/pages/labs.html", listing=listing, statuses=statuses_of(listing.rows), days=days)


@page("/consortium", Permission.READ_ORGANISATION, nav=Nav("Consortium's table", 46))
def consortium_table(request: HttpRequest, actor: Actor) -> HttpResponse:
    return show(request, "audit/pages/consortium.html", table=table_for(actor))


@needs_you(Permission.READ_CONSORTIUM)
def lagging_labs(actor: Actor) -> Iterator[Need]:
    statuses = statuses_of(list(Organisation.objects.filter(kind=Kind.LAB).order_by("slug")))
    findings = {
        "An audit is overdue for": [each for each in statuses if each.overdue],
        "Inventories have gaps for": [each for each in statuses if any(p["gaps"] for p in each.providers)],
        "No provider is engaged with": [each for each in statuses if not each.providers],
    }
    for words, found in findings.items():
        if found:
            names = ", ".join(each.lab.slug for each in found[:5])
            if len(found) > 5:
                names += f" and {len(found) - 5:,} more"
            yield Need(f"{words} {names}.", reverse("labs"), "See the labs", urgent=True)
