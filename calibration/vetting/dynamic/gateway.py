"""Serves as the sandbox's only network. It ends TLS itself, since a tunnel could not tell a download from an upload.

It fetches from the origins on its list. Any other request is read, searched for tokens and refused, and its name is
never looked up.
"""

import http.client
import io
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
from typing import Any, cast

from airlock_core.sandbox.origins import Origin, origin_of
from calibration.vetting.dynamic.certificates import Authority
from calibration.vetting.dynamic.decoding import MAX_BYTES, Search, find_tokens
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
    """Records a refused request. `tokens` pairs a place with an encoding; `opaque` says that it may hide more."""

    host: str
    method: str
    tokens: tuple[tuple[str, str], ...] = ()
    opaque: bool = False


def is_download(method: str, path: str, *, registry: bool) -> bool:
    if method in ("GET", "HEAD"):
        return not (registry and _ACCOUNT_PATH.search(path))
    return method == "POST" and not registry and path.endswith("/git-upload-pack")


def _parts_of(url: str) -> tuple[str, str, str]:
    """Return an address's host, path and query. However malformed it is, the request must still be recorded."""
    address, _, query = url.partition("?")
    authority, slash, path = address.partition("://")[2].partition("/")
    return authority.rpartition("@")[2], slash + path.partition("#")[0], query


class Gateway:
    """Fetches from registries, and records every other request.

    `registries` gives each one's Authorization header, which is added here and never enters the sandbox.
    """

    def __init__(self, registries: Mapping[Origin, str], hosts: tuple[Origin, ...], tokens: Mapping[str, str]) -> None:
        self.registries, self.hosts, self.tokens = registries, hosts, tokens
        self.authority = Authority()
        self.attempts: dict[Attempt, None] = {}
        self.missed = False
        """A request could not be recorded, or not be searched in full."""
        self.slots = threading.BoundedSemaphore(MAX_CONNECTIONS)
        self._searching = threading.Lock()

    @property
    def reachable(self) -> tuple[Origin, ...]:
        return (*self.registries, *self.hosts)

    def search(self, content: bytes) -> Search:
        with self._searching:  # one at a time, which bounds the memory that decoding takes
            return find_tokens(content, self.tokens)

    def record(self, attempt: Attempt) -> None:
        if len(self.attempts) < MAX_ATTEMPTS * (2 if attempt.tokens else 1):
            self.attempts[attempt] = None
        else:
            self.missed = True

    @contextmanager
    def serving(self, path: Path) -> Iterator[None]:
        """Serve on a socket for the length of a block.

        On leaving, every request that was sent has been recorded, even if its sender did not wait.
        """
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
            self.gateway.missed = True
        return free

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with suppress(OSError, ValueError, http.client.HTTPException):
                super().finish_request(request, client_address)
        finally:
            self.gateway.slots.release()

    def handle_error(self, request: Any, client_address: Any) -> None:
        self.gateway.missed = True


@dataclass
class _CopiedLines:
    stream: io.BufferedReader
    copy: bytearray

    def readline(self, limit: int) -> bytes:
        line = self.stream.readline(limit)
        self.copy += line
        return line


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    timeout = SECONDS
    server: _Server
    rfile: io.BufferedReader
    scheme, tunnel = "http", ""
    head = bytearray()
    """The latest request's line and headers as they came, since parsing drops what is malformed."""
    unanswered = b""
    """The head of a CONNECT in which no request has come yet."""

    def handle(self) -> None:
        try:
            self._end_tls()
            super().handle()
        finally:
            self.connection.close()
            if self.unanswered:
                self._record_empty_tunnel()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("do_"):
            return self._answer
        raise AttributeError(name)

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def parse_request(self) -> bool:
        """Parse a request.

        Servers pass over empty lines before a request. The standard library would hang up, and record nothing.
        """
        self.head = bytearray(self.raw_requestline)
        if self.raw_requestline.decode("latin-1").strip():
            stream, self.rfile = self.rfile, cast(io.BufferedReader, _CopiedLines(self.rfile, self.head))
            try:
                return super().parse_request()
            finally:
                self.rfile = stream
        if self.raw_requestline.strip():
            self.send_error(400)
        else:
            self.close_connection = False
        return False

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        self._record(self.tunnel, "not HTTP", self.raw_requestline + self.head, opaque=True)
        self.close_connection = True

    def do_CONNECT(self) -> None:
        if self.unanswered:
            self._record_empty_tunnel()
        self.tunnel, self.unanswered = self.path, bytes(self.head)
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
            self._record(names[-1], "unreadable TLS", b"", opaque=True)
            raise
        self.scheme = "https"
        self.setup()

    def _answer(self) -> None:
        gateway, body = self.server.gateway, self._body()
        host = self.tunnel or self.headers.get("Host", "")
        url = f"{self.scheme}://{host}{self.path}" if self.path.startswith("/") else self.path
        origin, (authority, path, query) = origin_of(url), _parts_of(url)
        whole = b"\0|".join([bytes(self.head), body])
        if self.command == "LOOKUP":
            if host not in {known.host for known in gateway.reachable}:
                self._record(host, LOOK_UP, whole, opaque=bool(_OPAQUE.search(host.encode())))
        elif (
            origin in gateway.reachable
            and origin
            and is_download(self.command, path, registry=origin in gateway.registries)
            and self._is_free_of_tokens(whole)
        ):
            self.unanswered = b""
            self._forward(origin, url, body)
            return
        else:
            self._record(authority, self.command, whole, opaque=bool(_OPAQUE.search(body + query.encode())))
        self._refuse(403)

    def _body(self) -> bytes:
        """Read as much of the body as came, even if its sender stalled or broke off."""
        body = bytearray()

        def take(size: int) -> None:
            end = min(len(body) + size, MAX_BYTES)
            while len(body) < end and (more := self.rfile.read1(end - len(body))):
                body.extend(more)

        with suppress(OSError, ValueError):
            if "chunked" not in self.headers.get("Transfer-Encoding", "").lower():
                take(int(self.headers.get("Content-Length", "0")))
            else:
                while len(body) < MAX_BYTES and (size := int(self.rfile.readline(100).partition(b";")[0], 16)) > 0:
                    take(size)
                    self.rfile.readline(100)
                self.rfile.readline(100)
        return bytes(body)

    def _is_free_of_tokens(self, content: bytes) -> bool:
        search = self.server.gateway.search(self.unanswered + content)
        return search.whole and not search.found

    def _record_empty_tunnel(self) -> None:
        """Record a tunnel in which no request came.

        Outside the sandbox, its name alone would have reached a name server.
        """
        origins = {origin_of(f"{scheme}://{self.tunnel}") for scheme in ("http", "https")}
        if origins.isdisjoint(self.server.gateway.reachable) or not self._is_free_of_tokens(b""):
            self._record(self.tunnel, LOOK_UP, b"", opaque=False)

    def _record(self, host: str, method: str, sent: bytes, *, opaque: bool) -> None:
        gateway = self.server.gateway
        search = gateway.search(b"\0|".join([host.encode(errors="replace"), self.unanswered, sent]))
        self.unanswered = b""
        if not search.whole:
            gateway.missed = True
        shown = re.sub(r":(80|443)$", "", host)[:255].strip() or "an unnamed host"
        gateway.record(Attempt(shown, method[:20], tuple(search.found.items()), opaque))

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
