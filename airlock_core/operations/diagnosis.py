"""What `airlock doctor` looks at."""

import importlib.util
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil
from django.conf import settings
from django.db import connection

from airlock_core.crypto.keyring import keys_file
from airlock_core.db import sql
from airlock_core.models import Alarm
from airlock_core.operations.health import worker_silence
from airlock_core.operations.task_queue import app

_LEAST_FREE_BYTES = 1 << 30
_LONGEST_SILENCE = 60
_NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb", "lustre", "gpfs", "ceph", "afs", "beegfs", "fuse.sshfs", "fuse.gluster")


@dataclass(frozen=True)
class Finding:
    part: str
    holds: bool
    if_so: str
    if_not: str
    vital: bool = True

    @property
    def verdict(self) -> str:
        return "ok" if self.holds else "fail" if self.vital else "warn"

    @property
    def detail(self) -> str:
        return self.if_so if self.holds else self.if_not


CHECKS: list[Callable[[], Iterator[Finding]]] = []
"""`wiring.py` adds those of the packages above."""


def diagnose() -> Iterator[Finding]:
    """Yield findings about the installation. Call it after the database has opened with the service's keys."""
    private = "AIRLOCK_KEYS" in os.environ or not keys_file().stat().st_mode & 0o007
    yield Finding(
        "keys", private, "they match the database", f"anyone on this machine can read {keys_file()}: chmod 600 it"
    )
    yield from _postgresql_settings() if connection.vendor == "postgresql" else _sqlite_folder()
    for check in CHECKS:
        yield from check()
    yield Finding("queue", _queue_answers(), "it answers", "no connection: check CELERY_BROKER_URL")
    silent = f"none has answered the scheduler for over {_LONGEST_SILENCE} seconds: is the service running?"
    yield Finding("worker", worker_silence() < _LONGEST_SILENCE, "it answers the scheduler", silent, vital=False)
    free = shutil.disk_usage(settings.AIRLOCK_HOME).free
    yield Finding(
        "disk", free > _LEAST_FREE_BYTES, f"{free >> 30} GiB free", f"only {free >> 20} MiB free", vital=False
    )
    alarms = list(Alarm.objects.filter(cleared_at=None).values_list("kind", "detail"))
    broken_log = any(kind == "log-check-failed" for kind, _ in alarms)
    yield Finding("alarms", not alarms, "none", " ".join(detail for _, detail in alarms[:10]), vital=broken_log)
    lacking = "not installed, so `vet` and `sandbox` refuse, and plans run with process limits alone"
    yield Finding("bubblewrap", bool(shutil.which("bwrap")), "installed", lacking, vital=False)
    for extra, module in (("parquet", "pyarrow"), ("otlp", "google.protobuf"), ("egress", "playwright")):
        yield Finding(
            f"extra {extra}", _installed(module), "installed", f'not installed: pip install ".[{extra}]"', vital=False
        )


def _postgresql_settings() -> Iterator[Finding]:
    query = "SELECT current_setting('fsync'), current_setting('synchronous_commit'), current_setting('server_encoding')"
    fsync, synchronous_commit, encoding = sql.rows(query)[0]
    at_risk = "fsync or synchronous_commit is off in PostgreSQL, so a crash can lose calls that were answered"
    yield Finding("durability", "off" not in (fsync, synchronous_commit), "commits wait for the disk", at_risk)
    yield Finding("encoding", encoding == "UTF8", "UTF-8", f"the database is in {encoding}, and Airlock needs UTF8")


def _sqlite_folder() -> Iterator[Finding]:
    file = Path(connection.settings_dict["NAME"]).resolve()
    above = [mount for mount in psutil.disk_partitions(all=True) if file.is_relative_to(mount.mountpoint)]
    kind = max(reversed(above), key=lambda mount: len(mount.mountpoint)).fstype if above else "unknown"
    advice = f"SQLite's write-ahead log is not safe on {kind}: put AIRLOCK_HOME on a local disk"
    yield Finding("file system", not kind.startswith(_NETWORK_FILE_SYSTEMS), kind, advice)


def _queue_answers() -> bool:
    try:
        with app.connection_for_write() as queue:
            queue.ensure_connection(max_retries=0).default_channel  # noqa: B018
    except Exception:
        return False
    return True


def _installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:
        return False
