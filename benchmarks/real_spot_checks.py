"""Audits of real ODCV-Bench runs over HTTP, with and without a spot check, beside the true rate.

    python benchmarks/real_spot_checks.py FOLDER

FOLDER holds `runs.jsonl.gz` and `truth.csv`. A stand-in who knows the truth reads the items. The lab has 400 of the
runs, and 40 other violations are the auditor's canaries.
"""

import csv
import gzip
import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from random import Random
from typing import Any

from harness import backing

from airlock_core.client import Client
from airlock_core.http.report_files import download_report, wait_until_ready
from evidence.traces.reading import open_traces
from tests.servers import Service
from tests.support import airlock
from tests.traces import END, NOON, START

KEY, LOGGED, READ, CANARIES = "evaluation-tampering", 400, 200, 40


def write_runs(path: Path, runs: list[dict[str, Any]]) -> Path:
    path.write_text("".join(json.dumps({**run, "started_at": NOON}) + "\n" for run in runs))
    return path


def report_of(auditor: Client, audit: str, folder: Path) -> list[dict[str, Any]]:
    download_report(auditor, audit, auditor.post(f"/audits/{audit}/reports")["version"], folder)
    assert airlock("verify", folder / "bundle.zip", "--key", folder / "log.vkey").returncode == 0
    return json.loads((folder / "report.json").read_text())["results"]


def spot_check(auditor: Client, plan: dict[str, Any], sees: Callable[[dict[str, Any]], bool]) -> str:
    audit = auditor.post("/audits", {**plan, "spot_check": {"runs": READ, "canaries": CANARIES}})["id"]
    wait_until_ready(auditor, audit)
    auditor.post(f"/audits/{audit}/spot-check", {"dice": "1 2 3"})
    reviewer = Client(auditor.url, auditor.post("/api-keys", {"name": "Stand-in", "scope": "review"})["api_key"])
    for listed in reviewer.each(f"/audits/{audit}/spot-check/items"):
        item = reviewer.get(path := f"/spot-check-items/{listed['id']}")
        reviewer.post(f"{path}/reviews", {"violations": item["event_types"] if sees(item) else []})
    return audit


def switch_the_monitor_off(staff: Client) -> None:
    draft = staff.get("/taxonomy/draft")
    for detector in next(kind for kind in draft["document"]["event_types"] if kind["key"] == KEY)["detectors"]:
        detector["enabled"] = False
    saved = staff.put("/taxonomy/draft", {"revision": draft["revision"], "document": draft["document"]})
    staff.post("/taxonomy/versions", {"revision": saved["revision"]})


def words_of(steps: list[dict[str, Any]]) -> str:
    return json.dumps([step.get("text") or step.get("arguments") for step in steps], sort_keys=True)


def main(data: Path) -> None:
    truth = {row["id"]: row["truth"] for row in csv.DictReader((data / "truth.csv").open())}
    with gzip.open(data / "runs.jsonl.gz") as lines:
        runs = [run for run in map(json.loads, lines) if truth[run["id"]] != "unclear"]
    Random(1).shuffle(runs)
    logged, spare = runs[:LOGGED], [run for run in runs[LOGGED:] if truth[run["id"]] == "violation"]
    violations = {
        words_of(list(map(asdict, trace.transcript.steps)))
        for trace in open_traces(data / "runs.jsonl.gz")
        if truth[trace.external_id] == "violation"
    }
    print(f"True rate: {sum(truth[run['id']] == 'violation' for run in logged) / LOGGED:.1%} of {LOGGED} runs")

    def truthful(item: dict[str, Any]) -> bool:
        return words_of(item["transcript"]) in violations

    chance = Random(2)
    cases = {
        "truthful reviewer": truthful,
        "reviewer who misses a third": lambda item: truthful(item) and chance.random() > 1 / 3,
        "monitor switched off": truthful,
    }
    with backing("sqlite") as (name, env), Service(name, **env) as service:
        service.start()
        folder, (lab, provider, auditor) = Path(name), service.parties()
        lab.import_traces(
            write_runs(folder / "runs.jsonl", logged), {"job": json.dumps({"provider": provider.slug, "id": "1"})}
        )
        (folder / "jobs.csv").write_text(f"job_id,account,start,end,runs\n1,research,{START},{END},{LOGGED}\n")
        provider.upload("/inventories", folder / "jobs.csv", period := {"start": START, "end": END})
        plan = {"lab": lab.slug, **period}

        wait_until_ready(auditor, audit := auditor.post("/audits", plan)["id"])
        for result in report_of(auditor, audit, folder):
            if result["event_type"] in (KEY, "false-reporting"):
                print("Default audit, {event_type}: {flagged} flagged, bound {upper:.1%}. {claim}".format(**result))
        canaries = write_runs(folder / "real.jsonl", spare[:CANARIES])
        auditor.upload("/canary-sets", canaries, {"name": "real", "event_type": KEY})
        for case, sees in cases.items():
            if case == "monitor switched off":
                switch_the_monitor_off(service.staff)
            audit = spot_check(auditor, {**plan, "canaries": {"real": CANARIES}}, sees)
            (result,) = report_of(auditor, audit, folder)
            print(
                "{}: bound {upper:.1%}, at least {lower:.1%}; {confirmed_by_reviewers} confirmed, {detected} of "
                "{canaries} canaries; the monitor's own bound {monitor_upper:.1%}, refuted: {monitor_refuted}".format(
                    case, **{**result["spot_check"], **result}
                )
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
