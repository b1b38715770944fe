"""An HTTP proxy that reaches only the origins on its list. It resolves no other name, and logs nothing."""

import asyncio
import ssl
import urllib.parse
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import h11

from airlock_core.sandbox.origins import Origin, origin_of

MAX_CONNECTIONS = 256
MAX_HEAD_BYTES = 64 << 10
OPENING_SECONDS = 30
OWN_ANSWER_HEADER = "x-airlock-proxy"

_TLS_HANDSHAKE = b"\x16"
_NOT_FORWARDED = {b"host", b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization"}

Reader = asyncio.StreamReader
Writer = asyncio.StreamWriter


class AllowListProxy:
    """Forwards requests to allowed origins only.

    `on_refusal` is given the `host:port` of each request that was turned away, and never its path.
    """

    def __init__(self, allowed: Iterable[Origin], on_refusal: Callable[[str], None] = lambda _: None) -> None:
        self._allowed = frozenset(allowed)
        self._on_refusal = on_refusal
        self._connections: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def on_loopback(self) -> AsyncIterator[str]:
        """Serve on a free port, and give the proxy's URL. Leaving the block cuts every connection."""
        server = await asyncio.start_server(self._accept, "127.0.0.1", 0, limit=MAX_HEAD_BYTES)
        try:
            yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        finally:
            await self._stop(server)

    @asynccontextmanager
    async def on_socket(self, path: Path) -> AsyncIterator[None]:
        server = await asyncio.start_unix_server(self._accept, path, limit=MAX_HEAD_BYTES)
        try:
            yield
        finally:
            await self._stop(server)

    async def _stop(self, server: asyncio.Server) -> None:
        server.close()
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def _accept(self, reader: Reader, writer: Writer) -> None:
        if len(self._connections) >= MAX_CONNECTIONS:
            writer.close()
            return
        connection = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)
        connection.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: Reader, writer: Writer) -> None:
        with suppress(OSError, EOFError, asyncio.LimitOverrunError):
            async with asyncio.timeout(OPENING_SECONDS):
                request = request_in(await reader.readuntil(b"\r\n\r\n"))
            if request:
                await self._relay(request, reader, writer)

    async def _relay(self, request: h11.Request, reader: Reader, writer: Writer) -> None:
        wanted = origins_meant(request)
        if not (allowed := [origin for origin in wanted if origin in self._allowed]):
            self._on_refusal(f"{wanted[0].host}:{wanted[0].port}" if wanted else "a malformed address")
            writer.write(_own_answer("403 Forbidden", "refused"))
            return
        origin = allowed[0]
        try:
            async with asyncio.timeout(OPENING_SECONDS):
                answers, upstream = await asyncio.open_connection(origin.host, origin.port)
        except OSError:
            writer.write(_own_answer("502 Bad Gateway", "unreachable"))
            return
        try:
            if request.method == b"CONNECT":
                writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                opening, scheme, server_name = await _tunnel_opening(reader)
                if Origin(scheme, server_name or origin.host, origin.port) not in allowed:
                    self._on_refusal(f"{origin.host}:{origin.port} (under another scheme or name)")
                    return
            else:
                opening = head_for_origin(request, origin)
            upstream.write(opening)
            sending = asyncio.create_task(_copy(reader, upstream))
            try:
                await _copy(answers, writer)
            finally:
                sending.cancel()
        finally:
            upstream.close()


def request_in(head: bytes) -> h11.Request | None:
    parser = h11.Connection(h11.SERVER, max_incomplete_event_size=MAX_HEAD_BYTES)
    parser.receive_data(head)
    with suppress(h11.ProtocolError):
        if isinstance(request := parser.next_event(), h11.Request):
            return request
    return None


def origins_meant(request: h11.Request) -> list[Origin]:
    """Return the origins that a request may mean. A tunnel names no scheme: its first bytes show which it is."""
    target = request.target.decode("latin-1")
    if request.method != b"CONNECT":
        return [origin] if (origin := origin_of(target)) and origin.scheme == "http" else []
    if any(mark in target for mark in "/?#") or not target.rpartition(":")[2].isdigit():
        return []
    return [origin for scheme in ("https", "http") if (origin := origin_of(f"{scheme}://{target}"))]


def head_for_origin(request: h11.Request, origin: Origin) -> bytes:
    """Return the request's head as it is sent to the origin.

    A connection carries only one request, so that each is checked.
    """
    parts = urllib.parse.urlsplit(request.target.decode("latin-1"))
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    lines = [request.method + f" {path} HTTP/1.1".encode("latin-1"), f"Host: {origin.authority}".encode()]
    lines += [b"%s: %s" % pair for pair in request.headers.raw_items() if pair[0].lower() not in _NOT_FORWARDED]
    return b"\r\n".join([*lines, b"Connection: close", b"", b""])


async def _tunnel_opening(reader: Reader) -> tuple[bytes, str, str | None]:
    """Return a tunnel's first bytes, their scheme, and the name that TLS asks for.

    The name matters because one address may serve many sites.
    """
    opening = await reader.readexactly(1)
    if opening != _TLS_HANDSHAKE:
        return opening, "http", None
    names: list[str | None] = []
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.sni_callback = lambda _connection, name, _context: names.append(name and name.lower())
    incoming = ssl.MemoryBIO()
    handshake = context.wrap_bio(incoming, ssl.MemoryBIO(), server_side=True)
    incoming.write(opening)
    async with asyncio.timeout(OPENING_SECONDS):
        while not names and len(opening) < MAX_HEAD_BYTES and (more := await reader.read(MAX_HEAD_BYTES)):
            opening += more
            incoming.write(more)
            try:
                handshake.do_handshake()
            except ssl.SSLWantReadError:
                continue
            except ssl.SSLError:  # with no certificate the handshake fails, but only after the name is read
                break
    return (opening, "https", names[0]) if names else (opening, "unreadable", None)


async def _copy(source: Reader, sink: Writer) -> None:
    with suppress(OSError, RuntimeError):  # uvloop raises the latter on a closed transport
        while chunk := await source.read(1 << 16):
            sink.write(chunk)
            await sink.drain()
        sink.write_eof()


def _own_answer(status: str, reason: str) -> bytes:
    body = f"Airlock's proxy: this address is {reason}.\n"
    head = f"HTTP/1.1 {status}\r\n{OWN_ANSWER_HEADER}: {reason}\r\nContent-Type: text/plain\r\nConnection: close\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()
