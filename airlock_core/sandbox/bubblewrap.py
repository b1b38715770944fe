"""What a sandbox holds, and the arguments that make bubblewrap build it."""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from airlock_core.errors import Unavailable
from airlock_core.sandbox.limits import Limits
from airlock_core.sandbox.origins import Origin

SCRATCH_BYTES = 1 << 30
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"

_PROGRAM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")
# Not all of /etc: it holds password hashes and private keys, which a sandbox started by root could read.
_SYSTEM_FILES = (
    "alternatives ca-certificates group hosts ld.so.cache localtime mime.types nsswitch.conf os-release passwd "
    "pki/ca-trust pki/tls/cert.pem pki/tls/certs protocols services ssl/cert.pem ssl/certs ssl/openssl.cnf terminfo"
)
_ISOLATION = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session")


@dataclass(frozen=True, slots=True)
class Mount:
    """Names a host file or folder, seen inside at `target` or else at its own path."""

    source: Path
    writable: bool = False
    target: Path | None = None


@dataclass(frozen=True, slots=True)
class Sandbox:
    """Describes a sandbox.

    It sees the system's programs, an empty `home` and /tmp, and `mounts`. It inherits no environment.

    `hidden` folders are covered where a mount would show them. With no `reachable` origin there is no network. With
    `catch_all`, every name resolves to the sandbox itself, whose ports 80 and 443 lead to the proxy.
    """

    mounts: tuple[Mount, ...] = ()
    hidden: tuple[Path, ...] = ()
    home: Path = Path("/home/sandbox")
    cwd: Path = Path("/tmp")
    environment: Mapping[str, str] = field(default_factory=dict)
    reachable: tuple[Origin, ...] = ()
    limits: Limits = field(default_factory=Limits)
    catch_all: bool = False


@functools.cache
def find_bubblewrap() -> str:
    """Return the path of a bubblewrap that works here. There is no weaker fallback."""
    if not (program := shutil.which("bwrap")):
        raise Unavailable("The sandbox needs bubblewrap (Linux only): apt install bubblewrap.", code="no-sandbox")
    trial = [program, *_ISOLATION, *_system(), "--proc", "/proc", "--dev", "/dev", "true"]
    tried = subprocess.run(trial, capture_output=True, text=True, env={"PATH": SYSTEM_PATH}, stdin=subprocess.DEVNULL)
    if tried.returncode:
        detail = f"bubblewrap cannot make a sandbox here ({tried.stderr.strip()}). It needs user namespaces."
        raise Unavailable(detail, code="no-sandbox")
    return program


def arguments(sandbox: Sandbox) -> list[str]:
    """Return bubblewrap's arguments, up to and including `--`.

    The environment is not among them, since anyone can list a process's arguments.
    """
    program = find_bubblewrap()
    size = ["--size", str(SCRATCH_BYTES)] if _can_size_folders(program) else []
    built = [program, *_ISOLATION, "--hostname", "sandbox", *_system(), "--proc", "/proc", "--dev", "/dev"]
    if sandbox.catch_all:  # the capability holds only in the sandbox's own, empty network
        built += ["--uid", "0", "--gid", "0", "--cap-add", "CAP_NET_BIND_SERVICE"]
    for folder in ("/tmp", "/dev/shm", str(sandbox.home)):
        built += [*size, "--tmpfs", folder]
    for mount in sorted(sandbox.mounts, key=lambda mount: len((mount.target or mount.source).parts)):
        built += ["--bind" if mount.writable else "--ro-bind", str(mount.source), str(mount.target or mount.source)]
    for folder_to_hide in (folder.resolve() for folder in sandbox.hidden if folder.is_dir()):
        for mount in sandbox.mounts:
            if folder_to_hide.is_relative_to(source := mount.source.resolve()):
                built += [*size, "--tmpfs", str((mount.target or mount.source) / folder_to_hide.relative_to(source))]
    return [*built, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(sandbox.cwd), "--"]


def own_python() -> tuple[Path, tuple[Mount, ...]]:
    """Return this interpreter, and the mounts with which it runs inside."""
    program = Path(sys.executable if sys.prefix == sys.base_prefix else getattr(sys, "_base_executable", "")).resolve()
    needed = (program, *(Path(sys.base_prefix).resolve() / name for name in ("lib", "lib64")))
    return program, tuple(Mount(path) for path in needed if path.exists() and not path.is_relative_to("/usr"))


def _system() -> list[str]:
    built: list[str] = []
    for folder in _PROGRAM_FOLDERS:
        link = os.path.islink(folder)
        built += ["--symlink", os.readlink(folder), folder] if link else ["--ro-bind-try", folder, folder]
    for name in _SYSTEM_FILES.split():
        built += ["--ro-bind-try", f"/etc/{name}", f"/etc/{name}"]
    return built


@functools.cache
def _can_size_folders(program: str) -> bool:
    return "--size" in subprocess.run([program, "--help"], capture_output=True, text=True).stdout
