"""Copying a folder or an archive into a new folder, so that nothing lands or points outside it."""

import bz2
import gzip
import hashlib
import lzma
import os
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from airlock_core.errors import BadInput, TooLarge

MAX_FILES = 100_000
MAX_BYTES = 1 << 30
MAX_DEPTH = 64

_CHUNK = 1 << 20
_TAR_BYTES_A_FILE = 3 * tarfile.BLOCKSIZE + 1024
_COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_OF_FORMATS = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error)
_FAULTS = (*_OF_FORMATS, EOFError, LookupError, RuntimeError, OSError, ValueError, OverflowError)


@dataclass(frozen=True, slots=True)
class Member:
    """With neither `content` nor `link`, it is a device, a pipe or the like."""

    path: str
    content: IO[bytes] | None = None
    executable: bool = False
    link: str | None = None


def unpack(source: Path, into: Path) -> tuple[str, list[str]]:
    """The digest of the names and contents, and the members that were left out."""
    members = _folder(source) if source.is_dir() else _zip(source) if _is_zip(source) else _tar(source, into)
    try:
        return _write(members, into)
    except _FAULTS as error:
        raise BadInput(f"{source.name} cannot be unpacked: {error!s:.200}", code="bad-archive") from None


def _write(members: Iterator[Member], into: Path) -> tuple[str, list[str]]:
    into.mkdir(parents=True)
    listing, links, left_out, size = {}, {}, [], 0
    for count, member in enumerate(members, 1):
        path = PurePosixPath(member.path)
        if path.is_absolute() or ".." in path.parts or not 0 < len(path.parts) <= MAX_DEPTH:
            raise BadInput(f"The specimen holds the unsafe path {member.path[:200]!r}.", code="bad-archive")
        if count > MAX_FILES:
            raise _too_many()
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
            while chunk := member.content.read(_CHUNK):
                if (size := size + len(chunk)) > MAX_BYTES:
                    raise _too_large()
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


def _too_many() -> TooLarge:
    return TooLarge(f"A specimen may hold at most {MAX_FILES:,} files.")


def _too_large() -> TooLarge:
    return TooLarge(f"A specimen may unpack to at most {MAX_BYTES >> 20:,} MiB.")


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


class _Bounded:
    """A tar file's bytes, read forwards. Headers and padding count too: `tarfile` would take any amount of them."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.tell = stream, stream.tell

    def read(self, size: int) -> bytes:
        if not 0 <= size <= 2 * _CHUNK:
            raise tarfile.ReadError("a header is too large")
        self._require_within(self.tell() + size)
        return self._stream.read(size)

    def seek(self, position: int) -> int:
        if position < self.tell() - tarfile.BLOCKSIZE:
            raise tarfile.ReadError("its members overlap")
        self._require_within(position)
        return self._stream.seek(position)

    def _require_within(self, position: int) -> None:
        if position > MAX_BYTES + MAX_FILES * _TAR_BYTES_A_FILE + tarfile.RECORDSIZE:
            raise _too_large()


def _tar(file: Path, into: Path) -> Iterator[Member]:
    """It is read past blank and broken blocks, as npm reads it. To stop at one would hide all that follows."""
    with file.open("rb") as raw:
        start = raw.peek(6)
        opener = next((opener for magic, opener in _COMPRESSIONS.items() if start.startswith(magic)), None)
        stream: Any = _Bounded(opener(raw) if opener else raw)
        written = set()
        with tarfile.open(fileobj=stream, mode="r:", ignore_zeros=True) as archive:
            for count, member in enumerate(archive, 1):
                path, executable = PurePosixPath(member.name), bool(member.mode & 0o100)
                if count > 2 * MAX_FILES:  # with its folders
                    raise _too_many()
                if member.isfile():
                    yield Member(member.name, archive.extractfile(member), executable)
                    written.add(path)
                elif member.islnk() and (original := PurePosixPath(member.linkname)) in written and original != path:
                    with (into / original).open("rb") as content:
                        yield Member(member.name, content, executable)
                elif not member.isdir():
                    yield Member(member.name, link=member.linkname if member.issym() else None)


def _is_zip(file: Path) -> bool:
    """By its start, since a tar file can also end as a zip file does."""
    with file.open("rb") as stream:
        return stream.read(4) == b"PK\x03\x04"


def _zip(file: Path) -> Iterator[Member]:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack with no limit
                raise zipfile.BadZipFile("only stored and deflated members are read")
            if not member.is_dir():
                with archive.open(member) as content:
                    yield Member(member.filename, content, bool(member.external_attr >> 16 & 0o100))
