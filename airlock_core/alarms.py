"""Alarms: raised once while their cause lasts, and cleared when it ends."""

from django.db import transaction
from django.utils import timezone

from airlock_core.logs import log
from airlock_core.models import Alarm
from airlock_core.webhooks import announce


@transaction.atomic
def raise_alarm(organisation_id: int | None, kind: str, subject: str, detail: str) -> None:
    standing = Alarm.objects.filter(organisation_id=organisation_id, kind=kind, subject=subject, cleared_at=None)
    if standing.update(detail=detail):
        return
    Alarm.objects.create(organisation_id=organisation_id, kind=kind, subject=subject, detail=detail)
    log.error("alarm", kind=kind, subject=subject, detail=detail)
    if organisation_id:
        announce(organisation_id, "alarm.raised", {"kind": kind, "subject": subject, "detail": detail})


def clear_alarm(organisation_id: int | None, kind: str, subject: str) -> None:
    standing = Alarm.objects.filter(organisation_id=organisation_id, kind=kind, subject=subject, cleared_at=None)
    if standing.exists():
        standing.update(cleared_at=timezone.now())
