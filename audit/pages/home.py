"""The home page: what needs this person now."""

from collections.abc import Iterator

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from airlock_core.access import Actor, Permission, visible_alarms
from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import show
from airlock_core.console.routing import Need, needs_of, needs_you, page


@page("/", Permission.SIGNED_IN, nav=Nav("Home", 0))
def home(request: HttpRequest, actor: Actor) -> HttpResponse:
    return show(request, "audit/pages/home.html", needs=needs_of(actor))
