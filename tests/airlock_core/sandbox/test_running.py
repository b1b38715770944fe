import uuid

import psutil
import pytest

from airlock_core.sandbox.bubblewrap import Mount, Sandbox, own_python
from airlock_core.sandbox.limits import Limits
from airlock_core.sandbox.origins import origin_of
from airlock_core.sandbox.running import run
from tests.airlock_core.sandbox.listeners import Trap, site
from tests.support import program

PYTHON = str(own_python()[0])
REACH = """
import sys, urllib.request as r, os
proxy = os.environ.get("http_proxy")
os.environ["no_proxy"] = ""
for url in sys.argv[1:]:
    for proxies in ({}, {"http": proxy} if proxy else {}):
        try: print(r.build_opener(r.ProxyHandler(proxies)).open(url).read().decode())
        except OSError: print("no")
"""


@pytest.fixture(autouse=True)
def bubblewrap():
    program("bwrap")


def test_only_named_origins_are_reached_directly_or_by_proxy():
    refused = []
    with site() as server, Trap() as trap:
        box = Sandbox(reachable=(origin_of(server.url),))
        finished = run(box, [PYTHON, "-c", REACH, server.url, trap.url], on_refusal=refused.append)
        assert finished.stdout.split() == [b"hello", b"hello", b"no", b"no"]
        assert refused == [trap.address] and not trap.reached


def test_there_is_no_network_by_default():
    with Trap() as trap:
        assert run(Sandbox(), [PYTHON, "-c", REACH, trap.url]).stdout.split() == [b"no", b"no"]
        assert not trap.reached


def test_files_and_variables_are_only_those_given(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTSIDE", "leaked")
    for name in ("read", "write", "write/keys", "other"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_text(f"{name}\n")
    mounts = (Mount(tmp_path / "read"), Mount(tmp_path / "write", writable=True))
    box = Sandbox(mounts, hidden=(tmp_path / "write/keys",), cwd=tmp_path, environment={"GIVEN": "given"})
    script = (
        "cat */file write/keys/file -; echo $GIVEN $OUTSIDE; touch read/new write/new; grep CapEff /proc/self/status"
    )
    finished = run(box, ["sh", "-c", script], stdin=b"input\n")
    assert finished.stdout.decode().split() == ["read", "write", "input", "given", "CapEff:", "0" * 16]
    assert [path.parent.name for path in tmp_path.glob("*/new")] == ["write"]


@pytest.mark.parametrize(
    ("limits", "command", "exceeded"),
    [
        (Limits(seconds=0.3), ["sleep", "100"], "time"),
        (Limits(60, processes=10), ["sh", "-c", "for i in $(seq 20); do sleep 100 & done; wait"], "processes"),
        (Limits(60, memory_bytes=64 << 20), [PYTHON, "-c", "import time; x = b'x' * 10**8; time.sleep(99)"], "memory"),
    ],
)
def test_limit_ends_the_command(limits, command, exceeded):
    assert run(Sandbox(limits=limits), command).exceeded == exceeded


def test_output_is_cut_to_its_end():
    finished = run(Sandbox(limits=Limits(output_bytes=7)), ["seq", "100000"])
    assert (finished.stdout, finished.cut) == (b"100000\n", True)


def test_nothing_outlives_the_command():
    mark = uuid.uuid4().hex
    assert run(Sandbox(), ["sh", "-c", f"setsid sh -c 'sleep 100; : {mark}' & exit 7"]).exit_code == 7
    left = [process for process in psutil.process_iter(["cmdline"]) if mark in " ".join(process.info["cmdline"] or [])]
    assert psutil.wait_procs(left, 30)[1] == []


def test_missing_command_is_named():
    finished = run(Sandbox(), ["no-such-program"])
    assert finished.exit_code == 127 and b"no-such-program" in finished.stderr
