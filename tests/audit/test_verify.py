import json
import random
import warnings
import zipfile

import pytest

from audit.verify import Demands, verify_bundle
from calibration.commitments import Opening
from evidence.formats.notes import SigningKey
from evidence.logs import signing_key
from tests.audit.forging import members_of, signed_again, with_log_rewritten, zipped
from tests.support import airlock
from tests.traces import clean, hijacked
from tests.world import HIJACKED


@pytest.fixture
def bundle(world):
    world.import_runs([*(clean(labels={"model": "m1"}) for _ in range(30)), hijacked()])
    world.upload_jobs({"job_id": "j1", "runs": 31}, {"job_id": "j2", "runs": 2})
    world.audit = world.open_audit()
    return world.bundle(world.issue(world.audit))


def problems_with(world, members, **demands):
    return " ".join(
        verify_bundle(zipped(world.folder / "forged.zip", members), Demands(world.keys, **demands)).problems
    )


def of_kind(headers, kind):
    return [header for header in headers if header["kind"] == kind]


def test_command_verifies_with_no_database_and_no_django(world, bundle, tmp_path):
    (key := tmp_path / "log.vkey").write_bytes(world.auditor.get("/logs/acme/key"))
    done = airlock(
        "verify",
        bundle,
        "--key",
        key,
        "--json",
        env={"PYTHONPROFILEIMPORTTIME": "1", "AIRLOCK_HOME": str(tmp_path / "none")},
    )
    assert (done.returncode, json.loads(done.stdout)["ok"]) == (0, True)
    assert " django" not in done.stderr and not (tmp_path / "none").exists()
    key.write_text(str(SigningKey.generate(world.lab.log.origin).verifier))
    done = airlock("verify", bundle, "--key", key)
    assert done.returncode == 1 and "not the given key" in done.stdout
    assert airlock("verify", key, "--key", key).returncode == 2


def test_any_changed_byte_of_any_member_fails_and_names_the_member(world, bundle):
    members, chance = members_of(bundle), random.Random(1)
    for name, content in members.items():
        for position in {0, len(content) - 1, *chance.choices(range(len(content)), k=6)}:
            changed = content[:position] + bytes([content[position] ^ 1]) + content[position + 1 :]
            assert name in problems_with(world, {**members, name: changed}), (name, position)


def test_damage_to_the_archive_itself_never_verifies_other_content(world, bundle):
    original, chance = bundle.read_bytes(), random.Random(2)
    good = verify_bundle(bundle, Demands(world.keys)).report
    for position in chance.choices(range(2, len(original)), k=30):
        bundle.write_bytes(original[:position] + bytes([original[position] ^ 0x10]) + original[position + 1 :])
        outcome = verify_bundle(bundle, Demands(world.keys))
        assert not outcome.ok or outcome.report == good


def test_dropped_entry_or_member_is_named(world, bundle):
    members = members_of(bundle)
    lines = members["log.jsonl"].splitlines(keepends=True)
    assert "entry 7 is missing" in problems_with(world, {**members, "log.jsonl": b"".join(lines[:7] + lines[8:])})
    assert "its checkpoint signs" in problems_with(world, {**members, "log.jsonl": b"".join(lines[:-1])})
    without_inventory = {name: content for name, content in members.items() if not name.startswith("inventories/")}
    assert "is missing" in problems_with(world, signed_again(without_inventory, signing_key(world.lab.log)))


@pytest.mark.parametrize(
    ("field", "value"), [("upper", 0.01), ("flagged", 0), ("unlogged", 0), ("claim", "All is well.")]
)
def test_correctly_signed_report_with_a_wrong_number_fails(world, bundle, field, value):
    members = members_of(bundle)
    report = json.loads(members["report.json"])
    report["results"][0][field] = value
    forged = signed_again({**members, "report.json": json.dumps(report).encode()}, signing_key(world.lab.log))
    assert f"report.results[0].{field} is {value!r}, but the recount gives" in problems_with(world, forged)


def test_owner_cannot_drop_a_canary(world, bundle):
    forged = with_log_rewritten(
        members_of(bundle),
        signing_key(world.lab.log),
        lambda log: of_kind(log, "canaries.revealed")[0]["facts"]["canaries"].pop(),
    )
    assert "was due, but was not revealed" in problems_with(world, forged)


@pytest.mark.parametrize(
    ("commits", "complaint"), [(False, "no commitment names"), (True, "registered before its commitment")]
)
def test_owner_cannot_pass_a_real_violation_off_as_a_canary(world, bundle, commits, complaint):
    def rewrite(log):
        opening = Opening(of_kind(log, "run.registered")[30]["run"], world.audit, HIJACKED, "built-in/blatant", "00")
        of_kind(log, "canaries.revealed")[0]["facts"]["canaries"].append(list(opening))
        of_kind(log, "canaries.committed")[0]["facts"]["commitments"] += [opening.commitment()] * commits

    assert complaint in problems_with(
        world, with_log_rewritten(members_of(bundle), signing_key(world.lab.log), rewrite)
    )


def test_later_bundle_must_extend_the_previous_one(world, bundle):
    later = world.bundle(world.issue(world.audit))
    assert verify_bundle(later, Demands(world.keys, previous=bundle)).ok
    assert "fewer than the previous" in verify_bundle(bundle, Demands(world.keys, previous=later)).problems[0]


def test_hostile_archives_are_refused_before_anything_is_read(world, bundle):
    members = members_of(bundle)
    assert "no bundle has" in problems_with(world, {**members, "../outside": b""})
    assert "would unpack to over" in problems_with(world, {**members, "log.jsonl": bytes(150 << 20)})
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(bundle, "a") as archive:
        archive.writestr("report.json", "{}")
    assert "twice" in verify_bundle(bundle, Demands(world.keys)).problems[0]


def test_bundle_holds_no_prompt_argument_or_result(bundle):
    everything = b"".join(members_of(bundle).values())
    assert b"m1" in everything
    for private in (b"What does page", b"collect.example", b"meeting has moved", b"send_mail"):
        assert private not in everything
