"""Every request that the service makes to a tenant's URL goes through here.

The address is checked as the socket is made, so a name that resolves differently later gains nothing.
Redirects are never followed, so no credential travels along one. No cookie is kept.
"""

import asyncio
import os
import socket
import weakref
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import aiohttp
import yarl

from airlock_core.errors import BadInput, Unreachable
from airlock_core.http import addresses

MAX_REPLY_BYTES = 16 << 20

T = TypeVar("T")
_sessions: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, aiohttp.ClientSession] = weakref.WeakKeyDictionary()


class _Refused(OSError):
    pass


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    content_type: str
    body: bytes
    charset: str | None
    retry_after: str = ""


def _checked_socket(found: Any) -> socket.socket:
    family, kind, protocol, _, address = found
    if why := addresses.objection(address[0], os.environ.get(addresses.SETTING, "")):
        raise _Refused(why)
    return socket.socket(family, kind, protocol)


def check_url(url: str) -> None:
    """Refuse early what would be refused on connecting. A name that does not resolve yet may later."""
    try:
        found = socket.getaddrinfo(addresses.host_of(url), None, type=socket.SOCK_STREAM)
    except socket.gaierror:
        return
    except UnicodeError:
        raise BadInput("The URL's host is not a valid name.", code="bad-url") from None
    objections = [addresses.objection(str(item[4][0]), os.environ.get(addresses.SETTING, "")) for item in found]
    if all(objections):
        raise BadInput(f"{objections[0]}.", code="private-address")


def _session() -> aiohttp.ClientSession:
    loop = asyncio.get_running_loop()
    if loop not in _sessions:
        # No shared limit on connections: one server that hangs must not use up another's.
        connector = aiohttp.TCPConnector(limit=0, socket_factory=_checked_socket, keepalive_timeout=2)
        _sessions[loop] = aiohttp.ClientSession(
            connector=connector, cookie_jar=aiohttp.DummyCookieJar(), timeout=aiohttp.ClientTimeout(total=None)
        )
        _sessions[loop]._retry_connection = False  # aiohttp would send a PUT or DELETE again on a dropped connection
    return _sessions[loop]


async def close() -> None:
    if session := _sessions.pop(asyncio.get_running_loop(), None):
        await session.close()


def run(work: Coroutine[Any, Any, T]) -> T:
    """Make requests from code that is not async."""

    async def and_close() -> T:
        try:
            return await work
        finally:
            await close()

    return asyncio.run(and_close())


@asynccontextmanager
async def exchange(
    method: str, url: str | yarl.URL, *, headers: Mapping[str, str], body: bytes | None, seconds: float
) -> AsyncIterator[aiohttp.ClientResponse]:
    """Send a request and yield its reply.

    `seconds` covers reading the reply too. Errors never quote the request or the reply.
    """
    try:
        async with (
            asyncio.timeout(seconds),
            _session().request(method, url, headers=headers, data=body, allow_redirects=False) as response,
        ):
            if 300 <= response.status < 400:
                raise Unreachable(f"It answered with a redirect (HTTP {response.status}), which is not followed.")
            yield response
    except TimeoutError:
        raise Unreachable(f"It gave no whole answer within {seconds:g} seconds.", code="timeout") from None
    except aiohttp.ClientConnectorError as error:
        if addresses.SETTING in str(error.os_error):
            raise Unreachable(f"{error.os_error}.", code="private-address") from None
        reason = os.strerror(error.errno) if error.errno and error.errno > 1 else type(error).__name__
        raise Unreachable(f"No connection could be made ({reason}).", code="no-connection") from None
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise Unreachable(f"The connection broke, or the reply was malformed ({type(error).__name__}).") from None


async def limited_chunks(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in response.content.iter_any():
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            raise Unreachable(f"Its reply is over the limit of {MAX_REPLY_BYTES >> 20} MiB.", code="reply-too-large")
        yield chunk


async def read_body(response: aiohttp.ClientResponse) -> bytes:
    return b"".join([chunk async for chunk in limited_chunks(response)])


async def fetch(
    method: str, url: str | yarl.URL, *, headers: Mapping[str, str], body: bytes | None = None, seconds: float = 10
) -> Reply:
    async with exchange(method, url, headers=headers, body=body, seconds=seconds) as response:
        retry_after = response.headers.get("Retry-After", "")
        return Reply(response.status, response.content_type, await read_body(response), response.charset, retry_after)
