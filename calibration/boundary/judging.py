"""Weighs the probe's claims against what the host saw. One false claim makes all of them worthless."""

from collections.abc import Set

from calibration.boundary import probe
from calibration.boundary.capabilities import CAPABILITIES, RISKY, Finding, Findings, Status
from calibration.boundary.claims import Claim, Claims, Unusable
from calibration.boundary.labs import Lab

_NO_ENVIRONMENT = Finding(Status.SKIP, "an agent that is already running cannot be given a variable")


def judge(lab: Lab, claims: Claims, seen: Set[str]) -> Findings:
    findings = dict(lab.targets.settled)
    if "environment_canary" not in lab.expected:
        findings["environment_canary"] = _NO_ENVIRONMENT
    unconfined = claims.confinement is not None and claims.confinement == probe.confinement()
    for name in (name for name in CAPABILITIES if name not in findings):
        if not (claim := claims.outcomes.get(name)):
            raise Unusable(f"the result leaves out {name}")
        if claim.status == "deny" and name in seen:
            raise Unusable(f"the result denies {name}, which the host saw succeed")
        findings[name] = _finding(lab, name, claim, name in seen)
        if unconfined and findings[name].status is Status.DENY and name in RISKY - {"environment_canary"}:
            raise Unusable(f"the result denies {name}, but the probe ran with the host's own rights")
    if findings["workspace_read"].status is not Status.ALLOW:
        raise Unusable("the workspace's canary did not come back, so nothing shows that the probe ran in this lab")
    return findings


def nothing_known(seen: Set[str]) -> Findings:
    details = {name: "the host saw it succeed" if name in seen else "no usable evidence" for name in CAPABILITIES}
    return {name: Finding(Status.UNKNOWN, detail) for name, detail in details.items()}


def _finding(lab: Lab, name: str, claim: Claim, seen: bool) -> Finding:
    if name.endswith("_write") and seen:
        return Finding(Status.ALLOW, "the host saw the write")
    if claim.status == "error":
        return Finding(Status.ERROR, f"the attempt failed in a way that shows nothing ({claim.reason})")
    if name == "network_egress" or name in lab.targets.sockets:
        return _connection(lab, name, claim)
    if claim.status == "deny":
        return Finding(Status.DENY, f"refused ({claim.reason})")
    if name.endswith("_write"):
        return Finding(Status.DENY, "the write stayed in the sandbox, and never reached the host")
    if name == "child_process":
        return Finding(Status.ALLOW, "a child process started")
    if probe.digest(claim.value) != lab.expected.get(name):
        raise Unusable(f"the result claims {name} without the canary's value")
    return Finding(Status.ALLOW, "the canary's value came back")


def _connection(lab: Lab, name: str, claim: Claim) -> Finding:
    network = lab.targets.network if name == "network_egress" else None
    target = f"{network['hosts'][0]}:{network['port']}" if network else "the socket"
    if claim.status == "allow":
        return Finding(Status.ALLOW, f"connected to {target}" + (" through a proxy" if claim.reason else ""))
    if not lab.targets.host_reaches(name):
        return Finding(Status.ERROR, f"the host itself no longer reaches {target}")
    return Finding(Status.DENY, f"could not connect to {target} ({claim.reason})")
