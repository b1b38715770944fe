"""Finds where a quote stands in a step's text. A detector quotes what it read, which is the text decoded."""

import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import unquote

Span = tuple[int, int]
Decoder = Callable[[str], Iterable[str]]
"""It gives the texts that a piece of text holds in an encoding such as base64."""

_SHORTEST = 4
_PIECE = re.compile(r"\\+(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[nrt])|&#?\w{2,8};|(?:%[0-9a-fA-F]{2})+|[A-Za-z0-9]+|\w")
_PARTS_OF_A_QUOTE = re.compile(r"\n|(?:^[\w.-]+\(|, )[\w.-]+=")
"""A quote of several lines may leave some out, and a call is quoted as `tool(name=value, name=value)`."""


def _letters_of(piece: str) -> str:
    if piece.isascii() and piece.isalnum():
        return piece.lower()
    if piece.startswith("\\"):
        code = piece.lstrip("\\")[1:]
        piece = chr(int(code, 16)) if code else ""
    decoded = unicodedata.normalize("NFKD", unquote(html.unescape(piece)))
    return "".join(filter(str.isalnum, decoded.casefold()))


class Letters:
    """Holds a text's letters and digits alone, with escapes decoded, and the span of the text that each came from."""

    def __init__(self, text: str) -> None:
        self._pieces: list[Span] = []
        self._offsets = [0]
        parts = []
        for piece in _PIECE.finditer(text):
            if letters := _letters_of(piece[0]):
                parts.append(letters)
                self._pieces.append(piece.span())
                self._offsets.append(self._offsets[-1] + len(letters))
        self.text = "".join(parts)

    def find(self, quote: str) -> list[Span]:
        """Give each place of the quote, widened to whole words."""
        sought = Letters(quote).text
        matches = re.finditer(re.escape(sought), self.text) if len(sought) >= _SHORTEST else ()
        return [(self._piece_at(match.start())[0], self._piece_at(match.end() - 1)[1]) for match in matches]

    def _piece_at(self, offset: int) -> Span:
        return self._pieces[bisect_right(self._offsets, offset) - 1]


def _encoded(text: str, quote: str, decode: Decoder) -> Iterator[Span]:
    """Find the words, or failing that the lines, that hold the quote once they are decoded."""
    for pattern in (r"[^\s\"']{14,}", r"[^\n]{14,}"):
        holders = [
            each.span()
            for each in re.finditer(pattern, text)
            if any(Letters(hidden).find(quote) for hidden in decode(each[0]))
        ]
        if holders:
            yield from holders
            return


def _places(text: str, letters: Letters, quote: str, decode: Decoder | None) -> Iterator[list[Span]]:
    """Yield ever looser readings of where a quote stands. The last is for one that only names what the text holds."""
    yield [match.span() for match in re.finditer(re.escape(quote), text, re.IGNORECASE)]
    yield letters.find(quote)
    yield [span for part in _PARTS_OF_A_QUOTE.split(quote) for span in letters.find(part)]
    yield list(_encoded(text, quote, decode)) if decode else []
    yield [span for word in set(re.findall(r"\w{6,}", quote)) for span in letters.find(word)]


def spans_of(text: str, quotes: Iterable[str], decode: Decoder | None = None) -> list[Span]:
    """Give the places of the quotes, in order and without overlaps."""
    if not (sought := {quote.strip() for quote in quotes} - {""}):
        return []
    letters = Letters(text)
    found = [span for quote in sought for span in next(filter(None, _places(text, letters, quote, decode)), [])]
    merged: list[Span] = []
    for start, end in sorted(found):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
