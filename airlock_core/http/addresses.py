"""Which addresses a tenant's URL may lead to."""

import ipaddress
import urllib.parse

from airlock_core.errors import BadInput

SETTING = "AIRLOCK_ALLOW_PRIVATE_UPSTREAMS"

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
_CARRY_IPV4 = (ipaddress.ip_network("64:ff9b::/96"), ipaddress.ip_network("::/96"))


def objection(address: str, allowed: str) -> str | None:
    """Return why this IP address is refused, or None if it is not.

    `allowed` is the setting: empty, `1`, or a list of networks.
    """
    ip = _unwrapped(ipaddress.ip_address(address.partition("%")[0]))
    if ip.is_global and not ip.is_multicast and not getattr(ip, "is_site_local", False):
        return None
    choice = allowed.strip().lower()
    if choice in ("1", "true", "yes", "on"):
        return None
    if choice not in ("0", "false", "no", "off") and any(ip in network for network in _networks(choice)):
        return None
    return (
        f"{ip} is a private, loopback or link-local address. "
        f"The service's operator can allow it with {SETTING}=1, or with a list of networks"
    )


def _unwrapped(ip: Address) -> Address:
    if isinstance(ip, ipaddress.IPv6Address) and not ip.is_loopback:
        if any(ip in network for network in _CARRY_IPV4):
            return ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF)
        return ip.ipv4_mapped or ip.sixtofour or ip
    return ip


def _networks(choice: str) -> list[ipaddress.IPv4Network | ipaddress.IPv6Network]:
    try:
        return [ipaddress.ip_network(name, strict=False) for name in choice.replace(",", " ").split()]
    except ValueError as error:
        raise BadInput(f"{SETTING} must be 1 or a list of networks: {error}") from None


def host_of(url: str) -> str:
    """Return the host of a URL that a tenant may give: http or https, with no secret in front of the host."""
    try:
        parts = urllib.parse.urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.port != 0 and url.isprintable() and " " not in url
    except ValueError:
        usable = False
    if not usable or not parts.hostname:
        raise BadInput("The URL must be http:// or https://, with a host.", code="bad-url")
    if parts.username is not None:
        raise BadInput("The URL may not hold a user name or password. Give those as a credential.", code="bad-url")
    return parts.hostname
