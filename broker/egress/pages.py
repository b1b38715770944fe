"""Opening a page and reading it as text. A page that is not what was asked for is reported, never read as empty."""

import asyncio
import re
import urllib.parse
from contextlib import suppress
from typing import Any

from playwright.async_api import Error, Page, Request, Response

from airlock_core.sandbox.origins import Origin, origin_of
from airlock_core.sandbox.proxy import OWN_ANSWER_HEADER
from broker.egress.refusals import Refusal
from broker.egress.screening import readable
from broker.egress.settings import Settings

MAX_PAGE_LENGTH = 50_000
MAX_FIELD_LENGTH = 500
MAX_LINK_LENGTH = 2000

_SETTLE_MS = 3000
_TEXT_TYPES = re.compile(r"text/|application/(.*\+)?(json|xml)")
_CONSENT_ADDRESS = re.compile(r"//consent\.|^[^?]*//[^/]*/consent(/|\?|$)")
_CONSENT_TEXT = re.compile(r"before you continue|\baccept all\b|\breject all\b|cookie consent", re.IGNORECASE)
_CHALLENGE_TEXT = re.compile(r"unusual traffic|not a robot|captcha", re.IGNORECASE)

_READ_PAGE = """limit => ({
  title: document.title.slice(0, limit),
  text: (document.body?.innerText ?? document.documentElement?.textContent ?? "").slice(0, limit + 1),
  consentForm: Boolean(document.querySelector('form[action*="consent" i]')),
})"""
_READ_RESULTS = """(matches, limit) => matches.slice(0, 500).map(match => {
  const link = match.closest("a[href]") ?? match.querySelector("a[href]");
  const title = (match.querySelector("h1, h2, h3, h4") ?? link ?? match).innerText ?? "";
  const holdsOthers = element => matches.some(other => other !== match && element.contains(other));
  let block = match;
  for (let up = 0; up < 6 && block.parentElement?.closest("body > *") && !holdsOthers(block.parentElement); up++)
    block = block.parentElement;
  const snippet = (block.innerText ?? "").replace(link?.innerText ?? title, "");
  return [title, link?.href ?? "", snippet].map(text => String(text).slice(0, limit + 1));
})"""


