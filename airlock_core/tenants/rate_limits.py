"""A token bucket for each tenant, in each web process, so that one tenant cannot starve another."""

import threading
import time

from django.conf import settings

from airlock_core.errors import TooOften

BURST_SECONDS = 2

_buckets: dict[int, tuple[float, float]] = {}
_lock = threading.Lock()


def admit_request(organisation_id: int) -> None:
    rate = settings.AIRLOCK_RATE_LIMIT
    with _lock:
        now = time.monotonic()
        tokens, then = _buckets.get(organisation_id, (rate * BURST_SECONDS, now))
        tokens = min(rate * BURST_SECONDS, tokens + (now - then) * rate)
        _buckets[organisation_id] = (tokens - 1 if tokens >= 1 else tokens, now)
    if tokens < 1:
        raise TooOften(f"Your organisation is over its limit of {rate} requests a second. Try again shortly.")
