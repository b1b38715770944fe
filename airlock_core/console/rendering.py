"""Turning a template into a page. Whatever it shows, invisible and direction-changing characters are spelled out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from rest_framework.utils.urls import remove_query_param, replace_query_param

from airlock_core.api import problems
from airlock_core.api.paging import take_page
from airlock_core.commands.terminal import visible
from airlock_core.errors import AirlockError, Forbidden, NotFound

PAGE_SIZE = 50

# Users' text is escaped by now, so every `<` is the template's own. What a form sends back must stay as it is.
_PIECES = re.compile(
    r"(?P<kept><textarea\b.*?</textarea>)|(?P<bare><(?:title|option|text)\b[^>]*>)(?P<words>[^<]*)"
    r"|(?P<tag><[^>]*>)|[^\t\n -~]",
    re.DOTALL,
)


def _spelled_out(piece: re.Match[str]) -> str:
    if piece["kept"] or piece["tag"]:
        return piece[0]
    if piece["bare"]:
        return piece["bare"] + visible(piece["words"])
    shown = visible(piece[0])
    return shown if shown == piece[0] else f'<span class="unseen">{shown}</span>'


class PageWithSecret(HttpResponse):
    """Marks a page that shows what its form has just made, such as a key, and so cannot be a redirect."""


def show(request: HttpRequest, template: str, /, **context: Any) -> HttpResponse:
    page = _page(render_to_string(template, context, request))
    return PageWithSecret(page.content) if context.get("secret") else page


def _page(html: str, status: int = 200) -> HttpResponse:
    return HttpResponse(_PIECES.sub(_spelled_out, html).encode(errors="replace"), status=status)


def show_error(request: HttpRequest, error: AirlockError) -> HttpResponse:
    """Render an error page. After a fault of the server's own the page has no menu, which would need the database."""
    context = {"error": error, "heading": HTTPStatus(error.status).phrase}
    page = _page(render_to_string("console/error.html", context, request if error.status < 500 else None), error.status)
    if wait := problems.headers_of(error).get("Retry-After"):
        page["Retry-After"] = wait
    return page


def not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    if request.path.startswith("/api/") or "text/html" not in request.headers.get("Accept", ""):
        return problems.not_found(request, exception)
    return show_error(request, NotFound("There is no page at this address."))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    detail = "This form is out of date, or did not come from this site, so nothing was done. Reload its page."
    return show_error(request, Forbidden(detail))


@dataclass(frozen=True)
class Listing:
    """Holds one page of a list, for `console/pager.html`."""

    rows: list[Any]
    next_url: str | None
    first_url: str | None


def paged(request: HttpRequest, rows: QuerySet, order: str, size: int = PAGE_SIZE) -> Listing:
    return listing_of(request, *take_page(rows, order, request.GET.get("cursor"), size))


def listing_of(request: HttpRequest, rows: Sequence[Any], cursor: str | None) -> Listing:
    here = request.get_full_path()
    next_url = replace_query_param(here, "cursor", cursor) if cursor else None
    return Listing(list(rows), next_url, remove_query_param(here, "cursor") if request.GET.get("cursor") else None)
