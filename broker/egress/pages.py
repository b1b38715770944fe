"""Opens a page in the browser. A page that is not what was asked for is reported, never read as empty."""

import asyncio
import re
import urllib.parse
from contextlib import suppress
from typing import Any

from playwright.async_api import Error, Page, Request, Response

from airlock_core.sandbox.origins import Origin, origin_of
from airlock_core.sandbox.proxy import OWN_ANSWER_HEADER
from broker.egress.reading import (
    MAX_LINK_LENGTH,
    MAX_PAGE_LENGTH,
    Content,
    challenge_refusal,
    consent_refusal,
    results_of,
    says_no_results,
    text_of,
)
from broker.egress.refusals import Refusal
from broker.egress.settings import Settings

_SETTLE_MS = 3000
_TEXT_TYPES = re.compile(r"text/|application/(.*\+)?(json|xml)")
_CONSENT_ADDRESS = re.compile(r"//consent\.|^[^?]*//[^/]*/consent(/|\?|$)")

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
            if not says_no_results(await self._read(), query, settings.no_results_text):
                await matches.first.wait_for(state="attached", timeout=_SETTLE_MS)
        page = await self._read()
        try:
            rows = await matches.evaluate_all(_READ_RESULTS, MAX_LINK_LENGTH)
        except Error as error:
            if "selector" not in error.message.lower():
                raise
            raise Refusal("selector_mismatch", "AIRLOCK_RESULT_SELECTOR is not a valid CSS selector.") from None
        return {"results": results_of(page, rows, query, settings)}

    async def fetch(self, url: str) -> dict[str, Any]:
        await self._open(url)
        with suppress(Error):
            await self._page.wait_for_load_state("networkidle", timeout=_SETTLE_MS)
        return text_of(await self._read())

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

    async def _read(self) -> Content:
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
        return Content(page["title"], page["text"], page["consentForm"])

    def _check(self) -> None:
        address = self._left_for or self._page.url
        if _CONSENT_ADDRESS.search(address):
            raise consent_refusal()
        if self._left_for:
            raise self._off_domain()
        if not (response := self._response):
            return
        if OWN_ANSWER_HEADER in response.headers:
            raise Refusal("unreachable", f"{self._domain} cannot be reached.")
        if response.status == 429 or urllib.parse.urlsplit(address).path.startswith("/sorry/"):
            raise challenge_refusal()
        if response.status >= 400:
            raise Refusal("http_error", f"{self._domain} answered with HTTP {response.status}.")
        if not _TEXT_TYPES.match(response.headers.get("content-type", "text/html").lower()):
            raise _not_text()

    def _is_main(self, request: Request) -> bool:
        with suppress(Error):
            return request.is_navigation_request() and request.frame == self._page.main_frame
        return False

    def _note_request(self, request: Request) -> None:
        """Note a page's request, only to explain a failure. The proxy is what stops it."""
        if self._is_main(request) and origin_of(request.url) != self._domain:
            self._left_for = request.url

    def _note_response(self, response: Response) -> None:
        if self._is_main(response.request) and not 300 <= response.status < 400:
            self._response = response

    def _off_domain(self) -> Refusal:
        return Refusal("off_domain", f"The page led away from {self._domain}, and was not followed.")


def _not_text() -> Refusal:
    return Refusal("not_text", "That address is not a text page, and only text comes back.")
