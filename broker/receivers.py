from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver

from airlock_core.health import gauge
from broker.controls import bump_revision
from broker.credentials import CONTEXT
from broker.models import Call, CallState, Controls
from evidence.models import Log
from evidence.rotation import SEALED_COLUMNS
from evidence.tagging import tags_changed

SEALED_COLUMNS.append(("broker.ToolServer", "sealed_credential", CONTEXT))


@receiver(post_save, sender=Log)
def make_controls(instance: Log, created: bool, raw: bool, **_: Any) -> None:
    if created and instance.lab_id and not raw:
        Controls.objects.create(log=instance)


@receiver(tags_changed)
def reload_setup(log_id: int, **_: Any) -> None:
    bump_revision(log_id)


@gauge("airlock_held_calls", "Calls waiting for a person.")
def _held() -> float:
    return Call.objects.filter(due__isnull=False, state=CallState.HELD).count()
