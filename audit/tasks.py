import random

from airlock_core.operations.task_queue import background, enqueue, enqueue_each
from audit.models import Audit, Report
from evidence.log.changes import ChangedLogs
from evidence.models import Log

_MOST_HELPERS, _HELPERS_ASKED = 64, 4
_changed = ChangedLogs()


@background("audits")
def advance_audit(audit_id: str) -> None:
    from audit.lifecycle.audits import advance

    advance(Audit.objects.get(pk=audit_id))


@background("audits")
def build_reports(audit_id: str) -> None:
    from audit.reports.issuing import build_waiting

    build_waiting(audit_id)


@background("audits")
def help_with_report(report_id: int, turn: int) -> None:
    """Help to build a report. Only one task runs for the same arguments, so `turn` lets many workers help."""
    from audit.reports.issuing import help_to_build

    help_to_build(report_id)


@background("quick", every=600)
def sweep_report_pieces() -> None:
    from audit.reports.sharing_work import drop_needless_pieces

    drop_needless_pieces()


@background("audits")
def finish_draw(audit_id: str) -> None:
    from audit.spot_checks.drawing import list_items, unlisted

    for check in unlisted().filter(audit=audit_id):
        list_items(check)


@background("quick", every=60)
def sweep_draws() -> None:
    from audit.spot_checks.drawing import unlisted

    enqueue_each(finish_draw.name, unlisted(), "audit")


@background("quick", every=1)
def sweep_audits() -> None:
    from audit.lifecycle.stalls import update_alarms

    for audit_id in set(Report.objects.filter(bundle=None, error="").values_list("audit", flat=True)):
        from audit.reports.issuing import large_unbuilt

        enqueue(build_reports.name, audit_id)
        for report_id in large_unbuilt().filter(audit=audit_id).values_list("pk", flat=True):
            for turn in random.sample(range(_MOST_HELPERS), _HELPERS_ASKED):
                enqueue(help_with_report.name, report_id, turn)
    open_audits = list(Audit.objects.filter(is_open=True).select_related("monitor"))
    update_alarms(open_audits)
    for audit in open_audits:
        from audit.lifecycle.audits import has_work

        if has_work(audit):
            enqueue(advance_audit.name, audit.id)


@background("bulk")
def index_log(log_id: int) -> None:
    from audit.finding.indexing import catch_up

    catch_up(log_id)


@background("quick", every=10)
def sweep_indexes() -> None:
    from audit.finding.indexing import Severities, is_behind

    def is_indexed(log: Log) -> bool:
        if waiting := bool(log.lab_id) and is_behind(log.pk, Severities()):
            enqueue(index_log.name, log.pk)
        return not waiting

    _changed.visit(is_indexed)


@background("bulk", every=600)
def send_weekly_summaries() -> None:
    from audit.finding.weekly import send_summaries

    send_summaries()
