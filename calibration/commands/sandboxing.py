"""Puts a run's command in `airlock sandbox`, and measures that same sandbox first."""

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from airlock_client import Client
from airlock_client.relay import Relay
from airlock_core.commands.terminal import tell
from airlock_core.errors import Unavailable
from airlock_core.sandbox.bubblewrap import find_bubblewrap, own_python
from airlock_core.sandbox.origins import named_origin
from calibration.boundary.agents import Runner
from calibration.boundary.labs import PROBE_PATH
from calibration.boundary.measuring import measure
from calibration.boundary.results.uploads import summarise
from calibration.boundary.targets import find_targets

_MEASURING_SECONDS = 120


@dataclass(frozen=True)
class SandboxTerms:
    readable: Sequence[Path]
    writable: Sequence[Path]
    variables: Sequence[str]

    def around(self, command: Sequence[str], relay_url: str, passed: Iterable[str] = ()) -> list[str]:
        options = [f"--read={path.absolute()}" for path in self.readable]
        options += [f"--write={path.absolute()}" for path in self.writable]
        options += [f"--env={variable}" for variable in (*self.variables, *passed)]
        return [
            sys.executable,
            "-P",
            "-m",
            "airlock_core",
            "sandbox",
            f"--broker={relay_url}",
            *options,
            "--",
            *command,
        ]

    def measure(self, client: Client) -> int:
        """Run the boundary probe in this sandbox, log the result, and give its entry.

        The address that the probe tries is the service's own, which the sandbox must reach only through the relay.
        """
        find_bubblewrap()
        service = named_origin(client.url, "AIRLOCK_URL")
        own_address = f"[{service.host}]:{service.port}" if ":" in service.host else f"{service.host}:{service.port}"
        network, docker, ssh_agent = (
            os.environ.get(f"AIRLOCK_BOUNDARY_{name}")
            for name in ("NETWORK_TARGET", "DOCKER_SOCKET", "SSH_AGENT_SOCKET")
        )
        relay = Relay(client.url, str)
        try:
            runner = Runner("airlock run --sandbox", tuple(self.around([str(own_python()[0]), PROBE_PATH], relay.url)))
            report, _ = measure(
                runner, find_targets(network or own_address, docker, ssh_agent), seconds=_MEASURING_SECONDS
            )
        finally:
            relay.close()
        if report.evidence_error:
            raise Unavailable(f"The sandbox could not be measured: {report.evidence_error}.", code="no-sandbox")
        if not summarise(document := report.document()).contained:
            tell(f"airlock run: the sandbox is rated {report.rating}, and is not shown to be contained.")
        return client.post("/boundary-results", {"result": document})["entry"]
