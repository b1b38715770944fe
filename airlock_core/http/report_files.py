"""Waiting for an audit and fetching its report, through the API."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from airlock_core.client import Client
from airlock_core.errors import Conflict
from airlock_core.operations.home import whole_file

_FILES = {"report.json": "", "report.html": ".html", "report.csv": ".csv", "bundle.zip": "/bundle"}


def wait_until_ready(client: Client, audit_id: str, progress: Callable[[Any], None] = lambda _: None) -> Any:
    """Wait until the audit is seeded and scanned, and return it. Raise `Conflict` if it has stalled."""
    pause = 0.1
    while (audit := client.get(f"/audits/{audit_id}"))["state"] == "seeding":
        progress(audit)
        time.sleep(pause := min(pause * 1.2, 5))
    if audit["state"] == "stalled":
        raise Conflict(f"The audit cannot become ready. {audit['monitor_problem']}", code="audit-stalled")
    return audit


def download_report(
    client: Client, audit_id: str, version: int, folder: Path, progress: Callable[[Any], None] = lambda _: None
) -> list[Path]:
    """Download a report, waiting until it is built.

    The log's key comes with it, for convenience: check it against one that you trust.
    """
    path, pause = f"/audits/{audit_id}/reports/{version}", 0.1
    while (answer := client.request("GET", f"{path}.csv")).status == 202:
        if so_far := answer.json().get("progress"):
            progress(so_far)
        time.sleep(pause := min(pause * 1.2, 5))
    lab = client.get(f"/audits/{audit_id}")["lab"]
    sources = {**{name: path + ending for name, ending in _FILES.items()}, "log.vkey": f"/logs/{lab}/key"}
    for name, source in sources.items():
        with whole_file(folder / name) as stream:
            client.download(source, stream)
    return [folder / name for name in sources]
