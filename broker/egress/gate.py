"""Takes a request through the gate: it screens it, opens it in the confined browser, reads its text and records its
status.
"""

import asyncio
import json
import uuid
from collections.abc import Awaitable, Callable, Mapping
from datetime import UTC, datetime
from typing import Any, TextIO

from broker.egress.browser import Chrome
from broker.egress.pages import Visit
from broker.egress.refusals import Refusal
from broker.egress.screening import MAX_QUERY_LENGTH, RateLimit, clean_query, clean_url
from broker.egress.settings import Settings

MAX_WAITING = 16

Answer = dict[str, Any]


class Gate:
    def __init__(self, settings: Settings, audit: TextIO) -> None:
        self._settings = settings
        self._audit = audit
        self._chrome = Chrome(settings)
        self._rate = RateLimit(settings.requests_per_minute)
        self._turn = asyncio.Lock()
        self._waiting: set[asyncio.Task[Answer]] = set()

    async def answer(self, tool: str, arguments: Mapping[str, Any]) -> Answer:
        """Answer one request, always with `request_id`, `status` and `ts`.

        Those three alone are recorded, whatever happens.
        """
        answer: Answer = {"status": "cancelled"}
        try:
            answer = {"status": "ok", **await self._call(tool, arguments)}
        except Refusal as refusal:
            answer = {"status": refusal.code, "error": refusal.detail}
        except Exception as error:  # the browser's messages quote the address, and with it the query
            answer = {"status": "error", "error": f"The page could not be read ({type(error).__name__})."}
        finally:
            now = datetime.now(UTC).isoformat(timespec="milliseconds")
            record = {"request_id": str(uuid.uuid4()), "status": answer["status"], "ts": now}
            print(json.dumps(record), file=self._audit, flush=True)
        return {**record, **answer}

    async def status(self) -> Answer:
        settings = self._settings
        facts = {
            "domain": str(settings.domain),
            "allow_fetch": settings.allow_fetch,
            "max_results": settings.max_results,
            "max_query_length": MAX_QUERY_LENGTH,
            "requests_per_minute": settings.requests_per_minute,
            "attach_unconfined": settings.attach_unconfined,
        }
        try:
            async with self._turn:
                running = await self._chrome.ready()
        except Refusal as refusal:
            return {**facts, "status": refusal.code, "ready": False, "confined": False, "warning": refusal.detail}
        facts |= {"ready": True, "browser": "attached" if running.attached else "launched"}
        if running.weakness:
            return {**facts, "confined": False, "warning": f"The browser is not confined: {running.weakness}."}
        return {**facts, "confined": True}

    async def close(self) -> None:
        await self._chrome.close()

    async def _call(self, tool: str, arguments: Mapping[str, Any]) -> Answer:
        if tool == "gate_status":
            return await self.status()
        if tool == "search":
            query = clean_query(arguments.get("query"))
            return await self._visit(lambda visit: visit.search(query, self._settings))
        if tool != "fetch_page":
            raise Refusal("bad_request", "The gate's tools are gate_status, search and fetch_page.")
        if not self._settings.allow_fetch:
            raise Refusal("fetch_disabled", "This gate only searches: AIRLOCK_ALLOW_FETCH is 0.")
        url = clean_url(arguments.get("url"), self._settings.domain)
        return await self._visit(lambda visit: visit.fetch(url))

    async def _visit(self, read: Callable[[Visit], Awaitable[Answer]]) -> Answer:
        if len(self._waiting) >= MAX_WAITING:
            raise Refusal("busy", f"{MAX_WAITING} requests are waiting already. Try again shortly.")
        self._rate.admit()
        visit = asyncio.create_task(self._in_turn(read))
        self._waiting.add(visit)
        visit.add_done_callback(self._waiting.discard)
        # A client that leaves must not cut short the browser's start or a page's closing. Its request keeps its place.
        return await asyncio.shield(visit)

    async def _in_turn(self, read: Callable[[Visit], Awaitable[Answer]]) -> Answer:
        async with self._turn:
            try:
                return await self._attempt(read)
            except Exception:
                if not self._chrome.started or await self._chrome.alive():
                    raise
            return await self._attempt(read)  # the browser died under the first

    async def _attempt(self, read: Callable[[Visit], Awaitable[Answer]]) -> Answer:
        running = await self._chrome.ready()
        try:
            async with asyncio.timeout(self._settings.page_seconds), self._chrome.page(running) as page:
                return await read(Visit(page, self._settings.domain))
        except TimeoutError:
            raise Refusal("timeout", f"The page took more than {self._settings.page_seconds} s.") from None
