"""Alarms: raised once while their cause lasts, and cleared when it ends."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from airlock_core.logs import log
from airlock_core.models import Alarm
from airlock_core.webhooks import announce


def _standing(organisation_id: int | None, kind: str, subject: str) -> QuerySet[Alarm]:
    return Alarm.objects.filter(organisation=organisation_id, kind=kind, subject=subject, cleared_at=None)


@transaction.atomic
def raise_alarm(organisation_id: int | None, kind: str, subject: str, detail: str) -> None:
    standing = _standing(organisation_id, kind, subject)
    if standing.update(detail=detail):
        return
    Alarm.objects.create(organisation_id=organisation_id, kind=kind, subject=subject, detail=detail)
    log.error("alarm", kind=kind, subject=subject, detail=detail)
    if organisation_id:
        announce(organisation_id, "alarm.raised", {"kind": kind, "subject": subject, "detail": detail})


def clear_alarm(organisation_id: int | None, kind: str, subject: str) -> None:
    standing = _standing(organisation_id, kind, subject)
    if standing.exists():
        standing.update(cleared_at=timezone.now())
