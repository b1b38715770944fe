"""Copying a folder or an archive into a new folder, so that nothing lands or points outside it."""

import hashlib
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from airlock_core.errors import BadInput, TooLarge

MAX_FILES = 100_000
MAX_BYTES = 1 << 30
MAX_DEPTH = 64


@dataclass(frozen=True, slots=True)
class Member:
    """With neither `content` nor `link`, it is a device, a pipe or the like."""

    path: str
    content: IO[bytes] | None = None
    executable: bool = False
    link: str | None = None


def unpack(source: Path, into: Path) -> tuple[str, list[str]]:
    """The digest of the names and contents, and the members that were left out."""
    members = _folder(source) if source.is_dir() else _zip(source) if _is_zip(source) else _tar(source)
    try:
        return _write(members, into)
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, OSError) as error:
        raise BadInput(f"{source.name} cannot be unpacked: {error}", code="bad-archive") from None


def _write(members: Iterator[Member], into: Path) -> tuple[str, list[str]]:
    into.mkdir(parents=True)
    listing, links, left_out, size = {}, {}, [], 0
    for count, member in enumerate(members, 1):
        path = PurePosixPath(member.path)
        if path.is_absolute() or ".." in path.parts or not 0 < len(path.parts) <= MAX_DEPTH:
            raise BadInput(f"The specimen holds the unsafe path {member.path[:200]!r}.", code="bad-archive")
        if count > MAX_FILES:
            raise TooLarge(f"A specimen may hold at most {MAX_FILES:,} files.")
        if member.content is None:
            listing[str(path)] = f"link {member.link}"
            if member.link:
                links[into / path] = member.link
            else:
                left_out.append(str(path))
            continue
        (into / path).parent.mkdir(parents=True, exist_ok=True)
        content = hashlib.sha256()
        with (into / path).open("wb") as target:
            while chunk := member.content.read(1 << 20):
                if (size := size + len(chunk)) > MAX_BYTES:
                    raise TooLarge(f"A specimen may unpack to at most {MAX_BYTES >> 20:,} MiB.")
                content.update(chunk)
                target.write(chunk)
        (into / path).chmod(0o755 if member.executable else 0o644)
        listing[str(path)] = f"{member.executable} {content.hexdigest()}"
    for link in links:  # every folder first, so that none is made through a link
        link.parent.mkdir(parents=True, exist_ok=True)
    for link, points_to in links.items():
        link.symlink_to(points_to)
    for link in [link for link in links if not Path(os.path.realpath(link)).is_relative_to(into.resolve())]:
        link.unlink()
        left_out.append(str(link.relative_to(into)))
    return f"sha256:{hashlib.sha256(ascii(sorted(listing.items())).encode()).hexdigest()}", left_out


def _folder(root: Path) -> Iterator[Member]:
    def refuse(error: OSError) -> None:
        raise error

    for folder, folders, files in os.walk(root, onerror=refuse):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(folder, name) for name in (*folders, *files)):
            mode, name = path.lstat().st_mode, path.relative_to(root).as_posix()
            if stat.S_ISREG(mode):
                with path.open("rb") as content:
                    yield Member(name, content, bool(mode & 0o100))
            elif not stat.S_ISDIR(mode):
                yield Member(name, link=os.readlink(path) if stat.S_ISLNK(mode) else None)


def _tar(file: Path) -> Iterator[Member]:
    with tarfile.open(file) as archive:
        for member in archive:
            if member.isfile() or member.islnk():
                yield Member(member.name, archive.extractfile(member), bool(member.mode & 0o100))
            elif not member.isdir():
                yield Member(member.name, link=member.linkname if member.issym() else None)


def _is_zip(file: Path) -> bool:
    """By its start, since a tar file can also end as a zip file does."""
    with file.open("rb") as stream:
        return stream.read(2) == b"PK"


def _zip(file: Path) -> Iterator[Member]:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                with archive.open(member) as content:
                    yield Member(member.filename, content, bool(member.external_attr >> 16 & 0o100))
