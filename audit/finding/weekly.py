"""The webhook `summary.weekly`, sent once for each UTC week that ends on a Sunday night."""

from django.db import transaction

from airlock_core import clock
from airlock_core.http.webhooks import announce
from audit.api.finding import SummaryAnswer
from audit.finding.summaries import WEEK, summarise
from audit.models import IndexProgress
from evidence.models import Log

_FIRST_MONDAY = 4 * clock.DAY


def send_summaries() -> None:
    """Summarise the last whole week for each lab that had a webhook before it ended. Missed weeks are not made up."""
    until = (clock.now() - _FIRST_MONDAY) // WEEK * WEEK + _FIRST_MONDAY
    sent = IndexProgress.objects.filter(summarised_through__gte=until).values("log")
    for log in (
        Log.objects.filter(lab__webhooks__created_at__lt=clock.to_datetime(until)).exclude(pk__in=sent).distinct()
    ):
        summary = dict(SummaryAnswer(summarise(log.pk, until - WEEK, until)).data)
        for group in summary["groups"]:
            del group["reason"]  # it can quote a run, and a webhook carries only ids and counts
        with transaction.atomic():
            if IndexProgress.objects.filter(log=log, summarised_through__lt=until).update(summarised_through=until):
                announce(log.lab_id or 0, "summary.weekly", summary)
