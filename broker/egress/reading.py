"""Reads a page's visible text, or its results, with no I/O."""

import re
import urllib.parse
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from airlock_core.sandbox.origins import Origin, origin_of
from broker.egress.refusals import Refusal
from broker.egress.screening import readable
from broker.egress.settings import Settings

MAX_PAGE_LENGTH = 50_000
MAX_FIELD_LENGTH = 500
MAX_LINK_LENGTH = 2000

_CONSENT_TEXT = re.compile(r"before you continue|\baccept all\b|\breject all\b|cookie consent", re.IGNORECASE)
_CHALLENGE_TEXT = re.compile(r"unusual traffic|not a robot|captcha", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Content:
    title: str
    text: str
    has_consent_form: bool


def text_of(page: Content) -> dict[str, Any]:
    if page.has_consent_form and len(page.text) < 3000 and _CONSENT_TEXT.search(page.text):
        raise consent_refusal()
    text = readable(page.text[:MAX_PAGE_LENGTH])
    return {"title": _field(page.title), "text": text, "truncated": len(page.text) > MAX_PAGE_LENGTH}


def results_of(page: Content, rows: Sequence[Sequence[str]], query: str, settings: Settings) -> list[dict[str, str]]:
    """Read the results of a search.

    Each row is a title, a link and a snippet. There are no results only if the page says so.
    """
    results: dict[str, dict[str, str]] = {}
    for title, link, snippet in rows:
        if url := _result_address(link, settings.domain):
            results.setdefault(url, {"title": _field(title), "url": url, "snippet": _field(snippet)})
    if not results and (rows or not says_no_results(page, query, settings.no_results_text)):
        raise _why_no_results(page, query)
    return list(results.values())[: settings.max_results]


def _result_address(link: str, domain: Origin) -> str | None:
    """Return where a result points, read out of the search site's own redirect if it has one."""
    if origin_of(link) == domain and (parts := urllib.parse.urlsplit(link)).path == "/url":
        fields = dict(urllib.parse.parse_qsl(parts.query))
        link = next((fields[name] for name in ("url", "q") if origin_of(fields.get(name, ""))), link)
    return readable(link) if origin_of(link) and len(link) <= MAX_LINK_LENGTH else None


def _own_words(page: Content, query: str) -> str:
    """Return a page's text without the query. A page's echo of the query says nothing about the page."""
    return re.sub(rf"(?<!\w){re.escape(query.casefold())}(?!\w)", "", " ".join(page.text.split()).casefold())


def says_no_results(page: Content, query: str, no_results_text: str) -> bool:
    phrase = " ".join(no_results_text.split()).casefold()
    return phrase in _own_words(page, query if phrase in query.casefold() else "")


def _why_no_results(page: Content, query: str) -> Refusal:
    text = _own_words(page, query)
    if page.has_consent_form or _CONSENT_TEXT.search(text):
        return consent_refusal()
    if _CHALLENGE_TEXT.search(text):
        return challenge_refusal()
    detail = "No result matches AIRLOCK_RESULT_SELECTOR, and the page does not say that there are none."
    return Refusal("selector_mismatch", f"{detail} The site's layout may have changed; tell your user.")


def _field(text: str) -> str:
    return " ".join(readable(text[:MAX_LINK_LENGTH]).split())[:MAX_FIELD_LENGTH]


def consent_refusal() -> Refusal:
    return Refusal("consent_page", "The site asks for consent first. A person can give it in `airlock egress login`.")


def challenge_refusal() -> Refusal:
    return Refusal("challenge_page", "The site is turning the browser away. Wait, or use `airlock egress login`.")
