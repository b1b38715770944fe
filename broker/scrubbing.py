"""Removing secrets that a tool server echoes: plain, base64 or hex, and URL-, JSON- or HTML-escaped in any mix."""

import base64
import html
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

REMOVED = "[secret removed]"
MIN_SECRET_LENGTH = 4

_LINE_BREAK = r"(?:\r?\n|\\r\\n|\\n)?"
_JSON_ESCAPES = {"\n": "n", "\r": "r", "\t": "t"}


class Scrubber:
    def __init__(self, secrets: Iterable[str]) -> None:
        parts = sorted({part for secret in secrets for part in _parts(secret)}, key=len, reverse=True)
        patterns = [pattern for part in parts if len(part) >= MIN_SECRET_LENGTH for pattern in _patterns(part)]
        self._pattern = re.compile("|".join(patterns)) if patterns else None

    def clean(self, value: Any) -> Any:
        """Any JSON value, keys and numbers included. Base64 data is cleaned inside, so that it stays valid."""
        if self._pattern is None:
            return value
        if isinstance(value, str):
            return self._pattern.sub(REMOVED, value)
        if isinstance(value, list):
            return [self.clean(item) for item in value]
        if isinstance(value, dict):
            binary = "blob" if "uri" in value else "data" if value.get("type") in ("image", "audio") else None
            return {self.clean(k): self._clean_binary(v) if k == binary else self.clean(v) for k, v in value.items()}
        return REMOVED if type(value) in (int, float) and self._pattern.search(str(value)) else value

    def _clean_binary(self, encoded: Any) -> Any:
        with suppress(ValueError, TypeError):
            cleaned = self.clean(base64.b64decode(encoded, validate=True).decode("latin-1"))
            encoded = base64.b64encode(cleaned.encode("latin-1")).decode()
        return self.clean(encoded)


def _parts(secret: str) -> set[str]:
    """A header's value, the token after its scheme, and what Basic authentication has inside."""
    parts = {secret}
    scheme, _, token = secret.partition(" ")
    if token and scheme.isalpha():
        parts.add(token.strip())
    if scheme.lower() == "basic":
        with suppress(ValueError):
            pair = base64.b64decode(token).decode()
            parts |= {pair, pair.partition(":")[2] or pair[:-1]}
    return parts


def _patterns(secret: str) -> list[str]:
    raw = secret.encode()
    patterns = ["".join(map(_spellings, secret)), f"(?i:{raw.hex()})"]
    for offset in range(3):
        # Inside a longer text, a secret's base64 depends on where it starts. These characters depend on it alone.
        encoded = base64.b64encode(bytes(offset) + raw).decode()
        core = encoded[(0, 2, 3)[offset] : (offset + len(raw)) * 4 // 3]
        patterns.append(_LINE_BREAK.join(map(_base64_spellings, core)))
    return patterns


def _base64_spellings(char: str) -> str:
    return {"+": f"(?:{_spellings('+')}|-)", "/": f"(?:{_spellings('/')}|_)"}.get(char, char)


def _spellings(char: str) -> str:
    percent = "".join(f"%(?:25)?{byte:02x}" for byte in char.encode())
    units = char.encode("utf-16-be").hex()
    unicode_escape = "".join(rf"\\{{1,4}}u{units[at : at + 4]}" for at in range(0, len(units), 4))
    forms = [re.escape(char), f"(?i:{percent}|{unicode_escape}|&#x0*{ord(char):x};|&#0*{ord(char)};)"]
    if not char.isalnum():
        forms += [rf"\\{{1,7}}{re.escape(_JSON_ESCAPES.get(char, char))}", re.escape(html.escape(char))]
    if char == " ":
        forms.append(r"\+")
    return f"(?:{'|'.join(dict.fromkeys(forms))})"
