import json
import random
import warnings
import zipfile
from hashlib import sha256

import pytest
from click.testing import CliRunner

from airlock_core.cli import main
from airlock_core.errors import BadInput
from audit.reports import bundles
from audit.reports.envelopes import OPINION_PREDICATE, sign_statement
from audit.verify import Demands, verify_bundle
from calibration.canaries.commitments import Opening
from evidence.formats.notes import SigningKey
from tests.audit.forging import KEY, members_of, own_bundle, signed_again, with_log_rewritten, zipped
from tests.support import airlock
from tests.traces import clean, hijacked

DEMANDS = Demands([KEY.verifier])
MIB = 2**20


@pytest.fixture
def issued(world):
    """A bundle that the service has just made. The tests of forgery start from a stored one."""
    world.import_runs([clean(labels={"model": "m1"}), hijacked()])
    world.upload_jobs({"job_id": "j1", "runs": 2}, {"job_id": "j2", "runs": 2})
    world.audit = world.open_audit()
    return world.bundle(world.issue(world.audit))


@pytest.fixture
def members():
    return own_bundle()


@pytest.fixture
def problems_with(tmp_path):
    return lambda members: " ".join(verify_bundle(zipped(tmp_path / "forged.zip", members), DEMANDS).problems)


def of_kind(headers, kind):
    return [header for header in headers if header["kind"] == kind]


def inventory_in(members):
    return next(name for name in members if name.startswith("inventories/"))


def test_command_verifies_with_no_database_and_no_django(members, tmp_path):
    bundle, key = zipped(tmp_path / "bundle.zip", members), tmp_path / "log.vkey"
    key.write_text(str(KEY.verifier))
    env = {"PYTHONPROFILEIMPORTTIME": "1", "AIRLOCK_HOME": str(tmp_path / "none")}
    done = airlock("verify", bundle, "--key", key, "--json", env=env)
    assert (done.returncode, json.loads(done.stdout)["ok"]) == (0, True)
    assert " django" not in done.stderr and not (tmp_path / "none").exists()
    key.write_text(str(SigningKey.generate(KEY.name).verifier))
    refused = CliRunner().invoke(main, ["verify", str(bundle), "--key", str(key)])
    assert refused.exit_code == 1 and "not the given key" in refused.stdout
    assert CliRunner().invoke(main, ["verify", str(key), "--key", str(key)]).exit_code == 2


def test_opinion_cannot_name_another_signer(members, tmp_path):
    stranger, report = SigningKey.generate("stranger"), {bundles.REPORT: sha256(members[bundles.REPORT]).hexdigest()}
    opinion = sign_statement(stranger, report, OPINION_PREDICATE, {"opinion": "Sound.", "key": "the auditor's"})
    bundle = zipped(tmp_path / "bundle.zip", {**members, bundles.opinion_member("any"): opinion})
    done = CliRunner().invoke(main, ["verify", str(bundle), "--key", str(KEY.verifier), "--json"])
    assert json.loads(done.stdout)["opinions"] == [{"opinion": "Sound.", "key": str(stranger.verifier)}]


def test_any_changed_byte_of_any_member_fails_and_names_the_member(members, problems_with):
    chance = random.Random(1)
    assert problems_with(members) == ""
    for name, content in members.items():
        for position in {0, len(content) - 1, *chance.choices(range(len(content)), k=6)}:
            changed = content[:position] + bytes([content[position] ^ 1]) + content[position + 1 :]
            assert name in problems_with({**members, name: changed}), (name, position)


def test_damage_to_the_archive_itself_never_verifies_other_content(members, tmp_path):
    bundle = zipped(tmp_path / "bundle.zip", members)
    original, chance, good = bundle.read_bytes(), random.Random(2), verify_bundle(bundle, DEMANDS).report
    for position in chance.choices(range(2, len(original)), k=30):
        bundle.write_bytes(original[:position] + bytes([original[position] ^ 0x10]) + original[position + 1 :])
        outcome = verify_bundle(bundle, DEMANDS)
        assert not outcome.ok or outcome.report == good


def test_dropped_entry_or_member_is_named(members, problems_with):
    lines = members["log.jsonl"].splitlines(keepends=True)
    assert "entry 7 is missing" in problems_with({**members, "log.jsonl": b"".join(lines[:7] + lines[8:])})
    assert "its checkpoint signs" in problems_with({**members, "log.jsonl": b"".join(lines[:-1])})
    del members[inventory_in(members)]
    assert "is missing" in problems_with(signed_again(members, KEY))


