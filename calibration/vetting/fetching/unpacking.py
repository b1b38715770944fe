"""Copies a folder or an archive into a new folder, so that nothing lands or points outside it."""

import hashlib
import os
import stat
import tarfile
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from airlock_core.errors import BadInput, TooLarge
from airlock_core.parsing import archives
from airlock_core.parsing.archives import Member

MAX_FILES = 100_000
MAX_BYTES = 1 << 30
MAX_DEPTH = 64

_CHUNK = 1 << 20
_TAR_BYTES_A_FILE = 3 * tarfile.BLOCKSIZE + 1024


def unpack(source: Path, into: Path) -> tuple[str, list[str]]:
    """Return the digest of the names and contents, and the members that were left out."""
    try:
        return _write(_folder(source) if source.is_dir() else _archive(source, into), into)
    except (archives.DamagedArchive, OSError, ValueError) as error:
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


def _archive(file: Path, into: Path) -> Iterator[Member]:
    with file.open("rb") as stream:
        head = stream.peek(16)
        if archives.is_zip(head):
            yield from _zip_members(archives.Zip(stream, _budget()))
        else:
            tar = archives.decompressed(head, stream, _budget()) or archives.metered(stream, _budget().spend)
            # npm reads past blank and broken blocks, so to stop at one would hide all that follows.
            yield from _tar_files(archives.tar_members(tar, _budget(), skip_bad_blocks=True), into)


def _budget() -> archives.Budget:
    """Make the budget for one layer of packing.

    One layer of packing may hold the files' bytes, and their headers and padding.
    """
    return archives.Budget(_too_large().detail, MAX_BYTES + MAX_FILES * _TAR_BYTES_A_FILE + tarfile.RECORDSIZE)


def _tar_files(members: Iterator[Member], into: Path) -> Iterator[Member]:
    """Leave out the folders, and turn each hard link into a copy of its file."""
    written = set()
    for count, member in enumerate(members, 1):
        if count > 2 * MAX_FILES:  # with its folders
            raise _too_many()
        path, original = PurePosixPath(member.path), PurePosixPath(member.hard_link or "")
        if member.hard_link and original in written and original != path:
            with (into / original).open("rb") as content:
                yield replace(member, content=content)
        elif not member.is_folder:
            yield member
        if member.content:
            written.add(path)


def _zip_members(archive: archives.Zip) -> Iterator[Member]:
    for item in archive.files:
        if item.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise archives.DamagedArchive("only stored and deflated members are read")
        yield Member(item.filename, archive.open(item), bool(item.external_attr >> 16 & 0o100))
