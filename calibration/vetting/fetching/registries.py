"""Finds the registries that npm and pip are configured with. Their credentials stay in this process."""

import base64
import functools
import hashlib
import http.client
import os
import re
import shutil
import ssl
import subprocess
import sys
import urllib.error
import urllib.request
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote, urlsplit

from airlock_core.errors import BadInput, NotFound, TooLarge, Unavailable, Unreachable
from airlock_core.sandbox.origins import Origin, named_origin, origin_of

MAX_DOWNLOAD_BYTES = 512 << 20
SECONDS = 60

_ASK_PIP = """from pip._internal.commands import create_command
print(create_command("install").parse_args([])[0].index_url)"""


@dataclass(frozen=True, slots=True)
class Registry:
    url: str
    authorization: str = field(default="", repr=False)

    @property
    def origin(self) -> Origin:
        return named_origin(self.url, "The configured registry")

    def download(self, url: str, into: IO[bytes], what: str, accept: str = "*/*") -> str:
        """Download an address, and return the one that answered."""
        if not (origin := origin_of(url)):
            raise Unreachable(f"The registry gives no usable address for {what}.")
        request = urllib.request.Request(url, headers={"Accept": accept})
        if self.authorization and origin == self.origin:
            request.add_unredirected_header("Authorization", self.authorization)
        try:
            with opener(follow=True).open(request, timeout=SECONDS) as answer:
                while chunk := answer.read(1 << 20):
                    into.write(chunk)
                    if into.tell() > MAX_DOWNLOAD_BYTES:
                        raise TooLarge(f"A download may be at most {MAX_DOWNLOAD_BYTES >> 20} MiB: {what} is larger.")
                if answer.length:
                    raise http.client.IncompleteRead(b"")
                return str(answer.url)
        except urllib.error.HTTPError as error:
            if error.code == 404:
                raise NotFound(f"The configured registry does not have {what}.") from None
            raise Unreachable(f"The configured registry answered HTTP {error.code} for {what}.") from None
        except (OSError, ValueError, http.client.HTTPException) as error:  # its text could quote the credential
            cause = type(getattr(error, "reason", error)).__name__
            raise Unreachable(f"Could not get {what} from the configured registry ({cause}).") from None


def digest_of(stream: IO[bytes], method: str) -> bytes | None:
    """Hash a stream, or return None for a method that registries do not use."""
    if method not in ("md5", "sha1", "sha224", "sha256", "sha384", "sha512"):
        return None
    stream.seek(0)
    digest = hashlib.new(method)
    while chunk := stream.read(1 << 20):
        digest.update(chunk)
    return digest.digest()


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


@functools.cache
def opener(*, follow: bool) -> urllib.request.OpenerDirector:
    context = ssl.create_default_context()
    for name in ("NODE_EXTRA_CA_CERTS", "PIP_CERT"):
        if os.path.isfile(file := os.environ.get(name, "")):
            context.load_verify_locations(file)
    redirects = urllib.request.HTTPRedirectHandler if follow else _NoRedirects
    return urllib.request.build_opener(urllib.request.HTTPSHandler(context=context), redirects)


def npm_registry(package: str = "") -> Registry:
    scope = [f"{package.partition('/')[0]}:registry"] if package.startswith("@") else []
    settings = frozenset(os.environ.items())
    urls = (_ask(settings, "npm", "config", "get", key) for key in (*scope, "registry"))
    if not (url := next((url for url in urls if url.startswith("http")), None)):
        raise Unavailable("npm did not name its registry. Is it installed? Try: npm config get registry")
    return _registry(url, _npm_authorization(url))


def pip_registry() -> Registry:
    for python in (sys.executable, "python3"):
        if url := os.environ.get("PIP_INDEX_URL") or _ask(frozenset(os.environ.items()), python, "-c", _ASK_PIP):
            return _registry(url)
    raise Unavailable("pip did not name its index. Install pip, or set PIP_INDEX_URL.")


@functools.cache
def _ask(environment: frozenset[tuple[str, str]], program: str, *arguments: str) -> str:
    """Run a program that prints a setting.

    It runs in the root folder, since the current one may be a specimen with settings or modules of its own.
    """
    if not (path := shutil.which(program)):
        return ""
    asked = subprocess.run([path, *arguments], capture_output=True, text=True, cwd="/", env=dict(environment))
    return "" if asked.returncode else asked.stdout.strip()


def _registry(url: str, authorization: str = "") -> Registry:
    try:
        parts = urlsplit(url)
    except ValueError:  # its text could quote the credential
        raise BadInput("The configured registry's address is malformed.") from None
    user, _, host = parts.netloc.rpartition("@")
    if user:
        authorization = "Basic " + base64.b64encode(unquote(user if ":" in user else f"{user}:").encode()).decode()
    return Registry(f"{parts.scheme}://{host}{parts.path.rstrip('/')}/", authorization)


def _npm_authorization(url: str) -> str:
    """Return the user's credential for an npm registry.

    npm refuses to print its tokens, so they are read from the user's file.
    """
    named = os.environ.get("npm_config_userconfig") or os.environ.get("NPM_CONFIG_USERCONFIG")  # noqa: SIM112
    file = Path(named or "~/.npmrc").expanduser()
    text = file.read_text(errors="replace") if file.is_file() else ""
    for place, kind, value in sorted(re.findall(r"(?m)^\s*(//\S+?)/?:(_authToken|_auth)\s*=\s*(\S+)", text))[::-1]:
        if f"{url.partition(':')[2].rstrip('/')}/".startswith(f"{place}/"):
            secret = os.path.expandvars(value.strip("\"'"))
            return f"{'Bearer' if kind == '_authToken' else 'Basic'} {secret}"
    return ""
