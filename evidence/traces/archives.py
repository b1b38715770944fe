"""Folders, archives and compressed files, opened in turn and within one budget of unpacked bytes."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import struct
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import zstandard

from airlock_core.errors import BadInput, TooLarge
from evidence.traces import limits
from evidence.traces.notes import Notes

_ZIP_ZSTD = 93
_DAMAGE = (
    *(OSError, EOFError, NotImplementedError, struct.error, zlib.error, lzma.LZMAError),
    *(zipfile.BadZipFile, tarfile.TarError, zstandard.ZstdError),
)


@dataclass(frozen=True, slots=True)
class Member:
    """One unpacked file. `place` is empty for the input itself."""

    place: str
    stream: IO[bytes]


@dataclass(frozen=True, slots=True)
class Archive:
    """A zip that is one document, not a collection of files."""

    place: str
    names: list[str]
    open: Callable[[str], IO[bytes]]


class Unpacker:
    def __init__(self, notes: Notes, is_document: Callable[[list[str]], bool]) -> None:
        self._notes = notes
        self._is_document = is_document
        self._on_disk = self._unpacked = self._files = 0

    def walk(self, path: Path) -> Iterator[Member | Archive]:
        """Each item must be used before the next is asked for."""
        for file in self._files_under(path) if path.is_dir() else [path]:
            place = "" if file == path else file.relative_to(path).as_posix()
            with ExitStack() as stack:
                try:
                    stream: IO[bytes] = stack.enter_context(file.open("rb"))
                except OSError as error:
                    raise BadInput(f"{place or self._notes.name}: {error.strerror}") from None
                if not stream.seekable():
                    stream = stack.enter_context(_spooled(self._metered(stream, on_disk=True)))
                self._on_disk += os.fstat(stream.fileno()).st_size
                yield from self._unpack(place, stream, 0)

    def _files_under(self, folder: Path) -> Iterator[Path]:
        for path in sorted(folder.iterdir()):
            if path.name in (".git", "__MACOSX"):
                continue
            if path.is_dir() and not path.is_symlink():
                yield from self._files_under(path)
            elif path.is_file():
                yield path
            else:
                self._notes.notice(path.name, "passed over: neither a file nor a real folder")

    def _count_file(self) -> None:
        self._files += 1
        if self._files > limits.MAX_FILES:
            raise TooLarge(f"{self._notes.name} holds more than {limits.MAX_FILES:,} files. Import it in parts.")

    def _unpack(self, place: str, stream: Any, depth: int) -> Iterator[Member | Archive]:
        self._count_file()
        with self._notes.at(place), _undamaged():
            if depth > limits.MAX_ARCHIVE_DEPTH:
                raise BadInput(f"archives may be nested at most {limits.MAX_ARCHIVE_DEPTH} deep")
            head = stream.peek(512)
            if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                with _spooled(stream) as seekable:
                    yield from self._unzip(place, seekable, depth)
            elif decompressed := _decompressed(head, stream):
                yield from self._unpack(place, self._metered(decompressed), depth + 1)
            elif head[257:263] in (b"ustar\0", b"ustar "):
                yield from self._untar(place, stream, depth)
            else:
                yield Member(place, stream)

    def _untar(self, place: str, stream: IO[bytes], depth: int) -> Iterator[Member | Archive]:
        position = data_end = 0

        def count(size: int) -> None:
            nonlocal position
            position += size
            if position - data_end > limits.MAX_TAR_HEADER_BYTES:
                raise tarfile.ReadError(f"a header is over {limits.MAX_TAR_HEADER_BYTES >> 20} MiB")

        with tarfile.open(fileobj=_Metered(stream, count), mode="r|", bufsize=tarfile.BLOCKSIZE) as tar:
            for item in tar:
                data_end = item.offset_data + item.size
                if item.isfile():
                    yield from self._unpack(_inside(place, item.name), self._metered(tar.extractfile(item)), depth + 1)
                else:
                    self._count_file()
        # tarfile takes a missing or damaged header for the end. A true end is two blocks of zeros, and it read one.
        rest = stream.read(1 << 16)
        while rest and not rest.strip(b"\0"):
            if not (rest := stream.read(1 << 16)):
                return
        raise tarfile.ReadError("the tar does not end after its last readable file")

    def _unzip(self, place: str, stream: IO[bytes], depth: int) -> Iterator[Member | Archive]:
        try:
            archive = zipfile.ZipFile(stream)
        except ValueError as error:
            raise zipfile.BadZipFile(error) from None
        items = [item for item in archive.infolist() if item.filename and not item.is_dir()]

        def open_item(item: zipfile.ZipInfo) -> IO[bytes]:
            if item.flag_bits & 1:
                raise BadInput(f"{item.filename} is encrypted; unpack the zip first")
            with _undamaged():
                if item.compress_type == _ZIP_ZSTD:
                    return self._metered(_ZstdItem(stream, item))
                return self._metered(archive.open(item))

        # In a log, a sample that was written again replaces the first.
        latest = {item.filename: item for item in items}
        if self._is_document(list(latest)):
            yield Archive(place, list(latest), lambda name: open_item(latest[name]))
            return
        for item in items:
            if not item.filename.startswith("__MACOSX/"):
                yield from self._unpack(_inside(place, item.filename), open_item(item), depth + 1)

    def _metered(self, source: Any, *, on_disk: bool = False) -> IO[bytes]:
        def count(size: int) -> None:
            self._unpacked += size
            self._on_disk += size * on_disk
            allowed = max(limits.FREE_EXPANSION_BYTES, limits.MAX_EXPANSION * self._on_disk)
            if self._unpacked > min(allowed, limits.MAX_UNPACKED_BYTES):
                raise TooLarge(
                    f"{self._notes.name} unpacks to more than {limits.MAX_EXPANSION} times its size, or more than "
                    f"{limits.MAX_UNPACKED_BYTES >> 30} GiB. Unpack it and import its parts."
                )

        return io.BufferedReader(_Metered(source, count), 1 << 16)


class _Metered(io.RawIOBase):
    def __init__(self, source: Any, count: Callable[[int], None]) -> None:
        self._source = source
        self._count = count

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _undamaged():
            data = self._source.read(len(buffer))
        self._count(len(data))
        buffer[: len(data)] = data
        return len(data)


class _ZstdFrames:
    """zstandard's own reader takes a cut frame for the end of the data, which would lose runs silently."""

    _STEP = 512  # bounds what one step can unpack to, at about 16 MiB

    def __init__(self, source: Any, size: int = 1 << 62) -> None:
        self._source, self._left = source, size
        self._frame: Any = None
        self._unused = b""
        self._ready = io.BytesIO()

    def read(self, size: int) -> bytes:
        data = self._ready.read(size)
        while len(data) < size and self._advance():
            data += self._ready.read(size - len(data))
        return data

    def _advance(self) -> bool:
        packed, self._unused = self._unused, b""
        if not packed:
            packed = self._source.read(min(self._STEP, self._left))
            self._left -= len(packed)
        if not packed:
            if self._frame is not None:
                raise EOFError("the zstd data ends too soon")
            return False
        self._frame = self._frame or zstandard.ZstdDecompressor().decompressobj()
        self._ready = io.BytesIO(self._frame.decompress(packed))
        if self._frame.eof:
            self._unused, self._frame = self._frame.unused_data, None
        return True


