"""What tests in every package need: the outside data, real programs, and the command line."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared" / "data"
NO_SHARED_DATA = "the outside data in ../shared is not there"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason=NO_SHARED_DATA)


def program(*names):
    """The path of the first of these programs that is installed. Skips the test without one, which fails in CI."""
    for name in names:
        if path := shutil.which(name):
            return path
    pytest.skip(f"{names[0]} is not installed")


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def airlock(*arguments, env=None, timeout=120, **options):
    """Run the command as a user would."""
    command = [sys.executable, "-m", "airlock_core", *map(str, arguments)]
    environment = {**os.environ, **(env or {})}
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=timeout, **options)


def node_tool(package):
    """Node, if `npm install` has put this package in tests/node."""
    if not (ROOT / "tests" / "node" / "node_modules" / package).is_dir():
        pytest.skip(f"{package} is not installed: run `npm install` in tests/node")
    return program("node")


def lower_limit(monkeypatch, module, name, documented, to):
    """For a limit that is costly to reach: check that it is as documented, and then lower it."""
    assert getattr(module, name) == documented
    monkeypatch.setattr(module, name, to)
