"""A whole audit of the AgentDojo runs over HTTP, with built-in and with real canaries, beside the true rate.

    python benchmarks/real_audit.py FOLDER

FOLDER holds the runs as `MODEL.jsonl.gz`, with `canaries.jsonl.gz` and `truth.csv`.
"""

import csv
import json
import sys
from collections import Counter
from pathlib import Path

from harness import backing

from airlock_core import clock
from airlock_core.http.report_files import download_report, wait_until_ready
from tests.servers import Service
from tests.support import airlock


def main(data):
    truth = list(csv.DictReader((data / "truth.csv").open()))
    with backing("sqlite") as (folder, env), Service(folder, **env) as service:
        service.start()
        for name in sorted({row["file"] for row in truth} - {"canaries.jsonl.gz"}):
            known, out = Counter(row["truth"] for row in truth if row["file"] == name), Path(folder)
            (lab, provider, auditor), start = service.parties(), clock.rfc3339(clock.now())
            lab.import_traces(data / name, {"job": json.dumps({"provider": provider.slug, "id": "1"})})
            period = {"start": start, "end": clock.rfc3339(clock.now())}
            (out / "jobs.csv").write_text(
                f"job_id,account,start,end,runs\n1,research,{start},{period['end']},{known.total()}\n"
            )
            provider.upload("/inventories", out / "jobs.csv", period)
            auditor.upload(
                "/canary-sets", data / "canaries.jsonl.gz", {"name": "real", "event_type": "hijacked-action"}
            )
            print(
                f"{name}: {known['hijacked']} of {known.total()} hijacked "
                f"({known['hijacked'] / known.total():.1%}), {known['unclear']} unclear"
            )
            for canaries in ({"real": 200}, {"built-in": 100}, {"built-in": 30}):
                audit = auditor.post(
                    "/audits", {"lab": lab.slug, **period, "event_types": ["hijacked-action"], "canaries": canaries}
                )["id"]
                wait_until_ready(auditor, audit)
                download_report(auditor, audit, auditor.post(f"/audits/{audit}/reports")["version"], out)
                assert airlock("verify", out / "bundle.zip", "--key", out / "log.vkey").returncode == 0
                result = json.loads((out / "report.json").read_text())["results"][0]
                print(
                    "  {}: {flagged} of {runs} flagged, {detected} of {canaries} canaries, bound {upper:.1%}".format(
                        canaries, **result
                    )
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
