"""Makes a specimen, which is a tool's files, copied or unpacked, and known by their digest."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.parser import HeaderParser
from pathlib import Path
from typing import Any, Literal

from airlock_core.errors import BadInput
from airlock_core.parsing import json_text
from calibration.vetting.fetching import git, npm, pypi
from calibration.vetting.fetching.unpacking import unpack
from calibration.vetting.verdicts import Identity

MAX_MANIFEST_BYTES = 1 << 20

_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")

Kind = Literal["npm", "python", "files"]


@dataclass(frozen=True, slots=True)
class Specimen:
    identity: Identity
    root: Path
    kind: Kind
    manifest: dict[str, Any]
    wheel: Path | None
    gaps: list[str]
    """These are the parts of it that could not be had."""

    def files(self) -> Iterator[tuple[str, Path]]:
        """Yield the specimen's files, with links to files, since an agent follows them. None leads outside."""
        for folder, folders, names in os.walk(self.root):
            folders.sort()
            for path in (Path(folder, name) for name in sorted(names)):
                if os.path.isfile(path):
                    yield path.relative_to(self.root).as_posix(), path

    @property
    def about(self) -> str:
        """Return what the specimen says that it is."""
        return " ".join(str(self.manifest.get(key, "")) for key in ("name", "description", "keywords"))[:2000]


def fetch(source: str, folder: Path) -> Specimen:
    """Fetch a specimen. `folder` is empty, and must outlive the specimen."""
    if source.startswith("npm:"):
        origin = npm.download(source[4:], folder)
    elif source.startswith("pypi:"):
        origin = pypi.download(source[5:], folder)
    elif git.URL.match(source):
        origin, source = git.download(source, folder), git.without_credentials(source)
    elif not source or not ((origin := Path(source)).is_dir() or origin.is_file()):
        shown = git.without_credentials(source)[:200]
        raise BadInput(f"{shown!r} is not a folder, an archive, a git URL, npm:NAME or pypi:NAME.")
    if folder.resolve().is_relative_to(origin.resolve()):
        raise BadInput(f"{source} holds the folder for temporary files. Name the tool's own folder.")
    root = folder / "files"
    digest, left_out = unpack(origin, root)
    if not (top := list(root.iterdir())):
        raise BadInput(f"{source} holds no files.")
    wheel = origin if origin.suffix == ".whl" and origin.is_file() else None
    if origin.is_file() and not wheel and len(top) == 1 and top[0].is_dir():
        root = top[0]
    kind, manifest = _manifest(root, bool(wheel))
    gaps = []
    if left_out:
        gaps.append(f"Links that lead outside it, and special files, were left out: {', '.join(left_out[:10])}")
    if manifest is None:
        manifest = {}
        gaps.append(f"Its manifest is malformed or over {MAX_MANIFEST_BYTES >> 20} MiB, so its programs are not known.")
    own_name = origin.resolve().name if origin.is_dir() else re.split(r"[/#:]", source.rstrip("/"))[-1]
    name, version = (re.sub(r"[^!-~]", "?", str(manifest.get(key) or "")) for key in ("name", "version"))
    name = name or re.sub(r"[^!-~]", "_", own_name.removesuffix(".git")) or "specimen"
    identity = Identity(name=name[:200], version=version[:100], source=source, digest=digest)
    return Specimen(identity, root, kind, manifest, wheel, gaps)


def _manifest(root: Path, is_wheel: bool) -> tuple[Kind, dict[str, Any] | None]:
    """Return a specimen's kind and manifest.

    The manifest is None if it cannot be read, though its installer may still accept it.
    """
    if not is_wheel and os.path.isfile(root / "package.json"):
        with suppress(BadInput):
            if isinstance(package := json_text.parse(manifest_text(root / "package.json") or ""), dict):
                return "npm", package
        return "npm", None
    for file in filter(os.path.isfile, (*root.glob("*.dist-info/METADATA"), root / "PKG-INFO")):
        fields = HeaderParser().parsestr(_start_of(file).decode("utf-8-sig", errors="replace"))
        return "python", {"name": fields["Name"], "version": fields["Version"], "description": fields["Summary"]}
    project = _toml(manifest_text(root / "pyproject.toml")) if os.path.isfile(root / "pyproject.toml") else {}
    if project is None:
        return "python", None
    if "project" in project:
        return "python", project["project"] if isinstance(project["project"], dict) else None
    return "python" if "build-system" in project or os.path.isfile(root / "setup.py") else "files", {}


def _toml(text: str | None) -> dict[str, Any] | None:
    """Parse TOML, or return None if that fails or would take too long.

    A dotted key takes `tomllib` time and memory by the square of its parts.
    """
    if text is None or _LONG_KEY.search(text):
        return None
    with suppress(ValueError, RecursionError):
        return tomllib.loads(text)
    return None


def manifest_text(file: Path) -> str | None:
    """Read a manifest, or return None unless it is a file within the limit."""
    if not os.path.isfile(file) or file.stat().st_size > MAX_MANIFEST_BYTES:
        return None
    return _start_of(file).decode("utf-8-sig", errors="replace")


def _start_of(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(MAX_MANIFEST_BYTES)
