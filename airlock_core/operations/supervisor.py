"""Runs web, worker and scheduler under one parent, restarts any that dies, and stops them all together."""

import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

from airlock_core.commands.terminal import tell
from airlock_core.errors import BadInput, Unavailable

_STOP_SECONDS = 7
_MAX_QUICK_DEATHS = 5


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise BadInput(f"Cannot listen on {host}:{port}: {reason}. Choose another with --port.") from None


class Supervisor:
    def __init__(self, listener: socket.socket, workers: int) -> None:
        self._listener = listener
        self._parts = ["web"] * workers + ["worker"] * workers + ["scheduler"]
        self._children: list[tuple[subprocess.Popen[bytes], float]] = []

    def __enter__(self) -> "Supervisor":
        self._children = [self._start(part) for part in self._parts]
        return self

    def _start(self, part: str) -> tuple[subprocess.Popen[bytes], float]:
        descriptor = self._listener.fileno()
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "airlock_core.operations.node", part, str(descriptor)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[descriptor] if part == "web" else [],
            env={**os.environ, "C_FORCE_ROOT": "1", "PYTHONWARNINGS": "ignore::UserWarning:celery.platforms"},
            process_group=0,  # Ctrl-C reaches the parent alone, which then stops the rest in order
        )
        return child, time.monotonic()

    def watch(self, until: threading.Event) -> None:
        quick_deaths = [0] * len(self._parts)
        while not until.wait(0.2):
            for index, (child, started) in enumerate(self._children):
                if child.poll() is None:
                    continue
                part = self._parts[index]
                failed_at_start = child.returncode > 0 and time.monotonic() - started < 20
                quick_deaths[index] = quick_deaths[index] + 1 if failed_at_start else 0
                if quick_deaths[index] >= _MAX_QUICK_DEATHS:
                    raise Unavailable(f"The {part} process keeps failing. Its error is above.")
                tell(f"The {part} process ended with status {child.returncode}. Starting another.")
                self._children[index] = self._start(part)

    def __exit__(self, *exception: object) -> None:
        for child, _ in self._children:
            child.terminate()
        deadline = time.monotonic() + _STOP_SECONDS
        for child, _ in self._children:
            with suppress(subprocess.TimeoutExpired):
                child.wait(max(0, deadline - time.monotonic()))
            child.kill()
            child.wait()
        self._listener.close()
