"""`airlock serve` and the commands around it, on services that these tests break."""

import json
import os
import resource
import signal
import socket
import subprocess
import sys
import zipfile
from contextlib import contextmanager

import psutil
import psycopg
import pytest

from airlock_core.client import Refused
from airlock_core.http.report_files import wait_until_ready
from tests.crashes import crash_rounds
from tests.servers import as_owner, eventually
from tests.support import ROOT, airlock
from tests.traces import END, START, clean
from tests.world import as_lines

ECHO = {"name": "api", "kind": "http", "tools": [{"name": "echo", "path": "/", "tags": []}]}


def parts_of(node):
    return {child.cmdline()[-2]: child for child in psutil.Process(node.process.pid).children()}


def test_serve_restarts_a_dead_worker_loses_no_canary_and_stops_everything(own_service, tmp_path):
    node = own_service.start()
    lab, _, auditor = own_service.parties()
    (traces := tmp_path / "runs.jsonl").write_text(as_lines(clean() for _ in range(20)))
    lab.import_traces(traces, {})
    plan = {
        "lab": lab.slug,
        "start": START,
        "end": END,
        "event_types": ["hijacked-action"],
        "canaries": {"built-in": 100},
    }
    audit = auditor.post("/audits", plan)["id"]
    eventually(lambda: auditor.get(f"/audits/{audit}")["canaries"]["seeded"])
    parts_of(node)["worker"].kill()
    assert wait_until_ready(auditor, audit)["canaries"] == {"planned": 410, "seeded": 410}
    assert sum(entry["kind"] == "run.registered" for entry in lab.each(f"/logs/{lab.slug}/entries")) == 430
    parts = parts_of(node)
    assert set(parts) == {"web", "worker", "scheduler"}
    assert node.stop(signal.SIGINT) == 0 and not any(part.is_running() for part in parts.values())


def test_killed_server_loses_no_acknowledged_entry_and_leaves_no_gap_or_duplicate(own_service):
    assert crash_rounds(own_service, rounds=3) > 0


@contextmanager
def unwritable(service, node):
    if url := service.env["DATABASE_URL"]:
        others = (
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND "
            "pid <> pg_backend_pid()"
        )
        with psycopg.connect(as_owner(url), autocommit=True) as owner:
            owner.execute(f"ALTER DATABASE {owner.info.dbname} SET default_transaction_read_only = on; {others}")
            yield
            owner.execute(f"ALTER DATABASE {owner.info.dbname} RESET default_transaction_read_only; {others}")
    else:
        if not hasattr(resource, "prlimit"):
            pytest.skip("only Linux can limit another process's files")
        resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))  # as a full disk would
        yield
        resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


def test_with_the_database_unwritable_no_call_reaches_the_upstream_and_the_log_still_verifies(own_service, upstream):
    node = own_service.start("--only", "web")
    lab = own_service.admit("lab")
    lab.post("/tool-servers", {**ECHO, "url": upstream.url})
    with lab.run(task="Try.", tools=["api.*"]) as run:
        run.call("api.echo")
        with unwritable(own_service, node):
            for attempt in (lambda: run.call("api.echo"), lambda: lab.post("/runs")):
                with pytest.raises(Refused) as refused:
                    attempt()
                assert (refused.value.status, refused.value.code) == (503, "database-unavailable")
        assert len(upstream.seen) == 1 and run.call("api.echo") == {"ok": True}
    assert own_service.command("log", "check").returncode == 0


