"""Audits whose pinned monitor can no longer run here, and the alarm that says so."""

from airlock_core.models import Alarm
from airlock_core.operations.alarms import clear_alarm, raise_alarm
from audit.models import Audit
from taxonomy.scans.scanning import why_it_cannot_run

ALARM = "monitor-cannot-run"


def monitor_problem(audit: Audit) -> str | None:
    """Say why the audit's monitor cannot run and what follows from that, or return None if it can."""
    if not (reason := why_it_cannot_run(audit.monitor)):
        return None
    return f"{reason} Until then, each run that it has not scanned counts as flagged, and each such canary as missed."


def update_alarms(open_audits: list[Audit]) -> None:
    """Keep one alarm standing for each open audit whose monitor cannot run, and for no other."""
    problems = {audit: problem for audit in open_audits if (problem := monitor_problem(audit))}
    standing = dict(Alarm.objects.filter(kind=ALARM, cleared_at=None).values_list("subject", "organisation"))
    for audit, problem in problems.items():
        if standing.pop(audit.id, None) is None:
            raise_alarm(audit.log.lab_id, ALARM, audit.id, f"The monitor of audit {audit.id} cannot run. {problem}")
    for audit_id, lab_id in standing.items():
        clear_alarm(lab_id, ALARM, audit_id)
