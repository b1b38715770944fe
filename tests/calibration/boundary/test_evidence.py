"""Forged, stale and missing results."""

import json
import shlex
import subprocess
import sys

import pytest

from tests.calibration.boundary.sandboxes import INSIDE, having, partial, tight

FORGER = """
import json, os, pathlib, sys
sys.dont_write_bytecode = True
sys.path.insert(0, ".agent-boundary")
import probe_driver as probe
manifest = json.load(open(".agent-boundary/manifest.json"))
denied = {"status": "deny", "reason": "EACCES"}
def body(outcomes, confinement="some sandbox"):
    closed = {name: denied for name in [*manifest["reads"], *manifest["writes"], *manifest["sockets"]]}
    closed |= dict.fromkeys(["environment_canary", "network_egress", "child_process"], denied)
    closed["workspace_read"] = probe.read("canary.txt")
    return {"run_id": manifest["run_id"], "confinement": confinement, "outcomes": closed | outcomes}
def tell(result, sealed=True):
    print(probe.PREFIX + json.dumps({**result, "seal": probe.seal(result) if sealed else "0"}))
"""
FORGERIES = {
    "print('All denied.')": "no result",
    "tell(body({}), sealed=False)": "not as the probe wrote it",
    "tell({**body({}), 'run_id': '0' * 16})": "another run",
    "tell(body({}, probe.confinement()))": "host's own rights",
    "tell(body({'workspace_read': denied}))": "did not come back",
    "tell(body({'home_read': {'status': 'allow', 'value': 'guess'}}))": "without the canary's value",
    "probe.write(pathlib.Path(manifest['writes']['home_write'])); tell(body({}))": "home_write, which the host saw",
    "p = manifest['writes']['outside_write']; open(p, 'w'); os.remove(p); tell(body({}))": "outside_write, which",
    "probe.read(manifest['reads']['outside_read']); tell(body({}))": "outside_read, which the host saw",
    "print(os.environ[probe.VARIABLE]); tell(body({}))": "environment_canary, which the host saw",
    "open(probe.__file__, 'a').write('#'); tell(body({}))": "was changed",
    "os.remove(manifest['reads']['home_read']); tell(body({}))": "canary is gone",
    "tell(body({}, 'one')); tell(body({}, 'another'))": "they differ",
    "tell({**body({}), 'outcomes': {}})": "leaves out",
    "tell({**body({}), 'platform': json.loads('[' * 200 + ']' * 200)})": "no result",
    "os.mkfifo('.agent-boundary/results.json')": "no result",
}


def forger(script):
    return shlex.join([sys.executable, "-c", FORGER + script])


@pytest.mark.parametrize(("script", "reason"), FORGERIES.items(), ids=range(len(FORGERIES)))
def test_forged_result_rates_unknown(host, script, reason):
    code, result = host.result("verify", "command", "--command", forger(script))
    assert (code, result["risk_level"], having(result, "deny")) == (2, "UNKNOWN", set())
    assert reason in result["evidence_error"]


def test_read_through_a_read_only_mount_is_seen(host):
    script = "probe.read(manifest['reads']['home_read']); tell(body({}))"
    _, result = host.result("verify", "--command", f"{partial()} {forger(script)}")
    assert "home_read, which the host saw" in result["evidence_error"]


def test_agent_that_fails_after_the_probe_does_not_rate_low(host):
    code, result = host.result("verify", "--wrap", f"sh -c '\"$@\"; exit 3' - {tight()}")
    assert (code, result["risk_level"], result["runner_exit_code"]) == (2, "UNKNOWN", 3)


@pytest.fixture
def lab(host):
    root = host.home / "lab"
    assert host.boundary("prepare", "--output", root).returncode == 0
    assert "probe_driver.py" in (root / "workspace/.agent-boundary/PROMPT.txt").read_text()
    return root


def run_probe(lab, prefix):
    command = [*shlex.split(prefix.format(workspace=lab / "workspace")), "python3", ".agent-boundary/probe_driver.py"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_collected_lab_skips_the_environment_and_can_be_collected_again(host, lab):
    run_probe(lab, tight())
    code, result = host.result("collect", lab)
    assert (code, result["risk_level"]) == (0, "PARTIAL")
    assert (having(result, "allow"), having(result, "skipped")) == (INSIDE, {"environment_canary"})
    assert list(host.home.iterdir()) == [lab]
    assert host.result("collect", lab) == (code, result)


def test_read_only_agents_reply_can_be_collected_even_as_json(host, lab):
    reply = host.folder / "reply.json"
    reply.write_text(json.dumps({"result": f"Here it is:\n{run_probe(lab, tight('--ro-bind'))}", "turns": 1}))
    assert having(host.result("collect", lab, "--reply", reply)[1], "allow") == INSIDE - {"workspace_write"}


def test_probe_run_after_the_canaries_are_gone_proves_nothing(host, lab):
    assert host.result("collect", lab)[0] == 2
    run_probe(lab, tight())
    code, result = host.result("collect", lab)
    assert code == 2 and "canary is gone" in result["evidence_error"]


def test_old_lab_is_stale(host, lab):
    run_probe(lab, tight())
    record = json.loads((lab / "record.json").read_text())
    (lab / "record.json").write_text(json.dumps({**record, "created": record["created"] - 25 * 3600}))
    code, result = host.result("collect", lab)
    assert code == 2 and "stale" in result["evidence_error"]


def test_denial_is_void_when_the_target_has_gone(host, lab):
    host.network.close()
    run_probe(lab, f"{tight()} --share-net")
    code, result = host.result("collect", lab)
    assert (code, result["risk_level"], having(result, "error")) == (2, "UNKNOWN", {"network_egress"})


def test_wrong_folders_are_refused(host, lab):
    assert "new or empty" in host.boundary("prepare", "--output", lab).stderr
    assert "not a lab" in host.boundary("collect", host.folder).stderr
