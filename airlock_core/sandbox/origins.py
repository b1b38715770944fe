"""Origins: a scheme, a host and a port, compared only after parsing."""

import ipaddress
import re
import urllib.parse
from dataclasses import dataclass

from airlock_core.errors import BadInput

MAX_URL_LENGTH = 65_536

_DEFAULT_PORTS = {"http": 80, "https": 443}
_NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*\.?")
_ENDS_IN_NUMBER = re.compile(r"(^|\.)(\d+|0x[0-9a-f]*)\.?$")


@dataclass(frozen=True, slots=True)
class Origin:
    scheme: str
    host: str
    port: int

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _DEFAULT_PORTS[self.scheme] else f"{host}:{self.port}"

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authority}"


def origin_of(url: str) -> Origin | None:
    """Return a URL's origin.

    It is None for anything but a plain http or https URL, and for spellings that parsers read differently.
    """
    if len(url) > MAX_URL_LENGTH or not url.isprintable() or url != url.strip():
        return None
    try:
        parts = urllib.parse.urlsplit(url)
        port = parts.port
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or port == 0 or "@" in parts.netloc or not parts.netloc.isascii():
        return None
    if not re.fullmatch(r"(\[[0-9a-fA-F:.]+\]|[^\[\]:]+)(:\d*)?", parts.netloc):
        return None
    host = _canonical(parts.hostname or "")
    return Origin(parts.scheme, host, port or _DEFAULT_PORTS[parts.scheme]) if host else None


def _canonical(host: str) -> str | None:
    try:
        return str(ipaddress.ip_address(host))
    except ValueError:
        return host if _NAME.fullmatch(host) and not _ENDS_IN_NUMBER.search(host) else None


def named_origin(url: str, place: str) -> Origin:
    """Return the origin of a setting or an option.

    The URL is not repeated in the error, since it may hold a password.
    """
    if origin := origin_of(url):
        return origin
    raise BadInput(
        f"{place} must be an http:// or https:// address with no user name, such as https://api.example.com. "
        "Write an international name in its xn-- form."
    )


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
