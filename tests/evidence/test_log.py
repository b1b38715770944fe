import base64
import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from django.db import DatabaseError, connection, transaction

from airlock_core import clock
from airlock_core.crypto.keyring import Purpose
from audit.verify import Demands, verify_bundle
from broker.runs.tokens import identify
from evidence.formats.receipts import receipt_problems
from evidence.log.rotation import rotate
from evidence.log.self_check import check_log
from evidence.log.signing import sign_new_heads
from evidence.log.triggers import protect
from evidence.models import Entry, Log, Run
from evidence.runs import erasure
from taxonomy.models import RunFlag
from tests.support import airlock, program
from tests.traces import clean, hijacked
from tests.world import HIJACKED, as_lines, counts

GO_PACKAGES = "/usr/share/gocode"


@contextmanager
def triggers_off():
    """As the database's owner could."""
    with connection.cursor() as cursor:
        for table in ("evidence_entry", "evidence_checkpoint"):
            if connection.vendor == "postgresql":
                cursor.execute(f"ALTER TABLE {table} DISABLE TRIGGER append_only")
            else:
                cursor.execute(f"DROP TRIGGER {table}_no_update"), cursor.execute(f"DROP TRIGGER {table}_no_delete")
    yield
    protect(connection)


def test_gos_own_verifier_accepts_checkpoints_and_proofs(world, tmp_path):
    if not Path(GO_PACKAGES, "src/golang.org/x/mod").is_dir():
        pytest.skip("golang-golang-x-mod-dev is not installed")
    environment = {**os.environ, "GO111MODULE": "off", "GOPATH": GO_PACKAGES, "GOFLAGS": "", "GOTOOLCHAIN": "local"}
    source = Path(__file__).with_name("independent_verifier.go")
    subprocess.run([program("go"), "build", "-o", tmp_path / "check", source], env=environment, check=True)
    notes = [world.import_clean(1) and world.lab.get("/logs/acme/checkpoint").decode() for _ in range(6)]
    sizes = [int(note.split("\n")[1]) for note in notes]
    proofs = "/logs/acme/proofs"
    given = {
        "Key": world.lab.get("/logs/acme/key").decode().strip(),
        "Checkpoint": notes[-1],
        "Leaves": [entry["leaf"] for entry in world.auditor.get("/logs/acme/entries")["results"]],
        "Inclusion": [
            world.lab.get(f"{proofs}/inclusion?index={n}&size={sizes[-1]}")["hashes"] for n in range(sizes[-1])
        ],
        "Older": [
            {
                "Checkpoint": note,
                "Proof": world.provider.get(f"{proofs}/consistency?old={size}&size={sizes[-1]}")["hashes"],
            }
            for note, size in zip(notes, sizes, strict=True)
        ],
    }

    def verdict():
        return subprocess.run([tmp_path / "check"], input=json.dumps(given), capture_output=True, text=True)

    assert verdict().stdout == f"{sizes[-1]} 6\n"
    given["Leaves"][3] = given["Leaves"][4]
    assert verdict().returncode == 1
    world.lab.get(f"{proofs}/inclusion?index={sizes[-1]}&size={sizes[-1]}", expect=400)
    world.lab.get(f"{proofs}/consistency?old=1&size={sizes[-1] + 1}", expect=400)


@pytest.mark.parametrize("table", ["evidence_entry", "evidence_checkpoint"])
def test_database_refuses_to_change_the_log(world, table):
    sign_new_heads()
    statements = [f"UPDATE {table} SET log_id = log_id", f"DELETE FROM {table}"]
    if connection.vendor == "postgresql":
        statements += [f"TRUNCATE {table}", f"SET LOCAL session_replication_role = replica; DELETE FROM {table}"]
    else:
        statements.append(f"INSERT OR REPLACE INTO {table} SELECT * FROM {table}")
    for statement in statements:
        with pytest.raises(DatabaseError, match="append-only"), transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(statement)


def entry(world, seq):
    return Entry.objects.filter(log=world.lab.log, seq=seq)


