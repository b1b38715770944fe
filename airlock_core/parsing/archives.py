"""Reads compressed files, tars and zips, for every feature. Every byte that it unpacks counts against a budget."""

import bz2
import copy
import gzip
import io
import lzma
import shutil
import struct
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import zstandard

from airlock_core.errors import BadInput, TooLarge

MAX_TAR_HEADER_BYTES = 1 << 20

_STEP = 1 << 16
_ZIP_ZSTD = 93
_DAMAGE = (
    *(OSError, EOFError, LookupError, RuntimeError, ValueError, OverflowError, struct.error),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError, zstandard.ZstdError),
)


class DamagedArchive(BadInput):
    code = "bad-archive"


@dataclass(frozen=True, slots=True)
class Member:
    """Represents one member of an archive.

    With no content and no link, it is a folder, a device, a pipe or the like.
    """

    path: str
    content: IO[bytes] | None = None
    executable: bool = False
    link: str | None = None
    hard_link: str | None = None
    is_folder: bool = False


@dataclass(slots=True)
class Budget:
    """Limits how much one input may unpack to, over all its layers. Going past it raises `TooLarge` with `refusal`."""

    refusal: str
    max_bytes: int
    max_expansion: int | None = None
    """The most unpacked bytes for each packed one, once past `free_bytes`."""
    free_bytes: int = 0
    packed: int = 0
    unpacked: int = 0

    def spend(self, size: int) -> None:
        self.unpacked += size
        expands_too_far = self.max_expansion and self.unpacked > max(self.free_bytes, self.max_expansion * self.packed)
        if self.unpacked > self.max_bytes or expands_too_far:
            raise TooLarge(self.refusal)


def metered(source: Any, count: Callable[[int], None]) -> IO[bytes]:
    """Wrap a stream so that it is read in small steps, each of which is reported to `count`."""
    return io.BufferedReader(_Metered(source, count), _STEP)


