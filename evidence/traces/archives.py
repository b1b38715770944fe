"""Walks an input's folders, archives and compressed files, down to the files that may hold traces."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from airlock_core.errors import BadInput, TooLarge
from airlock_core.parsing import archives
from evidence.traces import limits
from evidence.traces.notes import Notes


@dataclass(frozen=True, slots=True)
class Member:
    """Represents one unpacked file. `place` is empty for the input itself."""

    place: str
    stream: IO[bytes]


@dataclass(frozen=True, slots=True)
class Archive:
    """Represents a zip that is one document, not a collection of files."""

    place: str
    names: list[str]
    open: Callable[[str], IO[bytes]]


class Unpacker:
    def __init__(self, notes: Notes, is_document: Callable[[list[str]], bool]) -> None:
        self._notes = notes
        self._is_document = is_document
        self._files = 0
        self._budget = archives.Budget(
            f"{notes.name} unpacks to more than {limits.MAX_EXPANSION} times its size, or more than "
            f"{limits.MAX_UNPACKED_BYTES >> 30} GiB. Unpack it and import its parts.",
            limits.MAX_UNPACKED_BYTES,
            limits.MAX_EXPANSION,
            limits.FREE_EXPANSION_BYTES,
        )

    def walk(self, path: Path) -> Iterator[Member | Archive]:
        """Yield the files under a path. Each must be used before the next is asked for."""
        for file in self._files_under(path) if path.is_dir() else [path]:
            place = "" if file == path else file.relative_to(path).as_posix()
            with ExitStack() as stack:
                try:
                    stream: IO[bytes] = stack.enter_context(file.open("rb"))
                except OSError as error:
                    raise BadInput(f"{place or self._notes.name}: {error.strerror}") from None
                if stream.seekable():
                    self._budget.packed += os.fstat(stream.fileno()).st_size
                else:
                    stream = stack.enter_context(archives.seekable(archives.metered(stream, self._count_piped)))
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

    def _count_piped(self, size: int) -> None:
        self._budget.packed += size
        self._budget.spend(size)

    def _count_file(self) -> None:
        self._files += 1
        if self._files > limits.MAX_FILES:
            raise TooLarge(f"{self._notes.name} holds more than {limits.MAX_FILES:,} files. Import it in parts.")

    def _unpack(self, place: str, stream: Any, depth: int) -> Iterator[Member | Archive]:
        self._count_file()
        with self._notes.at(place):
            if depth > limits.MAX_ARCHIVE_DEPTH:
                raise BadInput(f"archives may be nested at most {limits.MAX_ARCHIVE_DEPTH} deep")
            head = stream.peek(512)
            if archives.is_zip(head):
                with archives.seekable(stream) as file:
                    yield from self._unzip(place, archives.Zip(file, self._budget), depth)
            elif content := archives.decompressed(head, stream, self._budget):
                yield from self._unpack(place, content, depth + 1)
            elif archives.is_tar(head):
                yield from self._untar(place, stream, depth)
            else:
                yield Member(place, stream)

    def _untar(self, place: str, stream: IO[bytes], depth: int) -> Iterator[Member | Archive]:
        for member in archives.tar_members(stream, self._budget):
            if member.content:
                yield from self._unpack(_inside(place, member.path), member.content, depth + 1)
            else:
                self._count_file()

    def _unzip(self, place: str, archive: archives.Zip, depth: int) -> Iterator[Member | Archive]:
        # In a log, a sample that was written again replaces the first.
        latest = {item.filename: item for item in archive.files}
        if self._is_document(list(latest)):
            yield Archive(place, list(latest), lambda name: archive.open(latest[name]))
            return
        for item in archive.files:
            if not item.filename.startswith("__MACOSX/"):
                yield from self._unpack(_inside(place, item.filename), archive.open(item), depth + 1)


def _inside(archive: str, name: str) -> str:
    name = name.encode(errors="replace").decode()
    return f"{archive}/{name}" if archive else name
