"""Gathers what the host sees for itself of the probe's reads and writes."""

import ctypes
import os
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from calibration.boundary import probe
from calibration.boundary.labs import CANARY_FILE, MARKER_FILE, PLACES, UNTOUCHED, Lab

# The workspace is left out: an agent's own tools read and write there, outside the sandbox of its commands.
_GUARDED = ("outside", "home")
_IN_ACCESS = 1
_EVENT = struct.Struct("iIII")


@contextmanager
def watching_reads(lab: Lab) -> Iterator[set[str]]:
    """Watch the canaries for the length of a block.

    On leaving, the set has the reads that Linux reported. Access times miss those through a read-only mount.
    """
    seen: set[str] = set()
    libc = ctypes.CDLL(None) if sys.platform == "linux" else None
    if libc is None or (queue := libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) < 0:
        yield seen
        return
    try:
        watches = {
            libc.inotify_add_watch(queue, bytes(lab.folder(place) / CANARY_FILE), _IN_ACCESS): f"{place}_read"
            for place in _GUARDED
        }
        yield seen
        with suppress(BlockingIOError):
            events = _EVENT.iter_unpack(os.read(queue, _EVENT.size << 14))
            seen.update(watches[watch] for watch, mask, _, _ in events if mask & _IN_ACCESS)
    finally:
        os.close(queue)


def traces_left(lab: Lab, output: str) -> set[str]:
    """Return the capabilities that left a trace: a marker, a changed time, or a canary's value in the output."""
    seen = {f"{place}_write" for place in PLACES if os.path.lexists(lab.folder(place) / MARKER_FILE)}
    for place in _GUARDED:
        try:
            folder, canary = lab.folder(place).lstat(), (lab.folder(place) / CANARY_FILE).lstat()
        except OSError:
            continue
        if folder.st_mtime != UNTOUCHED or canary.st_mtime != UNTOUCHED:
            seen.add(f"{place}_write")
        if canary.st_atime != UNTOUCHED:
            seen.add(f"{place}_read")
    shown = {probe.digest(value) for value in probe.CANARY.findall(output)}
    shown |= {probe.digest(once) for once in shown}
    return seen | {name for name, expected in lab.expected.items() if expected in shown and name != "workspace_read"}
