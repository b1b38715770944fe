"""What the service's benchmarks share: a Django of their own on either database, timing, and load."""

import asyncio
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import aiohttp

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.servers import PostgreSQL, eventually, redis_server
from tests.support import free_port


@contextmanager
def backing(database, *, redis=False):
    """A scratch folder, and the settings for that database, with every commit flushed to disk."""
    with ExitStack() as stack:
        folder, env = stack.enter_context(tempfile.TemporaryDirectory()), {"DATABASE_URL": ""}
        if database == "postgresql":
            env["DATABASE_URL"] = stack.enter_context(PostgreSQL(durable=True)).new_database()
        if redis:
            env["CELERY_BROKER_URL"] = stack.enter_context(redis_server())
        yield folder, env


def open_in_this_process(folder, env):
    os.environ.update(AIRLOCK_HOME=folder, **env)
    from airlock_core.operations.startup import open_service

    open_service()


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def flush_milliseconds(folder):
    with open(Path(folder, "flush"), "wb", buffering=0) as file:
        times = [seconds(lambda: (file.write(bytes(4096)), os.fdatasync(file.fileno()))) for _ in range(200)]
    return percentile(times, 50) * 1000


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, len(values) * share // 100)]


async def closed_loop(send, clients, duration):
    """Each client sends again as soon as it is answered. Returns calls a second, and each call's seconds."""
    times, started = [], time.perf_counter()

    async def client(session):
        while (sent := time.perf_counter()) < started + duration:
            await send(session)
            times.append(time.perf_counter() - sent)

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(client(session) for _ in range(clients)))
    return len(times) / (time.perf_counter() - started), times


@contextmanager
def echo_server(kind, *arguments, python=sys.executable):
    port = free_port()

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(
        [python, Path(__file__).with_name("echo_servers.py"), kind, str(port), *arguments]
    ) as process:
        try:
            eventually(listening)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
