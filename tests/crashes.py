"""Killing the server under writers. The tests do a few rounds, and `benchmarks/crashes.py` the full set."""

import itertools
import json
import random
import signal
import threading
import time
import urllib.request
from base64 import b64decode
from collections import Counter
from http.client import HTTPException

from tests.servers import eventually
from tests.tool_servers import http_server


def crash_rounds(service, *, rounds, writers=16):
    """Each writer repeats a call under its idempotency key until it is answered. Returns how many were."""
    node, chance = service.start("--only", "web"), random.Random(0)
    lab, answered, stop = service.admit("lab"), [], threading.Event()
    with http_server() as upstream:
        lab.post(
            "/tool-servers",
            {"name": "api", "kind": "http", "url": upstream.url, "tools": [{"name": "echo", "path": "/", "tags": []}]},
        )
        token = lab.post("/runs", {"tools": ["api.*"]})["token"]

        def write(writer):
            for number in itertools.count():
                key = f"{writer}-{number}"
                body, headers = (
                    {"tool": "api.echo", "arguments": {"key": key}},
                    {"Authorization": f"Bearer {token}", "Idempotency-Key": key},
                )
                for patience in (60, 1):  # the second try meets a call that was cut off, or makes a new one
                    try:
                        request = urllib.request.Request(f"{node.url}/api/v1/calls", json.dumps(body).encode(), headers)
                        answered.append(json.load(urllib.request.urlopen(request, timeout=patience))["id"])
                        break
                    except (OSError, HTTPException):
                        up.wait()
                if stop.is_set():
                    return

        up = threading.Event()
        up.set()
        threads = [threading.Thread(target=write, args=(writer,), daemon=True) for writer in range(writers)]
        for thread in threads:
            thread.start()
        for _ in range(rounds):
            enough = len(answered) + 2 * writers
            eventually(lambda enough=enough: len(answered) >= enough)
            time.sleep(chance.random() / 10)
            up.clear()
            node.stop(signal.SIGKILL)
            node.start()
            up.set()
        stop.set()
        for thread in threads:
            thread.join()
    headers = [json.loads(b64decode(entry["leaf"])) for entry in lab.each(f"/logs/{lab.slug}/entries")]
    logged = Counter((header["kind"], header["facts"].get("call")) for header in headers)
    sent = Counter(request.body for request in upstream.seen if request.body)
    assert [header["seq"] for header in headers] == list(range(len(headers)))
    assert all(logged["call", call] == logged["result", call] == 1 for call in answered)
    assert set(sent.values()) == {1} and len(sent) <= sum(kind == "call" for kind, _ in logged)
    assert service.command("log", "check").returncode == 0
    return len(answered)
