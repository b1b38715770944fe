"""Shows the queue of held calls. A call is decided on a page of its own, where no update can move the button."""

import json
from collections.abc import Iterator
from hashlib import sha256

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize
from django.urls import reverse

from airlock_core import clock
from airlock_core.console.forms import reason_in
from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import paged, show
from airlock_core.console.routing import Need, action, done, done_with_warning, needs_you, page
from airlock_core.tenants.access import Actor, Permission, one_of
from airlock_core.tools.tags import Tag
from broker.calls import origins
from broker.calls.holds import approve, own_calls, reject
from broker.models import Call, CallState, Grant
from evidence.log.entry_lists import open_entries
from evidence.log.reading import open_entry
from evidence.runs.timeline import values_in


def _waiting(actor: Actor) -> QuerySet[Call]:
    """Return the lab's held calls.

    The lab is reached through the run, or SQLite would walk all of its calls and not the few that are due.
    """
    held = Call.objects.filter(due__gt=clock.now(), state=CallState.HELD)
    return held.filter(run__log__lab=actor.organisation, run__is_canary=False).select_related("run")


def _access(actor: Actor, call_id: str) -> Call:
    return one_of(own_calls(actor).filter(run__is_canary=False).select_related("run"), "call", pk=call_id)


@page("/holds", Permission.READ_LAB, nav=Nav("Held calls", 20))
def holds(request: HttpRequest, actor: Actor) -> HttpResponse:
    listing = paged(request, _waiting(actor), "time", 20)
    seen = sha256(repr([bool(listing.next_url), *(call.id for call in listing.rows)]).encode()).hexdigest()[:16]
    if request.headers.get("Airlock-Seen") == seen:
        return HttpResponse(status=204)
    asked = open_entries((call.log_id, call.seq) for call in listing.rows)
    roots = {call.id: call.run.root_id or call.run_id for call in listing.rows}
    used = dict(Grant.objects.filter(pk__in=roots.values()).values_list("pk", "exposure"))
    rows = [
        {
            "call": call,
            "asked": asked[call.log_id, call.seq],
            "untrusted": [t for t, tags in json.loads(used[roots[call.id]]).items() if Tag.READS_UNTRUSTED in tags],
        }
        for call in listing.rows
    ]
    return show(request, "broker/holds.html", listing=listing, rows=rows, seen=seen)


@page("/holds/<name:id>", Permission.READ_LAB)
def hold(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    call = _access(actor, id)
    asked, sources = open_entry(call.log_id, call.seq), origins.sources_before(call)
    values = list(values_in(asked.payload["arguments"])) if asked.payload else []
    return show(
        request,
        "broker/hold.html",
        call=call,
        asked=asked,
        task=next((source.text for source in sources if not source.tool), ""),
        untrusted=sorted({source.tool for source in sources if source.untrusted}),
        origins=[origins.origin_of(*value, sources) for value in values[: origins.MAX_VALUES]],
        untraced=max(0, len(values) - origins.MAX_VALUES),
    )


@action("/holds/<name:id>/approve", Permission.OPERATE_LAB)
def approve_hold(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    answer = approve(actor, call := _access(actor, id), reason_in(request))
    if answer.state != CallState.DONE:
        said = f"Approved, but the call to {call.tool} ended as {answer.state}. Its run has the cause."
        return done_with_warning(request, said, "holds")
    if (answer.result or {}).get("isError"):
        return done_with_warning(request, f"Approved, but {call.tool} answered with an error. Its run has it.", "holds")
    return done(request, f"Approved. {call.tool} was called; its run has the result.", "holds")


@action("/holds/<name:id>/reject", Permission.OPERATE_LAB)
def reject_hold(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    reject(actor, call := _access(actor, id), reason_in(request))
    return done(request, f"Rejected. {call.tool} was not called.", "holds")


@needs_you(Permission.OPERATE_LAB)
def waiting_calls(actor: Actor) -> Iterator[Need]:
    if count := _waiting(actor).count():
        text = f"{count:,} held {pluralize(count, 'call waits,calls wait')} for a decision."
        yield Need(text, reverse("holds"), "Decide", urgent=True)
