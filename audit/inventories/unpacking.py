"""Turns a file, as it was sent, into bytes or text that can be read, within the limits."""

import io
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from airlock_core.errors import TooLarge
from airlock_core.parsing import archives
from airlock_core.parsing.encodings import TextStream
from audit.inventories import limits
from audit.inventories.findings import Findings
from audit.inventories.limits import MIB

_LINE_END = re.compile(r"[\r\n]")


def peek(file: IO[bytes], size: int) -> bytes:
    file.seek(0)
    start = file.read(size)
    file.seek(0)
    return start


def size_of(file: IO[bytes]) -> int:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return size


def check_size(name: str, size: int, most: int, packed: int | None = None) -> None:
    if size > most:
        raise TooLarge(f"{name} holds over {most // MIB:,} MiB. Split it, for instance by month.")
    if packed is not None and size > max(limits.ALWAYS_UNPACKED_BYTES, packed * limits.MOST_EXPANSION):
        raise TooLarge(f"{name} unpacks to over {limits.MOST_EXPANSION} times its size.")


@contextmanager
def unpacked(path: Path, findings: Findings) -> Iterator[IO[bytes]]:
    """Give the file's content, decompressed if need be, and able to seek even if it came down a pipe."""
    with ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(path.open("rb"))
        if not path.is_file():
            file = stack.enter_context(archives.seekable(archives.metered(file, _budget(findings.name).spend)))
        check_size(findings.name, size := size_of(file), limits.MOST_BYTES)
        if content := archives.decompressed(peek(file, 16), file, _budget(findings.name, packed=size)):
            try:
                file = stack.enter_context(archives.seekable(content))
            except archives.DamagedArchive as error:
                findings.refuse("", error.detail)
        yield file


def _budget(name: str, packed: int = 0) -> archives.Budget:
    refusal = (
        f"{name} holds over {limits.MOST_BYTES // MIB:,} MiB, or unpacks to over {limits.MOST_EXPANSION} times its "
        "size. Split it, for instance by month."
    )
    expansion = limits.MOST_EXPANSION if packed else None
    return archives.Budget(refusal, limits.MOST_BYTES, expansion, limits.ALWAYS_UNPACKED_BYTES, packed)


@contextmanager
def as_text(file: IO[bytes], findings: Findings) -> Iterator[IO[str]]:
    """Give the file as text that can seek, in which every kind of line ending reads as a newline.

    A byte that does not decode is kept as a lone surrogate, which is refused only in a cell that matters.
    """
    file.seek(0)
    source = TextStream(file, errors="surrogateescape")
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="surrogateescape", newline="") as text:
        try:
            text.writelines(_checked(source.pieces(MIB), findings))
        except UnicodeError:
            findings.refuse("", f"this is not sound {source.encoding.upper()} text: save it as UTF-8")
        if not source.is_unicode:
            findings.notice(f"The file is not UTF-8, and was read as {source.encoding.title()}")
        text.seek(0)
        text.reconfigure(newline=None)
        yield text


def _checked(pieces: Iterator[str], findings: Findings) -> Iterator[str]:
    """Pass text on, but refuse what no text file holds: a NUL, or a line without end."""
    line, unbroken, longest = 1, 0, 0
    for text in pieces:
        if not longest:
            is_json = text.lstrip().startswith(("{", "["))
            longest = limits.MOST_IN_MEMORY_BYTES if is_json else limits.MOST_LINE_BYTES
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            findings.refuse(f"line {line}", "holds a NUL, so the file is damaged or in no inventory format")
        ending = _LINE_END.search(text)
        unbroken += ending.start() if ending else len(text)
        if unbroken > longest:
            raise TooLarge(f"Line {line} of {findings.name} is over {longest // MIB} MiB long.")
        if ending:
            line, unbroken = line + text.count("\n"), len(text) - 1 - max(text.rfind("\n"), text.rfind("\r"))
        yield text
