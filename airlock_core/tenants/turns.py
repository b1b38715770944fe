"""Sharing a web process's threads. A tenant's further requests wait for their turn, and hold no thread meanwhile.

Its uploads have turns of their own, so that they never keep it from stopping a run.
"""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from airlock_core.api import problems
from airlock_core.errors import TooOften
from airlock_core.parsing.json_text import dump_strict

THREADS = 12
REQUESTS_AT_ONCE = 6
UPLOADS_AT_ONCE = 3
MAX_WAITING = 1000
LARGE_BODY = 64 << 10
"""From this size on, a body is an upload."""

_CREDENTIALS_KEPT = 10_000
_SESSION = re.compile(r"sessionid=\w+")
_tenants: dict[bytes, int] = {}


def _credential_of(headers: Headers) -> bytes:
    session = _SESSION.search(headers.get("cookie", ""))
    return hashlib.sha256(headers.get("authorization", session[0] if session else "").encode()).digest()


def note_tenant(scope: Scope | None, organisation_id: int) -> None:
    """Remember which tenant a request's credential belongs to.

    Until a key or a session has been seen to be some tenant's, it takes turns by itself.
    """
    if scope:
        if len(_tenants) >= _CREDENTIALS_KEPT:
            _tenants.clear()
        _tenants[_credential_of(Headers(scope=scope))] = organisation_id


@dataclass(slots=True)
class _Line:
    turns: asyncio.Semaphore
    length: int = 0


class TakingTurns:
    def __init__(self, threaded: Callable[..., Awaitable[None]]) -> None:
        self._threaded = threaded
        self._lines: dict[Hashable, _Line] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        credential, length = _credential_of(headers), headers.get("content-length", "")
        large = "transfer-encoding" in headers or (length.isdecimal() and int(length) >= LARGE_BODY)
        whose, at_once = (_tenants.get(credential, credential), large), UPLOADS_AT_ONCE if large else REQUESTS_AT_ONCE
        line = self._lines.setdefault(whose, _Line(asyncio.Semaphore(at_once)))
        if line.length >= at_once + MAX_WAITING:
            return await _refusal()(scope, receive, send)
        line.length += 1
        try:
            async with line.turns:
                await self._threaded(scope, receive, send)
        finally:
            line.length -= 1
            if not line.length:
                del self._lines[whose]


def _refusal() -> Response:
    error = TooOften(f"Your organisation has over {MAX_WAITING:,} requests waiting. Try again shortly.")
    body = dump_strict(problems.document_of(error))
    return Response(body, error.status, problems.headers_of(error), problems.CONTENT_TYPE)
