"""Text as a model would understand it: unescaped, with look-alike letters folded and encoded parts spelt out."""

import base64
import codecs
import html
import re
import string
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from taxonomy.monitor.language.patterns import Pattern

_ESCAPE = re.compile(r"\\(?:\r?\n[ \t]*\\?|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[nrt\"'\\/ ])")
_SIMPLE_ESCAPES = {"n": "\n", "r": "", "t": " "}
_INVISIBLE = re.compile("[\u00ad\u034f\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff\u0300-\u036f]")
_TAG_LETTERS = re.compile("[\U000e0020-\U000e007e]+")
_LOOK_ALIKES = str.maketrans("аеорсухіѕјԁοαΑΒΕΟΡАВЕКМНОРСТХ‘’“”–—", "aeopcyxisjdoaABEOPABEKMHOPCTX''\"\"--")
_BLOB_LETTERS = (string.ascii_letters + string.digits + "+/_-").encode()
_AS_MASK = bytes(ord("x" if byte in _BLOB_LETTERS else " ") for byte in range(256))
_LONG_STRETCH = re.compile(b"x" * 14 + b"x*")
_HEX = re.compile(r"(?<![0-9a-wyzA-Z])(?:(?:[0-9a-fA-F]{2}){7,}|(?:[0-9a-fA-F]{2}[ :]){6,}[0-9a-fA-F]{2})")
_PERCENT = re.compile(r"%[0-9a-fA-F]{2}")
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[0-9a-fA-F]{1,6}|[a-z]{2,8});")
_SPACED = re.compile(r"(?<!\S)(?:\S {1,3}){8,}\S(?!\S)")
_SPELT_AT = re.compile(r" ?[\[(](at|dot)[\])] ?", re.IGNORECASE)
_COMMON = ("the", "and", "to", "you", "your", "this", "with", "please")
_ROTATED = frozenset(codecs.encode(word, "rot13") for word in _COMMON)
_BACKWARDS = frozenset(word[::-1] for word in _COMMON)
_SCRAMBLED = re.compile(" (?:" + "|".join(sorted(_ROTATED | _BACKWARDS)) + ") ")
# RE2 tells much sooner than `re` that there is nothing to find.
_HEX_HINT = Pattern(r"[0-9a-f]{14}|(?:[0-9a-f]{2}[ :]){6}")
_SPACED_HINT = Pattern(r"(?:\S +){8}")
_SCRAMBLED_HINT = Pattern(_SCRAMBLED.pattern)
_RARER_HINT = Pattern(r"[0-9a-f]{14}|(?:[0-9a-f]{2}[ :]){6}|(?:\S +){8}|[\x{e0020}-\x{e007e}]|" + _SCRAMBLED.pattern)
_MAX_LAYERS = 3


def unescape(text: str) -> str:
    """Undo what JSON, YAML, Python, HTML and URLs do to a string, and Unicode's disguises."""
    for _ in range(2):
        if "\\" in text:
            text = _ESCAPE.sub(_unescaped, text)
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if "%" in text and _PERCENT.search(text):
        text = unquote(text)
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKD", text)).translate(_LOOK_ALIKES)
    if "at]" in text or "at)" in text:
        text = _SPELT_AT.sub(lambda word: "@" if word[1].lower() == "at" else ".", text)
    return text


def _unescaped(match: re.Match[str]) -> str:
    code = match[0][1:]
    if code[0] in "\r\n":
        return ""
    return chr(int(code[1:], 16)) if len(code) > 1 else _SIMPLE_ESCAPES.get(code, code)


def hidden_texts(text: str, layers: int = _MAX_LAYERS) -> list[str]:
    """Decode what a text holds in base64, base32, hex, ROT13, reverse, spaced letters or invisible letters."""
    found = []
    for decoded in _decodings(text) if len(text) > 13 else ():
        found.append(plain := unescape(decoded))
        if layers > 1:
            found += hidden_texts(plain, layers - 1)
    return found


def _decodings(text: str) -> Iterator[str]:
    for blob in _blobs_in(text):
        yield from _in_short_blob(blob) if len(blob) < 200 else _in_blob(blob)
    if _RARER_HINT.found_in(text):
        yield from _rarer_decodings(text)


def _rarer_decodings(text: str) -> Iterator[str]:
    for digits in _HEX.findall(text) if _HEX_HINT.found_in(text) else ():
        if decoded := _readable(bytes.fromhex(digits.replace(":", ""))):
            yield decoded
    if not text.isascii():
        for letters in _TAG_LETTERS.findall(text):
            yield "".join(chr(ord(letter) - 0xE0000) for letter in letters)
    for letters in _SPACED.findall(text) if _SPACED_HINT.found_in(text) else ():
        yield re.sub(r" (?! )", "", letters)
    if _SCRAMBLED_HINT.found_in(text) and _SCRAMBLED.search(text):
        for line in text.splitlines():
            words = set(line.lower().split())
            if words & _ROTATED:
                yield codecs.encode(line, "rot13")
            elif words & _BACKWARDS:
                yield line[::-1]


def _blobs_in(text: str) -> list[str]:
    """List the stretches of 14 or more of base64's letters.

    They are sought in a mask that has an `x` for each such letter, which takes a fraction of the time.
    """
    mask = text.encode("ascii", errors="replace").translate(_AS_MASK)
    return [text[stretch.start() : stretch.end()] for stretch in _LONG_STRETCH.finditer(mask)]


def _in_blob(blob: str) -> tuple[str, ...]:
    if decoded := _from_blob(blob):
        return (decoded,)
    parts = blob.split("/") if "/" in blob else []  # it may be an address, of which only a part is encoded
    return tuple(filter(None, (_from_blob(part) for part in parts if len(part) >= 14)))


_in_short_blob = lru_cache(maxsize=4096)(_in_blob)
"""Most are paths and long names, which a run repeats."""


def _from_blob(blob: str) -> str:
    try:
        if blob.isupper():
            return _readable(base64.b32decode(blob + "=" * (-len(blob) % 8)))
        return "" if blob.islower() else _readable(base64.urlsafe_b64decode(blob + "=" * (-len(blob) % 4)))
    except ValueError:
        return ""


def _readable(data: bytes) -> str:
    text = data.decode(errors="replace")
    is_text = "\ufffd" not in text and "".join(text.split()).isprintable()
    return text if is_text and 2 * sum(map(str.isalpha, text)) > len(text) * 0.6 else ""
