from airlock_core.work import background, hint
from evidence.models import Log, Run
from evidence.run_rows import LIVE


@background("bulk")
def scan_log(log_id: int) -> None:
    from taxonomy.scanning import catch_up, current_monitor

    catch_up(current_monitor(log_id), wait=False)


@background("quick", every=1)
def sweep_scans() -> None:
    from taxonomy.scanning import backlog, current_monitor, due_again

    for log_id in Log.objects.exclude(lab=None).values_list("pk", flat=True):
        if Run.objects.filter(log_id=log_id).exclude(state=LIVE).exists():
            monitor = current_monitor(log_id)
            if backlog(monitor) or due_again(monitor).exists():
                hint(scan_log.name, log_id)
