"""The first program in a sandbox. It opens the ways to the proxy, then becomes the command.

It is run as a script, with only the standard library: `inside.py PLAN.json`.
"""

import json
import os
import resource
import signal
import socket
import sys
import threading
from contextlib import suppress
from typing import Any

CATCH_ALL = "127.0.0.80"


def main(plan: dict[str, Any]) -> None:
    environment = plan["environment"]
    if plan["proxy_socket"]:
        environment = {**environment, **open_ways(plan["proxy_socket"], plan["local"], plan["catch_all"])}
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for limit, most in ((resource.RLIMIT_FSIZE, plan["file_bytes"]), (resource.RLIMIT_NPROC, plan["tasks"])):
        if most:  # the kernel's own stop, for what grows too fast between two checks from outside
            with suppress(ValueError):  # it is already lower
                resource.setrlimit(limit, (most, most))
    for name in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and a command would inherit that
        signal.signal(name, signal.SIG_DFL)
    try:
        os.execvpe(plan["command"][0], plan["command"], environment)
    except OSError as error:
        print(f"Cannot run {plan['command'][0]} in the sandbox: {error.strerror}.", file=sys.stderr)
        sys.exit(127)


def open_ways(proxy_socket: str, local: list[tuple[str, int]], catch_all: bool) -> dict[str, str]:
    """Open the local ports that lead to the proxy, and return the environment variables that name it.

    An allowed origin on the host's loopback gets the same port here, since clients skip proxies for those.
    """
    ways: dict[socket.socket, str | None] = {}
    exempt = "localhost,127.0.0.1,::1"
    for host, port in local:
        family, authority = (socket.AF_INET6, f"[{host}]:{port}") if ":" in host else (socket.AF_INET, f"{host}:{port}")
        try:
            ways[socket.create_server(("127.0.0.1" if host == "localhost" else host, port), family=family)] = authority
        except OSError:  # a low port, or one named twice: the proxy still serves it
            exempt = ""
    names_asked = None
    if catch_all:
        ways |= {socket.create_server((CATCH_ALL, port)): None for port in (80, 443)}
        names_asked = socket.socket(type=socket.SOCK_DGRAM)
        names_asked.bind(("127.0.0.1", 53))
    proxy = socket.create_server(("127.0.0.1", 0))
    ways[proxy] = None
    url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
    if child := os.fork():
        os.waitpid(child, 0)
    else:
        if not os.fork():  # a grandchild, so that the command has no child that it did not start
            os.closerange(0, 2)
            for listener, tunnel_to in ways.items():
                threading.Thread(target=accept, args=(listener, proxy_socket, tunnel_to)).start()
            if names_asked:
                answer_names(names_asked, proxy_socket)
            threading.Event().wait()
        os._exit(0)
    names = {"http_proxy": url, "https_proxy": url, "no_proxy": exempt}
    return {**names, **{name.upper(): value for name, value in names.items()}, "NODE_USE_ENV_PROXY": "1"}


def answer_names(listener: socket.socket, proxy_socket: str) -> None:
    """Serve DNS without asking any other server.

    It tells the proxy each name, as a request with the method LOOKUP.
    """
    while True:
        with suppress(OSError, IndexError):
            query, client = listener.recvfrom(4096)
            name, answer = read_question(query)
            with socket.socket(socket.AF_UNIX) as proxy:
                proxy.connect(proxy_socket)
                proxy.sendall(b"LOOKUP / HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n" % name)
                proxy.recv(4096)
            listener.sendto(answer, client)


def read_question(query: bytes) -> tuple[bytes, bytes]:
    """Return the name that a DNS query asks for, and its answer. A query that is cut short raises IndexError."""
    labels, at = [], 12
    while length := query[at]:
        labels.append(bytes(c if 32 < c < 127 else 63 for c in query[at + 1 : at + 1 + length]))
        at += 1 + length
    wants_address = query[at + 1 : at + 3] == b"\0\1"
    head = query[:2] + b"\x81\x80\0\1\0" + bytes([wants_address]) + bytes(4) + query[12 : at + 5]
    record = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + socket.inet_aton(CATCH_ALL)
    return b".".join(labels), head + record if wants_address else head


def accept(listener: socket.socket, proxy_socket: str, tunnel_to: str | None) -> None:
    while True:
        threading.Thread(target=relay, args=(listener.accept()[0], proxy_socket, tunnel_to)).start()


def relay(client: socket.socket, proxy_socket: str, tunnel_to: str | None) -> None:
    with suppress(OSError), client, socket.socket(socket.AF_UNIX) as proxy:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        proxy.connect(proxy_socket)
        if tunnel_to:
            proxy.sendall(f"CONNECT {tunnel_to} HTTP/1.1\r\nHost: {tunnel_to}\r\n\r\n".encode())
            if not proxy.recv(4096).startswith(b"HTTP/1.1 200"):
                return
        sending = threading.Thread(target=copy, args=(client, proxy))
        sending.start()
        copy(proxy, client)
        sending.join()


def copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(1 << 16):
            sink.sendall(chunk)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    with open(sys.argv[1]) as stream:
        loaded = json.load(stream)
    main(loaded)
