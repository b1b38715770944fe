from airlock_core.operations.task_queue import background, enqueue
from evidence.log.changes import ChangedLogs
from evidence.models import Log
from evidence.runs.rows import LIVE

_changed = ChangedLogs()


@background("bulk")
def scan_log(log_id: int) -> None:
    from taxonomy.scans.scanning import catch_up, current_monitor

    catch_up(current_monitor(log_id), wait=False)


@background("quick", every=1)
def sweep_scans() -> None:
    _changed.visit(_is_scanned)


def _is_scanned(log: Log) -> bool:
    """Tell whether the log's runs are all scanned, and ask for a scan if they are not."""
    from taxonomy.scans.scanning import backlog, current_monitor, due_again

    if not log.runs.exclude(state=LIVE).exists():
        return True
    monitor = current_monitor(log.pk)
    if waiting := backlog(monitor) or due_again(monitor).exists():
        enqueue(scan_log.name, log.pk)
    return not waiting
