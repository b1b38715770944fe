"""Waits for an MCP server's reply over streamable HTTP: as JSON, or among the events of one stream or several."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import aiohttp
from mcp_types import ProgressNotificationParams

from airlock_core.errors import BadInput, Unreachable
from airlock_core.http import outbound
from airlock_core.parsing import json_text
from broker.tools.setups import Upstream
from broker.upstreams.callers import OnProgress
from broker.upstreams.event_stream import EventStream

_SHORTEST_PAUSE = 0.1


class RpcError(Unreachable):
    """Signals that the server answered in the protocol, but with no result."""


@dataclass
class AwaitedReply:
    """Tracks the reply to one request. A server may end its stream before that, and give the rest when asked again."""

    upstream: Upstream
    headers: dict[str, str]
    request_id: str | None
    deadline: float
    last_event: str = ""
    pause: float = 1
    on_progress: OnProgress | None = None

    async def look_in(self, response: aiohttp.ClientResponse) -> dict[str, Any] | None:
        async for message in self._messages(response):
            if "method" not in message:
                # An error has a null id when the server could not read the request's own.
                if message.get("id") == self.request_id or (message.get("id") is None and "error" in message):
                    return message
            elif message["method"] == "notifications/progress":
                await self._pass_on_progress(message.get("params"))
            elif "id" in message:
                if message["method"] != "ping":
                    raise RpcError("The tool asked for more input, which cannot be given through Airlock.")
                pong = json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": {}}).encode()
                with suppress(Unreachable):
                    await outbound.fetch("POST", self.upstream.url, headers=self.headers, body=pong)
        return None

    async def _pass_on_progress(self, params: Any) -> None:
        try:
            update = ProgressNotificationParams.model_validate(params)
        except ValueError:
            return
        if self.on_progress and update.progress_token == self.request_id:
            await self.on_progress(update.progress, update.total, update.message)

    async def _messages(self, response: aiohttp.ClientResponse) -> AsyncIterator[dict[str, Any]]:
        if response.content_type != "text/event-stream":
            self.last_event = ""
            yield _parsed(await outbound.read_body(response))
            return
        stream = EventStream()
        async for chunk in outbound.limited_chunks(response):
            for data in stream.feed(chunk):
                yield _parsed(data)
        self.last_event = stream.last_id or self.last_event
        self.pause = self.pause if stream.retry_seconds is None else max(stream.retry_seconds, _SHORTEST_PAUSE)

    async def resume(self) -> dict[str, Any]:
        """Ask the server for the rest of its stream.

        It only reads, so a failure here is never a reason to send the request again.
        """
        while self.last_event:
            if (seconds := self.deadline - time.monotonic() - self.pause) <= 0:
                raise Unreachable("It gave no whole answer in time.", code="timeout")
            await asyncio.sleep(self.pause)
            headers = {**self.headers, "Last-Event-ID": self.last_event}
            try:
                async with outbound.exchange(
                    "GET", self.upstream.url, headers=headers, body=None, seconds=seconds
                ) as more:
                    if more.status != 200:
                        break
                    if reply := await self.look_in(more):
                        return reply
            except Unreachable as error:
                if error.code in ("no-connection", "private-address"):  # which would read as a call that was never sent
                    break
                raise
        raise Unreachable("Its reply holds no answer to the request.", code="malformed-reply")


def _parsed(raw: bytes) -> dict[str, Any]:
    try:
        if isinstance(message := json_text.parse(raw), dict):
            return message
    except BadInput:
        pass
    raise Unreachable("Its reply is not JSON-RPC.", code="malformed-reply")
