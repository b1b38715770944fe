"""Audits that the first release opened go on under this one, with the monitor that they pinned."""

import json
import tarfile
from pathlib import Path

from airlock_core.client import Client
from airlock_core.http.report_files import download_report, wait_until_ready
from tests.servers import Service


def test_first_releases_open_audits_are_seeded_scanned_reported_and_rescanned(tmp_path):
    with tarfile.open(Path(__file__).with_name("open-audits.tar.xz")) as archive:
        archive.extractall(tmp_path / "home", filter="data")
    known = json.loads((tmp_path / "home" / "known.json").read_text())
    with Service(tmp_path) as service:
        service.start()
        for name in ("ready", "waiting"):
            auditor, audit_id = Client(service.url, known[name]["auditor"]), known[name]["audit"]
            folder = tmp_path / name
            audit = wait_until_ready(auditor, audit_id)
            assert (audit["state"], audit["monitor_problem"]) == ("ready", None)
            assert audit["canaries"] == {"planned": 18, "seeded": 18}

            download_report(auditor, audit_id, auditor.post(f"/audits/{audit_id}/reports")["version"], folder)
            results = json.loads((folder / "report.json").read_text())["results"]
            assert [(each["runs"], each["flagged"], each["flags"]["unscanned"]) for each in results] == [
                (10, 2, 0),
                (10, 1, 0),
            ]
            rescan = ("audit", "rescan", folder / "bundle.zip", "--key", folder / "log.vkey", "--json")
            outcome = json.loads(service.command(*rescan, party=auditor).stdout)
            assert (outcome["compared"], outcome["problems"]) == (28, [])
