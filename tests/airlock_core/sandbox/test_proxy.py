import asyncio
import socket
import ssl

import pytest

from airlock_core.sandbox.origins import origin_of
from airlock_core.sandbox.proxy import AllowListProxy
from tests.airlock_core.sandbox.listeners import Trap, self_signed, site


def through_proxy(allowed, talk):
    """What `talk` makes of a connection to the proxy, and the refusals."""
    refused = []

    async def main():
        async with AllowListProxy([origin_of(allowed)], refused.append).on_loopback() as url:
            with socket.create_connection(("127.0.0.1", origin_of(url).port), 30) as connection:
                return await asyncio.to_thread(talk, connection)

    return asyncio.run(main()), refused


def sending(text):
    def talk(connection):
        connection.sendall(text.encode())
        return connection.makefile("rb").read()

    return talk


def tunnelling(port, name):
    def talk(connection):
        connection.sendall(f"CONNECT localhost:{port} HTTP/1.1\r\nHost: x\r\n\r\n".encode())
        assert b" 200 " in connection.recv(100)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        try:
            inner = context.wrap_socket(connection, server_hostname=name) if name else connection
            with inner:
                return sending("GET / HTTP/1.0\r\n\r\n")(inner)
        except OSError:
            return b""

    return talk


def test_request_reaches_its_origin_under_that_name_with_its_body():
    with site() as server:
        headers = "Host: other.test\r\nProxy-Authorization: x\r\nContent-Length: 2"
        request = f"POST {server.url}/a?b HTTP/1.1\r\n{headers}\r\n\r\nhi"
        answer, refused = through_proxy(server.url, sending(request))
    (seen,) = server.requests
    assert (answer[-5:], refused, seen.path, seen.body) == (b"hello", [], "/a?b", b"hi")
    assert (f"http://{seen.headers['Host']}", seen.headers["Proxy-Authorization"]) == (server.url, None)


@pytest.mark.parametrize("line", ["GET http://{trap}/", "CONNECT {trap}", "GET http://{site}@{trap}/", "GET /"])
def test_other_address_is_refused_without_a_connection(line):
    with Trap() as allowed, Trap() as trap:
        request = f"{line.format(trap=trap.address, site=allowed.address)} HTTP/1.1\r\nHost: {allowed.address}\r\n\r\n"
        answer, refused = through_proxy(allowed.url, sending(request))
        assert answer.startswith(b"HTTP/1.1 403") and len(refused) == 1
        assert not trap.reached and not allowed.reached


@pytest.mark.parametrize(("name", "passes"), [("localhost", True), ("other.test", False), (None, False)])
def test_tunnel_to_https_carries_only_tls_for_that_name(tmp_path, name, passes):
    with site(tls=self_signed(tmp_path)) as server:
        answer, refused = through_proxy(server.url, tunnelling(server.server_port, name))
    assert (answer.endswith(b"hello"), not refused, bool(server.requests)) == (passes, passes, passes)


def test_garbage_ends_the_connection():
    with Trap() as allowed:
        assert through_proxy(allowed.url, sending("\x00 what\r\n\r\n"))[0] == b""
        assert not allowed.reached
