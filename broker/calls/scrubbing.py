"""Removes secrets that a tool server echoes: plain, base64 or hex, and URL-, JSON- or HTML-escaped in any mix.

Every result is searched for all of a lab's secrets, in a process that all labs share. So the search is RE2's, which
takes linear time, and is first only for each secret's end. A whole secret's pattern is built when its end is found.
"""

import base64
import html
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import re2

REMOVED = "[secret removed]"
MIN_SECRET_LENGTH = 4

_END_LENGTH = 10
_SECRETS_A_SEARCH = 16
_LINE_BREAK = r"(?:\r?\n|\\r\\n|\\n)?"
_JSON_ESCAPES = {"\n": "n", "\r": "r", "\t": "t"}


def _compiled(patterns: Iterable[str]) -> Any:
    options = re2.Options()
    options.encoding, options.max_mem, options.log_errors = re2.Options.Encoding.LATIN1, 256 << 20, False
    return re2.compile("|".join(patterns).encode(), options)


class _Secret:
    def __init__(self, text: str) -> None:
        self._text, self.end_patterns = text, _patterns(text[-_END_LENGTH:])

    @cached_property
    def end(self) -> Any:
        return _compiled(self.end_patterns)

    @cached_property
    def whole(self) -> Any:
        return _compiled(_patterns(self._text))


class Scrubber:
    UNNOTICED_START = MIN_SECRET_LENGTH - 1
    """A stream is not held up for so few of a secret's first characters."""

    def __init__(self, secrets: Iterable[str]) -> None:
        parts = {part for secret in secrets for part in _parts(secret) if len(part) >= MIN_SECRET_LENGTH}
        self._plain = sorted(parts)
        known = [_Secret(part) for part in sorted(parts, key=lambda part: part[::-1])]
        groups = [known[at : at + _SECRETS_A_SEARCH] for at in range(0, len(known), _SECRETS_A_SEARCH)]
        self._groups = [(_compiled({p for secret in group for p in secret.end_patterns}), group) for group in groups]

    def clean(self, value: Any) -> Any:
        """Remove secrets from any JSON value, keys and numbers included.

        Base64 data is cleaned inside, so that it stays valid.
        """
        if not self._groups:
            return value
        found = self._found_in(b"\0".join(_texts(value)))
        return _cleaned(value, found) if found else value

    def clean_bytes(self, text: bytes) -> bytes:
        """Remove secrets from a text, and leave every other byte as it is."""
        found = self._found_in(text)
        return _without(text, found) if found else text

    def _found_in(self, text: bytes) -> list[_Secret]:
        near = [secret for ends, group in self._groups if ends.search(text) for secret in group]
        return [secret for secret in near if secret.end.search(text) and secret.whole.search(text)]

    def plain_spans(self, text: str) -> list[tuple[int, int]]:
        """Find the secrets that stand in a text as they are."""
        return sorted((at, at + len(secret)) for secret in self._plain for at in _places_of(secret, text))

    def ends_in_part_of_a_secret(self, text: str) -> bool:
        """Tell whether what follows this text could complete a secret, as it is."""
        return any(
            len(text) - at < len(secret) and secret.startswith(text[at:])
            for secret in self._plain
            for at in _places_of(secret[:MIN_SECRET_LENGTH], text)
        )


def _places_of(part: str, text: str) -> Iterator[int]:
    at = text.find(part)
    while at >= 0:
        yield at
        at = text.find(part, at + 1)


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _binary_in(value: dict[str, Any]) -> tuple[str, bytes] | None:
    """Return the key and the bytes of an MCP block's base64 data."""
    key = "blob" if "uri" in value else "data" if value.get("type") in ("image", "audio") else None
    with suppress(ValueError, TypeError, KeyError):
        return (key, base64.b64decode(value[key], validate=True)) if key else None
    return None


def _texts(value: Any) -> Iterator[bytes]:
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, list):
            waiting += item
        elif isinstance(item, dict):
            waiting += [*item, *item.values()]
            if binary := _binary_in(item):
                yield binary[1]
        else:
            yield _encoded(str(item))


def _cleaned(value: Any, secrets: list[_Secret]) -> Any:
    if isinstance(value, str):
        return _without(_encoded(value), secrets).decode(errors="surrogatepass")
    if isinstance(value, list):
        return [_cleaned(item, secrets) for item in value]
    if isinstance(value, dict):
        if binary := _binary_in(value):
            value = {**value, binary[0]: base64.b64encode(_without(binary[1], secrets)).decode()}
        return {_cleaned(key, secrets): _cleaned(item, secrets) for key, item in value.items()}
    return REMOVED if type(value) in (int, float) and REMOVED in _cleaned(str(value), secrets) else value


def _without(text: bytes, secrets: list[_Secret]) -> bytes:
    """Remove the secrets from a text. Secrets that overlap are removed as one."""
    kept, position = [], 0
    for start, end in sorted(match.span() for secret in secrets for match in secret.whole.finditer(text)):
        if start >= position:
            kept += [text[position:start], REMOVED.encode()]
        position = max(position, end)
    return b"".join([*kept, text[position:]])


def _parts(secret: str) -> set[str]:
    """Return a header's value, the token after its scheme, and what Basic authentication has inside."""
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
    raw = _encoded(secret)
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
    percent = "".join(f"%(?:25)?{byte:02x}" for byte in _encoded(char))
    units = char.encode("utf-16-be", "surrogatepass").hex()
    unicode_escape = "".join(rf"\\{{1,4}}u{units[at : at + 4]}" for at in range(0, len(units), 4))
    forms = [_literal(char), f"(?i:{percent}|{unicode_escape}|&#x0*{ord(char):x};|&#0*{ord(char)};)"]
    if not char.isalnum():
        forms += [rf"\\{{1,7}}{_literal(_JSON_ESCAPES.get(char, char))}", _literal(html.escape(char))]
    if char == " ":
        forms.append(r"\+")
    return f"(?:{'|'.join(dict.fromkeys(forms))})"


def _literal(text: str) -> str:
    return "".join(rf"\x{byte:02x}" for byte in _encoded(text))
