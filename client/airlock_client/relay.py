"""A relay on loopback, for programs that are given a key once. It passes their requests on with a fresh token."""

import http.client
import json
import re
import socketserver
import threading
import urllib.error
import urllib.request
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from typing import Any

from airlock_client.connections import Connections, NoRedirects

MAX_BODY_BYTES = 64 << 20
_SILENCE_SECONDS = 3600
_OF_AGENTS = re.compile(
    r"/(?:models/|mcp\b|api/v1/(?:calls|decisions|plans|runs)\b)(?!.*(?:\.\.|%2e%2e))", re.IGNORECASE
)
_OF_ONE_HOP = {"connection", "keep-alive", "te", "transfer-encoding", "upgrade", "host", "expect", "proxy-connection"}


class Relay:
    def __init__(self, service_url: str, token_for: Callable[[str], str]) -> None:
        """Start the relay. `token_for` is given the key that a request came with, and gives the one to send on."""
        self._server = _Server(service_url, token_for)
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=(0.1,), name="relay", daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 512

    def __init__(self, service_url: str, token_for: Callable[[str], str]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.service_url, self.token_for = service_url, token_for
        self.opener = urllib.request.build_opener(NoRedirects, Connections)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        try:
            super().handle()
        except (OSError, http.client.HTTPException):
            self.close_connection = True  # One side has gone, and the other learns it by the dropped connection.

    def _pass_on(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if "Transfer-Encoding" in self.headers or not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            return self._refuse(413, f"A body needs a Content-Length of at most {MAX_BODY_BYTES >> 20} MiB.")
        body = self.rfile.read(int(length))
        if not _OF_AGENTS.match(self.path):
            return self._refuse(404, "The relay passes only an agent's own routes.")
        request = urllib.request.Request(
            self.server.service_url + self.path, body or None, self._headers(), method=self.command
        )
        try:
            response = self.server.opener.open(request, timeout=_SILENCE_SECONDS)
        except urllib.error.HTTPError as refusal:
            response = refusal
        except (OSError, http.client.HTTPException) as error:
            return self._refuse(502, f"The service could not be reached: {getattr(error, 'reason', error)}.")
        with response:
            return self._return(response)

    do_GET = do_POST = do_DELETE = do_HEAD = _pass_on

    def _headers(self) -> dict[str, str]:
        names = {name.lower() for name in self.headers} - _OF_ONE_HOP
        headers = {name: ", ".join(self.headers.get_all(name, [])) for name in names}
        if key := headers.get("x-api-key"):
            headers["x-api-key"] = self.server.token_for(key)
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        if bearer:
            headers["authorization"] = f"{scheme} {self.server.token_for(bearer)}"
        return headers

    def _return(self, response: Any) -> None:
        is_streamed = "Content-Length" not in response.headers and response.status not in (204, 304)
        self.send_response_only(response.status)
        for name, value in response.headers.items():
            if name.lower() not in _OF_ONE_HOP:
                self.send_header(name, value)
        if is_streamed:
            self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        while piece := response.read1(1 << 16):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece) if is_streamed else piece)
        if is_streamed:
            self.wfile.write(b"0\r\n\r\n")
        elif response.length:
            raise http.client.IncompleteRead(b"")

    def _refuse(self, status: int, why: str) -> None:
        """Send an error. The body is one that the API's clients and both kinds of model SDK can read."""
        error = {"type": "api_error", "message": f"Airlock's relay: {why}"}
        body = json.dumps({"type": "error", "error": error, "code": "relay-failed", "detail": why}).encode()
        self.send_response_only(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            "Connection": "close",
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass
