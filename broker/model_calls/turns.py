"""Takes one request to a model from the agent to the provider, and its answer back.

The request is durable before it is forwarded, and the agent gets an answer's calls and its end only once it is logged.
"""

import asyncio
import json
import time
from contextlib import suppress
from functools import partial

import aiohttp
from django.conf import settings
from starlette.requests import Request

from airlock_core.api.problems import DATABASE_FAULTS
from airlock_core.db.threads import in_thread
from airlock_core.errors import AirlockError, BadInput, Forbidden, Unavailable, Unreachable
from airlock_core.http import outbound
from broker.budgets.rows import grants_of_runs
from broker.calls.holds import expire_holds_among
from broker.calls.records import Answer, answer_of
from broker.model_calls import leases, upstream
from broker.model_calls.admission import Admitted, Reserved, admit
from broker.model_calls.answers import AnswerReader, Outcome, local_calls_in, outcome_of, record
from broker.model_calls.protocols.base import Json, Notices
from broker.model_calls.protocols.errors import error_body
from broker.model_calls.records import Ending
from broker.model_calls.replies import Reply
from broker.model_calls.requests import ModelRequest
from broker.model_calls.rows import ModelCallRows
from broker.model_calls.streams import Stream
from broker.models import Call, CallState
from broker.policy.deciding import Effect
from broker.runs.tokens import Identity
from evidence.log.appending import Appender
from evidence.log.group_commit import commit

MAX_STREAM_BYTES = 256 << 20
WAIT_FOR_RESERVATIONS_SECONDS = 30
_NEVER_SENT = ("no-connection", "private-address")


async def open_turn(identity: Identity, provider: str, asked: ModelRequest, reply: Reply) -> "Turn":
    """Check a request, reserve its budget and log it. Where other calls have reserved the budget, wait for them."""
    leases.require_room(identity.log_id)
    admitting = partial(admit, identity=identity, name=provider, request=asked, demand=asked.demand())
    deadline, pause = time.monotonic() + WAIT_FOR_RESERVATIONS_SECONDS, 0.01
    while True:
        try:
            admitted = await commit(identity.log_id, admitting, run=identity.run, reads=grants_of_runs)
        except Reserved:
            reply.watch()
            await asyncio.sleep(pause := min(2 * pause, 0.25))
            if time.monotonic() > deadline or reply.agent_has_gone:
                raise
        else:
            if isinstance(admitted, AirlockError):
                raise admitted
            return Turn(identity, admitted, asked, reply)


