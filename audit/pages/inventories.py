"""A provider's uploads, and the calendar of what they cover."""

from collections.abc import Iterator
from datetime import date

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from airlock_core import clock
from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import paged, show
from airlock_core.console.routing import Need, needs_you, page
from airlock_core.errors import BadInput
from airlock_core.tenants.access import Actor, Permission, one_of
from audit.inventories.uploads import own_uploads
from audit.overview import calendars, lab_status

READ = Permission.READ_INVENTORIES
_MONTHS_SHOWN = 3


@page("/inventories", READ, nav=Nav("Inventories", 20))
def inventories(request: HttpRequest, actor: Actor) -> HttpResponse:
    return show(request, "audit/pages/inventories.html", listing=paged(request, own_uploads(actor), "-created_at"))


@page("/inventories/<name:id>", READ)
def inventory(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    return show(request, "audit/pages/inventory.html", upload=one_of(own_uploads(actor), "upload", pk=id))


def _last_month(request: HttpRequest) -> date:
    try:
        month = date.fromisoformat(f"{request.GET.get('month') or clock.rfc3339(clock.now())[:7]}-01")
        if not 1971 <= month.year <= 9000:
            raise ValueError
    except ValueError:
        raise BadInput("Give the month as YYYY-MM, from 1971 on.") from None
    return month


@page("/coverage", READ, nav=Nav("Coverage", 30))
def coverage(request: HttpRequest, actor: Actor) -> HttpResponse:
    last = _last_month(request)
    months = [calendars.shifted(last, by) for by in range(1 - _MONTHS_SHOWN, 1)]
    span = calendars.start_of(months[0]), calendars.start_of(calendars.shifted(last, 1))
    listing = paged(request, lab_status.provider_engagements().filter(party=actor.organisation), "created_at", 10)
    labs = []
    ever = lab_status.gaps_by_engagement(listing.rows, 0, max(clock.now(), span[1]))
    for engagement, gaps in ever.items():
        due = lab_status.due_period(engagement)
        shown = [calendars.month_of(month, gaps, due) for month in months]
        labs.append({"engagement": engagement, "months": shown, "gaps": calendars.overlaps(gaps, *due)})
    steps = {"earlier": calendars.shifted(last, -_MONTHS_SHOWN), "later": calendars.shifted(last, _MONTHS_SHOWN)}
    return show(request, "audit/pages/coverage.html", listing=listing, labs=labs, **steps)


@needs_you(Permission.UPLOAD_INVENTORIES)
def owed_inventories(actor: Actor) -> Iterator[Need]:
    owed = lab_status.due_gaps(lab_status.provider_engagements().filter(party=actor.organisation))
    for engagement, gaps in owed.items():
        if gaps:
            since = clock.rfc3339(gaps[0][0])[:10]
            text = f"Your inventories for {engagement.lab.name} have a gap that begins on {since}."
            yield Need(text, reverse("coverage"), "See the gaps", urgent=True)
    if owed and not own_uploads(actor).exists():
        yield Need("You have uploaded no inventory yet.", reverse("upload_inventory"), "Upload one")
