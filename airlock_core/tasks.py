from datetime import timedelta

from django.utils import timezone

from airlock_core import clock
from airlock_core.http.webhooks import deliver_due, due_deliveries
from airlock_core.models import Blob, Installation, RememberedAnswer
from airlock_core.operations.task_queue import background, enqueue_each


@background("quick")
def deliver_webhooks(organisation_id: int) -> None:
    deliver_due(organisation_id)


@background("quick", every=1)
def sweep_webhooks() -> None:
    enqueue_each(deliver_webhooks.name, due_deliveries(), "webhook__organisation")


@background("quick", every=5)
def show_life() -> None:
    Installation.objects.update(worker_seen_at=clock.now())


@background("bulk", every=3600)
def discard_leftovers() -> None:
    yesterday = timezone.now() - timedelta(days=1)
    RememberedAnswer.objects.filter(created_at__lt=yesterday).delete()
    Blob.objects.filter(kept=False, created_at__lt=yesterday).delete()
