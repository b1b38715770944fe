"""Keeps each run's session on a stateful MCP server in the database, so that its next call may land on any process."""

import json

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, QuerySet

from airlock_core.crypto.sealing import seal, unseal
from broker.models import Call, CallState, ToolSession
from evidence.runs.rows import LIVE

Session = dict[str, str]
"""The headers that a handshake agreed on."""

SESSION_ID = "Mcp-Session-Id"
_CONTEXT = "session"


def headers_of(row: ToolSession) -> Session:
    return json.loads(unseal(row.sealed_headers, _CONTEXT))


def find_session(server_id: str, run: str) -> Session | None:
    row = ToolSession.objects.filter(server_id=server_id, run_id=run).first()
    return headers_of(row) if row else None


def keep_session(server_id: str, run: str, opened: Session, lost: Session | None) -> Session:
    """Store a run's new session, in place of the one that its server lost, and return the session that the run has now.

    Of several calls that open one at the same time, the first to store it wins, and all get that one.
    """
    rows = ToolSession.objects.filter(server_id=server_id, run_id=run)
    if (row := rows.first()) and headers_of(row) == lost:
        rows.filter(pk=row.pk).delete()
    try:
        with transaction.atomic():
            rows.create(server_id=server_id, run_id=run, sealed_headers=seal(json.dumps(opened).encode(), _CONTEXT))
    except IntegrityError:
        return find_session(server_id, run) or opened
    return opened


def ended_sessions() -> QuerySet[ToolSession]:
    """Return the sessions of the runs that have ended and have no call under way."""
    under_way = Call.objects.filter(due__isnull=False, state=CallState.FORWARDING, run_id=OuterRef("run_id"))
    return ToolSession.objects.filter(~Exists(under_way)).exclude(run__state=LIVE)