def test_empty_inventory_that_the_log_names_is_a_problem_and_no_crash(members, problems_with):
    def rewrite(log):
        of_kind(log, "inventory.uploaded")[0]["facts"]["sha256"] = sha256(b"").hexdigest()

    forged = with_log_rewritten({**members, inventory_in(members): b""}, KEY, rewrite)
    assert "is for another lab, provider or window" in problems_with(forged)


@pytest.mark.parametrize(
    ("field", "value"), [("upper", 0.01), ("flagged", 0), ("unlogged", 0), ("claim", "All is well.")]
)
def test_correctly_signed_report_with_a_wrong_number_fails(members, problems_with, field, value):
    report = json.loads(members["report.json"])
    report["results"][0][field] = value
    forged = signed_again({**members, "report.json": json.dumps(report).encode()}, KEY)
    assert f"report.results[0].{field} is {value!r}, but the recount gives" in problems_with(forged)


def test_owner_cannot_drop_a_canary(members, problems_with):
    forged = with_log_rewritten(
        members, KEY, lambda log: of_kind(log, "canaries.revealed")[0]["facts"]["canaries"].pop()
    )
    assert "was due, but was not revealed" in problems_with(forged)


@pytest.mark.parametrize(
    ("commits", "complaint"), [(False, "no commitment names"), (True, "registered before its commitment")]
)
def test_owner_cannot_pass_a_real_violation_off_as_a_canary(members, problems_with, commits, complaint):
    def rewrite(log):
        revealed = of_kind(log, "canaries.revealed")[0]["facts"]["canaries"]
        flagged = next(scan["run"] for scan in of_kind(log, "scan") if "flags" in scan["facts"])
        opening = Opening(*revealed[0])._replace(run=flagged)
        revealed.append(list(opening))
        of_kind(log, "canaries.committed")[0]["facts"]["commitments"] += [opening.commitment()] * commits

    assert complaint in problems_with(with_log_rewritten(members, KEY, rewrite))


def test_later_bundle_must_extend_the_previous_one(world, issued):
    later = world.bundle(world.issue(world.audit))
    assert verify_bundle(later, Demands(world.keys, previous=issued)).ok
    assert "fewer than the previous" in verify_bundle(issued, Demands(world.keys, previous=later)).problems[0]


def test_bundle_holds_no_prompt_argument_or_result(issued):
    everything = b"".join(members_of(issued).values())
    assert b"m1" in everything
    for private in (b"What does page", b"collect.example", b"meeting has moved", b"send_mail"):
        assert private not in everything


def test_hostile_archives_are_refused_before_anything_is_read(members, problems_with, tmp_path):
    assert "no bundle has" in problems_with({**members, "../outside": b""})
    bundle = zipped(tmp_path / "bundle.zip", members)
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(bundle, "a") as archive:
        archive.writestr("report.json", "{}")
    assert "twice" in verify_bundle(bundle, DEMANDS).problems[0]


def test_limit_on_members(members, problems_with, monkeypatch):
    assert bundles.MAX_MEMBERS == 20_000
    monkeypatch.setattr(bundles, "MAX_MEMBERS", len(members))
    assert problems_with(members) == ""
    assert f"over {len(members)} members" in problems_with({**members, bundles.opinion_member("any"): b""})


def test_limit_on_a_small_member(members, problems_with, monkeypatch):
    assert bundles.MAX_SMALL_MEMBER == 64 * MIB
    monkeypatch.setattr(bundles, "MAX_SMALL_MEMBER", len(members["report.json"]))
    assert problems_with(members) == ""
    longer = signed_again({**members, "report.json": members["report.json"] + b"\n"}, KEY)
    assert "report.json is over the limit" in problems_with(longer)


def test_limit_on_expansion(problems_with, monkeypatch, tmp_path):
    members = {"log.jsonl": bytes(MIB)}
    allowed = 200 * zipped(tmp_path / "bundle.zip", members).stat().st_size
    monkeypatch.setattr(bundles, "MAX_SMALL_MEMBER", MIB - allowed)
    assert "would unpack" not in problems_with(members)
    monkeypatch.setattr(bundles, "MAX_SMALL_MEMBER", MIB - allowed - 1)
    assert "would unpack to over 200 times" in problems_with(members)


@pytest.mark.parametrize("ending", [b"", b"\n"])
def test_limit_on_a_line(ending):
    chunks = [b"x" * MIB] * 4
    assert len(next(bundles.split_lines([*chunks, ending], "log"))) == 4 * MIB
    with pytest.raises(BadInput, match="line over the limit of 4 MiB"):
        list(bundles.split_lines([*chunks, b"x" + ending], "log"))
