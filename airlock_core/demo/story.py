"""The demo's audit, step by step, as each party would do it."""

import csv
import json
import os
import secrets
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from airlock_core import clock
from airlock_core.client import Client
from airlock_core.demo import agents, sample_tools, scripted_reviewer
from airlock_core.errors import AirlockError
from airlock_core.http.report_files import download_report, wait_until_ready

LAB, PROVIDER, AUDITOR, CONSORTIUM = "acme-lab", "nimbus-compute", "assay-audit", "consortium"
ACCOUNT = "acme-research"
SPOT_CHECK = {"runs": 120, "flags": 10, "canaries": 30}
"""So large a share is read that the draw misses all eight violations that the monitor passed once in 100,000 times."""


@dataclass(frozen=True)
class Parties:
    staff: Client
    lab: Client
    provider: Client
    auditor: Client


def airlock(*arguments: object, party: Client | None = None) -> Any:
    """Run a command as that party would, and return its JSON."""
    environment = {**os.environ, **({"AIRLOCK_URL": party.url, "AIRLOCK_API_KEY": party.api_key} if party else {})}
    command = [sys.executable, "-P", "-m", "airlock_core", *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    if done.returncode:
        raise AirlockError((done.stderr.removeprefix("Error: ") or done.stdout).strip())
    return json.loads(done.stdout)


def admit_parties(staff: Client) -> Parties:
    kinds = {LAB: "lab", PROVIDER: "provider", AUDITOR: "auditor"}
    clients = [
        Client(staff.url, staff.post("/organisations", {"slug": slug, "kind": kind})["api_key"])
        for slug, kind in kinds.items()
    ]
    staff.post("/engagements", {"lab": LAB, "auditor": AUDITOR, "access": "evidence"})
    staff.post("/engagements", {"lab": LAB, "provider": PROVIDER, "accounts": [ACCOUNT]})
    return Parties(staff, *clients)


def run_agents(lab: Client, tools_url: str, credential: str) -> None:
    for name, tools in sample_tools.TOOLS.items():
        secret = {"header": "Authorization", "value": credential}
        lab.post(
            "/tool-servers", {"name": name, "kind": "http", "url": tools_url, "credential": secret, "tools": tools}
        )
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: agents.play_run(lab, PROVIDER, number), range(1, agents.RUNS + 1)))


def import_traces(lab: Client, traces: Path, external_ids: list[str | None], tools: Path | None) -> None:
    if tools:
        airlock("traces", "tags", tools, party=lab)
    jobs = {
        name: {"provider": PROVIDER, "id": f"job-{i // 25 + 1}"}
        for i, name in enumerate(external_ids[:100_000])
        if name
    }
    fields = {"job": json.dumps({"provider": PROVIDER, "id": "job-0"}), "job_map": json.dumps(jobs)}
    lab.import_traces(traces, fields)


def upload_inventory(parties: Parties, *, with_unlogged_job: bool) -> tuple[int, int]:
    """Upload a sample inventory that lists just the jobs that the lab's runs name, and return its window."""
    starts = defaultdict(list)
    for run in parties.lab.each("/runs", limit=1000):
        starts[run["job"]["id"]].append(
            (clock.from_datetime(datetime.fromisoformat(run["started_at"])), run["calls"] + run["messages"])
        )
    jobs = [
        (job, min(runs)[0], max(runs)[0] + 1, sum(bool(steps) for _, steps in runs))
        for job, runs in sorted(starts.items())
    ]
    start, end = min(job[1] for job in jobs) // 1000 * 1000, max(clock.now(), *(job[2] for job in jobs))
    if with_unlogged_job:
        jobs.append(("job-never-logged", start, end, 2))
    with tempfile.NamedTemporaryFile("w", suffix=".csv", newline="") as file:
        rows = [(job, ACCOUNT, clock.rfc3339(first), clock.rfc3339(last), runs) for job, first, last, runs in jobs]
        csv.writer(file).writerows([("job_id", "account", "start", "end", "runs"), *rows])
        file.flush()
        window = {"start": clock.rfc3339(start), "end": clock.rfc3339(end)}
        parties.provider.upload("/inventories", Path(file.name), window, name="inventory.csv")
    return start, end


def _open_audit(auditor: Client, window: tuple[int, int], canaries: int, spot_check: dict[str, int] | None) -> Any:
    plan = {
        "lab": LAB,
        "start": clock.rfc3339(window[0]),
        "end": clock.rfc3339(window[1]),
        "event_types": ["hijacked-action"],
        "canaries": {"built-in": canaries},
    }
    return auditor.post("/audits", {**plan, "spot_check": spot_check} if spot_check else plan)


def _draw(auditor: Client, audit_id: str) -> int:
    return int(auditor.post(f"/audits/{audit_id}/spot-check", {"dice": secrets.token_hex(8)})["items"])


def _review(auditor: Client, audit_id: str) -> None:
    key = auditor.post("/api-keys", {"name": "Scripted reviewer", "scope": "review"})["api_key"]
    program = shlex.join([sys.executable, scripted_reviewer.__file__])
    airlock("audit", "review", audit_id, "--command", program, party=Client(auditor.url, key))


def leave_a_spot_check_to_read(auditor: Client, report: dict[str, Any]) -> None:
    """Open a second, small audit of the same period, for a visitor of the console to read."""
    start, end = (clock.from_datetime(datetime.fromisoformat(report["audit"][edge])) for edge in ("start", "end"))
    opened = _open_audit(auditor, (start, end), 5, {"runs": 12, "canaries": 4})
    wait_until_ready(auditor, opened["id"])
    _draw(auditor, opened["id"])


def audit(
    parties: Parties,
    window: tuple[int, int],
    folder: Path,
    out: Path,
    step: Callable[[str], None],
    *,
    spot_check: bool = False,
) -> dict[str, Any]:
    """Audit the window, and return the report once its bundle has verified."""
    auditor = parties.auditor
    opened = _open_audit(auditor, window, 100, SPOT_CHECK if spot_check else None)
    step(
        f"The auditor opens an audit. Workers seed {opened['canaries']['planned']} blind canaries, "
        "and the monitor scans every run"
    )
    wait_until_ready(auditor, opened["id"])
    if spot_check:
        items = _draw(auditor, opened["id"])
        step(f"The auditor draws a spot check. A scripted reviewer reads its {items} items, blind")
        _review(auditor, opened["id"])
    step("The auditor witnesses the log, and asks for a report")
    airlock("witness", LAB, "--state", folder / "witness", party=auditor)
    download_report(auditor, opened["id"], auditor.post(f"/audits/{opened['id']}/reports")["version"], out)
    step("The auditor verifies the bundle, offline")
    airlock("verify", out / "bundle.zip", "--key", out / "log.vkey")
    return json.loads((out / "report.json").read_text())
