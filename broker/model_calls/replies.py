"""Writes the HTTP reply to an agent bit by bit, and notices when the agent has gone."""

import asyncio
import time
from collections.abc import Callable, Iterable

from django.conf import settings
from starlette.types import Receive, Send


class Reply:
    def __init__(self, receive: Receive, send: Send) -> None:
        """Prepare a reply. The request's body must already have been read."""
        self._receive, self._send = receive, send
        self._written_at = time.monotonic()
        self._watching: asyncio.Task[None] | None = None
        self.started = self.agent_has_gone = False
        self.on_gone: Callable[[], None] = lambda: None

    def watch(self) -> None:
        self._watching = self._watching or asyncio.create_task(self._wait_for_disconnect())

    async def _wait_for_disconnect(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        self.agent_has_gone = True
        self.on_gone()

    async def start(self, status: int, headers: Iterable[tuple[bytes, bytes]]) -> None:
        self.started = True
        await self._send({"type": "http.response.start", "status": status, "headers": list(headers)})

    async def write(self, data: bytes) -> None:
        if data:
            self._written_at = time.monotonic()
            await self._send({"type": "http.response.body", "body": data, "more_body": True})

    async def keep_alive(self, filler: bytes) -> None:
        if time.monotonic() - self._written_at >= settings.AIRLOCK_KEEP_ALIVE_SECONDS:
            await self.write(filler)

    async def end(self, data: bytes) -> None:
        await self._send({"type": "http.response.body", "body": data})

    async def whole(self, status: int, headers: Iterable[tuple[bytes, bytes]], body: bytes) -> None:
        await self.start(status, [*headers, (b"content-length", b"%d" % len(body))])
        await self.end(body)

    def close(self) -> None:
        if self._watching:
            self._watching.cancel()
