"""A token bucket for each tenant, in each web process, so that one tenant cannot starve another."""

import threading
import time

from django.conf import settings

from airlock_core.errors import AirlockError

BURST_SECONDS = 2

_buckets: dict[int, tuple[float, float]] = {}
_lock = threading.Lock()


class RateLimited(AirlockError):
    code = "rate-limited"
    status = 429
    retry_after = 1


def admit_request(organisation_id: int) -> None:
    rate = settings.AIRLOCK_RATE_LIMIT
    with _lock:
        now = time.monotonic()
        tokens, then = _buckets.get(organisation_id, (rate * BURST_SECONDS, now))
        tokens = min(rate * BURST_SECONDS, tokens + (now - then) * rate)
        _buckets[organisation_id] = (tokens - 1 if tokens >= 1 else tokens, now)
    if tokens < 1:
        raise RateLimited(f"Your organisation is over its limit of {rate} requests a second. Try again shortly.")
