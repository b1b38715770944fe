"""What was stored in the second formats opens, whole, in this release."""

import json
import tarfile
from pathlib import Path

from airlock_core.client import Client
from airlock_core.http.report_files import download_report
from audit.verify import Demands, verify_bundle
from evidence.formats.notes import read_verifier_keys
from tests.broker.model_calls.labs import Agent
from tests.servers import Service

HERE = Path(__file__).with_name("format-2")


def test_data_folder_opens_its_bundle_verifies_and_its_log_goes_on(tmp_path):
    keys, stored = read_verifier_keys(str(HERE / "log.vkey")), HERE / "bundle.zip"
    outcome = verify_bundle(stored, Demands(keys))
    assert outcome.problems == [] and outcome.report["results"][0]["assurance"] == "spot-checked"

    with tarfile.open(HERE / "home.tar.xz") as archive:
        archive.extractall(tmp_path / "home", filter="data")
    known = json.loads((tmp_path / "home" / "known.json").read_text())
    with Service(tmp_path) as service:
        service.start()
        lab, auditor = (Client(service.url, known[party]) for party in ("lab", "auditor"))
        for run, outline in known["transcripts"].items():
            assert Agent(lab, {"id": run, "token": "none"}).outline == outline
        assert lab.get("/model-providers/openai")["credential"] == "header"
        for version in (1, auditor.post(f"/audits/{known['audit']}/reports")["version"]):
            download_report(auditor, known["audit"], version, tmp_path / str(version))
        assert service.command("log", "check").returncode == 0
    assert (tmp_path / "1" / "bundle.zip").read_bytes() == stored.read_bytes()
    assert verify_bundle(tmp_path / "2" / "bundle.zip", Demands(keys, previous=stored)).problems == []