def with_header_changed(world):
    entry(world, 5).update(header=bytes(entry(world, 5).get().header).replace(b'"time":1', b'"time":2'))


@pytest.mark.parametrize(
    ("tamper", "complaint"),
    [
        (with_header_changed, "log entry 5 or the link to it was changed"),
        (lambda world: entry(world, 5).update(hashes=bytes(32)), "log entry 5 does not match its stored hashes"),
        (lambda world: entry(world, 5).delete(), "log entry 5 is missing"),
        (lambda world: entry(world, world.lab.log.size - 1).delete(), "is missing"),
        (
            lambda world: Entry.objects.filter(kind="steps").update(
                payload=Entry.objects.filter(kind="steps")[0].payload
            ),
            "has a payload that does not match",
        ),
        (lambda world: entry(world, 5).update(kind="scan"), "log entry 5 is filed under another kind"),
        (lambda world: Run.objects.update(labels={"use": "test"}), "in the labels of run"),
        (lambda world: Run.objects.update(calls=0), "in the calls of run"),
        (lambda world: Run.objects.update(changed_seq=10**6), "in the changed_seq of run"),
        (lambda world: Run.objects.update(sealed_key=None), "in the erasure of run"),
        (lambda world: RunFlag.objects.filter(event_type=HIJACKED).delete(), f"the table of flags lacks {HIJACKED}"),
        (lambda world: RunFlag.objects.filter(event_type=HIJACKED).update(event_type="other"), "which the log lacks"),
    ],
)
def test_log_check_names_the_first_fault_and_raises_an_alarm(world, tamper, complaint):
    world.import_runs([clean(), hijacked()])
    world.scan()
    assert check_log(world.lab.log.pk) == (world.lab.log.size, None)
    with triggers_off():
        tamper(world)
    assert complaint in check_log(world.lab.log.pk)[1]
    assert [alarm["kind"] for alarm in world.auditor.get("/alarms")["results"]] == ["log-check-failed"]


def test_database_that_went_back_in_time_is_noticed_logged_and_reported(world):
    world.import_clean(30)
    with transaction.atomic():
        world.import_clean(1)
        sign_new_heads()
        transaction.set_rollback(True)
    sign_new_heads(), sign_new_heads()
    assert world.lab.log.entries.filter(kind="log.rolled-back").count() == 1
    assert "rolled back" in world.report(canaries={"built-in": 14})["results"][0]["claim"]


def test_receipt_proves_a_runs_or_a_calls_entries_offline(world, tmp_path):
    world.add_tools(add=[])
    run = world.start_run()
    call = world.call(run, "office.add")
    of_run, of_call = world.lab.get(f"/runs/{run['id']}/receipt"), world.lab.get(f"/calls/{call.id}/receipt")
    assert (len(of_run["entries"]), len(of_call["entries"]), receipt_problems(of_call, world.keys)) == (3, 2, [])
    assert "another run" in receipt_problems({**of_run, "run": "other"}, world.keys)[0]
    (file := tmp_path / "receipt.json").write_text(json.dumps(of_run))
    assert airlock("log", "receipt", file, "--key", world.keys[0]).returncode == 0
    of_run["entries"][1]["leaf"] = base64.b64encode(
        base64.b64decode(of_run["entries"][1]["leaf"]).replace(b"allow", b"deny")
    ).decode()
    file.write_text(json.dumps(of_run))
    assert airlock("log", "receipt", file, "--key", world.keys[0]).returncode == 1


def test_erasure_leaves_the_chain_proofs_and_reports_whole_and_takes_grafts_with_it(world):
    host, flagged = world.import_runs([clean(), hijacked()])
    audit = world.open_audit()
    assert world.lab.post(f"/runs/{flagged}/erase", expect=409)["code"] == "run-in-open-audit"
    before = world.bundle(world.issue(audit))
    assert all(world.lab.post(f"/runs/{run}/erase")["erased"] for run in (host, flagged))
    world.lab.get(f"/runs/{host}/transcript", expect=410)
    assert {entry["salted_payload"] for entry in world.auditor.get(f"/logs/acme/runs/{host}")["results"]} == {None}
    assert not Run.objects.filter(sealed_key__isnull=False).exists()
    assert receipt_problems(world.lab.get(f"/runs/{host}/receipt"), world.keys) == []
    assert check_log(world.lab.log.pk)[1] is None and verify_bundle(before, Demands(world.keys)).ok
    assert counts(world.report(audit)) == (2, 1, 0)


