"""One process of the service: a web server, a worker or the scheduler."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Sequence

from airlock_core.operations.startup import load_django

WORKER_THREADS = 12


def run_web(listener: socket.socket) -> None:
    import uvicorn

    config = uvicorn.Config(
        "airlock_core.asgi:application",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        lifespan="on",
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run(sockets=[listener])


def run_worker(queues: Sequence[str] = ()) -> None:
    load_django()
    from celery.signals import setup_logging

    from airlock_core.operations.task_queue import QUEUES, app

    setup_logging.connect(lambda **_: None, weak=False)
    options = ["--pool=threads", f"--concurrency={WORKER_THREADS}", f"--queues={','.join(queues or QUEUES)}"]
    app.start(["--quiet", "worker", *options, "--without-gossip", "--without-mingle", "--without-heartbeat"])


def run_scheduler() -> None:
    load_django()
    from celery.beat import Service

    from airlock_core.operations.task_queue import app

    Service(app, max_interval=1, scheduler_cls=app.conf.beat_scheduler).start()


def _end_with_parent() -> None:
    """Kill this process when its parent ends.

    The parent holds the other end of standard input, so even its `kill -9` leaves no process behind.
    """
    while os.read(0, 1):
        pass
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if sys.argv[1] == "web":
        run_web(socket.socket(fileno=int(sys.argv[2])))
    elif sys.argv[1] == "worker":
        run_worker()
    else:
        run_scheduler()
