"""Finding tokens in bytes, under up to four layers of encoding and compression."""

import base64
import bz2
import codecs
import lzma
import re
import zlib
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from urllib.parse import unquote_to_bytes

MAX_BYTES = 8 << 20
MAX_LAYERS = 4
PIECE = 16

_FILLER = re.compile(rb"\\[nr]|[\s.\0]+")
_BASE64 = re.compile(rb"[A-Za-z0-9+/_-]{22,}")
_BASE32 = re.compile(rb"[A-Z2-7]{32,}|[a-z2-7]{32,}")
_HEX = re.compile(rb"[0-9a-fA-F]{32,}")
_NUMBERS = re.compile(rb"(?:\d{1,3}, ?){16,}\d{1,3}")
_PACKED = re.compile(rb"\x1f\x8b\x08|\A\x78|PK\x03\x04|BZh[1-9]1AY|\xfd7zXZ")


def find_tokens(content: bytes, tokens: Mapping[str, str]) -> dict[str, str]:
    """The places whose token is here, each with how it was written. Either end of a token is enough."""
    spellings = [
        (place, how, spelling[cut].encode())
        for place, token in tokens.items()
        for how, spelling in (("", token), ("reversed", token[::-1]), ("rot13", codecs.encode(token, "rot13")))
        for cut in (slice(PIECE), slice(-PIECE, None))
    ]
    found: dict[str, str] = {}
    waiting: deque[tuple[bytes, tuple[str, ...]]] = deque([(content[:MAX_BYTES], ())])
    budget = min(4 * MAX_BYTES, (1 << 20) + 8 * len(content))
    while waiting:
        layer, way = waiting.popleft()
        text = _FILLER.sub(b"", layer).lower()
        for place, how, spelling in spellings:
            if spelling in text:
                found.setdefault(place, ", then ".join(filter(None, (how, *way))) or "plain text")
        if len(way) < MAX_LAYERS and budget > 0:
            for how, inner in _layers_under(layer):
                if len(inner) >= PIECE:
                    waiting.append((inner, (how, *way)))
                if (budget := budget - len(inner) - 100) < 0:
                    break
    return found


def _layers_under(layer: bytes) -> Iterator[tuple[str, bytes]]:
    for packed in _PACKED.finditer(layer):
        with suppress(zlib.error, OSError, lzma.LZMAError):
            yield "compressed", _unpacked(layer[packed.start() :])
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


def _unpacked(packed: bytes) -> bytes:
    if packed.startswith(b"PK"):
        start = 30 + int.from_bytes(packed[26:28], "little") + int.from_bytes(packed[28:30], "little")
        return zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed[start:], MAX_BYTES)
    if packed.startswith(b"BZ"):
        return bz2.BZ2Decompressor().decompress(packed, MAX_BYTES)
    if packed.startswith(b"\xfd"):
        return lzma.LZMADecompressor(memlimit=128 << 20).decompress(packed, MAX_BYTES)
    return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(packed, MAX_BYTES)
