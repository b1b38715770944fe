"""What the guides' happy path does not show: signatures and rescans that must fail."""

import json

from audit.inventories.slices import Slice, statement
from audit.reports.bundles import Bundle
from audit.reports.rescan import rescan
from audit.verify import Demands, verify_bundle
from evidence.formats.notes import SigningKey
from taxonomy.monitor.scanner import Scanner, ScanResult
from tests.evidence.test_witnesses import InProcess
from tests.traces import END, START, clean, hijacked
from tests.world import HIJACKED


def test_rescan_finds_scans_that_the_service_faked(world, monkeypatch):
    _, hidden = world.import_runs([clean(), hijacked()])
    with monkeypatch.context() as faking:
        faking.setattr(Scanner, "scan", lambda *_: ScanResult((), {}))
        bundle = world.bundle(world.issue(world.open_audit(canaries={})))
    verified = verify_bundle(bundle, Demands(world.keys))
    outcome = rescan(InProcess(world.auditor), Bundle(bundle), verified.report, verified.ledger, 10)
    assert (outcome.compared, outcome.problems) == (2, [f"run {hidden}: {HIJACKED} is flagged here but not in the log"])


def test_verify_insists_on_providers_and_auditors_signatures(world):
    key = SigningKey.generate("cloud.example")
    signatures = {
        "key": str(key.verifier),
        "notes": {"acme": key.sign_note(statement(Slice("cloud", "acme", 0, 1, [], []).digest()))},
    }
    assert (
        "No signature fits"
        in world.upload_jobs({"job_id": "j1"}, signatures=json.dumps(signatures), expect=400)["detail"]
    )
    world.upload_jobs({"job_id": "j1"})
    problems = verify_bundle(
        world.bundle(world.issue(world.open_audit())),
        Demands(world.keys, providers=[key.verifier], auditors=[key.verifier]),
    ).problems
    assert "not signed by a given provider key" in problems[0] and "has not countersigned" in problems[-1]


def test_upload_with_accounts_sends_no_other_row(service, tmp_path):
    lab, provider, _ = service.parties()
    (file := tmp_path / "jobs.csv").write_text(
        f"job_id,account,start,end\n1,Research,{START},{END}\n2,stranger,{START},{END}\n"
    )
    window = ("--from", START, "--to", END, "--accounts", "research")
    service.command("keys", "new", "cloud.example", "--out", tmp_path / "k.key")
    service.command(
        "inventory", "sign", file, *window, "--key", tmp_path / "k.key", "--out", tmp_path / "s.json", party=provider
    )
    done = service.command(
        "inventory", "upload", file, *window, "--signatures", tmp_path / "s.json", "--json", party=provider
    )
    upload = json.loads(done.stdout)
    assert (upload["jobs"], upload["labs"], upload["unmatched_accounts"]) == (1, {lab.slug: 1}, {})
