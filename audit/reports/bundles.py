"""A bundle: a zip of a report and all that it was counted from. It holds headers and the lab's own jobs, no payload."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import IO

from airlock_core.errors import BadInput
from evidence.formats.headers import MAX_HEADER_BYTES

REPORT = "report.json"
LOG = "log.jsonl"
CHECKPOINT = "checkpoint"
WITNESSES = "witnesses.json"
ENVELOPE = "report.dsse.json"

MAX_MEMBERS = 20_000
MAX_SMALL_MEMBER = 64 << 20
MAX_EXPANSION = 200
"""Hashes do not compress, so a real bundle unpacks to well under this many times its size."""

_COMPRESSION_LEVEL = 2
"""A log is mostly hashes, so a higher level takes twice as long and saves little."""
_NAMES = re.compile(
    r"report\.json|log\.jsonl|checkpoint|witnesses\.json|report\.dsse\.json"
    r"|inventories/[0-9a-f-]{36}\.jsonl|opinions/[0-9a-f]{16}\.dsse\.json"
)


def inventory_member(upload: str) -> str:
    return f"inventories/{upload}.jsonl"


def opinion_member(key: str) -> str:
    return f"opinions/{sha256(key.encode()).hexdigest()[:16]}.dsse.json"


class BundleWriter:
    def __init__(self, stream: IO[bytes]) -> None:
        self._archive = zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=_COMPRESSION_LEVEL)
        self.digests: dict[str, str] = {}

    def add(self, name: str, parts: Iterable[bytes]) -> None:
        digest = sha256()
        with self._archive.open(name, "w", force_zip64=True) as stream:
            for part in parts:
                stream.write(part)
                digest.update(part)
        self._archive.getinfo(name).external_attr = 0o644 << 16
        self.digests[name] = digest.hexdigest()

    def close(self) -> None:
        self._archive.close()


class NotABundle(BadInput):
    code = "not-a-bundle"


class Bundle:
    """Reads a report's bundle.

    Nothing is ever unpacked to disk. What a hostile archive could do is refused before any member is read.
    """

    def __init__(self, path: Path) -> None:
        with path.open("rb") as stream:
            begins_as_zip = stream.read(2) == b"PK"
        if not begins_as_zip and not zipfile.is_zipfile(path):
            raise NotABundle(f"{path} is not a bundle, which is a zip file.")
        with _damage_to("the archive"):
            self._archive = zipfile.ZipFile(path)
        members = self._archive.infolist()
        if len(members) > MAX_MEMBERS:
            raise BadInput(f"the archive has over {MAX_MEMBERS:,} members")
        self.names: set[str] = set()
        for member in members:
            if member.filename in ("inventories/", "opinions/"):
                continue
            if not _NAMES.fullmatch(member.orig_filename):
                raise BadInput(f"the archive has a member that no bundle has: {member.orig_filename[:100]!r}")
            if member.filename in self.names:
                raise BadInput(f"the archive has {member.filename} twice")
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise BadInput(f"{member.filename} is compressed in a way that no bundle is")
            self.names.add(member.filename)
        if sum(member.file_size for member in members) > MAX_EXPANSION * path.stat().st_size + MAX_SMALL_MEMBER:
            raise BadInput(f"the archive would unpack to over {MAX_EXPANSION} times its size")

    def _open(self, name: str) -> IO[bytes]:
        if name not in self.names:
            raise BadInput(f"{name} is missing")
        return self._archive.open(name)

    def read(self, name: str) -> bytes:
        with _damage_to(name), self._open(name) as stream:
            content = stream.read(MAX_SMALL_MEMBER + 1)
        if len(content) > MAX_SMALL_MEMBER:
            raise BadInput(f"{name} is over the limit of {MAX_SMALL_MEMBER >> 20} MiB")
        return content

    def chunks(self, name: str) -> Iterator[bytes]:
        with _damage_to(name), self._open(name) as stream:
            while chunk := stream.read(1 << 20):
                yield chunk

    def digest(self, name: str) -> str:
        digest = sha256()
        for chunk in self.chunks(name):
            digest.update(chunk)
        return digest.hexdigest()

    def lines(self, name: str) -> Iterator[bytes]:
        return split_lines(self.chunks(name), name)


def split_lines(chunks: Iterable[bytes], name: str) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        if max(map(len, (rest, *lines[:1]))) > MAX_HEADER_BYTES:  # the others lie within one chunk
            raise BadInput(f"{name} has a line over the limit of {MAX_HEADER_BYTES >> 20} MiB")
        yield from lines
    if rest:
        yield rest


@contextmanager
def _damage_to(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, OSError) as error:
        raise BadInput(f"{name} is damaged: {error}") from None
