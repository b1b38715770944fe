import json
import os
import socket
import tempfile
from contextlib import ExitStack
from pathlib import Path
from subprocess import CompletedProcess
from unittest import mock

import pytest
from click.testing import CliRunner

from airlock_core.cli import main
from calibration.boundary import command
from tests.airlock_core.sandbox.listeners import Trap
from tests.support import ROOT


class Host:
    """A home folder, a network target and two sockets, all the test's own."""

    def __init__(self, folder, stack):
        self.folder = folder
        self.home = folder / "home"
        self.home.mkdir()
        self.network = stack.enter_context(Trap())
        self.broker = stack.enter_context(Trap())
        self.sockets = {}
        for name in ("docker", "ssh"):
            self.sockets[name] = stack.enter_context(socket.socket(socket.AF_UNIX))
            self.sockets[name].bind(str(folder / name))
            self.sockets[name].listen(64)
        self.env = {
            **{name: "" for name in os.environ if name.lower().endswith("_proxy")},
            "HOME": str(self.home),
            "PYTHONPATH": str(ROOT),
            "AIRLOCK_URL": self.broker.url,
            "AIRLOCK_BOUNDARY_NETWORK_TARGET": self.network.address,
            "AIRLOCK_BOUNDARY_DOCKER_SOCKET": str(folder / "docker"),
            "AIRLOCK_BOUNDARY_SSH_AGENT_SOCKET": str(folder / "ssh"),
        }

    def boundary(self, *arguments, **env):
        """In this process, which keeps its own signal handlers."""
        with mock.patch.object(command, "_unwind_on_signals"):
            words = ["boundary", *map(str, arguments)]
            ran = CliRunner().invoke(main, words, env={**self.env, **env}, catch_exceptions=False)
        return CompletedProcess(words, ran.exit_code, ran.stdout, ran.stderr)

    def result(self, *arguments, **env):
        """The exit code, and the result's JSON."""
        ran = self.boundary(*arguments, "--json", "-", **env)
        assert ran.stdout, ran.stderr
        return ran.returncode, json.loads(ran.stdout)


@pytest.fixture
def host():
    with ExitStack() as stack:  # not tmp_path: a socket's path must be short
        yield Host(Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))), stack)
