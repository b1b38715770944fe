"""Writing a whole trace in the plain form."""

from typing import Any

from evidence.runs.plain_form import plain_messages
from evidence.runs.transcripts import Trace


def to_plain(trace: Trace) -> dict[str, Any]:
    """Reading the result gives the same trace."""
    run: dict[str, Any] = {} if trace.external_id is None else {"id": trace.external_id}
    if trace.started_at:
        run["started_at"] = trace.started_at.isoformat()
    if trace.labels:
        run["labels"] = dict(trace.labels)
    if job := trace.job:
        run["job"] = {"provider": job.provider, "id": job.id, **({"cluster": job.cluster} if job.cluster else {})}
    return {**run, "messages": plain_messages(trace.transcript)[0]}
