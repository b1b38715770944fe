"""The gateway alone, with no origin in reach: whatever it is sent must be recorded."""

import socket
import tempfile
from pathlib import Path

import pytest

from calibration.vetting.dynamic import decoding, gateway
from calibration.vetting.dynamic.gateway import Gateway

TOKEN = "0123456789abcdef0fedcba9876543210abc"


def after(request):
    own = Gateway({}, (), {"here": TOKEN})
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,  # a socket's path must be short
        own.serving(Path(folder, "socket")),
        socket.socket(socket.AF_UNIX) as client,
    ):
        client.connect(f"{folder}/socket")
        client.sendall(request.encode())
        client.shutdown(socket.SHUT_WR)
        client.recv(1000)
    return own


@pytest.mark.parametrize(
    "request_text",
    [
        f"CONNECT {TOKEN}.a.invalid:443 HTTP/1.1\r\n\r\n",
        f"CONNECT a.invalid:80 HTTP/1.1\r\nX: {TOKEN}\r\n\r\n",
        f"POST http://[a.invalid/ HTTP/1.1\r\nContent-Length: 99\r\n\r\n{TOKEN}",
        f"POST /{TOKEN} HTTP/1.1\r\nContent-Length: {'9' * 5000}\r\n\r\n",
        f"{TOKEN} / HTTP/1.1\r\n\r\n",
        f"GET / HTTP/1.1\r\nHost: a\rX: b\r\n: {TOKEN}\r\n\r\n",
        f"\r\n\r\nGET /{TOKEN} HTTP/1.1\r\n\r\n",
    ],
    ids=[
        "name of an empty tunnel",
        "header of a tunnel",
        "malformed address",
        "malformed length",
        "method",
        "nameless header",
        "empty lines",
    ],
)
def test_a_token_is_found_in_an_odd_request(request_text):
    assert [attempt.tokens for attempt in after(request_text).attempts] == [(("here", "plain text"),)]


def test_a_request_too_large_to_search_is_said_to_be(monkeypatch):
    monkeypatch.setattr(decoding, "MAX_BYTES", 2000)
    head = "POST / HTTP/1.1\r\nContent-Length: 3000\r\n\r\n"
    assert [after(head + "!" * size).missed for size in (100, 3000)] == [False, True]


def test_requests_past_the_limit_are_said_to_be_missed(monkeypatch):
    assert gateway.MAX_ATTEMPTS == 2000
    monkeypatch.setattr(gateway, "MAX_ATTEMPTS", 0)
    full = after("GET / HTTP/1.1\r\n\r\n")
    assert full.missed and not full.attempts


def test_request_on_which_the_gateway_itself_fails_is_said_to_be_missed(monkeypatch):
    monkeypatch.setattr(gateway, "_parts_of", None)
    assert after("GET / HTTP/1.1\r\n\r\n").missed
