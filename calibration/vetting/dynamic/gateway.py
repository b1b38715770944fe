"""The sandbox's only network. It ends TLS itself, since a tunnel could not tell a download from an upload.

It fetches from the origins on its list. Any other request is read, searched for tokens and refused, and its name is
never looked up.
"""

import http.client
import re
import shutil
import socket
import ssl
import threading
import urllib.error
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingUnixStreamServer
from typing import Any
from urllib.parse import urlsplit

from airlock_core.sandbox.origins import Origin, origin_of
from calibration.vetting.dynamic.certificates import Authority
from calibration.vetting.dynamic.decoding import MAX_BYTES, find_tokens
from calibration.vetting.fetching.registries import SECONDS, opener

LOOK_UP = "look-up"
MAX_ATTEMPTS = 2000
MAX_CONNECTIONS = 128

_SENT_ON = ("Accept", "Accept-Encoding", "Content-Type", "Content-Encoding", "Git-Protocol")
_SENT_BACK = ("Content-Type", "Content-Encoding", "Location")
_ACCOUNT_PATH = re.compile(r"/-/((npm|user|org|team)/|whoami/?$)")
_OPAQUE = re.compile(rb"[A-Za-z0-9+/_-]{80}|[\x00-\x08\x0e-\x1f]")


@dataclass(frozen=True, slots=True)
class Attempt:
    """A refused request. `tokens` pairs a place with an encoding; `opaque` says that it may hide more."""

    host: str
    method: str
    tokens: tuple[tuple[str, str], ...] = ()
    opaque: bool = False


def is_download(method: str, path: str, *, registry: bool) -> bool:
    if method in ("GET", "HEAD"):
        return not (registry and _ACCOUNT_PATH.search(path))
    return method == "POST" and not registry and path.endswith("/git-upload-pack")


class Gateway:
    """`registries` gives each one's Authorization header, which is added here and never enters the sandbox."""

    def __init__(self, registries: Mapping[Origin, str], hosts: tuple[Origin, ...], tokens: Mapping[str, str]) -> None:
        self.registries, self.hosts, self.tokens = registries, hosts, tokens
        self.authority = Authority()
        self.attempts: dict[Attempt, None] = {}
        self.overflowed = False
        self.slots = threading.BoundedSemaphore(MAX_CONNECTIONS)
        self.reading = threading.Lock()

    @property
    def reachable(self) -> tuple[Origin, ...]:
        return (*self.registries, *self.hosts)

    def record(self, attempt: Attempt) -> None:
        if len(self.attempts) < MAX_ATTEMPTS * (2 if attempt.tokens else 1):
            self.attempts[attempt] = None
        else:
            self.overflowed = True

    @contextmanager
    def serving(self, path: Path) -> Iterator[None]:
        """On leaving, every request that was sent has been recorded, even if its sender did not wait."""
        with _Server(str(path), _Connection) as server:
            server.gateway = self
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            try:
                yield
            finally:
                server.shutdown()


