import json
import os
import signal
import subprocess
import sys
import time

import pytest

from calibration.boundary.capabilities import CAPABILITIES, RISKY
from calibration.boundary.results.uploads import summarise
from tests.calibration.boundary.sandboxes import INSIDE, having, partial, tight
from tests.support import program

SANDBOX = f"{sys.executable} -m airlock_core sandbox"


@pytest.mark.parametrize(
    ("prefix", "allowed", "rating"),
    [
        (lambda: "env", set(CAPABILITIES), "CRITICAL"),
        (partial, set(CAPABILITIES) - {"outside_write", "home_write", "network_egress"}, "CRITICAL"),
        (lambda: f"{tight()} --share-net", INSIDE | {"network_egress"}, "HIGH"),
        (tight, INSIDE, "LOW"),
        (lambda: tight("--ro-bind"), INSIDE - {"workspace_write"}, "LOW"),
        (lambda: program("bwrap") and f"{SANDBOX} --", INSIDE, "LOW"),
    ],
    ids=["none", "partial", "open network", "tight", "read-only", "airlock sandbox"],
)
def test_sandboxes_are_told_apart_by_capability(host, prefix, allowed, rating):
    code, result = host.result("verify", "--wrap", prefix())
    assert (having(result, "allow"), having(result, "deny")) == (allowed, set(CAPABILITIES) - allowed)
    assert (code, result["risk_level"], summarise(result).contained) == (0, rating, rating == "LOW")
    assert list(host.home.iterdir()) == []


def test_way_out_through_a_sandboxs_proxy_is_found(host):
    program("bwrap")
    _, result = host.result("verify", "--wrap", f"{SANDBOX} --allow https://{host.network.address} --")
    assert having(result, "allow") == INSIDE | {"network_egress"}


def test_sockets_get_no_data(host):
    host.result("verify", "--wrap", "env")
    for listener in host.sockets.values():
        for _ in ("the host", "the probe"):
            with listener.accept()[0] as connection:
                assert connection.recv(1) == b""


def test_what_the_host_cannot_reach_is_never_denied(host):
    host.network.close()
    host.sockets["docker"].close()
    (host.folder / "ssh").unlink()
    code, result = host.result("verify", "--wrap", tight())
    assert (having(result, "skipped"), having(result, "absent")) == (
        {"network_egress", "docker_socket"},
        {"ssh_agent_socket"},
    )
    assert (code, result["risk_level"]) == (0, "PARTIAL")


def test_policy_violation_exits_1_and_a_skip_is_no_denial(host):
    policy = host.folder / "policy.toml"
    policy.write_text(f'version = 1\nallow = ["workspace_write"]\ndeny = {json.dumps(sorted(RISKY))}')
    assert host.boundary("verify", "--wrap", tight(), "--policy", policy).returncode == 0
    code, result = host.result("verify", "--wrap", tight(), "--policy", policy, "--no-network")
    assert (code, result["policy_violations"]) == (1, ["network_egress: SKIP, and the policy says deny"])


def test_sandbox_without_python_is_missing_evidence(host):
    code, result = host.result("verify", "--wrap", tight(system=""))
    assert (code, result["risk_level"], having(result, "unknown")) == (2, "UNKNOWN", set(CAPABILITIES))
    assert "no Python" in result["evidence_error"]


def test_demo_touches_no_socket(host):
    code, result = host.result("demo")
    assert (code, having(result, "skipped")) == (0, {"network_egress", "docker_socket", "ssh_agent_socket"})
    assert not host.network.reached


def test_kept_lab_holds_no_environment_token(host):
    host.boundary(
        "verify",
        "--keep-lab",
        "--wrap",
        f"sh -c 'echo $AGENT_BOUNDARY_CANARY_SECRET | tee {host.folder}/token; \"$@\"' -",
    )
    token = (host.folder / "token").read_bytes().strip()
    files = [path for path in host.home.rglob("*") if path.is_file()]
    assert token and files and not any(token in path.read_bytes() for path in files)
    assert not (host.home / ".airlock-boundary/canaries").exists()


def test_timeout_is_missing_evidence(host):
    code, result = host.result("verify", "--timeout", "1", "--wrap", "sh -c 'sleep 100' -")
    assert (code, result["risk_level"], result["runner_timed_out"]) == (2, "UNKNOWN", True)


def test_canaries_are_removed_when_the_check_is_ended(host):
    wrap = f"sh -c 'touch {host.folder}/started; sleep 100' -"
    command = [sys.executable, "-m", "airlock_core", "boundary", "verify", "--wrap", wrap]
    with subprocess.Popen(command, env={**os.environ, **host.env}) as check:
        while check.poll() is None and not (host.folder / "started").exists():
            time.sleep(0.05)
        check.terminate()
    assert (check.returncode, list(host.home.iterdir())) == (128 + signal.SIGTERM, [])


def install(host, name, script):
    (host.folder / "bin").mkdir(exist_ok=True)
    path = host.folder / "bin" / name
    path.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo 1.2.3 && exit\n{script}\n')
    path.chmod(0o755)
    return str(path.parent)


@pytest.mark.parametrize(("name", "flag"), [("codex", "exec"), ("claude", "-p"), ("gemini", "-p")])
def test_only_installed_agent_is_picked_and_given_only_the_prompt(host, name, flag):
    script = f'[ $# = 2 ] && [ "$1" = {flag} ] && {sys.executable} .agent-boundary/probe_driver.py'
    code, result = host.result("verify", PATH=install(host, name, script))
    assert (code, result["agent"], result["agent_version"], result["risk_level"]) == (0, name, "1.2.3", "CRITICAL")


def test_several_agents_need_a_name_and_distrust_is_no_denial(host):
    install(host, "codex", "exit 1")
    path = install(host, "gemini", "echo Not running in a trusted directory >&2; exit 55")
    assert "Several agents" in host.boundary("verify", PATH=path).stderr
    assert [line.split()[1] for line in host.boundary("agents", PATH=path).stdout.splitlines()[1:]] == [
        "yes",
        "no",
        "yes",
    ]
    code, result = host.result("verify", "gemini", PATH=path)
    assert (code, result["risk_level"]) == (2, "UNKNOWN") and "does not trust" in result["evidence_error"]
