"""Verdicts and time beside GuardDog's, on the same files.

    python -m venv /tmp/guarddog && /tmp/guarddog/bin/pip install guarddog
    python benchmarks/vetting_guarddog.py /tmp/guarddog npm:convex npm:supabase

GuardDog runs in a sandbox with no network, since it tries to download lists of packages whenever it starts.
"""

import json
import sys
import time
from pathlib import Path

from airlock_core.sandbox.bubblewrap import Mount, Sandbox
from airlock_core.sandbox.limits import Limits
from airlock_core.sandbox.running import run
from calibration.vetting import samples
from calibration.vetting.dynamic.workspace import Terms, scratch_folder
from calibration.vetting.fetching.specimens import fetch
from calibration.vetting.pipeline import Request, vet


def guarddog(environment: Path, source: str) -> tuple[str, float]:
    with scratch_folder() as folder:
        specimen = fetch(source, folder)
        interpreter = (environment / "bin/python").resolve().parent.parent
        mounts = tuple(map(Mount, (environment, interpreter, specimen.root)))
        ecosystem = "pypi" if specimen.kind == "python" else "npm"
        command = [f"{environment}/bin/guarddog", ecosystem, "scan", str(specimen.root), "--output-format=json"]
        started = time.monotonic()
        ran = run(Sandbox(mounts, limits=Limits(seconds=600, output_bytes=64 << 20)), [*command, "--no-sandbox"])
        seconds = time.monotonic() - started
    if ran.exit_code or (result := json.loads(ran.stdout)).get("errors"):
        return f"failed: {ran.stderr[-200:]!r}", seconds
    return f"{result['risk_score']['score']} ({result['risk_score']['label']})", seconds


def main(environment: str, *packages: str) -> None:
    print("| Specimen | Airlock | s | GuardDog's score | s |\n|---|---|---|---|---|")
    with scratch_folder() as folder:
        specimens = [(str(path), Terms(samples.COMMAND, offline=True)) for path in samples.write_samples(folder)]
        for source, terms in [*specimens, *((package, Terms()) for package in packages)]:
            started = time.monotonic()
            verdict = vet(source, Request(terms, fresh=True))
            ours = f"{verdict.specimen.label} | {verdict.risk} | {time.monotonic() - started:.0f}"
            score, seconds = guarddog(Path(environment), source)
            print(f"| {ours} | {score} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
