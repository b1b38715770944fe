"""Listeners that a test starts, so that nothing is ever aimed at anything else."""

import datetime
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class Trap:
    """A TCP and a UDP port of one number. The kernel queues what arrives, so `reached` has no race."""

    def __init__(self):
        while True:
            self._tcp = socket.create_server(("127.0.0.1", 0), backlog=512)
            self.port = self._tcp.getsockname()[1]
            self._udp = socket.socket(type=socket.SOCK_DGRAM)
            with suppress(OSError):
                self._udp.bind(("127.0.0.1", self.port))
                break
            self.close()
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.address}"
        self._reached = False
        self._tcp.setblocking(False)
        self._udp.setblocking(False)

    @property
    def reached(self):
        for take in (lambda: self._tcp.accept()[0].close(), lambda: self._udp.recv(1)):
            with suppress(BlockingIOError):
                take()
                self._reached = True
        return self._reached

    def close(self):
        self._tcp.close()
        self._udp.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


@contextmanager
def site(answer=lambda request: (200, {}, "hello"), tls=None):
    """`answer` gives a status, headers and a body. The server has `url`, and the `requests` that it saw."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.requests.append(self)
            status, headers, body = answer(self)
            body = body.encode() if isinstance(body, str) else body
            self.send_response(status)
            for name, value in {"Content-Type": "text/html; charset=utf-8", **headers}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, *_):
            pass

    with Server(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        server.requests = []
        server.url = f"https://localhost:{server.server_port}" if tls else f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def self_signed(folder):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=localhost")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day).sign(
        key, hashes.SHA256()
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "site.pem").write_bytes(private + certificate.public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "site.pem")
    return context
