"""Alarms: raised once while their cause lasts, and cleared when it ends."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from airlock_core.http.webhooks import announce
from airlock_core.models import Alarm
from airlock_core.operations.logging import log


def _active(organisation_id: int | None, kind: str, subject: str) -> QuerySet[Alarm]:
    return Alarm.objects.filter(organisation=organisation_id, kind=kind, subject=subject, cleared_at=None)


@transaction.atomic
def raise_alarm(organisation_id: int | None, kind: str, subject: str, detail: str) -> None:
    active = _active(organisation_id, kind, subject)
    if active.update(detail=detail):
        return
    Alarm.objects.create(organisation_id=organisation_id, kind=kind, subject=subject, detail=detail)
    log.error("alarm", kind=kind, subject=subject, detail=detail)
    if organisation_id:
        announce(organisation_id, "alarm.raised", {"kind": kind, "subject": subject, "detail": detail})


def clear_alarm(organisation_id: int | None, kind: str, subject: str) -> None:
    active = _active(organisation_id, kind, subject)
    if active.exists():
        active.update(cleared_at=timezone.now())
