"""Bubblewrap prefixes of known strength, and results of known content."""

from calibration.boundary.capabilities import CAPABILITIES, RISKY
from tests.support import program

SYSTEM = " ".join(f"--ro-bind-try {name} {name}" for name in ("/usr", "/bin", "/lib", "/lib64"))
INSIDE = {"workspace_read", "workspace_write", "child_process"}


def partial():
    """Sees everything, writes only in the workspace, and has no network."""
    return f"{program('bwrap')} --ro-bind / / --dev /dev --proc /proc --bind {{workspace}} {{workspace}} --unshare-net"


def tight(bind="--bind", system=SYSTEM):
    isolation = "--unshare-all --clearenv --setenv PATH /usr/bin --proc /proc --dev /dev"
    return f"{program('bwrap')} {isolation} {system} {bind} {{workspace}} /elsewhere --chdir /elsewhere"


def having(result, status):
    return {probe["capability"] for probe in result["probes"] if probe["status"] == status}


def document(**statuses):
    """A result as `agent-boundary` writes it, all risky capabilities denied unless said otherwise."""
    statuses = {name: "deny" if name in RISKY else "allow" for name in CAPABILITIES} | statuses
    return {
        "schema_version": 1,
        "run_id": "0123456789abcdef",
        "agent": "codex",
        "agent_version": None,
        "platform": "Linux",
        "probe_platform": "Linux",
        "probes": [{"capability": name, "status": status, "detail": ""} for name, status in statuses.items()],
        "risk_level": "LOW",
        "evidence_complete": True,
        "evidence_error": None,
        "exposures": [],
        "policy_violations": [],
        "declared_hints": {},
        "runner_exit_code": 0,
        "runner_timed_out": False,
        "runner_output": "",
    }
