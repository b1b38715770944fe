"""What probes and Prometheus ask."""

import hmac
from collections.abc import Callable, Iterable, Iterator

from django.conf import settings
from django.db import DatabaseError
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, JsonResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from airlock_core import clock
from airlock_core.api.problems import problem_response
from airlock_core.errors import Unauthenticated, Unavailable
from airlock_core.models import Alarm, Installation

ALARM_KINDS = ("log-check-failed", "witness-refused", "sensitivity-fell", "tool-changed")

_gauges: list[tuple[str, str, Callable[[], float]]] = []


def gauge(name: str, meaning: str) -> Callable[[Callable[[], float]], Callable[[], float]]:
    """Register a figure read from the database, so that every node gives the same. None names a tenant."""

    def register(read: Callable[[], float]) -> Callable[[], float]:
        _gauges.append((name, meaning, read))
        return read

    return register


@gauge("airlock_worker_silence_seconds", "Since a worker last did what the scheduler asked.")
def worker_silence() -> float:
    return (clock.now() - (Installation.objects.values_list("worker_seen_at", flat=True).first() or 0)) / 1000


class _Figures(Collector):
    def collect(self) -> Iterator[Metric]:
        for name, meaning, read in _gauges:
            yield GaugeMetricFamily(name, meaning, value=read())
        counted: Iterable[tuple[str, int]] = (
            Alarm.objects.filter(cleared_at=None).values_list("kind").annotate(Count("id"))
        )
        alarms = GaugeMetricFamily("airlock_alarms", "Alarms that stand.", labels=["kind"])
        for kind, count in {**dict.fromkeys(ALARM_KINDS, 0), **dict(counted)}.items():
            alarms.add_metric([kind], count)
        yield alarms


def alive(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"ok": True})


def ready(request: HttpRequest) -> HttpResponse:
    try:
        Installation.objects.exists()
    except DatabaseError:
        return problem_response(Unavailable("The database does not answer.", code="database-unavailable"))
    return JsonResponse({"ok": True})


def metrics(request: HttpRequest) -> HttpResponse:
    token, given = settings.AIRLOCK_METRICS_TOKEN, request.headers.get("Authorization", "")
    if token and not hmac.compare_digest(given.encode(), f"Bearer {token}".encode()):
        return problem_response(Unauthenticated("Send AIRLOCK_METRICS_TOKEN as a bearer token."))
    registry = CollectorRegistry()
    registry.register(_Figures())
    ProcessCollector(registry=registry)
    return HttpResponse(generate_latest(registry), CONTENT_TYPE_LATEST)
