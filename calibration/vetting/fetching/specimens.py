"""A specimen: a tool's files, copied or unpacked, and known by their digest."""

import email
import json
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from airlock_core.errors import BadInput
from calibration.vetting.fetching import git, npm, pypi
from calibration.vetting.fetching.unpacking import unpack
from calibration.vetting.verdicts import Identity

MAX_MANIFEST_BYTES = 1 << 20

Kind = Literal["npm", "python", "files"]


@dataclass(frozen=True, slots=True)
class Specimen:
    identity: Identity
    root: Path
    kind: Kind
    manifest: dict[str, Any]
    wheel: Path | None
    left_out: list[str]

    def files(self) -> Iterator[tuple[str, Path]]:
        for folder, folders, names in os.walk(self.root):
            folders.sort()
            for path in (Path(folder, name) for name in sorted(names)):
                if not path.is_symlink():
                    yield path.relative_to(self.root).as_posix(), path

    @property
    def about(self) -> str:
        """What it says that it is."""
        return " ".join(str(self.manifest.get(key, "")) for key in ("name", "description", "keywords"))[:2000]


def fetch(source: str, folder: Path) -> Specimen:
    """`folder` is empty, and must outlive the specimen."""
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
    own_name = origin.resolve().name if origin.is_dir() else re.split(r"[/#:]", source.rstrip("/"))[-1]
    name, version = (re.sub(r"[^!-~]", "?", str(manifest.get(key) or "")) for key in ("name", "version"))
    name = name or re.sub(r"[^!-~]", "_", own_name.removesuffix(".git")) or "specimen"
    identity = Identity(name=name[:200], version=version[:100], source=source, digest=digest)
    return Specimen(identity, root, kind, manifest, wheel, left_out)


def _manifest(root: Path, is_wheel: bool) -> tuple[Kind, dict[str, Any]]:
    """One that cannot be read is empty here, and fails its install in the sandbox."""
    if not is_wheel and (root / "package.json").is_file():
        with suppress(ValueError, TypeError, RecursionError):
            return "npm", dict(json.loads(_text(root / "package.json")))
        return "npm", {}
    for file in (*root.glob("*.dist-info/METADATA"), *root.glob("PKG-INFO")):
        fields = email.message_from_string(_text(file))
        return "python", {"name": fields["Name"], "version": fields["Version"], "description": fields["Summary"]}
    with suppress(ValueError, TypeError, OSError, KeyError, RecursionError):
        return "python", dict(tomllib.loads(_text(root / "pyproject.toml"))["project"])
    builds = (root / "pyproject.toml").is_file() and "build-system" in _text(root / "pyproject.toml")
    return "python" if builds or (root / "setup.py").is_file() else "files", {}


def _text(file: Path) -> str:
    with file.open("rb") as stream:
        return stream.read(MAX_MANIFEST_BYTES).decode("utf-8-sig", errors="replace")