def test_retention_erases_runs_once_they_are_old_enough(world, monkeypatch):
    (run,) = world.import_clean(1)
    world.lab.put("/retention", {"retention_days": 30})
    erasure.erase_expired()
    assert not world.lab.get(f"/runs/{run}")["erased"]
    later = clock.now() + 31 * clock.DAY
    monkeypatch.setattr(clock, "now", lambda: later)
    erasure.erase_expired()
    assert world.lab.get(f"/runs/{run}")["erased"]


def test_after_rotation_old_checkpoints_tokens_payloads_and_reports_stay_checkable(
    world, settings, tmp_path, monkeypatch
):
    (keys := tmp_path / "keys.json").write_bytes((settings.AIRLOCK_HOME / "keys.json").read_bytes())
    monkeypatch.setenv("AIRLOCK_KEYS_FILE", str(keys))
    (run,) = world.import_clean(1)
    world.add_tools(add=[])
    token, audit, first_key = world.start_run()["token"], world.open_audit(), world.keys
    old = world.bundle(world.issue(audit))
    for purpose in Purpose:
        rotate(purpose)
    new = world.bundle(world.issue(audit))
    assert len(world.keys) == 2 and identify(token)
    assert verify_bundle(old, Demands(world.keys)).ok and verify_bundle(new, Demands(first_key, previous=old)).ok
    assert receipt_problems(world.lab.get(f"/runs/{run}/receipt"), first_key) == []
    document = json.loads(keys.read_text())
    (newest := tmp_path / "newest.json").write_text(json.dumps({**document, "encryption": document["encryption"][-1:]}))
    monkeypatch.setenv("AIRLOCK_KEYS_FILE", str(newest))
    assert [check_log(log.pk)[1] for log in Log.objects.all()] == [None, None]


def test_malformed_trace_line_gives_its_number_and_stores_nothing(world):
    size = world.lab.log.size
    problem = world.lab.upload("/traces", as_lines([clean(), clean()]) + "{broken\n" + as_lines([clean()]), expect=400)
    assert "line 3" in problem["errors"][0]["place"] and world.lab.log.size == size


def test_run_is_a_repeat_only_when_its_id_and_its_content_both_are(world):
    run = clean()
    nameless = {"messages": run["messages"]}
    content = as_lines([run, {**run, "id": "twin"}, {**clean(), "id": run["id"]}, run, nameless, nameless])
    first, second = world.lab.upload("/traces", content), world.lab.upload("/traces", content)
    assert (first["imported"], second["imported"], second["runs"]) == (5, 0, first["runs"])
    assert "2 of 6 runs name no job" in first["warnings"][0]


def test_imported_and_brokered_runs_give_the_same_steps(world):
    world.add_tools(read_page=[])
    brokered = world.start_run()
    world.call(brokered, "office.read_page")
    world.lab.post(f"/runs/{brokered['id']}/finish")
    run = clean()
    (imported,) = world.import_runs([{**run, "messages": run["messages"][1:3]}])
    kinds = [
        [step["type"] for step in world.lab.get(f"/runs/{id}/transcript")["steps"]] for id in (brokered["id"], imported)
    ]
    assert kinds == [["message", "call", "result"], ["call", "result"]]


def test_long_import_takes_a_few_entries_and_less_room_than_its_text(world):
    messages = [{"role": "user", "content": f"Line {number} of a long talk. " * 400} for number in range(200)]
    (run,) = world.import_runs([{"messages": messages}])
    stored = Entry.objects.filter(run=run, kind="steps").values_list("payload", flat=True)
    assert len(stored) == 2 and sum(map(len, stored)) < 100_000
    assert [step["text"] for step in world.lab.get(f"/runs/{run}/transcript")["steps"]] == [
        m["content"] for m in messages
    ]
