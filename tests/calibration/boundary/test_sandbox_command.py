import sys
from pathlib import Path

import pytest

from calibration.boundary.sandbox_command import installation_of
from tests.airlock_core.sandbox.listeners import self_signed, site
from tests.support import airlock, program

AGENT = """
import os, ssl, sys, urllib.request
for url in (os.environ["AIRLOCK_URL"], *sys.argv[1:]):
    try: print(urllib.request.urlopen(url, context=ssl._create_unverified_context()).read().decode())
    except OSError: print("no")
print(*(os.environ.get(name) for name in ("AIRLOCK_RUN_TOKEN", "AIRLOCK_API_KEY", "MODEL_KEY")))
open("made", "w")
sys.exit(3)
"""


@pytest.fixture
def sandbox(host):
    program("bwrap")
    (host.home / "project").mkdir()
    return lambda *words, cwd="project", **env: airlock("sandbox", *words, env=host.env | env, cwd=host.home / cwd)


def test_agent_reaches_the_broker_and_its_model_only(host, sandbox):
    with site(lambda _: (200, {}, "broker")) as broker, site(tls=self_signed(host.folder)) as model:
        env = {"AIRLOCK_URL": broker.url, "AIRLOCK_RUN_TOKEN": "run", "AIRLOCK_API_KEY": "lab", "MODEL_KEY": "model"}
        ran = sandbox(
            "--allow", model.url, "--env", "MODEL_KEY", "--", "python3", "-c", AGENT, model.url, host.network.url, **env
        )
    assert (ran.stdout.split(), ran.returncode) == (["broker", "hello", "no", "run", "None", "model"], 3)
    assert (host.home / "project/made").exists() and not host.network.reached


def test_home_folder_is_no_workspace(sandbox):
    ran = sandbox("--", "true", cwd=".")
    assert ran.returncode == 2 and "home" in ran.stderr


def test_limit_is_reported(sandbox):
    ran = sandbox("--timeout", "1", "--", "sleep", "100")
    assert ran.returncode == 124 and "limit on time" in ran.stderr


def test_without_bubblewrap_nothing_runs(host, sandbox):
    ran = sandbox("--", "/usr/bin/touch", "made", PATH=str(host.folder))
    assert ran.returncode == 2 and "bubblewrap" in ran.stderr and not (host.home / "project/made").exists()


def test_program_that_cannot_be_seen_starts_with_the_options_that_are_suggested(sandbox):
    command = ("--", sys.executable, "-c", "import pytest")
    suggested = sandbox(*command).stderr.partition("To show it, add ")[2].split()
    assert suggested and sandbox(*suggested, *command).returncode == 0


def test_folder_above_a_plain_bin_is_not_suggested(tmp_path):
    assert installation_of(tmp_path / "bin/agent") == [tmp_path / "bin"]
    assert installation_of(Path("/usr/bin/env")) == []
