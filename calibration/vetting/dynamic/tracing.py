"""Reads which process opened, wrote or dialled what, from strace's record. The sandbox cannot see that record."""

import ipaddress
import os
import re
import shutil
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from airlock_core.errors import Unavailable
from airlock_core.sandbox.inside import CATCH_ALL

READ_ONLY = ("/usr/", "/bin/", "/opt/node/", "/given/")
"""Where a program's file cannot be the specimen's work."""

_CALLS = (
    "?open,?creat,openat,?openat2,execve,clone,?fork,?vfork,listen,connect,sendto,sendmsg,sendmmsg,"
    "?link,linkat,?rename,?renameat,renameat2,?mkdir,mkdirat"
)
_LINE = re.compile(r"(\d+) +(\w+)\((.*)\) += (-?\d+)(.*)")
_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')
_ADDRESS = re.compile(r'sin6?_port=htons\((\d{1,5})\)[^"]{0,100}?(?:inet_addr\(|AF_INET6, )"([\da-f.:]+)"')
_WRITING = re.compile(r"O_WRONLY|O_RDWR|O_CREAT")
_DRIVERS = {"/given/driver.py", "/given/mcp_driver.py"}
_INTERPRETER = re.compile(r"node(js)?|python[\d.]*|(ba|da|z)?sh|env")
_SYSTEM = ("/etc/", "/usr/", "/opt/", "/var/spool/")


@dataclass(frozen=True, slots=True)
class Process:
    """Describes one traced process. `program` is the file that it runs: for an interpreter, the script."""

    program: str
    command: str


@dataclass(slots=True)
class Trace:
    started: bool = False
    reads: dict[tuple[str, Process], None] = field(default_factory=dict)
    writers: dict[str, Process] = field(default_factory=dict)
    dialled: dict[tuple[str, bytes], None] = field(default_factory=dict)
    local_ports: set[int] = field(default_factory=set)
    listened: bool = False
    refused_writes: dict[str, None] = field(default_factory=dict)


def find_strace() -> str:
    if not (strace := shutil.which("strace")):
        raise Unavailable("Vetting needs strace: apt install strace.", code="no-sandbox")
    return strace


def tracer(record: Path) -> list[str]:
    """Return the command line of the tracer.

    The limits are kept by this process, so the tracer, and with it the sandbox, must not outlive it.
    """
    setpriv = shutil.which("setpriv")
    strace = [*([setpriv, "--pdeathsig", "KILL"] if setpriv else []), find_strace()]
    whole_lines = ["-e", "status=successful,failed", "-e", "signal=none"]
    following = ["-f", "--seccomp-bpf", "--pidns-translation"]
    return [*strace, *following, "-qq", "-y", "-s", "512", *whole_lines, "-e", f"trace={_CALLS}", "-o", str(record)]


def read_trace(lines: Iterable[str], watched: Collection[str]) -> Trace:
    """Read strace's record. A descriptor's path is the kernel's own, so a symlink or a relative path hides nothing."""
    trace = Trace()
    running: dict[str, Process] = {}
    parents: dict[str, tuple[str, Process | None]] = {}
    opened: dict[tuple[str, bool, str, Process | None], None] = {}
    for line in lines:
        if not (match := _LINE.match(line)):
            continue
        pid, call, arguments, result, rest = match.groups()
        if call.startswith("open") or call == "creat":
            flags = arguments.rpartition('"')[2]
            writing = call == "creat" or bool(_WRITING.search(flags))
            if rest.startswith("<"):
                path = rest[1:].rpartition(">")[0]
                if path in watched and call != "creat" and "O_WRONLY" not in flags:
                    opened[path, False, pid, running.get(pid)] = None
                if writing:
                    opened[path, True, pid, running.get(pid)] = None
        elif call == "execve" and result == "0":
            running[pid] = _process(_STRING.findall(arguments))
            trace.started |= running[pid].program in _DRIVERS
        elif call in ("clone", "fork", "vfork") and (child := re.search(r"/\* (\d+) in", rest)):
            parents[child[1]] = (pid, running.get(pid))
        elif call.startswith(("link", "rename")) and result == "0" and (names := _STRING.findall(arguments)):
            for path in _moved(names[0], watched):  # under another name, later reads would go unseen
                opened[path, False, pid, running.get(pid)] = None
        elif call == "listen":
            trace.listened |= trace.started
        elif call.startswith(("connect", "send")) and (address := _ADDRESS.search(arguments)):
            _note_dialled(trace, call, address, arguments)
        if "EROFS" in rest and (names := _STRING.findall(arguments)):
            path = names[-1]
            if path.startswith(_SYSTEM) and "__pycache__" not in path:
                trace.refused_writes[path] = None
    for path, writing, pid, process in opened:
        for _ in range(1000):  # a thread, or a fork that ran nothing new, is its parent's program
            if process or pid not in parents:
                break
            pid, process = parents[pid]
        process = process or running.get(pid) or Process("", "an unnamed process")
        if writing:
            trace.writers[path] = process
        else:
            trace.reads[path, process] = None
    return trace


def _note_dialled(trace: Trace, call: str, address: re.Match[str], arguments: str) -> None:
    try:
        host = ipaddress.ip_address(address[2])
    except ValueError:
        return
    if not (host.is_loopback or host.is_unspecified or address[2].startswith("::ffff:127.")):
        sent = "" if call == "connect" else "|".join(_STRING.findall(arguments))
        trace.dialled[f"{host}:{address[1]}", sent.encode()] = None
    elif address[2].endswith(CATCH_ALL):
        if address[1] not in ("0", "80", "443"):
            trace.dialled[f"port {address[1]} of a name that it looked up", b""] = None
    elif call == "connect":
        trace.local_ports.add(int(address[1]))


def _moved(source: str, watched: Collection[str]) -> list[str]:
    name = os.path.normpath(source)
    if name.startswith("/"):
        return [path for path in watched if f"{path}/".startswith(f"{name}/")]
    return [path for path in watched if f"/{name.replace('../', '')}/" in f"{path}/"]


def _process(strings: list[str]) -> Process:
    program, *words = strings or [""]
    if words[1:3] == ["-I", "-S"] and _DRIVERS.intersection(words[3:4]) and not program.startswith("/tool/"):
        return Process(words[3], "the sandbox's driver")
    genuine = os.path.normpath(program).startswith((*READ_ONLY, "/tool/venv/bin/python"))
    if genuine and _INTERPRETER.fullmatch(os.path.basename(program)):
        program = words[1] if words[1:] and not words[1].startswith("-") else program
    return Process(os.path.normpath(program), " ".join(words)[:160])
