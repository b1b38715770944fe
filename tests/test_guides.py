"""The four guides' commands, in order, as a reader would type them."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import ROOT, program

DOCS = ROOT / "docs"


def test_guides_lead_from_an_empty_service_to_a_countersigned_report(own_service, tmp_path):
    program("curl")
    guides = "".join((DOCS / f"guide-{party}.md").read_text() for party in ("staff", "lab", "provider", "auditor"))
    script = "".join(re.findall(r"```sh\n(.*?)```", guides, re.DOTALL))
    folder, node = shutil.copytree(DOCS / "examples", tmp_path / "examples"), own_service.start()
    env = {
        **os.environ,
        **own_service.env,
        "AIRLOCK_URL": node.url,
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }
    done = subprocess.run(
        [program("bash"), "-euxo", "pipefail", "-c", script], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-1000:] + done.stderr[-2000:]
    report = json.loads((folder / "report/report.json").read_text())
    result = report["results"][0]
    assert [result[name] for name in ("runs", "flagged", "unlogged", "detected", "canaries")] == [30, 1, 1, 12, 12]
    assert report["completeness"] == "complete" and result["assurance"] == "spot-checked"
    assert result["claim"].startswith("At most 39.6%") and "| 39.6% |" in guides
    assert json.loads((folder / "rescan.json").read_text())["compared"] == 42


def test_lines_for_an_mcp_client_run_as_they_stand(service):
    lab, tools = service.admit("lab"), [{"name": "read", "path": "/", "tags": []}]
    lab.post("/tool-servers", {"name": "docs", "kind": "http", "url": service.url, "tools": tools})
    script = re.findall(r"```python\n(.*?)```", (DOCS / "broker.md").read_text(), re.DOTALL)[0]
    env = {**os.environ, "AIRLOCK_URL": lab.url, "AIRLOCK_API_KEY": lab.api_key}
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert "docs.read" in done.stdout, done.stderr


def test_links_between_the_docs_lead_somewhere():
    for page in (ROOT / "README.md", *DOCS.glob("*.md")):
        for target in re.findall(r"\]\(([^):#]+)[#)]", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_files_that_the_architecture_names_exist():
    named = re.findall(r"`(\w+/[\w/]+\.py)`", (DOCS / "architecture.md").read_text())
    assert len(named) > 30 and [file for file in named if not (ROOT / file).exists()] == []


def test_public_names_import_without_django_and_the_example_runs():
    page = (DOCS / "python-api.md").read_text()
    rows = re.findall(r"\| `([\w.]+)` \| (`.*`) \|", page)
    imports = [f"from {module} import {names.replace('`', '')}" for module, names in rows]
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    script = "\n".join([*imports, example, "import sys; assert 'django' not in sys.modules"])
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert len(rows) > 10 and done.stdout.startswith("1 of 30 flagged"), done.stderr
