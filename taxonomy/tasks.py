from airlock_core.operations.task_queue import background, enqueue
from evidence.log.changes import ChangedLogs
from evidence.models import Log
from evidence.runs.rows import LIVE

_changed = ChangedLogs()


@background("bulk")
def scan_log(log_id: int) -> None:
    from taxonomy.scans.scanning import catch_up, current_monitor

    catch_up(current_monitor(log_id), wait=False, as_evidence=False)


@background("bulk")
def help_with_scans(monitor_id: int, turn: int) -> None:
    """Help with a monitor's scans. Only one task runs for the same arguments, so `turn` lets many workers help."""
    from taxonomy.scans.scanning import help_to_catch_up

    help_to_catch_up(monitor_id)


@background("quick", every=1)
def sweep_scans() -> None:
    _changed.visit(_is_scanned)


def _is_scanned(log: Log) -> bool:
    """Tell whether the log's runs are all scanned, and ask for a scan if they are not."""
    from taxonomy.scans.scanning import backlog, current_monitor, due_again, why_it_cannot_run

    if not log.runs.exclude(state=LIVE).exists():
        return True
    monitor = current_monitor(log.pk)
    # A new monitor whose scans were all carried over has no backlog, but its cursor must still move past them.
    is_new = monitor.cursor < 0 and not why_it_cannot_run(monitor)
    if waiting := is_new or backlog(monitor, as_evidence=False) or due_again(monitor).exists():
        enqueue(scan_log.name, log.pk)
    return not waiting
