"""Signed webhooks, in the Standard Webhooks form. They carry ids, never arguments or results."""

import asyncio
import base64
import hmac
import json
import secrets
import time
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from airlock_core import clock
from airlock_core.crypto.sealing import seal, unseal
from airlock_core.errors import Conflict, Unreachable
from airlock_core.http import outbound
from airlock_core.models import Delivery, Organisation, Webhook

MAX_WEBHOOKS = 20
_AT_ONCE = 200
_RETRY_SECONDS = (5, 60, 600, 3600, 6 * 3600)


def add_webhook(organisation: Organisation, *, url: str) -> tuple[Webhook, str]:
    """The webhook, and its signing secret, which cannot be had again."""
    outbound.check_url(url)
    if organisation.webhooks.count() >= MAX_WEBHOOKS:
        raise Conflict(f"An organisation may have at most {MAX_WEBHOOKS} webhooks.", code="too-many")
    secret = secrets.token_bytes(32)
    webhook = Webhook.objects.create(organisation=organisation, url=url, sealed_secret=seal(secret, "webhook"))
    return webhook, f"whsec_{base64.b64encode(secret).decode()}"


def announce(organisation_id: int, event: str, data: Mapping[str, Any]) -> None:
    """Queue an event in the current transaction, so that it is sent if and only if that commits."""
    body = json.dumps({"type": event, "timestamp": clock.rfc3339(clock.now()), "data": data})
    webhooks = Webhook.objects.filter(organisation_id=organisation_id)
    Delivery.objects.bulk_create(Delivery(webhook=webhook, body=body, due_at=timezone.now()) for webhook in webhooks)


def due_deliveries() -> QuerySet[Delivery]:
    return Delivery.objects.filter(due_at__lte=timezone.now())


def deliver_due(organisation_id: int) -> None:
    """At least once: a receiver tells repeats apart by `webhook-id`."""
    own = due_deliveries().filter(webhook__organisation=organisation_id)
    due = list(own.select_related("webhook").order_by("due_at")[:_AT_ONCE])

    async def send_all() -> list[str]:
        return await asyncio.gather(*map(_send, due))

    for delivery, error in zip(due, outbound.run(send_all()) if due else [], strict=True):
        row = Delivery.objects.filter(pk=delivery.pk)
        if not error:
            row.delete()
            continue
        waits = _RETRY_SECONDS[delivery.attempts :]
        due_at = timezone.now() + timedelta(seconds=waits[0]) if waits else None
        row.update(attempts=delivery.attempts + 1, due_at=due_at, last_error=error)


async def _send(delivery: Delivery) -> str:
    sent_at = str(int(time.time()))
    secret = unseal(delivery.webhook.sealed_secret, "webhook")
    signature = hmac.digest(secret, f"{delivery.id}.{sent_at}.{delivery.body}".encode(), "sha256")
    headers = {
        "Content-Type": "application/json",
        "webhook-id": delivery.id,
        "webhook-timestamp": sent_at,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    try:
        reply = await outbound.fetch("POST", delivery.webhook.url, headers=headers, body=delivery.body.encode())
    except Unreachable as error:
        return error.detail
    return "" if reply.status < 300 else f"It answered HTTP {reply.status}."
