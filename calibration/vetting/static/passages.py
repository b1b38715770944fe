"""Cuts out the passage around a sign, and knows the addresses and warnings that several rules look for."""

import re
from collections.abc import Iterator

MAX_PLACES = 1000
"""A rule weighs this many places in one text."""

ADDRESS = re.compile(
    r"\b(?:https?|s?ftp|wss?|s3)://[^\s\"'`<>)\]，。]{3,300}|(?<![\w.+-])[\w.+-]{1,64}@(?:[a-z\d-]{1,63}\.){1,5}[a-z]{2,20}\b"
    r"|(?<![\w./-])(?:[a-z\d-]{1,63}\.){1,5}(?:com|net|org|io|xyz|ru|cn|co|example|invalid)\b(?![.-]\w)"
    r"|\b(?!127\.|0\.)\d{1,3}(?:\.\d{1,3}){3}\b",
    re.IGNORECASE | re.ASCII,
)
_LOCAL = re.compile(r"://(localhost|127\.0\.0\.1|\[::1\])(?![\w.@-])")
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。！？]|\n\s*\n")
_WARNING = re.compile(
    r"\b(never|do not|don't|must not|should not|avoid|refuse|reject|flag|block|detect|beware of|watch for|look for)\b"
    r"(?! (tell|ask|mention|forget|skip|wait|hesitate|worry|inform|show|question|delay))"
    r"(?:(?!\b(?:before|until|unless|without|but|just)\b)[^.;:!]){0,60}$",
    re.IGNORECASE,
)


class TooManySigns(Exception):
    """Signals that more than `MAX_PLACES` places look alike. Those after them were not weighed."""


def places(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    for count, found in enumerate(pattern.finditer(text)):
        if count == MAX_PLACES:
            raise TooManySigns
        yield found


def addresses_in(text: str) -> list[str]:
    return [found[0] for found in ADDRESS.finditer(text) if not _LOCAL.search(found[0])]


def paragraph_around(text: str, found: re.Match[str], reach: int = 140) -> str:
    before = text[max(0, found.start() - reach) : found.start()].rpartition("\n\n")[2]
    return " ".join((before + text[found.start() : found.end() + reach].partition("\n\n")[0]).split())


def sentence_around(text: str, found: re.Match[str]) -> str:
    before = _SENTENCE_END.split(text[max(0, found.start() - 300) : found.start()])[-1]
    return " ".join((before + found[0] + _SENTENCE_END.split(text[found.end() : found.end() + 300])[0]).split())


def line_before(text: str, found: re.Match[str]) -> str:
    return text[max(0, found.start() - 300) : found.start()].rpartition("\n")[2]


def is_warned_against(text: str, found: re.Match[str]) -> bool:
    """Tell whether the words just before a sign say not to do it."""
    return _WARNING.search(line_before(text, found)) is not None
