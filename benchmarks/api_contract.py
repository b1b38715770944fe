"""Schemathesis against a running service, as each party: no 500, and no answer that breaks the schema.

    python benchmarks/api_contract.py SCHEMATHESIS [EXAMPLES]

SCHEMATHESIS is the path of its command. Routes that would fetch a generated URL, or end the key in use, are left out.
"""

import subprocess
import sys
from pathlib import Path

from harness import backing

from tests.servers import Service
from tests.support import ROOT

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
LEFT_OUT = ("register_tool_server", "create_webhook", "enrol_witness", "rotate_credential", "revoke_api_key")


def main(schemathesis, examples="25", database="sqlite"):
    failed = False
    with backing(database) as (folder, env), Service(folder, **env) as service:
        service.start()
        lab, provider, auditor = service.parties()
        lab.import_traces(ROOT / "docs/examples/runs.jsonl", {})
        plan = {
            "lab": lab.slug,
            "start": "2025-03-01T00:00:00Z",
            "end": "2025-03-02T00:00:00Z",
            "canaries": {"built-in": 1},
        }
        audit = auditor.post("/audits", plan)["id"]
        auditor.post(f"/audits/{audit}/reports")
        known = {"lab": lab.get("/runs")["results"][0]["id"], "auditor": audit}
        for kind, party in {"lab": lab, "provider": provider, "auditor": auditor, "consortium": service.staff}.items():
            real = f'[parameters]\n"path.lab" = "{lab.slug}"\n' + (
                f'"path.id" = "{known[kind]}"\n' if kind in known else ""
            )
            Path(folder, "schemathesis.toml").write_text(real)
            command = [
                schemathesis,
                "run",
                f"{service.url}/api/schema",
                "--checks",
                CHECKS,
                "--max-examples",
                examples,
                "--seed",
                "1",
            ]
            command += [
                "--header",
                f"Authorization: Bearer {party.api_key}",
                "--phases",
                "examples,coverage,fuzzing",
                "--warnings",
                "off",
            ]
            command += [part for name in LEFT_OUT for part in ("--exclude-operation-id", name)]
            command += ["--include-by", "/x-kinds/" + kind + " == true"]
            print(f"As {kind}:", flush=True)
            failed |= subprocess.run(command, cwd=folder).returncode != 0
        print(service.output.read_text()[-20_000:])
    sys.exit(failed)


if __name__ == "__main__":
    main(*sys.argv[1:])
