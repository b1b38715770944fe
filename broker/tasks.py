"""Imports are inside the tasks: they bring in the MCP SDK, which every command on the server would otherwise load."""

from django.conf import settings

from airlock_core import clock
from airlock_core.work import background, hint
from broker.models import ServerKind, ToolServer


@background("quick", every=2)
def close_overdue() -> None:
    from broker import call_records, holds, runs

    holds.expire_overdue_holds()
    call_records.close_lost_calls()
    runs.expire_abandoned()


@background("quick")
def rediscover_server(server_id: str) -> None:
    from broker.registry import rediscover

    if server := ToolServer.objects.filter(pk=server_id).first():
        rediscover(server)


@background("quick", every=min(10, settings.AIRLOCK_REDISCOVER_SECONDS))
def sweep_servers() -> None:
    stale = ToolServer.objects.filter(checked_at__lt=clock.now() - settings.AIRLOCK_REDISCOVER_SECONDS * 1000)
    for server_id in stale.exclude(kind=ServerKind.HTTP).values_list("pk", flat=True):
        hint(rediscover_server.name, server_id)
