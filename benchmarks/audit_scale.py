"""Reconciling, reporting and verifying an audit of N runs and N jobs, and of ten times as many.

    python benchmarks/audit_scale.py [N] [RELEASE]

Each run has a job of its own and four entries. Scans are written as clean rather than run: `monitor_speed.py` times
those. Two workers build the report and a third process verifies it, and the highest peak of memory is shown. RELEASE
is a checkout of an earlier release. It then makes the data folder, and reports on a copy of it for comparison.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import open_in_this_process

START, END = 1_740_000_000_000, 1_740_086_400_000


def prepare(folder, count):
    from airlock_core import clock
    from airlock_core.tenants.access import Actor
    from airlock_core.tenants.organisations import admit, engage
    from audit.inventories.uploads import UploadOptions, store_upload
    from audit.lifecycle.audits import AuditPlan, open_audit
    from audit.reports.issuing import request_report
    from evidence.formats.headers import Kind
    from evidence.log.appending import appending
    from evidence.runs.recording import record_trace
    from evidence.runs.rows import Private
    from evidence.runs.transcripts import JobRef, Message, Role, Trace, Transcript
    from taxonomy.scans.scanning import current_monitor

    lab, provider, auditor = (
        Actor(admit(slug=kind, kind=kind)[0], "admin", kind) for kind in ("lab", "provider", "auditor")
    )
    engage(lab, lab="lab", auditor="auditor"), engage(lab, lab="lab", provider="provider", accounts=["a"])
    monitor, transcript = current_monitor(lab.organisation.log.pk), Transcript((Message(Role.USER, "Hello."),))
    for first in range(0, count, 2000):
        with appending(monitor.log_id) as log:
            for n in range(first, min(count, first + 2000)):
                run, labels = str(uuid.uuid4()), {"model": f"m{n % 5}"}
                record_trace(
                    log,
                    run,
                    Trace(None, transcript, clock.to_datetime(START + n), labels, JobRef("provider", f"job-{n}")),
                    Private(),
                )
                flags = {"flags": {"hijacked-action": "completed"}} if n % 200 == 0 else {}
                log.append(Kind.SCAN, {"monitor": monitor.seq, "through": log.size - 2, **flags}, run=run)
            type(monitor).objects.update(cursor=log.size - 1)
    with (inventory := Path(folder, "jobs.csv")).open("w") as file:
        file.write("job_id,account,start,end,runs\n")
        file.writelines(
            f"job-{n},a,{clock.rfc3339(START + n)},{clock.rfc3339(START + n + 60_000)},1\n" for n in range(count)
        )
    store_upload(provider, inventory, "jobs.csv", UploadOptions(START, END))
    request_report(auditor, open_audit(auditor, AuditPlan("lab", START, END, ["hijacked-action"])), "")


def report(folder, count):
    from airlock_core.crypto import blobs
    from audit.models import Report
    from audit.reports.issuing import build_waiting
    from evidence.log.rotation import verifier_keys

    build_waiting(Report.objects.get().audit_id)
    built = Report.objects.get()
    assert built.summary["results"][0]["runs"] == count and built.summary["completeness"] == "complete"
    with Path(folder, "bundle.zip").open("wb") as file:
        file.writelines(blobs.chunks(built.bundle))
    Path(folder, "log.vkey").write_text(verifier_keys(built.audit.log)[0])


def help_with_it(folder, count):
    from audit.reports.issuing import help_to_build, large_unbuilt, unbuilt

    while unbuilt().filter(size=None).exists():
        time.sleep(0.5)
    for report_id in large_unbuilt().values_list("pk", flat=True):
        help_to_build(report_id)


def measured(*arguments, path=""):
    """Give the seconds that it took, its seconds of processor, and its peak megabytes."""
    started, env = time.perf_counter(), {**os.environ, "PYTHONPATH": str(path)}
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, env=env)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def told(what, *processes):
    took, processor, memory = zip(*processes, strict=True)
    print(f"  {what}: {max(took):.1f} s, {sum(processor):.1f} s of processor, {max(memory):.0f} MB", flush=True)
    return max(took)


def main(count=100_000, release=""):
    released = Path(release, "benchmarks", "audit_scale.py") if release else __file__
    for size in (int(count), 10 * int(count)):
        print(f"{size:,} runs and jobs")
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
            measured(released, "prepare", folder, size, path=release)
            if release:
                with tempfile.TemporaryDirectory() as copy:
                    shutil.copytree(folder, copy, dirs_exist_ok=True)
                    before = told("the release's report", measured(released, "report", copy, size, path=release))
                measured(__file__, "upgrade", folder, size)
            workers = [pool.submit(measured, __file__, step, folder, size) for step in ("report", "help")]
            took = told("report", *(worker.result() for worker in workers))
            told(
                "verify",
                measured("-m", "airlock_core", "verify", f"{folder}/bundle.zip", "--key", f"{folder}/log.vkey"),
            )
        if release:
            print(f"  the report takes {took / before:.2f} of the release's time")


STEPS = {"prepare": prepare, "upgrade": lambda folder, count: None, "report": report, "help": help_with_it}

if __name__ == "__main__":
    if sys.argv[1:2] and sys.argv[1] in STEPS:
        open_in_this_process(sys.argv[2], {"DATABASE_URL": ""})
        STEPS[sys.argv[1]](sys.argv[2], int(sys.argv[3]))
    else:
        main(*sys.argv[1:])
