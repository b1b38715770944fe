"""One call, from request to answer. Nothing leaves before its entry is durable, and no transaction spans a forward."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.db import close_old_connections

from airlock_core.api.problems import DATABASE_FAULTS
from airlock_core.errors import NotFound, Unavailable
from broker.admission import CallRequest, admit_call, collect
from broker.call_records import Answer, Cleared, record_outcome
from broker.models import Call, CallState
from broker.tokens import Identity
from evidence.group_commit import commit

MAX_WAIT_SECONDS = 300
_RECORDING_PAUSES = (0.2, 1, 3, 6)

T = TypeVar("T")
_readers = ThreadPoolExecutor(4, thread_name_prefix="call-reader")
_under_way: set[asyncio.Task[Answer]] = set()


async def place_call(request: CallRequest, *, wait: float = 0) -> Answer:
    """With `wait`, a held call is given that many seconds to be approved."""
    # An agent that hangs up must not leave its call half done.
    task = asyncio.create_task(_make(request))
    _under_way.add(task)
    task.add_done_callback(_under_way.discard)
    answer = await asyncio.shield(task)
    if answer.state == CallState.FORWARDING or (answer.state == CallState.HELD and wait):
        return await follow_call(request.identity, answer.id, wait=wait, until_forwarded=True)
    return answer


async def _make(request: CallRequest) -> Answer:
    log_id, request_print = request.identity.log_id, request.print()
    admitted = await commit(log_id, lambda log: admit_call(log, request, request_print), run=request.identity.run)
    return await carry_out(log_id, admitted) if isinstance(admitted, Cleared) else admitted


async def carry_out(log_id: int, call: Cleared) -> Answer:
    """A result that cannot be logged is not given to the agent."""
    outcome = await call.forward()
    recording = False
    for pause in _RECORDING_PAUSES:
        try:
            if recording and await read(lambda: Call.objects.filter(pk=call.id, state=outcome.state).exists()):
                return await commit(log_id, lambda log: collect(log, call.id))
            recording = True
            return await commit(log_id, lambda log: record_outcome(log, call, outcome), run=call.standing.run)
        except DATABASE_FAULTS:
            await asyncio.sleep(pause)
    raise Unavailable(
        f"Call {call.id} was sent, but its result could not be logged, so it is withheld.", code="result-not-logged"
    )


async def follow_call(identity: Identity, call_id: str, *, wait: float, until_forwarded: bool = False) -> Answer:
    own = Call.objects.filter(pk=call_id, run_id=identity.run)
    started, pause = time.monotonic(), 0.02
    while True:
        state = await read(lambda: own.values_list("state", flat=True).first())
        if state is None:
            raise NotFound("This run has no such call.")
        patience = (
            MAX_WAIT_SECONDS if state == CallState.FORWARDING and until_forwarded else min(wait, MAX_WAIT_SECONDS)
        )
        if state not in (CallState.HELD, CallState.FORWARDING) or time.monotonic() - started >= patience:
            return await commit(identity.log_id, lambda log: collect(log, call_id))
        await asyncio.sleep(pause := min(pause * 1.5, 0.5))


async def read(query: Callable[[], T]) -> T:
    """Use the database from the event loop, outside the log's writer."""

    def on_a_sound_connection() -> T:
        close_old_connections()
        return query()

    return await asyncio.get_running_loop().run_in_executor(_readers, on_a_sound_connection)
