"""What a sandboxed program can send. The gateway has no origin in reach, so nothing is ever forwarded."""

import asyncio
import http.client
import socket
import ssl
from contextlib import suppress
from types import SimpleNamespace

from airlock_core.sandbox.inside import read_question
from airlock_core.sandbox.proxy import _tunnel_opening
from calibration.vetting.dynamic.gateway import Gateway, _Connection
from tests.fuzzing.targets import target

REQUESTS = [
    b"POST http://a.invalid/p?q HTTP/1.1\r\nHost: a.invalid\r\nContent-Length: 2\r\n\r\nhi",
    b"PUT /p HTTP/1.1\r\nHost: a.invalid\r\nTransfer-Encoding: chunked\r\n\r\n2;x\r\nhi\r\n0\r\n\r\n",
    b"CONNECT a.invalid:80 HTTP/1.1\r\n\r\nGET / HTTP/1.1\r\nExpect: 100-continue\r\n\r\n",
    b"LOOKUP / HTTP/1.1\r\nHost: a.invalid\r\n\r\n",
    bytes(12) + b"\1a\7invalid\0\0\1\0\1",
]


def client_hello():
    outgoing = ssl.MemoryBIO()
    with suppress(ssl.SSLWantReadError):
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_bio(ssl.MemoryBIO(), outgoing, False, "a.invalid").do_handshake()
    return outgoing.read()


@target
def sandbox_requests():
    gateway = Gateway({}, (), {"here": "0123456789abcdef0fedcba9876543210abc"})

    def to_gateway(data):
        gateway.attempts, gateway.missed = {}, False
        client, served = socket.socketpair()
        with client, served:
            client.sendall(data)
            client.shutdown(socket.SHUT_WR)
            with suppress(OSError, ValueError, http.client.HTTPException):
                _Connection(served, "", SimpleNamespace(gateway=gateway))
        assert gateway.attempts or gateway.missed or not data.strip(), "it was sent, and is on no record"

    async def to_tunnel(data):
        reader = asyncio.StreamReader()
        reader.feed_data(data)
        reader.feed_eof()
        assert data.startswith((await _tunnel_opening(reader))[0])

    def parse(data):
        to_gateway(data[:4000])  # so that neither side of the pair fills up
        if data:
            asyncio.run(to_tunnel(data))
        with suppress(IndexError):
            assert b"\n" not in read_question(data)[0]

    return [*REQUESTS, client_hello()], parse
