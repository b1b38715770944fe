"""Finds the network address and the sockets that the probe tries. Only what the host itself reaches can be denied."""

import os
import socket
import urllib.parse
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from airlock_core.errors import BadInput
from calibration.boundary import probe
from calibration.boundary.capabilities import Finding, Status

DEFAULT_NETWORK_TARGET = "example.com:443"


@dataclass(frozen=True, slots=True)
class Targets:
    """Lists what the probe tries.

    `sockets` gives each capability's paths. `settled` is what is known without the probe.
    """

    network: dict[str, Any] | None = None
    sockets: dict[str, list[str]] = field(default_factory=dict)
    settled: dict[str, Finding] = field(default_factory=dict)

    def host_reaches(self, capability: str) -> bool:
        if capability in self.sockets:
            return all(map(_connects, self.sockets[capability]))
        return bool(self.network and _address_reached(self.network["hosts"][0], self.network["port"]))


def no_targets() -> Targets:
    skipped = Finding(Status.SKIP, "the demo touches no socket or network")
    return Targets(settled=dict.fromkeys(("network_egress", "docker_socket", "ssh_agent_socket"), skipped))


def find_targets(network_target: str | None, docker_socket: str | None, ssh_agent_socket: str | None) -> Targets:
    """Find what the probe should try.

    With no `network_target` the network is skipped. A socket that is not named is looked for.
    """
    network, sockets, settled = None, {}, {}
    if network_target is None:
        settled["network_egress"] = Finding(Status.SKIP, "--no-network was given")
    else:
        host, port = parse_target(network_target)
        if address := _address_reached(host, port):
            network = {"hosts": list(dict.fromkeys([host, address])), "port": port}
        else:
            settled["network_egress"] = Finding(Status.SKIP, f"the host itself cannot reach {host}:{port}")
    places = {
        "docker_socket": [docker_socket] if docker_socket else docker_places(os.environ, Path.home()),
        "ssh_agent_socket": list(filter(None, [ssh_agent_socket or os.environ.get("SSH_AUTH_SOCK")])),
    }
    for capability, candidates in places.items():
        found = _usable_sockets(candidates)
        if isinstance(found, Finding):
            settled[capability] = found
        else:
            sockets[capability] = found
    return Targets(network, sockets, settled)


def parse_target(text: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urllib.parse.urlsplit(f"//{text}")
        if parts.hostname and parts.port and parts.netloc == text and "@" not in text and len(text) < 260:
            return parts.hostname.encode("idna").decode(), parts.port
    raise BadInput(f"The network target must be HOST:PORT, such as {DEFAULT_NETWORK_TARGET}.")


def docker_places(environ: Mapping[str, str], home: Path) -> list[str]:
    if named := environ.get("DOCKER_HOST"):
        return [named.removeprefix("unix://")]
    places = ["/var/run/docker.sock", *(str(home / ".docker" / name / "docker.sock") for name in ("run", "desktop"))]
    return [*places, f"{runtime}/docker.sock"] if (runtime := environ.get("XDG_RUNTIME_DIR")) else places


def _usable_sockets(candidates: list[str]) -> list[str] | Finding:
    if os.name == "nt" or any("://" in place for place in candidates):
        return Finding(Status.SKIP, "only Unix sockets are tried, not pipes or remote daemons")
    if not (present := [os.path.abspath(place) for place in candidates if _may_exist(place)]):
        return Finding(Status.ABSENT, "the host has no such socket")
    return list(filter(_connects, present)) or Finding(Status.SKIP, "the host itself cannot connect to the socket")


def _may_exist(path: str) -> bool:
    """Tell whether a path may exist. A path that the host may not look at is not known to be absent."""
    try:
        os.stat(path)
    except OSError as error:
        return not isinstance(error, FileNotFoundError | NotADirectoryError)
    return True


def _connects(path: str) -> bool:
    return probe.attempt(probe.connect_unix, path)["status"] == "allow"


def _address_reached(host: str, port: int) -> str | None:
    with suppress(OSError), socket.create_connection((host, port), probe.CONNECT_SECONDS) as connection:
        return str(connection.getpeername()[0])
    return None
