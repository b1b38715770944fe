"""Fetches a package's archive from the npm registry."""

import base64
import io
import json
import re
import shutil
from contextlib import suppress
from pathlib import Path

from airlock_core.errors import BadInput, NotFound, Unreachable
from airlock_core.sandbox.limits import Limits, run_limited
from calibration.vetting.fetching.registries import digest_of, npm_registry

_WANTED = re.compile(r"((?:@[\w.-]{1,100}/)?\w[\w.-]{0,213})(?:@([\w.+-]{1,100}))?", re.ASCII)
_PICK = """const pick = require("module").createRequire(process.argv[1])("npm-pick-manifest");
console.log(pick(JSON.parse(require("fs").readFileSync(0)), "*", { nodeVersion: process.version }).version)"""


def download(wanted: str, folder: Path) -> Path:
    if not (match := _WANTED.fullmatch(wanted)):
        raise BadInput("Write npm:NAME or npm:NAME@VERSION, with an exact version or a tag.")
    name, version = match[1], match[2]
    registry, page = npm_registry(name), io.BytesIO()
    accept = "application/vnd.npm.install-v1+json, application/json"
    registry.download(registry.url + name.replace("/", "%2f"), page, f"npm:{name}", accept)
    url, checksums = archive_in(page.getvalue(), name, version or _as_npm_would_pick(page.getvalue()))
    archive = folder / "specimen.tgz"
    with archive.open("w+b") as stream:
        registry.download(url, stream, f"the archive of npm:{name}")
        for method, expected in checksums.items():
            if (digest := digest_of(stream, method)) and base64.b64encode(digest).decode() != expected:
                raise Unreachable(f"The archive of npm:{name} does not match the registry's checksum.")
    return archive


def archive_in(page: bytes, name: str, version: str) -> tuple[str, dict[str, str]]:
    """Return the address of a version or a tag, and its checksums by method."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        listing = json.loads(page)
        tagged = listing.get("dist-tags", {}).get(version, version)
        if tagged not in listing["versions"]:
            raise NotFound(f"The configured registry has no version {version} of npm:{name}.")
        release = listing["versions"][tagged]["dist"]
        if isinstance(url := release["tarball"], str):
            return url, dict(entry.partition("-")[::2] for entry in release.get("integrity", "").split())
    raise Unreachable(f"The registry's page for npm:{name} is not a package listing.")


def _as_npm_would_pick(listing: bytes) -> str:
    """Return the version that npm would install.

    `npm install` passes over a latest version that needs a newer Node.js, so its own code is asked.
    """
    node, npm = shutil.which("node"), shutil.which("npm")
    if not (node and npm):
        return "latest"
    picked = run_limited(
        [node, "-e", _PICK, str(Path(npm).resolve())], Limits(seconds=60), cwd=Path("/"), stdin=listing
    )
    return "latest" if picked.exit_code else picked.stdout.decode(errors="replace").strip()
