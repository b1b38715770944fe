"""Notices model calls whose process has stopped, so that what they reserved is not lost.

A process renews the lease of each call that it has open. A call whose lease runs out is charged for its prompt alone.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from airlock_core import clock
from airlock_core.api.problems import DATABASE_FAULTS
from airlock_core.errors import TooOften
from broker.model_calls.records import Ending, Said, log_answer, settle
from broker.model_calls.rows import ModelCallRows
from broker.models import ModelCall
from evidence.log.appending import Appender, appending
from evidence.log.group_commit import commit

LEASE = 15 * clock.SECOND
MAX_OPEN_CALLS = 2000
"""One lab may have so many requests to models open in one web process."""
_RENEWED_EVERY = 4

_open: dict[int, set[str]] = defaultdict(set)
_renewing: dict[int, asyncio.Task[None]] = {}


def require_room(log_id: int) -> None:
    if len(_open.get(log_id, ())) >= MAX_OPEN_CALLS:
        raise TooOften(f"Your lab has {MAX_OPEN_CALLS:,} requests to models open. Try again shortly.")


@contextmanager
def leased(log_id: int, call_id: str) -> Iterator[None]:
    _open[log_id].add(call_id)
    if log_id not in _renewing or _renewing[log_id].done():
        _renewing[log_id] = asyncio.create_task(_keep_renewed(log_id))
    try:
        yield
    finally:
        _open[log_id].discard(call_id)


async def _keep_renewed(log_id: int) -> None:
    while _open[log_id]:
        await asyncio.sleep(_RENEWED_EVERY)
        if call_ids := list(_open[log_id]):
            with suppress(*DATABASE_FAULTS):
                await commit(log_id, partial(_renew, call_ids))


def _renew(call_ids: list[str], log: Appender) -> None:
    log.buffer(ModelCallRows).open_calls().filter(pk__in=call_ids).update(due=log.time + LEASE)


def close_lost_model_calls() -> None:
    lost = ModelCall.objects.filter(due__gt=0, due__lt=clock.now())
    for log_id in set(lost.values_list("log_id", flat=True)):
        with appending(log_id) as log:
            for call in lost.filter(log_id=log_id):
                lineage = call.lineage.split()
                used = settle(
                    log, call.id, lineage, call.time, input_tokens=call.input_tokens, output_tokens=0, cost=call.cost
                )
                log_answer(log, lineage[-1], call.id, Ending.UNKNOWN, Said(), {**used, "estimated": 1})
