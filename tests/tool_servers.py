"""Tool servers for the broker to call. Each records what reached it."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import uvicorn

from tests.servers import eventually
from tests.support import free_port


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


@contextmanager
def http_server(answer=None):
    """`answer(request)` gives a JSON value, or `(status, headers, bytes)`, or writes to `request.wfile` and gives
    None."""

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.seen.append(self)
            with suppress(ConnectionError):
                given = server.answer(self)
                if given is not None:
                    status, headers, body = given if isinstance(given, tuple) else (200, {}, json.dumps(given).encode())
                    self.send_response(status)
                    for name, value in {"Content-Type": "application/json", **headers}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = handle_any

        def log_message(self, *arguments):
            pass

    with _Server(("127.0.0.1", 0), Handler) as server:
        server.seen, server.answer = [], answer or (lambda request: {"ok": True})
        server.url, server.closing = f"http://127.0.0.1:{server.server_port}", threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


@contextmanager
def asgi_server(application, port=None):
    port = port or free_port()
    config = uvicorn.Config(application, host="127.0.0.1", port=port, log_config=None, timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        eventually(lambda: server.started)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.should_exit = True
        thread.join()
