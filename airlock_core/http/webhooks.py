"""Signed webhooks, in the Standard Webhooks form. They carry ids, never arguments or results."""

import asyncio
import base64
import hmac
import json
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from http import HTTPStatus
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.http import parse_http_date_safe

from airlock_core import clock
from airlock_core.crypto.sealing import seal, unseal
from airlock_core.errors import Conflict, Unreachable
from airlock_core.http import outbound
from airlock_core.models import Delivery, Organisation, Webhook

MAX_WEBHOOKS = 20
_AT_ONCE = 200
_RETRY_SECONDS = (5, 60, 600, 3600, 6 * 3600)
_LONGEST_ASKED_WAIT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class _Failure:
    detail: str
    is_gone: bool = False
    asked_wait_seconds: float = 0


def add_webhook(organisation: Organisation, *, url: str) -> tuple[Webhook, str]:
    """Add a webhook, and return it with its signing secret, which cannot be retrieved again."""
    outbound.check_url(url)
    if organisation.webhooks.count() >= MAX_WEBHOOKS:
        raise Conflict(f"An organisation may have at most {MAX_WEBHOOKS} webhooks.", code="too-many")
    secret = secrets.token_bytes(32)
    webhook = Webhook.objects.create(organisation=organisation, url=url, sealed_secret=seal(secret, "webhook"))
    return webhook, f"whsec_{base64.b64encode(secret).decode()}"


def announce(organisation_id: int, event: str, data: Mapping[str, Any]) -> None:
    """Queue an event in the current transaction, so that it is sent if and only if that commits."""
    body = json.dumps({"type": event, "timestamp": clock.rfc3339(clock.now()), "data": data})
    webhooks = Webhook.objects.filter(organisation_id=organisation_id, gone_at=None)
    Delivery.objects.bulk_create(Delivery(webhook=webhook, body=body, due_at=timezone.now()) for webhook in webhooks)


def due_deliveries() -> QuerySet[Delivery]:
    return Delivery.objects.filter(due_at__lte=timezone.now(), webhook__gone_at=None)


def deliver_due(organisation_id: int) -> None:
    """Send the deliveries that are due. Each is sent at least once, and a receiver tells repeats by `webhook-id`."""
    own = due_deliveries().filter(webhook__organisation=organisation_id)
    due = list(own.select_related("webhook").order_by("due_at")[:_AT_ONCE])

    async def send_all() -> list[_Failure | None]:
        return await asyncio.gather(*map(_send, due))

    for delivery, failure in zip(due, outbound.run(send_all()) if due else [], strict=True):
        if failure:
            _record(delivery, failure)
        else:
            Delivery.objects.filter(pk=delivery.pk).delete()


def _record(delivery: Delivery, failure: _Failure) -> None:
    now, waits = timezone.now(), _RETRY_SECONDS[delivery.attempts :]
    Delivery.objects.filter(pk=delivery.pk).update(
        attempts=delivery.attempts + 1,
        due_at=now + timedelta(seconds=waits[0]) if waits else None,
        last_error=failure.detail,
    )
    waiting = Delivery.objects.filter(webhook=delivery.webhook)
    if failure.is_gone:
        Webhook.objects.filter(pk=delivery.webhook_id).update(gone_at=now)
        waiting.update(due_at=None)
    elif failure.asked_wait_seconds:
        not_before = now + timedelta(seconds=failure.asked_wait_seconds)
        waiting.filter(due_at__lt=not_before).update(due_at=not_before)


def _asked_wait_seconds(retry_after: str) -> float:
    """Return how many seconds a receiver asked to wait.

    `Retry-After` is a number of seconds or a date. Anything else asks for no wait.
    """
    if retry_after.isdecimal():
        return float(retry_after)
    date = parse_http_date_safe(retry_after)
    return max(date - time.time(), 0) if date else 0


async def _send(delivery: Delivery) -> _Failure | None:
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
        return _Failure(error.detail)
    if reply.status < HTTPStatus.MULTIPLE_CHOICES:
        return None
    return _Failure(
        f"It answered HTTP {reply.status}.",
        is_gone=reply.status == HTTPStatus.GONE,
        asked_wait_seconds=min(_asked_wait_seconds(reply.retry_after), _LONGEST_ASKED_WAIT_SECONDS),
    )