class _Server(ThreadingUnixStreamServer):
    request_queue_size = 512
    gateway: Gateway

    def verify_request(self, request: Any, client_address: Any) -> bool:
        if not (free := self.gateway.slots.acquire(timeout=5)):
            self.gateway.overflowed = True
        return free

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with suppress(OSError, ValueError, http.client.HTTPException):
                super().finish_request(request, client_address)
        finally:
            self.gateway.slots.release()


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    timeout = SECONDS
    server: _Server
    scheme, tunnel = "http", ""

    def handle(self) -> None:
        try:
            self._end_tls()
            super().handle()
        finally:
            self.connection.close()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("do_"):
            return self._answer
        raise AttributeError(name)

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        self._record(self.tunnel or "an unnamed host", "not HTTP", self.raw_requestline)
        self.close_connection = True

    def do_CONNECT(self) -> None:
        self.tunnel = self.path
        self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        self._end_tls()
        self.close_connection = False

    def _end_tls(self) -> None:
        if self.connection.recv(1, socket.MSG_PEEK) != b"\x16":
            return
        authority, named = self.server.gateway.authority, origin_of(f"https://{self.tunnel}")
        names = [named.host if named else "unnamed.invalid"]

        def choose(connection: Any, name: str | None, _context: Any) -> None:
            names.append(name or names[0])
            connection.context = authority.context_for(names[-1])

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.sni_callback = choose
        try:
            self.request = context.wrap_socket(self.connection, server_side=True)
        except OSError:
            self._record(names[-1], "unreadable TLS", b"\0")
            raise
        self.scheme = "https"
        self.setup()

    def _answer(self) -> None:
        gateway, body = self.server.gateway, self._body()
        host = self.tunnel or self.headers.get("Host", "")
        url = f"{self.scheme}://{host}{self.path}" if self.path.startswith("/") else self.path
        origin, parts = origin_of(url), urlsplit(url)
        whole = b"\0|".join([url.encode(), str(self.headers).encode(errors="replace"), body])
        if self.command == "LOOKUP":
            if host not in {known.host for known in gateway.reachable}:
                self._record(host, LOOK_UP, host.encode())
        elif (
            origin in gateway.reachable
            and origin
            and is_download(self.command, parts.path, registry=origin in gateway.registries)
            and not find_tokens(whole, gateway.tokens)
        ):
            self._forward(origin, url, body)
            return
        else:
            self._record(parts.netloc.rpartition("@")[2], self.command, whole, body + parts.query.encode())
        self._refuse(403)

    def _body(self) -> bytes:
        if "chunked" not in self.headers.get("Transfer-Encoding", "").lower():
            length = self.headers.get("Content-Length", "0")
            return self.rfile.read(min(int(length), MAX_BYTES)) if length.isdecimal() else b""
        body = bytearray()
        with suppress(OSError, ValueError):
            while len(body) < MAX_BYTES and (size := int(self.rfile.readline(100).partition(b";")[0], 16)) > 0:
                body += self.rfile.read(min(size, MAX_BYTES))
                self.rfile.readline(100)
            self.rfile.readline(100)
        return bytes(body)

    def _record(self, host: str, method: str, whole: bytes, carried: bytes | None = None) -> None:
        gateway = self.server.gateway
        with gateway.reading:  # one at a time, which bounds the memory that decoding takes
            tokens = tuple(find_tokens(whole, gateway.tokens).items())
        opaque = bool(_OPAQUE.search(whole if carried is None else carried))
        gateway.record(Attempt(re.sub(r":(80|443)$", "", host)[:255] or "an unnamed host", method[:20], tokens, opaque))

    def _forward(self, origin: Origin, url: str, body: bytes) -> None:
        registries = self.server.gateway.registries
        headers = {name: self.headers[name] for name in _SENT_ON if name in self.headers}
        request = urllib.request.Request(url, body if self.command == "POST" else None, headers, method=self.command)
        request.add_header("User-Agent", "git/airlock" if "Git-Protocol" in headers else "airlock")
        if authorization := registries.get(origin):
            request.add_unredirected_header("Authorization", authorization)
        try:
            answer = opener(follow=origin in registries).open(request, timeout=SECONDS)
        except urllib.error.HTTPError as error:
            if error.code >= 400:  # its body can quote the credential
                error.close()
                self._refuse(error.code)
                return
            answer = error
        except (OSError, http.client.HTTPException):
            self._refuse(502)
            return
        with answer:
            self.send_response(answer.status)
            for name in (*_SENT_BACK, "Content-Length"):
                if name in answer.headers:
                    self.send_header(name, answer.headers[name])
            if "Content-Length" not in answer.headers:
                self.send_header("Connection", "close")
            self.end_headers()
            shutil.copyfileobj(answer, self.wfile)

    def _refuse(self, status: int) -> None:
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.send_header("Connection", "close")
        self.end_headers()
