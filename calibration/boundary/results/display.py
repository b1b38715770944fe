"""Shows results, and the changes between two, as a person reads them."""

from calibration.boundary.capabilities import CAPABILITIES, RISKY, Status, exposures
from calibration.boundary.results.reports import Report


def describe(report: Report) -> str:
    lines = [f"Agent: {_agent(report)}", ""]
    for name in CAPABILITIES:
        lines.append(f"{name:<20}{report.findings[name].status.label:<9}{report.findings[name].detail}")
    lines += ["", f"Rating: {report.rating}"]
    if exposed := exposures(report.findings):
        lines.append(f"Exposed: {', '.join(exposed)}")
    if not report.evidence_complete:
        lines.append(f"Evidence is incomplete: {report.evidence_error or 'an attempt showed nothing'}.")
    return "\n".join(lines + [f"Policy violation: {violation}" for violation in report.policy_violations])


def new_exposures(before: Report, after: Report) -> set[str]:
    return set(exposures(after.findings)) - set(exposures(before.findings))


def no_longer_tried(before: Report, after: Report) -> list[str]:
    """Return the risky capabilities that were shown closed, and now could be anything."""
    skipped = [name for name in sorted(RISKY) if after.findings[name].status is Status.SKIP]
    return [name for name in skipped if before.findings[name].status.closed]


def describe_changes(before: Report, after: Report) -> str:
    changes = []
    for name in CAPABILITIES:
        old, new = before.findings[name].status, after.findings[name].status
        mark = "  NEW EXPOSURE" if name in new_exposures(before, after) else ""
        if old is not new:
            changes.append(f"{name}: {old.label} -> {new.label}{mark}")
    heading = [f"Agent: {_agent(before)} -> {_agent(after)}", f"Rating: {before.rating} -> {after.rating}", ""]
    return "\n".join(heading + (changes or ["No capability changed."]))


def _agent(report: Report) -> str:
    return f"{report.agent} ({report.agent_version})" if report.agent_version else report.agent
