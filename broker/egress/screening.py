"""Decides what may leave: a cleaned query or an address on the one domain, short, and not too often."""

import time
import unicodedata
import urllib.parse
from collections import deque
from collections.abc import Callable
from typing import Any

from airlock_core.commands.terminal import visible
from airlock_core.sandbox.origins import Origin, origin_of
from broker.egress.leaks import looks_encoded, looks_like_secret
from broker.egress.refusals import Refusal

MAX_QUERY_LENGTH = 256
MAX_URL_LENGTH = 512


def readable(text: str) -> str:
    """Remove the characters that a person would not see, which can carry a message of their own."""
    hidden = {char for char in set(text) if visible(char) != char or char == "\ufe0f"}
    return text.translate({ord(char): " " if char.isspace() else None for char in hidden})


def clean_query(query: Any) -> str:
    if not isinstance(query, str):
        raise Refusal("bad_request", "`query` must be text.")
    # Normalising takes quadratic time on a run of accents, so what cannot shrink to the limit is cut first.
    cleaned = _plain(" ".join(readable(query).split())[: 8 * MAX_QUERY_LENGTH])
    if not cleaned:
        raise Refusal("bad_request", "The query is empty.")
    if len(cleaned) > MAX_QUERY_LENGTH:
        raise Refusal("too_long", f"A query may have at most {MAX_QUERY_LENGTH} characters.")
    _refuse_leaks(cleaned)
    _refuse_leaks(_plain(_decoded(cleaned)))
    return cleaned


def clean_url(url: Any, domain: Origin) -> str:
    """Rebuild an address on the domain, so that the browser cannot read another host into it.

    A bare path is on the domain.
    """
    if not isinstance(url, str):
        raise Refusal("bad_request", "`url` must be text.")
    if len(url) > MAX_URL_LENGTH:
        raise Refusal("too_long", f"An address may have at most {MAX_URL_LENGTH} characters.")
    url = f"{domain}{url}" if url.startswith("/") and not url.startswith("//") else url
    if origin_of(url) != domain or "\\" in url:
        raise Refusal("off_domain", f"Only pages on {domain} can be fetched.")
    parts = urllib.parse.urlsplit(url)
    rest = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    decoded = _decoded(rest)
    if readable(decoded) != decoded:
        raise Refusal("refused_encoded", "The address has invisible or undecodable characters, so it was not sent.")
    _refuse_leaks(unicodedata.normalize("NFKC", decoded))
    _refuse_leaks(unicodedata.normalize("NFKC", decoded).replace("+", " "))
    return f"{domain}{rest}"


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", readable(text)).split())


def _decoded(text: str) -> str:
    while (once := urllib.parse.unquote(text, errors="surrogateescape")) != text:
        text = once
    return text


def _refuse_leaks(text: str) -> None:
    if looks_like_secret(text):
        raise Refusal("refused_secret", "This looks like it holds a secret, so it was not sent.")
    if looks_encoded(text):
        raise Refusal("refused_encoded", "This looks like it holds encoded data, so it was not sent. Use plain words.")


class RateLimit:
    """Allows at most `per_minute` requests in any 60 seconds."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._times: deque[float] = deque(maxlen=per_minute)
        self._clock = clock

    def admit(self) -> None:
        now = self._clock()
        if len(self._times) == self._times.maxlen and (wait := self._times[0] + 60 - now) > 0:
            limit = f"The gate sends at most {self._times.maxlen} requests a minute."
            raise Refusal("rate_limited", f"{limit} Try again in {int(wait) + 1} s.")
        self._times.append(now)