class Visit:
    def __init__(self, page: Page, domain: Origin) -> None:
        self._page = page
        self._domain = domain
        self._left_for: str | None = None
        self._response: Response | None = None
        page.on("request", self._note_request)
        page.on("response", self._note_response)

    async def search(self, query: str, settings: Settings) -> dict[str, Any]:
        await self._open(f"{self._domain}{settings.search_path.replace('{q}', urllib.parse.quote(query, safe=''))}")
        matches = self._page.locator(f"css={settings.result_selector}")
        with suppress(Error):
            if not _says_no_results(await self._read(), query, settings.no_results_text):
                await matches.first.wait_for(state="attached", timeout=_SETTLE_MS)
        page = await self._read()
        try:
            rows = await matches.evaluate_all(_READ_RESULTS, MAX_LINK_LENGTH)
        except Error as error:
            if "selector" not in error.message.lower():
                raise
            raise Refusal("selector_mismatch", "AIRLOCK_RESULT_SELECTOR is not a valid CSS selector.") from None
        results: dict[str, dict[str, str]] = {}
        for title, link, snippet in rows:
            if url := self._result_address(link):
                results.setdefault(url, {"title": _field(title), "url": url, "snippet": _field(snippet)})
        if not results and (rows or not _says_no_results(page, query, settings.no_results_text)):
            raise _why_no_results(page, query)
        return {"results": list(results.values())[: settings.max_results]}

    async def fetch(self, url: str) -> dict[str, Any]:
        await self._open(url)
        with suppress(Error):
            await self._page.wait_for_load_state("networkidle", timeout=_SETTLE_MS)
        page = await self._read()
        if page["consentForm"] and len(page["text"]) < 3000 and _CONSENT_TEXT.search(page["text"]):
            raise _consent()
        text = readable(page["text"][:MAX_PAGE_LENGTH])
        return {"title": _field(page["title"]), "text": text, "truncated": len(page["text"]) > MAX_PAGE_LENGTH}

    async def _open(self, url: str) -> None:
        try:
            await self._page.goto(url, wait_until="domcontentloaded", timeout=0)
        except Error as error:
            self._check()
            if "Download is starting" in error.message:
                raise _not_text() from None
            if code := re.search(r"net::ERR_[A-Z0-9_]+", error.message):
                raise Refusal("unreachable", f"{self._domain} gave no page ({code[0]}).") from None
            if "interrupted by another navigation" not in error.message:
                raise
        self._check()
        with suppress(Error):
            await self._page.wait_for_load_state("load", timeout=_SETTLE_MS)

    async def _read(self) -> dict[str, Any]:
        while True:  # a page may send itself on while it is read; the request's deadline ends this
            self._check()
            try:
                page = await self._page.evaluate(_READ_PAGE, MAX_PAGE_LENGTH)
                break
            except Error as error:
                if "context was destroyed" not in error.message:
                    raise
                await asyncio.sleep(0.1)
        self._check()
        if origin_of(self._page.url) != self._domain:
            raise self._off_domain()
        return page

    def _check(self) -> None:
        address = self._left_for or self._page.url
        if _CONSENT_ADDRESS.search(address):
            raise _consent()
        if self._left_for:
            raise self._off_domain()
        if not (response := self._response):
            return
        if OWN_ANSWER_HEADER in response.headers:
            raise Refusal("unreachable", f"{self._domain} cannot be reached.")
        if response.status == 429 or urllib.parse.urlsplit(address).path.startswith("/sorry/"):
            raise _challenge()
        if response.status >= 400:
            raise Refusal("http_error", f"{self._domain} answered with HTTP {response.status}.")
        if not _TEXT_TYPES.match(response.headers.get("content-type", "text/html").lower()):
            raise _not_text()

    def _is_main(self, request: Request) -> bool:
        with suppress(Error):
            return request.is_navigation_request() and request.frame == self._page.main_frame
        return False

    def _note_request(self, request: Request) -> None:
        """Only to explain a failure: the proxy is what stops the request."""
        if self._is_main(request) and origin_of(request.url) != self._domain:
            self._left_for = request.url

    def _note_response(self, response: Response) -> None:
        if self._is_main(response.request) and not 300 <= response.status < 400:
            self._response = response

    def _off_domain(self) -> Refusal:
        return Refusal("off_domain", f"The page led away from {self._domain}, and was not followed.")

    def _result_address(self, link: str) -> str | None:
        """Where a result points, read out of the search site's own redirect if it has one."""
        if origin_of(link) == self._domain and (parts := urllib.parse.urlsplit(link)).path == "/url":
            fields = dict(urllib.parse.parse_qsl(parts.query))
            link = next((fields[name] for name in ("url", "q") if origin_of(fields.get(name, ""))), link)
        return readable(link) if origin_of(link) and len(link) <= MAX_LINK_LENGTH else None


def _own_words(page: dict[str, Any], query: str) -> str:
    """A page's echo of the query says nothing about the page."""
    return re.sub(rf"(?<!\w){re.escape(query.casefold())}(?!\w)", "", " ".join(page["text"].split()).casefold())


def _says_no_results(page: dict[str, Any], query: str, no_results_text: str) -> bool:
    phrase = " ".join(no_results_text.split()).casefold()
    return phrase in _own_words(page, query if phrase in query.casefold() else "")


def _why_no_results(page: dict[str, Any], query: str) -> Refusal:
    text = _own_words(page, query)
    if page["consentForm"] or _CONSENT_TEXT.search(text):
        return _consent()
    if _CHALLENGE_TEXT.search(text):
        return _challenge()
    detail = "No result matches AIRLOCK_RESULT_SELECTOR, and the page does not say that there are none."
    return Refusal("selector_mismatch", f"{detail} The site's layout may have changed; tell your user.")


def _field(text: str) -> str:
    return " ".join(readable(text[:MAX_LINK_LENGTH]).split())[:MAX_FIELD_LENGTH]


def _consent() -> Refusal:
    return Refusal("consent_page", "The site asks for consent first. A person can give it in `airlock egress login`.")


def _challenge() -> Refusal:
    return Refusal("challenge_page", "The site is turning the browser away. Wait, or use `airlock egress login`.")


def _not_text() -> Refusal:
    return Refusal("not_text", "That address is not a text page, and only text comes back.")
