"""Reads small files, some of which an agent could have replaced."""

import os
import stat
from pathlib import Path

from airlock_core.errors import TooLarge
from airlock_core.parsing.encodings import decode

MAX_FILE_BYTES = 1 << 20


def read_given(path: Path) -> str:
    """Read a file that the user named."""
    with path.open("rb") as stream:
        content = stream.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise TooLarge(f"{path} is larger than the limit of 1 MiB.")
    return decode(content)


def read_left(path: Path) -> bytes | None:
    """Read a file in an agent's reach.

    A link could lead to a real secret and a pipe would block, so neither is read.
    """
    try:
        if path.parent.is_symlink() or not stat.S_ISREG(path.lstat().st_mode):
            return None
        flags = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
        with os.fdopen(os.open(path, flags), "rb") as stream:
            return stream.read(MAX_FILE_BYTES)
    except OSError:
        return None
