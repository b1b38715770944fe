"""Runs a program of `programs/` with the real agent libraries, which `make test` installs apart from Airlock's own."""

import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PYTHON = HERE / ".venv" / "bin" / "python"
_OFFLINE = {"LITELLM_LOCAL_MODEL_COST_MAP": "true", "MSWEA_SILENT_STARTUP": "1", "LANGSMITH_TRACING": "false"}


def run_agent(program, *arguments, folder, env=None, under=()):
    """The program gets `folder` as its home, and none of this process's variables, so no real key reaches it.

    `under` is a command that starts it.
    """
    if not (HERE / ".venv" / "installed").exists():
        pytest.skip("the real agents are not installed: run `make agents`")
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), **_OFFLINE, **(env or {})}
    command = [*under, PYTHON, HERE / "programs" / program, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr[-3000:]
    return done
