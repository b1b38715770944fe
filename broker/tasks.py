"""Defines the broker's tasks.

Imports are inside the tasks: they bring in the MCP SDK, which every command on the server would otherwise load.
"""

from django.conf import settings
from django.db.models import Q, QuerySet

from airlock_core import clock
from airlock_core.operations.task_queue import background, enqueue_each
from broker.models import ServerKind, ToolServer
from broker.upstreams.sessions import ended_sessions


@background("quick", every=2)
def close_overdue() -> None:
    from broker.calls import holds, records
    from broker.model_calls import leases
    from broker.runs import lifecycle

    holds.expire_overdue_holds()
    records.close_lost_calls()
    leases.close_lost_model_calls()
    lifecycle.expire_abandoned()


def _servers_due() -> QuerySet[ToolServer]:
    stale = Q(checked_at__lt=clock.now() - settings.AIRLOCK_REDISCOVER_SECONDS * clock.SECOND)
    return ToolServer.objects.filter(stale | Q(recheck=True)).exclude(kind=ServerKind.HTTP)


@background("bulk")
def rediscover_servers(log_id: int) -> None:
    """List a lab's servers again, in one thread however many of them hang. Those that a new run may use go first."""
    from broker.tools.registry import rediscover

    due = _servers_due().filter(log_id=log_id).order_by("-recheck", "checked_at")
    for _ in range(due.count()):
        if server := due.first():
            rediscover(server)


@background("quick", every=min(2, settings.AIRLOCK_REDISCOVER_SECONDS))
def sweep_servers() -> None:
    enqueue_each(rediscover_servers.name, _servers_due(), "log_id")


@background("bulk")
def close_sessions(log_id: int) -> None:
    from broker.tools.session_ends import close_ended_sessions

    close_ended_sessions(log_id)


@background("quick", every=2)
def sweep_sessions() -> None:
    enqueue_each(close_sessions.name, ended_sessions(), "server__log_id")
