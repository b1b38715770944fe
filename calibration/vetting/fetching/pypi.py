"""Fetches a package's wheel or source archive from pip's index. `pip download` would run a source archive's code."""

import functools
import io
import platform
import re
from contextlib import suppress
from dataclasses import dataclass
from html import unescape
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from packaging.specifiers import SpecifierSet
from packaging.tags import Tag, sys_tags
from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from airlock_core.errors import BadInput, NotFound, Unreachable
from airlock_core.sandbox.origins import Origin, origin_of
from calibration.vetting.fetching.registries import Registry, digest_of, pip_registry

_WANTED = re.compile(r"(\w[\w.-]{0,199})(?:(?:==|@)(\d[\w.+!]{0,99}))?", re.ASCII)
_FILE = re.compile(r"\w[\w.!+-]{0,254}", re.ASCII)
# Not `html.parser`, which fails on some malformed pages and takes quadratic time on others.
_LINK = re.compile(r"""<a\s((?:[^<>"']++|"[^"]{0,8192}+"|'[^']{0,8192}+'){0,100}+)>""", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""([\w-]+)(?:\s*=\s*("[^"]*"|'[^']*'|\S+))?""")


@dataclass(frozen=True, slots=True)
class Release:
    version: Version
    is_wheel: bool
    yanked: bool
    file: str
    url: str


def download(wanted: str, folder: Path) -> Path:
    if not (match := _WANTED.fullmatch(wanted)):
        raise BadInput("Write pypi:NAME or pypi:NAME==VERSION.")
    registry = pip_registry()
    releases = _releases(registry, match[1])
    try:
        fitting = [one for one in releases if (one.version == Version(match[2]) if match[2] else not one.yanked)]
    except ValueError:
        raise BadInput(f"{match[2]} is not a version.") from None
    if not fitting:
        raise NotFound(f"The configured registry has no release of pypi:{wanted} for this Python.")
    best = max(fitting, key=lambda one: (not one.version.is_prerelease, one.version, one.is_wheel))
    url, checksum = urldefrag(best.url)
    method, _, expected = checksum.partition("=")
    with (folder / best.file).open("w+b") as stream:
        registry.download(url, stream, f"the archive of pypi:{wanted}")
        if (digest := digest_of(stream, method)) and digest.hex() != expected:
            raise Unreachable(f"The archive of pypi:{wanted} does not match the registry's checksum.")
    return folder / best.file


def file_origins(registry: Registry, name: str) -> set[Origin]:
    """Return the hosts of a package's files. An index may keep its files on another host, which only its pages name."""
    return {origin for release in _releases(registry, name) if (origin := origin_of(release.url))}


def _releases(registry: Registry, name: str) -> list[Release]:
    page = io.BytesIO()
    address = registry.download(f"{registry.url}{canonicalize_name(name)}/", page, f"pypi:{name}", "text/html")
    return releases_in(page.getvalue().decode(errors="replace"), address)


@functools.cache
def _own_tags() -> frozenset[Tag]:
    return frozenset(sys_tags())


def releases_in(page: str, address: str) -> list[Release]:
    """Return the releases on an index's page that this Python can install."""
    found = []
    for attributes in _LINK.findall(page):
        with suppress(ValueError):  # not a release's file
            link = {name.lower(): unescape(value.strip("\"'")) for name, value in _ATTRIBUTE.findall(attributes)}
            url = urljoin(address, link.get("href", ""))
            file = unquote(urlsplit(url).path).rpartition("/")[2]
            if not _FILE.fullmatch(file):
                continue
            if is_wheel := file.endswith(".whl"):
                _, version, _, built_for = parse_wheel_filename(file)
                fits = bool(_own_tags() & built_for)
            else:
                version, fits = parse_sdist_filename(file)[1], True
            if fits and platform.python_version() in SpecifierSet(link.get("data-requires-python", "")):
                found.append(Release(version, is_wheel, "data-yanked" in link, file, url))
    return found