def test_backup_moves_a_service_to_the_other_database_and_an_older_one_is_noticed(own_service, postgresql, tmp_path):
    node = own_service.start("--only", "web")
    lab = own_service.admit("lab")
    run = lab.post("/runs", {"task": "Before.", "labels": {"é": "1"}})["id"]
    checkpoint = lab.request("GET", f"/logs/{lab.slug}/checkpoint").body
    backup = tmp_path / "backup.zip"
    assert own_service.command("backup", backup).returncode == 0
    owners = {"DATABASE_URL": as_owner(own_service.env["DATABASE_URL"])}
    assert "not empty" in own_service.command("restore", backup, env=owners).stderr
    node.stop()
    other = {
        "AIRLOCK_HOME": str(tmp_path / "moved"),
        "DATABASE_URL": "" if own_service.env["DATABASE_URL"] else postgresql.empty_database(),
    }
    own_service.env |= other
    assert own_service.command("restore", backup).returncode == 0
    node.start()
    assert lab.request("GET", f"/logs/{lab.slug}/checkpoint").body == checkpoint
    assert lab.get(f"/runs/{run}/transcript")["steps"][0]["text"] == "Before."
    own_service.admit("lab"), lab.post("/runs")
    assert own_service.command("log", "check").returncode == 0
    own_service.start("--only", "worker"), own_service.start("--only", "scheduler")
    remembered = tmp_path / "moved" / "checkpoints"
    eventually(lambda: any(lab.slug in path.name and path.read_bytes() != checkpoint for path in remembered.iterdir()))
    older = own_service.command("restore", backup, "--json", env={"DATABASE_URL": postgresql.empty_database()})
    assert any(lab.slug in alarm for alarm in json.loads(older.stdout)["alarms"])


def test_production_needs_its_own_keys_and_runs_as_a_role_that_cannot_alter_the_log(postgresql, tmp_path):
    owner, keys = postgresql.empty_database(), tmp_path / "keys.json"
    env = {
        "AIRLOCK_ENV": "production",
        "AIRLOCK_HOME": str(tmp_path),
        "DATABASE_URL": owner,
        "DJANGO_SETTINGS_MODULE": "airlock_core.settings",
    }
    assert "airlock keys init" in airlock("serve", env=env).stderr and not keys.exists()
    airlock("keys", "init", keys), airlock("keys", "init", tmp_path / "other.json")
    as_service = {**env, "DATABASE_URL": owner.replace("airlock@", "service@")}
    assert "airlock migrate" in airlock("serve", env=as_service).stderr
    with zipfile.ZipFile(backup := tmp_path / "backup.zip", "w") as archive:
        manifest = {"format": "airlock-backup/1", "instance": json.loads(keys.read_text())["instance"]}
        archive.writestr("manifest.json", json.dumps(manifest))
    assert "as the database's owner" in airlock("restore", backup, env=as_service).stderr
    assert airlock("migrate", "--grant", "service", env=env).returncode == 0
    postgresql.execute("CREATE ROLE ungranted LOGIN")
    assert "--grant" in airlock("serve", env={**env, "DATABASE_URL": owner.replace("airlock@", "ungranted@")}).stderr
    assert (
        "did not make this database"
        in airlock("serve", env={**env, "AIRLOCK_KEYS_FILE": str(tmp_path / "other.json")}).stderr
    )
    assert airlock("org", "add", "acme", "--kind", "lab", env=as_service).returncode == 0
    checks = {
        check["part"]: check["verdict"]
        for check in json.loads(airlock("doctor", "--json", env=as_service).stdout)["checks"]
    }
    assert {checks[part] for part in ("database role", "row security", "log", "encoding")} == {"ok"}
    assert (checks["worker"], checks["durability"]) == ("warn", "fail"), "the tests' server does not flush"
    with psycopg.connect(as_service["DATABASE_URL"], autocommit=True) as connection:
        for statement in (
            "DROP TRIGGER append_only ON evidence_entry",
            "DELETE FROM evidence_entry",
            "DROP TABLE evidence_entry",
        ):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                connection.execute(statement)
    manage = [sys.executable, "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    checked = subprocess.run(manage, env={**os.environ, **env}, cwd=ROOT, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr


def test_taken_port_is_a_clear_error(own_service):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = own_service.command("serve", "--port", taken.getsockname()[1])
    assert done.returncode == 2 and "--port" in done.stderr
