"""The data folder, and files in it that are either whole or absent."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import platformdirs


def home() -> Path:
    folder = Path(os.environ.get("AIRLOCK_HOME") or platformdirs.user_data_dir("airlock")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def in_production() -> bool:
    return os.environ.get("AIRLOCK_ENV", "").lower() == "production"


@contextmanager
def whole_file(path: Path, *, mode: int = 0o644, replace: bool = True) -> Iterator[IO[bytes]]:
    """Write `path` durably, or not at all. Without `replace`, an existing file raises FileExistsError."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "w+b") as stream:
            yield stream
            stream.flush()
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        (os.replace if replace else os.link)(draft, path)
        _flush_folder(path.parent)
    finally:
        Path(draft).unlink(missing_ok=True)


def _flush_folder(folder: Path) -> None:
    """Flush a folder to disk.

    Otherwise a power cut could take the file's name, and with it keys that the database already relies on.
    """
    with suppress(OSError):  # some file systems cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_whole(path: Path, content: bytes, *, mode: int = 0o644, replace: bool = True) -> None:
    with whole_file(path, mode=mode, replace=replace) as stream:
        stream.write(content)
