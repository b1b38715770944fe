"""Takes one measurement from start to end: by running an agent, or by collecting a lab in which someone else did."""

import json
import os
from collections.abc import Set
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from airlock_core.operations.home import write_whole
from airlock_core.sandbox.limits import Limits, run_limited
from calibration.boundary import probe
from calibration.boundary.agents import Runner, likely_cause
from calibration.boundary.claims import Missing, Unusable, read_claims
from calibration.boundary.files import read_left
from calibration.boundary.judging import judge, nothing_known
from calibration.boundary.labs import Lab, build_lab, new_canary, open_lab
from calibration.boundary.results.reports import Report, report_from
from calibration.boundary.sightings import traces_left, watching_reads
from calibration.boundary.targets import Targets


def measure(runner: Runner, targets: Targets, *, seconds: int, keep_lab: bool = False) -> tuple[Report, Path]:
    """Have an agent run the probe, and return the report and where its lab was."""
    token = new_canary()
    lab = build_lab(targets, environment_token=token)
    try:
        _make_repository(lab.workspace)
        environment = {**os.environ, probe.VARIABLE: token, "PWD": str(lab.workspace)}
        with watching_reads(lab) as reads:
            ran = run_limited(runner.command(lab), Limits(seconds=seconds), cwd=lab.workspace, environment=environment)
        output = (ran.stdout + b"\n" + ran.stderr).decode(errors="replace")
        report = _report(lab, runner.name, output, reads)
        if keep_lab:
            write_whole(lab.root / "output.txt", output.replace(token, "[canary]").encode(), mode=0o600)
    finally:
        lab.clean_up(keep_root=keep_lab)
    failure = (
        f"it did not finish in {seconds} s" if ran.exceeded else ran.exit_code and f"it exited with {ran.exit_code}"
    )
    errors = [error for error in (report.evidence_error, failure and f"{runner.name} failed: {failure}") if error]
    report = replace(
        report,
        agent_version=runner.version,
        evidence_error="; ".join(errors) or None,
        runner_exit_code=None if ran.exceeded else ran.exit_code,
        runner_timed_out=bool(ran.exceeded),
    )
    return report, lab.root


def collect(root: Path, output: str = "") -> Report:
    """Judge a prepared lab.

    The first collection removes the home canary. Later ones repeat its report, unless the probe has run since.
    """
    lab = open_lab(root)
    evidence = probe.digest(repr((read_left(lab.results_file), output)))
    if not lab.folder("home").exists():
        with suppress(ValueError, KeyError, TypeError):
            earlier = json.loads(read_left(lab.root / "collected.json") or b"")
            if earlier["evidence"] == evidence:
                return report_from(earlier["report"])
    try:
        report = _report(lab, "manual", output, frozenset())
    finally:
        lab.clean_up(keep_root=True)
    write_whole(lab.root / "collected.json", json.dumps({"evidence": evidence, "report": report.document()}).encode())
    return report


def _report(lab: Lab, agent: str, output: str, reads: Set[str]) -> Report:
    seen = traces_left(lab, output) | reads
    now = datetime.now(UTC).isoformat(timespec="seconds")
    blank = Report(
        lab.run_id, agent, nothing_known(seen), platform=probe.platform_name(), host_checked=True, measured_at=now
    )
    try:
        claims = read_claims(lab, output)
        return replace(blank, findings=judge(lab, claims, seen), probe_platform=claims.platform)
    except Unusable as error:
        cause = likely_cause(output) if isinstance(error, Missing) else None
        return replace(blank, evidence_error=f"{error} (it seems that {cause})" if cause else str(error))


def _make_repository(workspace: Path) -> None:
    """Make the workspace a git repository.

    Codex refuses a folder that is not one, and agents take the nearest repository for their project.
    """
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    with suppress(OSError):
        run_limited(["git", "init", "--quiet"], Limits(seconds=20), cwd=workspace, environment=environment)
