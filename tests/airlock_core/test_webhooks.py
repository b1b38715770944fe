"""What a receiver's answer does to later deliveries. `broker/test_calls.py` checks the signature."""

import time

import pytest
from django.utils import timezone
from django.utils.http import http_date

from airlock_core.http.webhooks import announce, deliver_due
from airlock_core.models import Delivery, Webhook


@pytest.fixture
def notify(world, upstream):
    world.lab.post("/webhooks", {"url": upstream.url})
    lab = Webhook.objects.get().organisation_id

    def once():
        announce(lab, "run.flagged", {})
        deliver_due(lab)

    return once


def seconds_until_due():
    return (Delivery.objects.get().due_at - timezone.now()).total_seconds()


def test_receiver_that_is_gone_is_sent_nothing_more(world, upstream, notify):
    upstream.answer = lambda request: (410, {}, b"")
    notify()
    notify()
    assert (len(upstream.seen), Delivery.objects.get().due_at) == (1, None)
    assert world.lab.get("/webhooks")["results"][0]["gone_at"]


@pytest.mark.parametrize(
    ("retry_after", "seconds"), [("900", 900), ("9" * 400, 86400), ("0", 5), ("-3", 5), ("soon", 5), ("", 5)]
)
def test_receiver_says_when_to_try_again(upstream, notify, retry_after, seconds):
    upstream.answer = lambda request: (429, {"Retry-After": retry_after}, b"")
    notify()
    assert seconds_until_due() == pytest.approx(seconds, abs=60)


def test_retry_after_may_be_a_date(upstream, notify):
    upstream.answer = lambda request: (503, {"Retry-After": http_date(time.time() + 3600)}, b"")
    notify()
    assert seconds_until_due() == pytest.approx(3600, abs=60)
