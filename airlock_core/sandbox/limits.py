"""Running a process and all that it starts within limits on time, memory, processes, disk and output."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

import psutil

Exceeded = Literal["time", "memory", "processes", "disk"]

_CHECK_SECONDS = 0.1
_LEAST_FILE_BYTES = 4096


@dataclass(frozen=True, slots=True)
class Limits:
    """Holds a process's limits, where None means no limit.

    Memory (resident, summed) and processes count over the whole tree, ten times a second.

    `disk_bytes` is for what `disk_folders` hold, with files that are deleted but still open.
    """

    seconds: float | None = None
    memory_bytes: int | None = None
    processes: int | None = None
    output_bytes: int = 1 << 20
    disk_bytes: int | None = None
    disk_folders: tuple[Path, ...] = ()


@dataclass(frozen=True, slots=True)
class Finished:
    """Describes a process that has ended.

    `stdout` and `stderr` are the last `output_bytes` of each; `cut` says that there was more.
    """

    exit_code: int
    exceeded: Exceeded | None
    stdout: bytes = b""
    stderr: bytes = b""
    cut: bool = False


def run_limited(
    command: Sequence[str],
    limits: Limits,
    *,
    cwd: Path | None = None,
    environment: Mapping[str, str] | None = None,
    capture: bool = True,
    stdin: bytes = b"",
    pass_fds: Sequence[int] = (),
) -> Finished:
    """Run a command within limits.

    Without `capture`, the process has this one's three streams. Its group has ended by the time this returns.
    """
    pipe = subprocess.PIPE if capture else None
    process = subprocess.Popen(
        command,
        cwd=cwd,
        env=environment,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        bufsize=0,
        start_new_session=True,
        pass_fds=pass_fds,
    )
    try:
        tails = [_Tail(stream, limits.output_bytes) for stream in (process.stdout, process.stderr) if stream]
        if process.stdin:
            threading.Thread(target=_feed, args=(process.stdin, stdin), daemon=True).start()
        exceeded = _watch(process, limits)
    finally:
        _end(process)
    output = [tail.result() for tail in tails] or [b"", b""]
    return Finished(process.returncode, exceeded, output[0], output[1], any(tail.cut for tail in tails))


def _watch(process: subprocess.Popen[bytes], limits: Limits) -> Exceeded | None:
    """Watch a process, and return the limit that it exceeded, if any.

    The disk is measured in a thread of its own, so that a slow count delays no other limit.
    """
    full, over = threading.Event(), threading.Event()
    if limits.disk_bytes:
        threading.Thread(target=_watch_disk, args=(process.pid, limits, full, over), daemon=True).start()
    try:
        return _wait(process, limits, full) or ("disk" if _is_full(limits, []) else None)
    finally:
        over.set()


def _watch_disk(pid: int, limits: Limits, full: threading.Event, over: threading.Event) -> None:
    pause = _CHECK_SECONDS
    while not over.wait(pause):
        started = time.monotonic()
        if _is_full(limits, _descendants(pid)):
            full.set()
        pause = min(2.0, max(_CHECK_SECONDS, 4 * (time.monotonic() - started)))


def _is_full(limits: Limits, tree: list[psutil.Process]) -> bool:
    if not limits.disk_bytes:
        return False
    used, folders = 0, [str(folder) for folder in limits.disk_folders]
    while folders and used <= limits.disk_bytes:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                with suppress(OSError):
                    used += max(entry.stat(follow_symlinks=False).st_blocks * 512, _LEAST_FILE_BYTES)
                    if entry.is_dir(follow_symlinks=False):
                        if not os.access(entry.path, os.R_OK | os.X_OK):
                            return True  # what cannot be counted could hold any amount
                        folders.append(entry.path)
    deleted = {}
    for process in tree:
        with suppress(OSError):
            for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
                with suppress(OSError):
                    if not (status := descriptor.stat()).st_nlink:
                        deleted[status.st_dev, status.st_ino] = status.st_blocks * 512
    return used + sum(deleted.values()) > limits.disk_bytes


def _wait(process: subprocess.Popen[bytes], limits: Limits, full: threading.Event) -> Exceeded | None:
    started = time.monotonic()
    while True:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_CHECK_SECONDS)
            return None
        if full.is_set():
            return "disk"
        if limits.seconds is not None and time.monotonic() - started > limits.seconds:
            return "time"
        tree = _descendants(process.pid) if limits.processes or limits.memory_bytes else []
        if limits.processes and len(tree) > limits.processes:
            return "processes"
        if limits.memory_bytes and sum(map(_resident_bytes, tree)) > limits.memory_bytes:
            return "memory"


def _descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.NoSuchProcess:
        return []


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        for descendant in _descendants(process.pid):
            with suppress(psutil.Error):
                descendant.kill()
        process.kill()
    if os.name == "posix":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _feed(stream: IO[bytes], content: bytes) -> None:
    with suppress(OSError), stream:
        rest = memoryview(content)
        while rest:
            rest = rest[stream.write(rest) :]


class _Tail:
    def __init__(self, stream: IO[bytes], limit: int) -> None:
        self.cut = False
        self._kept = bytearray()
        self._thread = threading.Thread(target=self._drain, args=(stream, limit), daemon=True)
        self._thread.start()

    def _drain(self, stream: IO[bytes], limit: int) -> None:
        with stream:
            while chunk := stream.read(1 << 16):
                self._kept += chunk
                if len(self._kept) > limit:
                    self.cut = True
                    del self._kept[:-limit]

    def result(self) -> bytes:
        self._thread.join(5)  # a process that left the group may hold the pipe open for ever
        return bytes(self._kept)
