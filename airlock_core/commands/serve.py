import signal
import threading

import click

from airlock_core.commands.terminal import tell
from airlock_core.errors import BadInput
from airlock_core.operations import node
from airlock_core.operations.home import home
from airlock_core.operations.startup import open_service
from airlock_core.operations.supervisor import Supervisor, listen


def stop_signal() -> threading.Event:
    """Return an event that is set on Ctrl-C or SIGTERM."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one.")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--workers", type=click.IntRange(1, 64), default=1, help="Web processes, and as many Celery workers.")
@click.option("--only", type=click.Choice(["web", "worker", "scheduler"]), help="Run one part, as one node of many.")
@click.option("--queue", "queues", type=click.Choice(["quick", "audits", "bulk"]), multiple=True, help="For a worker.")
def serve(port: int, host: str, workers: int, only: str | None, queues: tuple[str, ...]) -> None:
    """Migrate, then run web, worker and scheduler until Ctrl-C or SIGTERM."""
    if queues and only != "worker":
        raise BadInput("--queue goes with --only worker.")
    if workers > 1 and only:
        raise BadInput("--only runs one process, so it takes no --workers. Start it several times instead.")
    open_service()
    if only == "web":
        node.run_web(listen(host, port))
    elif only == "worker":
        node.run_worker(queues)
    elif only == "scheduler":
        node.run_scheduler()
    else:
        listener, stop = listen(host, port), stop_signal()
        with Supervisor(listener, workers) as supervisor:
            tell(f"Airlock is at http://{host}:{listener.getsockname()[1]}, with its data in {home()}")
            supervisor.watch(until=stop)
