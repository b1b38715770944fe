"""From a file as it was sent to bytes or text that can be read, within the limits."""

import codecs
import gzip
import io
import re
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from airlock_core.errors import TooLarge
from audit.inventories import limits
from audit.inventories.findings import Findings
from audit.inventories.limits import MIB

_LINE_END = re.compile(r"[\r\n]")
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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
    """The file's content, out of its gzip if it has one, and seekable even if it came down a pipe."""
    with ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(path.open("rb"))
        if not path.is_file():
            file = _copy(file, stack.enter_context(tempfile.TemporaryFile()), findings.name)
        check_size(findings.name, size_of(file), limits.MOST_BYTES)
        if peek(file, 2) == b"\x1f\x8b":
            copy = stack.enter_context(tempfile.TemporaryFile())
            try:
                file = _copy(gzip.GzipFile(fileobj=file, mode="rb"), copy, findings.name, packed=file)
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                findings.refuse("", f"the gzip is damaged or cut off ({error})")
        yield file


def _copy(source: Any, copy: IO[bytes], name: str, packed: IO[bytes] | None = None) -> IO[bytes]:
    while chunk := source.read(MIB):
        copy.write(chunk)
        check_size(name, copy.tell(), limits.MOST_BYTES, packed.tell() if packed else None)
    return copy


@contextmanager
def as_text(file: IO[bytes], findings: Findings) -> Iterator[IO[str]]:
    """Every kind of line ending reads as a newline."""
    encoding = _encoding(file, findings)
    file.seek(0)
    text = io.TextIOWrapper(file, encoding=encoding)
    try:
        yield text
    finally:
        text.detach()


def _encoding(file: IO[bytes], findings: Findings) -> str:
    """A byte-order mark, then UTF-8, then Windows-1252. Guessing among more misreads short files."""
    start = peek(file, 64)
    candidates = [encoding for mark, encoding in _MARKS if start.startswith(mark)][:1]
    for zeros, encoding in ((start[1::2], "utf-16-le"), (start[::2], "utf-16-be")):
        if not candidates and zeros.count(0) > len(start) // 4:
            candidates = [encoding]
    faults: list[str] = []
    for encoding in candidates or ["utf-8", "cp1252"]:
        line = _first_undecodable_line(file, encoding, findings)
        if line is None:
            if faults:
                findings.notice("The file is not UTF-8, and was read as Windows-1252", faults[0])
            return encoding
        faults.append(f"line {line}")
    return findings.refuse(faults[0], "this is not text in a known encoding: save it as UTF-8")


def _first_undecodable_line(file: IO[bytes], encoding: str, findings: Findings) -> int | None:
    """Also refuses what no text file holds: a NUL, or a line without end."""
    file.seek(0)
    decoder, line, unbroken = codecs.getincrementaldecoder(encoding)(), 1, 0
    is_json = peek(file, 256).lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n")[:1] in (b"{", b"[")
    longest = limits.MOST_IN_MEMORY_BYTES if is_json else limits.MOST_LINE_BYTES
    while True:
        chunk = file.read(MIB)
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            return line + chunk.count(b"\n", 0, error.start)
        if not chunk:
            return None
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            findings.refuse(f"line {line}", "holds a NUL, so the file is damaged or in no inventory format")
        ending = _LINE_END.search(text)
        unbroken += ending.start() if ending else len(text)
        if unbroken > longest:
            raise TooLarge(f"Line {line} of {findings.name} is over {longest // MIB} MiB long.")
        if ending:
            line, unbroken = line + text.count("\n"), len(text) - 1 - max(text.rfind("\n"), text.rfind("\r"))
