"""Finds tokens in bytes, under up to four layers of encoding and compression."""

import base64
import bz2
import codecs
import lzma
import re
import zlib
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any
from urllib.parse import unquote_to_bytes

MAX_BYTES = 8 << 20
MAX_LAYERS = 4
PIECE = 16

_CHUNK = 1024
_COST_OF_A_TRY = 100
_FILLER = re.compile(rb"\\[nr]|[\s.\0]+")
_BASE64 = re.compile(rb"[A-Za-z0-9+/_-]{22,}")
_BASE32 = re.compile(rb"[A-Z2-7]{32,}|[a-z2-7]{32,}")
_HEX = re.compile(rb"[0-9a-fA-F]{32,}")
_NUMBERS = re.compile(rb"\d{1,3}(?:,\d{1,3}){16,}+")
_PACKED = re.compile(rb"\x1f\x8b\x08|\A\x78|PK\x03\x04|BZh[1-9]1AY|\xfd7zXZ")


@dataclass(frozen=True, slots=True)
class Search:
    """Holds the outcome of a search.

    `found` gives the places whose token is there, each with how it was written. Unless `whole`, more may be.
    """

    found: dict[str, str]
    whole: bool


def find_tokens(content: bytes, tokens: Mapping[str, str]) -> Search:
    """Search bytes for tokens. Either end of a token is enough."""
    spellings = [
        (place, how, spelling[cut].encode())
        for place, token in tokens.items()
        for how, spelling in (("", token), ("reversed", token[::-1]), ("rot13", codecs.encode(token, "rot13")))
        for cut in (slice(PIECE), slice(-PIECE, None))
    ]
    found: dict[str, str] = {}
    waiting: deque[tuple[bytes, tuple[str, ...]]] = deque([(content[:MAX_BYTES], ())])
    budget, whole = min(4 * MAX_BYTES, (4 << 20) + 8 * len(content)), len(content) <= MAX_BYTES
    while waiting:
        layer, way = waiting.popleft()
        text = _FILLER.sub(b"", layer).lower()
        for place, how, spelling in spellings:
            if spelling in text:
                found.setdefault(place, ", then ".join(filter(None, (how, *way))) or "plain text")
        if len(way) < MAX_LAYERS and budget >= 0:
            for how, inner, read in chain(_unpacked(layer), ((*pair, 0) for pair in _decoded(layer))):
                whole &= len(inner) <= MAX_BYTES
                if len(inner) >= PIECE:
                    waiting.append((inner, (how, *way)))
                if (budget := budget - max(len(inner), read) - _COST_OF_A_TRY) < 0:
                    break
    return Search(found, whole and budget >= 0)


def _decoded(layer: bytes) -> Iterator[tuple[str, bytes]]:
    if b"%" in layer and (unquoted := unquote_to_bytes(layer)) != layer:
        yield "percent-encoded", unquoted
    text = _FILLER.sub(b"", layer)
    for run in _HEX.findall(text):
        for start in range(2):
            yield "hex", bytes.fromhex(_whole(run[start:], 2).decode())
    for run in _BASE64.findall(text):
        for start in range(4):
            yield "base64", base64.urlsafe_b64decode(_whole(run[start:] + b"AAA", 4))
    for run in _BASE32.findall(text):
        for start in range(8):
            yield "base32", base64.b32decode(_whole(run[start:], 8), casefold=True)
    for run in _NUMBERS.findall(text):
        yield "character codes", bytes(int(number) % 256 for number in run.split(b","))


def _whole(run: bytes, group: int) -> bytes:
    return run[: len(run) - len(run) % group]


def _unpacked(layer: bytes) -> Iterator[tuple[str, bytes, int]]:
    """Yield each compressed stream as far as it can be read, and how much of the layer that took."""
    for packed in _PACKED.finditer(layer):
        stream, skipped = _decompressor(layer[packed.start() : packed.start() + 30])
        start, inner = packed.start() + skipped, bytearray()
        at = start
        with suppress(zlib.error, OSError, lzma.LZMAError):
            while at < len(layer) and len(inner) <= MAX_BYTES and not stream.eof:
                at += _CHUNK
                inner += stream.decompress(layer[at - _CHUNK : at], MAX_BYTES + 1 - len(inner))
        yield "compressed", bytes(inner), at - start


def _decompressor(head: bytes) -> tuple[Any, int]:
    """Return the decompressor for these first bytes, and how many bytes come before its stream."""
    if head.startswith(b"PK"):
        name, extra = (int.from_bytes(head[at : at + 2], "little") for at in (26, 28))
        return zlib.decompressobj(-zlib.MAX_WBITS), 30 + name + extra
    if head.startswith(b"BZ"):
        return bz2.BZ2Decompressor(), 0
    if head.startswith(b"\xfd"):
        return lzma.LZMADecompressor(memlimit=128 << 20), 0
    return zlib.decompressobj(zlib.MAX_WBITS | 32), 0
