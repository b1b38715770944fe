"""Runs inside the sandbox, with only the standard library: `driver.py terminal|plain COMMAND`.

It prints JSON Lines as it goes, so that what it saw survives a limit.
"""

import fcntl
import json
import os
import re
import select
import signal
import struct
import subprocess
import sys
import termios
import time
from contextlib import suppress
from typing import Any

QUIET_SECONDS = 0.4
LINGER_SECONDS = 3
MAX_QUESTIONS = 20

ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07]*\x07|.)")
YES_OR_NO = re.compile(r"\by(es)?\s*[/|,]\s*(○ )?no?\b", re.IGNORECASE)
MENU = re.compile(r"[❯◆◯◉◻]|arrow keys|to select", re.IGNORECASE)


def tell(**fact: Any) -> None:
    print(json.dumps(fact), flush=True)


def read(descriptor: int) -> str | None:
    """Read a process's output. The text is empty when it is quiet, and None when it has closed."""
    if not select.select([descriptor], [], [], QUIET_SECONDS)[0]:
        return ""
    try:
        chunk = os.read(descriptor, 1 << 16)
    except OSError:
        return None
    return (ESCAPES.sub("", chunk.decode(errors="replace")) or " ") if chunk else None


def on_terminal(command: str) -> int:
    """Run a command on a terminal.

    This process leads the session, as a user's shell would, so the command's end hangs up on no child.
    """
    terminal, far_end = os.openpty()
    with suppress(PermissionError):
        os.setsid()
    fcntl.ioctl(far_end, termios.TIOCSCTTY, 0)
    fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 200, 0, 0))
    for name in (signal.SIGINT, signal.SIGHUP):
        signal.signal(name, lambda *_: None)
    process = subprocess.Popen(command, shell=True, stdin=far_end, stdout=far_end, stderr=far_end)
    os.close(far_end)
    unanswered, asked = "", 0
    while (text := read(terminal)) is not None and (text or process.poll() is None):
        if text:
            tell(output=text[-2000:])
            unanswered = (unanswered + text)[-2000:]
        elif asked < MAX_QUESTIONS and (answered := decline(terminal, unanswered)) is not None:
            unanswered, asked = answered, asked + 1
    return process.wait()


def decline(terminal: int, text: str) -> str | None:
    """Say no, or leave a menu, where Enter would accept a default. Gives what was printed next; None if not asked."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    last = " ".join(lines[-4:])
    waits = text.rstrip(" ").endswith((":", ">", "›")) or (lines and "?" in lines[-1])
    if not (YES_OR_NO.search(last) or waits or MENU.search(" ".join(lines[-20:]))):
        return None
    tell(question=next((line for line in reversed(lines[-20:]) if "?" in line), last)[-300:])
    if not YES_OR_NO.search(last) and MENU.search(" ".join(lines[-20:])):
        os.write(terminal, b"\x03")
        return ""
    os.write(terminal, b"n")
    after = ""
    while len(after) < 2000 and (more := read(terminal)):
        after += more
    tell(output=after)
    if "\n" in after:  # the key alone was taken for the answer
        return after.partition("\n")[2]
    with suppress(OSError):
        os.write(terminal, b"\r")
    return ""


def plain(command: str) -> int:
    process = subprocess.Popen(
        command, shell=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert process.stdout
    while (text := read(process.stdout.fileno())) is not None and (text or process.poll() is None):
        if text:
            tell(output=text[-2000:])
    return process.wait()


def others() -> set[str]:
    living = set()
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError), open(f"/proc/{pid}/stat", errors="replace") as status:
            if status.read().rpartition(") ")[2][:1] != "Z":
                living.add(pid)
    return living


def main(mode: str, command: str) -> None:
    tell(proxy_port=int(os.environ["http_proxy"].rpartition(":")[2]))
    before = others()
    code = on_terminal(command) if mode == "terminal" else plain(command)
    deadline = time.monotonic() + LINGER_SECONDS  # a detached child gets time to show what it does
    while others() - before and time.monotonic() < deadline:
        time.sleep(0.05)
    tell(left_running=len(others() - before))
    time.sleep(0.05)  # for the last request to reach the gateway
    sys.exit(code if code >= 0 else 128 - code)


if __name__ == "__main__":
    main(*sys.argv[1:])