class _ZstdItem(_ZstdFrames):
    """A zip member in zstd, which `zipfile` reads only from Python 3.14."""

    def __init__(self, archive: IO[bytes], item: zipfile.ZipInfo) -> None:
        archive.seek(item.header_offset + 26)
        archive.seek(sum(struct.unpack("<HH", archive.read(4))), os.SEEK_CUR)
        super().__init__(archive, item.compress_size)
        self._item, self._crc = item, 0

    def read(self, size: int) -> bytes:
        data = super().read(size)
        self._crc = zlib.crc32(data, self._crc)
        if len(data) < size and self._crc != self._item.CRC:
            raise zipfile.BadZipFile(f"wrong checksum for {self._item.filename}")
        return data


def _decompressed(head: bytes, stream: IO[bytes]) -> Any:
    if head.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=stream)
    if head.startswith(b"\x28\xb5\x2f\xfd"):
        return _ZstdFrames(stream)
    if head.startswith(b"\xfd7zXZ"):
        return lzma.LZMAFile(stream)
    return bz2.BZ2File(stream) if head.startswith(b"BZh") else None


@contextmanager
def _undamaged() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise BadInput(f"the archive is damaged or cut short ({error})") from None


@contextmanager
def _spooled(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    if stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy


def _inside(archive: str, name: str) -> str:
    name = name.encode(errors="replace").decode()
    return f"{archive}/{name}" if archive else name