@contextmanager
def seekable(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """Give the stream itself if it can seek, and otherwise a temporary copy."""
    if stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as spool:
        shutil.copyfileobj(stream, spool)
        spool.seek(0)
        yield spool


def is_zip(head: bytes) -> bool:
    """Tell whether a file is a zip. A zip is recognised by its start, since a tar can also end as a zip does."""
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_tar(head: bytes) -> bool:
    return head[257:263] in (b"ustar\0", b"ustar ")


def decompressed(head: bytes, stream: IO[bytes], budget: Budget) -> IO[bytes] | None:
    """Return the content of a gzip, zstd, xz or bzip2 stream that starts with `head`, or None for any other."""
    for mark, opener in _COMPRESSIONS.items():
        if head.startswith(mark):
            return metered(opener(stream), budget.spend)
    return None


def tar_members(stream: IO[bytes], budget: Budget, *, skip_bad_blocks: bool = False) -> Iterator[Member]:
    """Yield a tar's members in one pass. Each must be used before the next is asked for.

    A damaged header refuses the tar, or with `skip_bad_blocks` is passed over. It is never taken for the end.
    """
    source: Any = _TarSource(stream)
    with _undamaged(), tarfile.open(fileobj=source, mode="r:", ignore_zeros=skip_bad_blocks) as tar:
        while item := tar.next():
            tar.members.clear()  # type: ignore[attr-defined]
            source.header_left = None
            yield Member(
                item.name,
                metered(tar.extractfile(item), budget.spend) if item.isfile() else None,
                executable=bool(item.mode & 0o100),
                link=item.linkname if item.issym() else None,
                hard_link=item.linkname if item.islnk() else None,
                is_folder=item.isdir(),
            )
            source.header_left = MAX_TAR_HEADER_BYTES
        if not skip_bad_blocks:
            _require_blank_end(stream)


class Zip:
    """Reads a zip whose files can be opened in any order. The stream must be able to seek."""

    def __init__(self, stream: IO[bytes], budget: Budget) -> None:
        with _undamaged():
            self._archive = zipfile.ZipFile(stream)
        self._budget = budget
        self.files = [item for item in self._archive.infolist() if item.filename and not item.is_dir()]

    def open(self, item: zipfile.ZipInfo) -> IO[bytes]:
        if item.flag_bits & 1:
            raise DamagedArchive(f"{item.filename} is encrypted; unpack the zip first")
        with _undamaged():
            if opener := _ZIP_METHODS.get(item.compress_type):
                return metered(_Checksummed(opener(self._packed_bytes(item)), item), self._budget.spend)
            return metered(self._archive.open(item), self._budget.spend)

    def _packed_bytes(self, item: zipfile.ZipInfo) -> IO[bytes]:
        stored: Any = copy.copy(item)
        stored.compress_type, stored.file_size, stored.CRC = zipfile.ZIP_STORED, item.compress_size, None
        return self._archive.open(stored)


@contextmanager
def _undamaged() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise DamagedArchive(f"the archive is damaged or cut short ({error!s:.200})") from None


def _require_blank_end(stream: IO[bytes]) -> None:
    """Refuse a tar that does not end after its last readable file.

    A tar ends in two blocks of zeros, of which `tarfile` has read one. It also stops at a damaged header.
    """
    rest = stream.read(_STEP)
    while rest and not rest.strip(b"\0"):
        if not (rest := stream.read(_STEP)):
            return
    raise tarfile.ReadError("the tar does not end after its last readable file")


class _Metered(io.RawIOBase):
    def __init__(self, source: Any, count: Callable[[int], None]) -> None:
        self._source, self._count = source, count

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _undamaged():
            data = self._source.read(min(len(buffer), _STEP))
        self._count(len(data))
        buffer[: len(data)] = data
        return len(data)


class _TarSource:
    """Reads a tar's bytes, forwards only. It bounds the headers, of which `tarfile` would hold any amount."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._position = stream, 0
        self.header_left: int | None = MAX_TAR_HEADER_BYTES

    def tell(self) -> int:
        return self._position

    def seekable(self) -> bool:
        return False

    def read(self, size: int) -> bytes:
        if self.header_left is not None and not 0 <= size <= self.header_left:
            raise tarfile.ReadError(f"a header is over {MAX_TAR_HEADER_BYTES >> 20} MiB")
        data = self._stream.read(size)
        self._position += len(data)
        if self.header_left is not None and data != bytes(tarfile.BLOCKSIZE):
            self.header_left -= size
        return data

    def seek(self, position: int) -> int:
        if position < self._position:
            raise tarfile.ReadError("its members overlap")
        while skipped := len(self._stream.read(min(position - self._position, _STEP))):
            self._position += skipped
        return self._position


class _ZstdFrames:
    """Reads zstd. The library's own reader takes a cut frame for the end, which would lose data silently."""

    _PACKED_STEP = 512  # One step can unpack to about 16 MiB.

    def __init__(self, source: IO[bytes]) -> None:
        self._source = source
        self._frame: Any = None
        self._unused = b""
        self._ready = io.BytesIO()

    def read(self, size: int) -> bytes:
        data = self._ready.read(size)
        while len(data) < size and self._advance():
            data += self._ready.read(size - len(data))
        return data

    def _advance(self) -> bool:
        packed, self._unused = self._unused or self._source.read(self._PACKED_STEP), b""
        if not packed:
            if self._frame is not None:
                raise EOFError("the zstd data ends too soon")
            return False
        self._frame = self._frame or zstandard.ZstdDecompressor().decompressobj()
        self._ready = io.BytesIO(self._frame.decompress(packed))
        if self._frame.eof:
            self._unused, self._frame = self._frame.unused_data, None
        return True


class _Checksummed:
    """Reads a zip member's content, which is compared with the zip's checksum when it ends."""

    def __init__(self, content: Any, item: zipfile.ZipInfo) -> None:
        self._content, self._item, self._crc = content, item, 0

    def read(self, size: int) -> bytes:
        data: bytes = self._content.read(size)
        self._crc = zlib.crc32(data, self._crc)
        if len(data) < size and self._crc != self._item.CRC:
            raise zipfile.BadZipFile(f"wrong checksum for {self._item.filename}")
        return data


_COMPRESSIONS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"\x28\xb5\x2f\xfd": _ZstdFrames,
    b"\xfd7zXZ": lzma.open,
    b"BZh": bz2.open,
}
_ZIP_METHODS: dict[int, Any] = {_ZIP_ZSTD: _ZstdFrames, zipfile.ZIP_BZIP2: bz2.open}
"""`zipfile` reads zstd only from Python 3.14, and unpacks bzip2 without any limit."""