class Turn:
    """Handles one model request and its answer.

    It keeps nothing of the request's conversation, so that an open stream takes little memory.
    """

    def __init__(self, identity: Identity, admitted: Admitted, asked: ModelRequest, reply: Reply) -> None:
        self._identity, self._admitted, self._reply = identity, admitted, reply
        self._protocol, self._scrubber = asked.protocol, admitted.provider.scrubber
        conversation = asked.conversation
        self._reader = AnswerReader(asked.protocol, asked.keys, conversation.models_steps, conversation.commands_need)
        self._body = asked.for_provider(admitted.output_limit, admitted.owed)
        self._hides_usage = asked.protocol.is_unasked(asked.body)
        self._started = time.monotonic()
        self._status, self._headers = 200, list[tuple[bytes, bytes]]()
        self._stream: Stream | None = None
        self._whole = b""

    async def take(self, request: Request) -> None:
        try:
            with leases.leased(self._identity.log_id, self._admitted.id):
                # 1. Forward the request. A stream's text goes on to the agent as it comes.
                failure = await self._forward(request)

                # 2. Log the answer, settle its cost, and decide on its calls, in one transaction.
                answer, outcome, failure = self._read_answer(failure)
                decisions = await self._record(outcome)
            if failure:
                raise failure
            if outcome.ending is not Ending.DONE:
                return await self._finish(self._whole)

            # 3. Wait for an operator's word on the calls that are held.
            decisions = await self._wait_for_holds(decisions)

            # 4. Complete the answer, with a notice in place of each call that was denied.
            await self._finish(await self._rest_of(answer, outcome, decisions))
        except AirlockError as error:
            if not self._reply.started:
                raise
            in_json = json.dumps(error_body(self._protocol.kind, error)).encode()
            await self._reply.end(self._stream.error(error) if self._stream else in_json)

    async def _forward(self, request: Request) -> AirlockError | None:
        provider = self._admitted.provider
        seconds = min(settings.AIRLOCK_ANSWER_SECONDS, self._admitted.status.seconds_left)
        try:
            async with upstream.exchange(provider, self._protocol.path, request, self._body, seconds) as response:
                self._status, self._headers = response.status, upstream.returned_headers(provider, response)
                if response.ok and response.content_type == "text/event-stream":
                    await self._pass_stream(response)
                else:
                    self._whole = self._scrubber.clean_bytes(await outbound.read_body(response))
        except AirlockError as error:
            return Unreachable(f"The provider {provider.name} failed. {error.detail}", code=error.code)
        return None

    async def _pass_stream(self, response: aiohttp.ClientResponse) -> None:
        stream = self._stream = Stream(self._protocol, self._scrubber, hides_usage=self._hides_usage)
        reply, size = self._reply, 0
        await reply.start(self._status, [*self._headers, (b"x-accel-buffering", b"no")])
        reply.on_gone = response.close  # The provider then stops writing, and so stops charging.
        reply.watch()
        async for chunk in response.content.iter_any():
            if (size := size + len(chunk)) > MAX_STREAM_BYTES:
                raise Unreachable(f"Its stream is over {MAX_STREAM_BYTES >> 20} MiB.", code="reply-too-large")
            await reply.write(stream.feed(chunk))
            await reply.keep_alive(self._protocol.keep_alive)
            if reply.agent_has_gone:
                return
        await reply.write(stream.close())

    def _read_answer(self, failure: AirlockError | None) -> tuple[Json, Outcome, AirlockError | None]:
        """Give the answer, what is to be logged of it, and the error that the agent gets in its place."""
        if self._status >= 400 or (failure and failure.code in _NEVER_SENT):
            about = {"status": self._status, "error": self._whole[:2000].decode(errors="replace")}
            return {}, Outcome(Ending.FAILED, about={"error": failure.detail} if failure else about), failure
        try:
            answer = (
                self._scrubber.clean(self._stream.assembly.answer()) if self._stream else self._whole_answer(failure)
            )
            if self._stream and self._stream.assembly.failed:
                return answer, outcome_of(self._reader, self._admitted, answer, Ending.CUT), None
            if self._stream and not self._stream.assembly.ended:
                failure = failure or Unreachable("The provider's stream stopped before its end.", code="answer-cut")
            ending = Ending.CUT if failure else Ending.DONE
            return answer, outcome_of(self._reader, self._admitted, answer, ending), failure
        except (BadInput, ValueError, RecursionError) as error:
            why = error.detail if isinstance(error, BadInput) else "It is not a JSON object."
            failure = Unreachable(f"The provider's answer could not be read. {why}", code="bad-reply")
            return {}, outcome_of(self._reader, self._admitted, {}, Ending.CUT), failure

    def _whole_answer(self, failure: AirlockError | None) -> Json:
        if not isinstance(answer := {} if failure else json.loads(self._whole), dict):
            raise ValueError
        return answer

    async def _record(self, outcome: Outcome) -> dict[int, Answer]:
        find = partial(local_calls_in, outcome, self._admitted, self._identity)
        local_calls = await asyncio.to_thread(find) if outcome.reading.calls else {}
        milliseconds = round((time.monotonic() - self._started) * 1000)
        recording = partial(
            record, admitted=self._admitted, outcome=outcome, local_calls=local_calls, milliseconds=milliseconds
        )
        try:
            return await commit(self._identity.log_id, recording, run=self._identity.run, reads=grants_of_runs)
        except DATABASE_FAULTS:
            raise Unavailable("The answer could not be logged, so it is withheld.", code="result-not-logged") from None

    async def _wait_for_holds(self, decisions: dict[int, Answer]) -> dict[int, Answer]:
        """Wait until the held calls are decided.

        An answer that is not streamed is kept alive by white space, which JSON allows before its value.
        """
        reply, pause = self._reply, 0.02
        while held := [answer.id for answer in decisions.values() if answer.state == CallState.HELD]:
            reply.watch()
            if reply.agent_has_gone:
                await commit(self._identity.log_id, partial(expire_holds_among, call_ids=held))
            if not reply.started:
                await reply.start(self._status, self._headers)
            await reply.keep_alive(self._protocol.keep_alive if self._stream else b"\n")
            await asyncio.sleep(pause := min(1.5 * pause, 0.5))
            with suppress(*DATABASE_FAULTS):
                decided = await in_thread(partial(_decided_among, held))
                decisions = {position: decided.get(answer.id, answer) for position, answer in decisions.items()}
        return decisions

    async def _rest_of(self, answer: Json, outcome: Outcome, decisions: dict[int, Answer]) -> bytes:
        calls = outcome.reading.calls
        notices = {
            position: f"[Airlock] The call of {calls[position].tool[:200]} was not made. {decision.detail}"
            for position, decision in decisions.items()
            if decision.decision != Effect.ALLOW
        }
        if not notices:
            return self._stream.rest({}) if self._stream else self._whole
        if not outcome.reading.has_written_calls:
            delivered = self._protocol.without_denied(answer, notices)
        elif self._stream:
            # The command has gone out as text, so only an answer that never completes can keep it from being run.
            raise Forbidden(" ".join(notices.values()).removeprefix("[Airlock] "), code="policy-denied")
        else:
            delivered, texts = answer, iter(["\n".join(notices.values())])
            for holder, key in self._protocol.texts(delivered):
                holder[key] = next(texts, "")
        await commit(self._identity.log_id, partial(self._remember, answer, delivered, notices))
        return self._stream.rest(notices) if self._stream else json.dumps(delivered).encode()

    def _remember(self, answer: Json, delivered: Json, notices: Notices, log: Appender) -> None:
        """Note the answer as the agent gets it, so that its next request is not taken for a rewritten history."""
        rows, run = log.buffer(ModelCallRows), self._identity.run
        rows.remember(run, self._reader.read(delivered).keys)
        if delivered is not answer and (owed := self._protocol.owed(answer, notices)):
            rows.remember(run, [self._reader.keys.of("owed", answer.get("id"))], owed)

    async def _finish(self, rest: bytes) -> None:
        await (self._reply.end(rest) if self._reply.started else self._reply.whole(self._status, self._headers, rest))


def _decided_among(call_ids: list[str]) -> dict[str, Answer]:
    return {call.id: answer_of(call) for call in Call.objects.filter(pk__in=call_ids).exclude(state=CallState.HELD)}
