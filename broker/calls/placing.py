"""Takes one call from request to answer.

Nothing leaves before its entry is durable, and no transaction spans a forward.
"""

import asyncio
import time

from airlock_core.api.problems import DATABASE_FAULTS
from airlock_core.db.threads import in_thread as read
from airlock_core.errors import NotFound, Unavailable
from broker.budgets.rows import grants_of_runs
from broker.calls.admission import CallRequest, admit_call, collect
from broker.calls.records import Answer, Cleared, record_outcome
from broker.models import Call, CallState
from broker.runs.tokens import Identity
from broker.upstreams.forwarding import Outcome
from evidence.log.group_commit import commit

MAX_WAIT_SECONDS = 300
_RECORDING_PAUSES = (0.2, 1, 3, 6)

_under_way: set[asyncio.Task[Answer]] = set()


async def place_call(request: CallRequest, *, wait: float = 0) -> Answer:
    """Decide on a call and, if it is allowed, make it. A held call is given `wait` seconds to be approved."""
    # An agent that hangs up must not leave its call half done.
    task = asyncio.create_task(_place(request))
    _under_way.add(task)
    task.add_done_callback(_under_way.discard)
    answer = await asyncio.shield(task)

    # 5. If the call is held, or an earlier request is making it, wait for its outcome.
    if answer.state == CallState.FORWARDING or (answer.state == CallState.HELD and wait):
        return await follow_call(request.identity, answer.id, wait=wait, until_forwarded=True)
    return answer


async def _place(request: CallRequest) -> Answer:
    log_id, fingerprint = request.identity.log_id, request.fingerprint()

    # 1. Decide on the call, reserve its budget and log it, in one transaction.
    admitted = await commit(
        log_id, lambda log: admit_call(log, request, fingerprint), run=request.identity.run, reads=grants_of_runs
    )

    # 2. A call that is denied, held or repeated goes no further.
    if not isinstance(admitted, Cleared):
        return admitted

    # 3. Forward it, with no transaction open.
    outcome = await admitted.forward(request.on_progress)

    # 4. Log its result, and only then answer.
    return await _record_durably(log_id, admitted, outcome)


async def carry_out(log_id: int, call: Cleared) -> Answer:
    """Forward a call that was admitted, and log its result."""
    return await _record_durably(log_id, call, await call.forward())


async def _record_durably(log_id: int, call: Cleared, outcome: Outcome) -> Answer:
    """Log a result, trying again while the database fails. One that cannot be logged is not given to the agent."""

    def is_recorded() -> bool:
        return Call.objects.filter(pk=call.id, state=outcome.state).exists()

    for attempt, pause in enumerate(_RECORDING_PAUSES):
        try:
            if attempt > 0 and await read(is_recorded):  # the commit succeeded, but its answer was lost
                return await commit(log_id, lambda log: collect(log, call.id))
            return await commit(log_id, lambda log: record_outcome(log, call, outcome), run=call.status.run)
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
