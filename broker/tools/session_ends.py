"""Closes the sessions that runs had on stateful MCP servers, once those runs have ended."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from airlock_core.errors import Unreachable
from airlock_core.http import outbound
from broker.models import ToolServer, ToolSession
from broker.tools.setups import Upstream, upstream_of
from broker.upstreams.mcp_http import end_session
from broker.upstreams.sessions import Session, ended_sessions, headers_of

_AT_ONCE = 100


def close_ended_sessions(log_id: int) -> None:
    """Tell each server once. One that cannot be reached is left to expire its sessions by itself."""
    for server in ToolServer.objects.filter(log_id=log_id, pk__in=ended_sessions().values("server_id")):
        upstream = upstream_of(server)
        while rows := list(ended_sessions().filter(server=server)[:_AT_ONCE]):
            outbound.run(_end_each(upstream, [headers_of(row) for row in rows]))
            ToolSession.objects.filter(pk__in=[row.pk for row in rows]).delete()


async def _end_each(upstream: Upstream, sessions: Sequence[Session]) -> None:
    async def end(session: Session) -> None:
        with suppress(Unreachable):
            await end_session(upstream, session)

    await asyncio.gather(*map(end, sessions))
