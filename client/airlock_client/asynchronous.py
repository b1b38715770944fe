"""The client for asyncio. Each request runs in a thread, and no thread is kept while a call waits for a person."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from airlock_client.errors import AirlockError, Held
from airlock_client.runs import Run
from airlock_client.service import Client

_LONGEST_PAUSE = 1.0


class AsyncClient:
    def __init__(self, url: str | None = None, api_key: str | None = None, *, timeout: float = 300) -> None:
        self.sync = Client(url, api_key, timeout=timeout)

    async def get(self, path: str, **query: Any) -> Any:
        return await asyncio.to_thread(self.sync.get, path, **query)

    async def post(self, path: str, body: Any = None) -> Any:
        return await asyncio.to_thread(self.sync.post, path, body)

    async def put(self, path: str, body: Any) -> Any:
        return await asyncio.to_thread(self.sync.put, path, body)

    @asynccontextmanager
    async def run(self, **terms: Any) -> AsyncIterator["AsyncRun"]:
        """Register a run with the arguments of `Client.run`, and finish it when the block ends, however it ends."""
        run = await asyncio.to_thread(self.sync.start_run, **terms)
        try:
            yield AsyncRun(run)
        except BaseException:
            with suppress(AirlockError):
                run.finish("failed")  # A task that was cancelled may not be able to wait for a thread.
            raise
        await asyncio.to_thread(run.finish)


class AsyncRun:
    def __init__(self, run: Run) -> None:
        self.sync = run
        self.id, self.mcp_url, self.first_token = run.id, run.mcp_url, run.first_token
        self.relayed, self.model_path = run.relayed, run.model_path

    @property
    def token(self) -> str:
        return self.sync.token

    async def call(self, tool: str, arguments: Mapping[str, Any] | None = None, *, wait: float = 0) -> Any:
        return await self._followed(self.sync.call, tool, arguments, wait)

    async def decide(self, tool: str, arguments: Mapping[str, Any] | None = None, *, wait: float = 0) -> None:
        await self._followed(self.sync.decide, tool, arguments, wait)

    async def _followed(self, ask: Callable[..., Any], tool: str, arguments: Any, wait: float) -> Any:
        try:
            return await asyncio.to_thread(ask, tool, arguments)
        except Held as held:
            return await self.wait(held.call_id, wait)

    async def wait(self, call_id: str, seconds: float = 600) -> Any:
        deadline, pause = time.monotonic() + seconds, 0.05
        while True:
            try:
                return await asyncio.to_thread(self.sync.wait, call_id, 0)
            except Held:
                if time.monotonic() >= deadline:
                    raise
            await asyncio.sleep(pause := min(2 * pause, _LONGEST_PAUSE))

    async def add_transcript(self, messages: Sequence[Mapping[str, Any]]) -> None:
        await asyncio.to_thread(self.sync.add_transcript, messages)
