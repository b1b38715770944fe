import zipfile
from types import SimpleNamespace

import pytest
from celery.beat import Scheduler
from click.testing import CliRunner
from django.db import connection

from airlock_core.cli import main
from airlock_core.operations import diagnosis
from airlock_core.operations.task_queue import app
from audit.reports.bundles import opinion_member


def test_hourly_work_is_first_due_within_minutes_of_a_start():
    waits = {name: entry.is_due() for name, entry in Scheduler(app).schedule.items()}
    assert app.conf.beat_schedule["evidence.tasks.apply_retention"]["schedule"] == 3600
    assert [name for name, wait in waits.items() if not wait.is_due and wait.next > 120] == []


@pytest.mark.parametrize(("kind", "verdict"), [("nfs4", "fail"), ("xfs", "ok")])
def test_doctor_refuses_sqlite_on_a_network_file_system(monkeypatch, kind, verdict):
    mounts = {"/": "ext4", "/shared": kind, "/shared/other": "nfs"}
    listed = [SimpleNamespace(mountpoint=place, fstype=fstype) for place, fstype in mounts.items()]
    monkeypatch.setattr(diagnosis.psutil, "disk_partitions", lambda all: listed)
    monkeypatch.setitem(connection.settings_dict, "NAME", "/shared/airlock/airlock.sqlite3")
    assert [(found.verdict, kind in found.detail) for found in diagnosis._sqlite_folder()] == [(verdict, True)]


@pytest.mark.parametrize("options", [["--queue", "bulk"], ["--only", "web", "--workers", "2"]])
def test_serve_refuses_an_option_that_it_would_not_follow(options):
    done = CliRunner().invoke(main, ["serve", *options])
    assert done.exit_code == 2 and options[-2] in done.output


@pytest.mark.parametrize("command", ["report", "download"])
def test_countersigned_bundle_is_not_overwritten(tmp_path, command):
    with zipfile.ZipFile(tmp_path / "bundle.zip", "w") as archive:
        archive.writestr(opinion_member("a key"), "{}")
    done = CliRunner().invoke(main, ["audit", command, "an-audit", "--out", str(tmp_path)])
    assert done.exit_code == 2 and "countersigned" in done.output


@pytest.mark.parametrize("command", ["org key acme", "org list", "backup file", "log check", "keys rotate"])
def test_command_in_the_wrong_data_folder_begins_no_service(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    for name in ("AIRLOCK_KEYS", "AIRLOCK_KEYS_FILE"):
        monkeypatch.delenv(name, raising=False)
    done = CliRunner().invoke(main, command.split(), env={"AIRLOCK_HOME": str(tmp_path)})
    assert done.exit_code == 2 and "Set AIRLOCK_HOME" in done.output and list(tmp_path.iterdir()) == []
