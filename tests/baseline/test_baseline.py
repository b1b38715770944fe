"""What the first release stored opens, whole, in this one."""

import json
import tarfile
from pathlib import Path

from airlock_core.client import Client
from airlock_core.http.report_files import download_report
from tests.servers import Service
from tests.support import airlock

HERE = Path(__file__).parent


def test_first_releases_bundle_verifies():
    done = airlock("verify", HERE / "bundle.zip", "--key", HERE / "log.vkey", "--json")
    assert done.returncode == 0 and json.loads(done.stdout)["results"][0]["runs"] == 30


def test_first_releases_data_folder_opens_and_its_log_goes_on(tmp_path):
    with tarfile.open(HERE / "home.tar.xz") as archive:
        archive.extractall(tmp_path / "home", filter="data")
    known = json.loads((tmp_path / "home" / "known.json").read_text())
    with Service(tmp_path) as service:
        service.start()
        lab, auditor = (Client(service.url, known[party]) for party in ("lab", "auditor"))
        assert lab.get(f"/runs/{known['run']}/transcript")["steps"][0]["text"] == "Is it up?"
        assert (lab.get("/policy")["version"], lab.get("/tool-servers/status")["credential"]) == (1, "header")
        download_report(auditor, known["audit"], 1, tmp_path / "old")
        download_report(
            auditor, known["audit"], auditor.post(f"/audits/{known['audit']}/reports")["version"], tmp_path / "new"
        )
        assert service.command("log", "check").returncode == 0
    assert (tmp_path / "old" / "bundle.zip").read_bytes() == (HERE / "bundle.zip").read_bytes()
    assert (
        airlock(
            "verify", tmp_path / "new" / "bundle.zip", "--key", HERE / "log.vkey", "--previous", HERE / "bundle.zip"
        ).returncode
        == 0
    )
