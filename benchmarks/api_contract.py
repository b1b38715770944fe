"""Schemathesis against a running service, on every route, as each party: no 500, and no answer that breaks the schema.

    python benchmarks/api_contract.py SCHEMATHESIS [EXAMPLES] [sqlite|postgresql]

SCHEMATHESIS is the path of its command. Its hooks put a listener of this run's own in place of each generated URL.
"""

import os
import subprocess
import sys
from pathlib import Path

from harness import backing

from tests.servers import Service
from tests.support import ROOT
from tests.tool_servers import http_server

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
HOOKS = Path(__file__).with_name("api_contract_hooks.py").resolve()
# A tool server that gives no usable answer is a 502, which the schema states.
SETTINGS = '[checks.not_a_server_error]\nexpected-statuses = ["2xx", "3xx", "4xx", 502]\n'


def main(schemathesis, examples="25", database="sqlite"):
    failed = False
    with backing(database) as (folder, env), Service(folder, **env) as service, http_server() as listener:
        service.start()
        lab, provider, auditor = service.parties()
        lab.import_traces(ROOT / "docs/examples/runs.jsonl", {})
        period = {"start": "2025-03-01T00:00:00Z", "end": "2025-03-02T00:00:00Z"}
        audit = auditor.post("/audits", {"lab": lab.slug, **period, "canaries": {"built-in": 1}})["id"]
        auditor.post(f"/audits/{audit}/reports")
        known = {"lab": lab.get("/runs")["results"][0]["id"], "auditor": audit}
        for kind, party in {"lab": lab, "provider": provider, "auditor": auditor, "consortium": service.staff}.items():
            real = {"lab": lab.slug, "slug": lab.slug, **({"id": known[kind]} if kind in known else {})}
            parameters = "".join(f'"path.{name}" = "{value}"\n' for name, value in real.items())
            Path(folder, "schemathesis.toml").write_text(f"{SETTINGS}[parameters]\n{parameters}")
            options = {
                "--checks": CHECKS,
                "--max-examples": examples,
                "--seed": "1",
                "--header": f"Authorization: Bearer {party.api_key}",
                "--phases": "examples,coverage,fuzzing",
                "--warnings": "off",
                "--include-by": f"/x-kinds/{kind} == true",
            }
            hooks = {"SCHEMATHESIS_HOOKS": str(HOOKS), "OWN_LISTENER": listener.url}
            hooks["OWN_KEY_ID"] = party.get("/api-keys")["results"][0]["id"]
            command = [schemathesis, "run", f"{service.url}/api/schema", *map("=".join, options.items())]
            print(f"As {kind}:", flush=True)
            failed |= subprocess.run(command, cwd=folder, env={**os.environ, **hooks}).returncode != 0
        print(f"The listener was asked {len(listener.seen)} times.\n{service.output.read_text()[-20_000:]}")
    sys.exit(failed)


if __name__ == "__main__":
    main(*sys.argv[1:])
