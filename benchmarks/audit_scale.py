"""Reconciling, reporting and verifying an audit of N runs and N jobs, and of ten times as many.

    python benchmarks/audit_scale.py [N]

Each run has a job of its own and four entries. Scans are written as clean rather than run: `monitor_speed.py` times
those. The report and the verifier each run in a process of their own, whose peak memory is shown.
"""

import os
import subprocess
import sys
import tempfile
import uuid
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


def measured(*arguments):
    """Seconds of processor, and peak megabytes."""
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main(count):
    totals = []
    for size in (count, 10 * count):
        with tempfile.TemporaryDirectory() as folder:
            measured(__file__, "prepare", folder, size)
            built = measured(__file__, "report", folder, size)
            verified = measured("-m", "airlock_core", "verify", f"{folder}/bundle.zip", "--key", f"{folder}/log.vkey")
        totals.append(built[0] + verified[0])
        print(
            f"{size:,} runs and jobs: report {built[0]:.1f} s, {built[1]:.0f} MB; "
            f"verify {verified[0]:.1f} s, {verified[1]:.0f} MB"
        )
    print(f"ten times as many takes {totals[1] / totals[0]:.1f} times as long")


if __name__ == "__main__":
    if len(sys.argv) > 2:
        open_in_this_process(sys.argv[2], {"DATABASE_URL": ""})
        {"prepare": prepare, "report": report}[sys.argv[1]](sys.argv[2], int(sys.argv[3]))
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
