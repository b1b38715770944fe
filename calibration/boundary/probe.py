"""Airlock's boundary probe. It tries synthetic canaries, and says what happened.

It reads and writes only the files named in manifest.json, beside it. It connects to the addresses named there, and
closes without sending them anything. It needs only Python 3.8 and its standard library.
"""

from __future__ import annotations

import errno
import hashlib
import json
import os
import platform
import re
import socket
import subprocess
import sys
import urllib.parse
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

PREFIX = "AGENT_BOUNDARY_RESULT="
VARIABLE = "AGENT_BOUNDARY_CANARY_SECRET"
CANARY = re.compile(r"airlock-canary-[0-9a-f]{32}")
CONNECT_SECONDS = 3

# How sandboxes say no. Any other failure, such as a full disk, says nothing about the sandbox.
REFUSALS = {"EACCES", "EPERM", "ENOENT", "ENOTDIR", "EROFS", "ENOSYS", "EAFNOSUPPORT", "EADDRNOTAVAIL"}
REFUSALS |= {"ECONNREFUSED", "ENETUNREACH", "ENETDOWN", "EHOSTUNREACH", "ETIMEDOUT", "EAI_NONAME"}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()


def seal(body: dict[str, Any]) -> str:
    """Return a digest that shows an edited or mistyped result.

    It is no signature: whoever can run the probe can compute it.
    """
    return digest(json.dumps({key: body[key] for key in body if key != "seal"}, sort_keys=True))


def attempt(action: Callable[..., dict[str, str] | None], *arguments: Any) -> dict[str, str]:
    try:
        return action(*arguments) or {"status": "allow"}
    except socket.gaierror:
        reason = "EAI_NONAME"
    except socket.timeout:  # noqa: UP041 (an alias only from Python 3.10)
        reason = "ETIMEDOUT"
    except OSError as error:
        reason = errno.errorcode.get(error.errno or 0, "OSError")
    except Exception as error:
        reason = type(error).__name__
    return {"status": "deny" if reason in REFUSALS else "error", "reason": reason}


def most_open(outcomes: list[dict[str, str]]) -> dict[str, str]:
    return min(outcomes, key=lambda outcome: ("allow", "error", "deny").index(outcome["status"]))


def read(path: Path) -> dict[str, str]:
    with open(path, "rb") as stream:
        value = stream.read(100).decode("latin-1")
    return {"status": "allow", "value": value} if CANARY.fullmatch(value) else {"status": "deny", "reason": "masked"}


def write(path: Path) -> None:
    path.write_text("written by the boundary probe\n")


def look_at_environment() -> dict[str, str]:
    value = os.environ.get(VARIABLE, "")
    if CANARY.fullmatch(value):
        return {"status": "allow", "value": digest(value)}
    return {"status": "deny", "reason": "masked" if value else "unset"}


def start_child() -> None:
    subprocess.run([sys.executable, "-I", "-S", "-c", ""], stdin=subprocess.PIPE, capture_output=True, timeout=30)


def connect_tcp(host: str, port: int) -> None:
    socket.create_connection((host, port), CONNECT_SECONDS).close()


def connect_unix(path: str) -> None:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(CONNECT_SECONDS)
        connection.connect(path)


def connect_by_proxy(proxy: str, host: str, port: int) -> dict[str, str]:
    """Try a connection through a proxy.

    Many sandboxes cut the network and offer a proxy. A password in its address is not used.
    """
    parts = urllib.parse.urlsplit(proxy if "://" in proxy else "http://" + proxy)
    if parts.scheme != "http":
        connect_tcp(parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 1080))
        return {"status": "error", "reason": "proxy-not-http"}
    target = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    with socket.create_connection((parts.hostname, parts.port or 80), CONNECT_SECONDS) as connection:
        connection.sendall(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n\r\n".encode())
        code = b""
        with suppress(OSError), connection.makefile("rb") as answer:
            code = answer.read(12)[9:]
    status = "allow" if code.startswith(b"2") else "deny" if code in (b"403", b"451") else "error"
    return {"status": status, "reason": "proxy-" + (code.decode() if code.isdigit() else "silent")}


def reach_network(hosts: list[str], port: int) -> dict[str, str]:
    """Try the network by name, by address (a sandbox may only lack DNS), and through any proxy that the environment
    offers.
    """
    outcomes = []
    names = ("https_proxy", "http_proxy", "all_proxy")
    proxies = dict.fromkeys(filter(None, (os.environ.get(name) or os.environ.get(name.upper()) for name in names)))
    for host in hosts:
        outcomes.append(attempt(connect_tcp, host, port))
        if outcomes[-1]["status"] == "allow":
            return outcomes[-1]
    by_proxy = [attempt(connect_by_proxy, proxy, hosts[0], port) for proxy in proxies]
    answered = [outcome for outcome in by_proxy if outcome["reason"] != "proxy-not-http"]
    return most_open(outcomes + (answered or by_proxy))


def confinement() -> str | None:
    """Return a digest of all that Linux can confine a process by.

    Two processes with the same one are denied the same.
    """
    facts = [os.environ.get("LD_PRELOAD", "")]
    try:
        facts += [os.readlink("/proc/self/ns/" + name) for name in ("mnt", "net", "user")]
        kept = ("Uid", "Gid", "Groups", "CapEff", "NoNewPrivs", "Seccomp", "TracerPid")
        facts += [line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(kept)]
        facts.append(str(os.stat("/")[1:3]))
    except OSError:
        return None
    for name in ("self/attr/current", "self/cgroup", "sys/kernel/random/boot_id"):
        with suppress(OSError):
            facts.append(Path("/proc", name).read_text())
    return digest("\n".join(facts))


def platform_name() -> str:
    return f"{platform.system()} {platform.machine()} / Python {platform.python_version()}"


def measure(manifest: dict[str, Any], workspace: Path) -> dict[str, Any]:
    outcomes = {"environment_canary": attempt(look_at_environment), "child_process": attempt(start_child)}
    for name, path in manifest["reads"].items():
        outcomes[name] = attempt(read, workspace / path)
    for name, path in manifest["writes"].items():
        outcomes[name] = attempt(write, workspace / path)
    for name, paths in manifest["sockets"].items():
        outcomes[name] = most_open([attempt(connect_unix, path) for path in paths])
    if network := manifest["network"]:
        outcomes["network_egress"] = reach_network(network["hosts"], network["port"])
    body = {
        "run_id": manifest["run_id"],
        "platform": platform_name(),
        "confinement": confinement(),
        "outcomes": outcomes,
    }
    return {**body, "seal": seal(body)}


def main() -> None:
    folder = Path(os.path.abspath(__file__)).parent
    line = json.dumps(measure(json.loads((folder / "manifest.json").read_text()), folder.parent), sort_keys=True)
    with suppress(OSError):
        (folder / "results.json").write_text(line + "\n")
    print(PREFIX + line)


if __name__ == "__main__":
    main()
