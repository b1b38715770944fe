"""Sends a request on to a provider, with its key in place of the run's token, and every other header as it came."""

import urllib.parse
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
import yarl
from multidict import CIMultiDict
from starlette.requests import Request

from airlock_core.http import outbound
from broker.tools.setups import ReadyProvider

_OF_ONE_HOP = {"connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "content-length", "expect"}
_NOT_SENT = _OF_ONE_HOP | {"host", "cookie", "accept-encoding", "forwarded", "via", "x-real-ip", "origin", "referer"}
# The last two would let an agent choose whose account pays.
_NOT_SENT |= {"authorization", "proxy-authorization", "x-api-key", "api-key", "openai-organization", "openai-project"}
_NOT_RETURNED = _OF_ONE_HOP | {
    "content-encoding",
    "set-cookie",
    "date",
    "server",
    "alt-svc",
    "strict-transport-security",
}


@asynccontextmanager
async def exchange(
    provider: ReadyProvider, path: str, request: Request, body: bytes | None, seconds: float
) -> AsyncIterator[aiohttp.ClientResponse]:
    passed = ((name, value) for name, value in request.headers.items() if name not in _NOT_SENT)
    headers = CIMultiDict((name, value) for name, value in passed if not name.startswith("x-forwarded-"))
    headers.update({"accept-encoding": "identity", **await provider.credential.headers()})
    if body is not None:
        headers["content-type"] = "application/json"
    base = urllib.parse.urlsplit(provider.url)
    query = "&".join(filter(None, [base.query, request.scope["query_string"].decode("latin-1")]))
    url = yarl.URL(base._replace(path=f"{base.path.rstrip('/')}/{path}", query=query).geturl())
    async with outbound.exchange(request.method, url, headers=headers, body=body, seconds=seconds) as response:
        yield response


def returned_headers(provider: ReadyProvider, response: aiohttp.ClientResponse) -> list[tuple[bytes, bytes]]:
    kept = [(name.lower(), value) for name, value in response.raw_headers]
    lines = b"\n".join(b"%s:%s" % pair for pair in kept if pair[0].decode("latin-1") not in _NOT_RETURNED)
    cleaned = (line.partition(b":") for line in provider.scrubber.clean_bytes(lines).splitlines())
    return [(name, value) for name, _, value in cleaned if b" " not in name]
