"""Declaring pages. Every module in a package's `pages` folder is imported, and declares its own:

    @page("/holds", Permission.READ_LAB, nav=Nav("Held calls", 20))
    def holds(request: HttpRequest, actor: Actor) -> HttpResponse:
        return show(request, "broker/holds.html", listing=paged(request, held_calls(actor), "seq"))

    @action("/holds/<name:id>/approve", Permission.OPERATE_LAB)
    def approve_hold(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
        ...
        return done(request, "Approved.", "holds")

    @needs_you(Permission.OPERATE_LAB)
    def waiting_calls(actor: Actor) -> Iterator[Need]:
        yield Need("3 calls wait for approval.", reverse("holds"), "Decide", urgent=True)

A function's name is its URL's name. Templates extend `console/page.html`; `forms.py` has forms, and `filters.py` the
filters. A form acts once (`repeats.py`) if its handler answers with `done`, a redirect or a `secret`. Each route needs
a row in `tests/console/test_roles.py`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotAllowed
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme

from airlock_core.api import routing as _path_converters  # noqa: F401
from airlock_core.api.problems import explained
from airlock_core.console.acting import memberships_of
from airlock_core.console.members import actor_of
from airlock_core.console.navigation import NAVIGATION, Nav, NavItem
from airlock_core.console.rendering import show_error
from airlock_core.console.repeats import once
from airlock_core.errors import BadInput, Conflict, Forbidden, Unreachable
from airlock_core.tenants.access import Actor, Permission
from airlock_core.tenants.request_checks import identified, permitted

Handler = Callable[..., HttpResponseBase]


@dataclass(frozen=True)
class Page:
    pattern: str
    permissions: dict[str, Permission | None]
    """By method. With None the page is open to all, and its handler gets no actor."""
    handler: Handler


@dataclass(frozen=True)
class Need:
    """Describes a line of the home page: what waits for this person, and the link by which to see to it."""

    text: str
    url: str
    action: str
    urgent: bool = False


NeedFinder = Callable[[Actor], Iterable[Need]]

PAGES: list[Page] = []
NEEDS: list[tuple[Permission, NeedFinder]] = []


def _declare(pattern: str, permissions: dict[str, Permission | None]) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        PAGES.append(Page(pattern, permissions, handler))
        return handler

    return register


def page(
    pattern: str, permission: Permission, *, post: Permission | None = None, nav: Nav | None = None
) -> Callable[[Handler], Handler]:
    """Declare a page of the console.

    With `post`, the handler also takes its own forms, so that it can show them again with their errors.
    """
    if nav:
        NAVIGATION.append(NavItem(nav, pattern, permission))
    return _declare(pattern, {"GET": permission, **({"POST": post} if post else {})})


def action(pattern: str, permission: Permission) -> Callable[[Handler], Handler]:
    """Declare a button's handler. If it is refused, the person is taken back to its page and told why."""
    return _declare(pattern, {"POST": permission})


def open_page(pattern: str) -> Callable[[Handler], Handler]:
    return _declare(pattern, {"GET": None, "POST": None})


def public_page(pattern: str) -> Callable[[Handler], Handler]:
    return _declare(pattern, {"GET": None})


def needs_you(permission: Permission) -> Callable[[NeedFinder], NeedFinder]:
    def register(finder: NeedFinder) -> NeedFinder:
        NEEDS.append((permission, finder))
        return finder

    return register


def needs_of(actor: Actor) -> list[Need]:
    found = [need for permission, finder in NEEDS if actor.may(permission) for need in finder(actor)]
    return sorted(found, key=lambda need: not need.urgent)


def done(request: HttpRequest, message: str, to: str, *parts: Any) -> HttpResponse:
    messages.success(request, message)
    return redirect(to, *parts)


def done_with_warning(request: HttpRequest, message: str, to: str, *parts: Any) -> HttpResponse:
    """Redirect with a warning, for what was done but did not turn out as the person would suppose."""
    messages.warning(request, message)
    return redirect(to, *parts)


def _serve(declared: Page, request: HttpRequest, parts: dict[str, Any]) -> HttpResponseBase:
    method = "GET" if request.method == "HEAD" else request.method or ""
    if method not in declared.permissions:
        return HttpResponseNotAllowed(declared.permissions)
    if (permission := declared.permissions[method]) is None:
        return declared.handler(request, **parts)
    if not request.user.is_authenticated:
        whole_page = method == "GET" and "HX-Request" not in request.headers
        return redirect_to_login(request.get_full_path() if whole_page else "/")
    if not (memberships := memberships_of(request)):
        raise Forbidden("You belong to no organisation. Ask one of its admins for an invitation, and open its link.")
    actor = actor_of(memberships[0])
    identified(request, actor)
    try:
        with permitted(request, actor, permission):
            act = partial(declared.handler, request, actor, **parts)
            return once(request, act) if method == "POST" else act()
    except (BadInput, Conflict, Unreachable) as error:
        if "GET" in declared.permissions:
            raise
        messages.error(request, str(error))
        came_from = request.headers.get("Referer", "")
        return redirect(came_from if url_has_allowed_host_and_scheme(came_from, request.get_host()) else "/")


def _view(declared: Page) -> Handler:
    def view(request: HttpRequest, **parts: Any) -> HttpResponseBase:
        try:
            response = _serve(declared, request, parts)
        except Exception as error:
            response = show_error(request, explained(error))
        if response.status_code == 302 and "HX-Request" in request.headers:
            response = HttpResponse(headers={"HX-Redirect": response["Location"]})
        add_never_cache_headers(response)
        return response

    return view


def url_patterns(pages: Iterable[Page]) -> list[URLPattern]:
    ordered = sorted(pages, key=lambda declared: declared.pattern.count("<"))
    return [path(each.pattern.removeprefix("/"), _view(each), name=each.handler.__name__) for each in ordered]
