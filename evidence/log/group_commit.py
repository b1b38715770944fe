"""Group commit: concurrent writers of one log share a transaction, and so a flush of the disk.

A batch is whatever is waiting; nobody waits for one to fill. Each log has its own lane, so on PostgreSQL one lab
never waits for another's. No writer is answered before its batch is durable.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from django.db import Error, InterfaceError, InternalError, OperationalError, connection

from airlock_core.errors import AirlockError
from evidence.log.appending import Appender, RunsQuery, appending, keys_of_runs

MAX_BATCH = 256
MAX_LANES = 16

T = TypeVar("T")
Write = Callable[[Appender], Any]
"""Runs inside the batch's transaction. It may run again if another write in its batch fails.

It may refuse with an AirlockError, but only before it has written anything.
"""


class _Queued(NamedTuple):
    write: Write
    run: str | None
    reads: RunsQuery
    future: Future[Any]


_Batch = list[_Queued]

_lanes = ThreadPoolExecutor(MAX_LANES, thread_name_prefix="log-writer")
_waiting: dict[int, _Batch] = {}
_lock = threading.Lock()


def submit(
    log_id: int, write: Callable[[Appender], T], *, run: str | None = None, reads: RunsQuery = keys_of_runs
) -> Future[T]:
    """Queue a write for the log's next batch, and return its future.

    If it names the `run` that it writes for, the batch makes the query in `reads` once for all writes, at its start.
    """
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()  # a caller that goes away does not take its write back
    with _lock:
        if log_id not in _waiting:
            _waiting[log_id] = []
            _lanes.submit(_drain, log_id)
        _waiting[log_id].append(_Queued(write, run, reads, future))
    return future


async def commit(
    log_id: int, write: Callable[[Appender], T], *, run: str | None = None, reads: RunsQuery = keys_of_runs
) -> T:
    return await asyncio.wrap_future(submit(log_id, write, run=run, reads=reads))


def _drain(log_id: int) -> None:
    while True:
        with _lock:
            batch = _waiting[log_id][:MAX_BATCH]
            del _waiting[log_id][:MAX_BATCH]
            if not batch:
                del _waiting[log_id]
                return
        _commit_batch(log_id, batch)
        if len(_waiting) > MAX_LANES:  # other logs wait for a thread, so take turns
            _lanes.submit(_drain, log_id)
            return


def _commit_batch(log_id: int, batch: _Batch, *, reconnected: bool = False) -> None:
    outcomes: list[tuple[Any, AirlockError | None]] = []
    begun = committing = False
    try:
        for_runs = [item for item in batch if item.run]
        with appending(log_id, {str(item.run) for item in for_runs}, {item.reads for item in for_runs}) as log:
            begun = True
            outcomes = [_attempt(item.write, log) for item in batch]
            log.flush(last=True)
            committing = True
    except BaseException as error:
        unusable = isinstance(error, OperationalError | InterfaceError | InternalError)
        if unusable:
            with suppress(Error):
                connection.close()
        if unusable and not begun and not reconnected:
            _commit_batch(log_id, batch, reconnected=True)
        elif unusable or committing or len(batch) == 1:
            for *_, future in batch:
                future.set_exception(error)
        else:
            for item in batch:
                _commit_batch(log_id, [item])
        return
    for (*_, future), (value, refusal) in zip(batch, outcomes, strict=True):
        if refusal:
            future.set_exception(refusal)
        else:
            future.set_result(value)


def _attempt(write: Write, log: Appender) -> tuple[Any, AirlockError | None]:
    size = log.size
    try:
        return write(log), None
    except AirlockError as refusal:
        if log.size != size:
            raise
        return None, refusal
