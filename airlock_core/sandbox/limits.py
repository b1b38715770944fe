"""Running a process and all that it starts within limits on time, memory, processes and output."""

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

Exceeded = Literal["time", "memory", "processes"]

_CHECK_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class Limits:
    """None is no limit. Memory (resident, summed) and processes count over the whole tree, ten times a second."""

    seconds: float | None = None
    memory_bytes: int | None = None
    processes: int | None = None
    output_bytes: int = 1 << 20


@dataclass(frozen=True, slots=True)
class Finished:
    """`stdout` and `stderr` are the last `output_bytes` of each; `cut` says that there was more."""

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
) -> Finished:
    """Without `capture`, the process has this one's three streams. Its group has ended by the time this returns."""
    pipe = subprocess.PIPE if capture else None
    process = subprocess.Popen(
        command, cwd=cwd, env=environment, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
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
    started = time.monotonic()
    while True:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_CHECK_SECONDS)
            return None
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
