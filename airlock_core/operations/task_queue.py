"""Background work, on Celery.

The database is the only record. A message is a hint: every task is idempotent, and each package has a sweep
that finds work whose message was lost.
"""

import functools
import ssl
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from celery import Celery
from django.conf import settings
from django.db import close_old_connections, transaction
from django.db.models import QuerySet

from airlock_core.db.locks import exclusively
from airlock_core.operations.logging import log

QUEUES = ("quick", "audits", "bulk")
"""Checkpoints, holds and webhooks; canaries and reports; imports, scans, checks, and asking witnesses and tool servers.

A worker may serve any of them. What can be slow is one task for each tenant, so a tenant takes few threads.
"""

_FIRST_RUN_WITHIN_SECONDS = 120
_PAUSE_SECONDS = 10
"""After a message cannot be sent, none is sent for so long: while the broker hangs, each would hold its request up."""
_silent_until = 0.0

app = Celery("airlock", fixups=[])
app.conf.update(
    task_ignore_result=True,
    task_default_queue=QUEUES[0],
    task_publish_retry=False,
    broker_connection_timeout=1,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    worker_hijack_root_logger=False,
    worker_enable_remote_control=False,
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={},
    task_routes={},
)
if settings.CELERY_BROKER_URL:
    app.conf.broker_url = settings.CELERY_BROKER_URL
    app.conf.broker_transport_options = {"max_retries": 0, "socket_connect_timeout": 1, "socket_timeout": 3}
    if settings.CELERY_BROKER_URL.startswith("rediss://"):
        # Left alone, Celery accepts any certificate. Options in the URL, such as `ssl_ca_certs`, replace these.
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
else:
    _folder = settings.AIRLOCK_HOME / "queue"
    _folder.mkdir(exist_ok=True)
    app.conf.broker_url = "filesystem://localhost"
    app.conf.broker_transport = "airlock_core.operations.folder_transport:Transport"
    app.conf.worker_prefetch_multiplier = 0  # with a limit, a polling transport stalls for seconds when it is reached
    app.conf.broker_transport_options = {
        **dict.fromkeys(("data_folder_in", "data_folder_out", "control_folder"), str(_folder)),
        "polling_interval": 0.05,
    }


def background(queue: str, *, every: float | None = None) -> Callable[[Callable[..., None]], Any]:
    """Make a task, of which one runs at a time for the same arguments.

    With `every`, it runs that many seconds apart.
    """

    def register(function: Callable[..., None]) -> Any:
        name = f"{function.__module__}.{function.__name__}"

        @functools.wraps(function)
        def alone(*arguments: Any) -> None:
            close_old_connections()
            with exclusively(f"{name}{arguments}") as had:
                if had:
                    function(*arguments)

        if every:
            # The scheduler keeps no record, and would wait a whole period after each start.
            last_run = datetime.now(UTC) - timedelta(seconds=max(0, every - _FIRST_RUN_WITHIN_SECONDS))
            timing = {"schedule": every, "last_run_at": last_run, "options": {"expires": max(every, 10)}}
            app.conf.beat_schedule[name] = {"task": name, **timing}
        app.conf.task_routes[name] = {"queue": queue}
        return app.task(name=name, lazy=False)(alone)

    return register


def enqueue(task: str, *arguments: Any) -> None:
    """Ask for the task with this dotted name once the current transaction commits. A sweep covers a failure."""

    def send() -> None:
        global _silent_until
        if time.monotonic() < _silent_until:
            return
        try:
            app.tasks[task].apply_async(arguments, expires=60)
        except Exception as error:
            _silent_until = time.monotonic() + _PAUSE_SECONDS
            log.warning("task not enqueued", task=task, error=type(error).__name__)

    transaction.on_commit(send)


def enqueue_each(task: str, due: QuerySet, column: str) -> None:
    """Enqueue the task once for each distinct value that these rows have in that column."""
    for value in due.values_list(column, flat=True).distinct():
        enqueue(task, value)
