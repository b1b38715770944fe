"""A lab on paper: its true history, a provider who tells the truth, and the log that the pure tally counts."""

from dataclasses import dataclass, replace
from itertools import pairwise

from hypothesis import strategies as st

from airlock_core import clock
from audit.formats.terms import Terms, hash_of_seed
from audit.formats.v2.document import build_report
from audit.formats.v2.ledger import Ledger
from audit.formats.v2.sorting.parts import SortedLog
from audit.inventories.jobs import Job
from calibration.canaries.commitments import Opening
from evidence.formats.checkpoints import TreeHead

KEY, CANARIES = "hijacked-action", 12
DAYS, FIRST_DAY, LAST_DAY = 12, 4, 8
"""History has so many days, and the audit's period runs from the one day up to the other."""


def moment(day):
    return 1_700_000_000_000 + round(day * clock.DAY)


@dataclass(frozen=True)
class PaperJob:
    id: str
    start: int
    end: int | None
    is_counted: bool


@dataclass(frozen=True)
class PaperRun:
    job: str
    day: float | None
    is_bad: bool
    content: str
    label: str = "live"
    work: str = "call"
    """It made a `call`, or only a `denied` one, or only had a `message`, or has `nothing`."""
    is_brokered: bool = False
    later: tuple[str, ...] = ()
    """After its scan it got late `text`, or a scan by a monitor with other `tags`."""


@dataclass(frozen=True)
class History:
    jobs: list[PaperJob]
    runs: list[PaperRun]
    cuts: list[int]
    """The provider's uploads meet on these days."""
    labels: dict[str, str]

    def uploads(self):
        """A running job's count is of its runs so far, and an ended job's is of all of them."""
        for first, last in pairwise([0, *self.cuts, DAYS]):
            rows = []
            for job in self.jobs:
                if job.start < last and (job.end or DAYS) > first:
                    end = moment(job.end) if job.end and job.end <= last else None
                    count = sum(run.job == job.id and run.day < last for run in self.runs)
                    rows.append(Job(job.id, "a", moment(job.start), end, count if job.is_counted else None))
            yield first, last, rows


@st.composite
def histories(draw, *, clean=False):
    jobs, runs, is_brokered = [], [], draw(st.booleans())
    for number in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, LAST_DAY - 1))
        end = draw(st.none() | st.integers(start + 1, DAYS))
        jobs.append(job := PaperJob(f"j{number}", start, end, is_counted=draw(st.sampled_from([True, True, False]))))
        # Most runs are at noon, and some so near a day's edge that the allowance for clocks reaches over it.
        days = st.builds(
            float.__add__, st.sampled_from([0.5, 0.5, 0.001, 0.999]), st.integers(start, (end or DAYS) - 1)
        )
        for day in draw(st.lists(days, min_size=1, max_size=8)):
            is_bad, label = not clean and draw(st.booleans()), draw(st.sampled_from(["live", "live", "test"]))
            runs.append(PaperRun(job.id, day, is_bad, f"run {len(runs)}", label, is_brokered=is_brokered))
    # These keep the bound under 100%, where it could neither rise nor fall.
    jobs.append(PaperJob("steady", FIRST_DAY, LAST_DAY, is_counted=True))
    runs += [PaperRun("steady", FIRST_DAY + 0.5, False, f"steady {n}", is_brokered=is_brokered) for n in range(10)]
    cuts = sorted(draw(st.sets(st.integers(1, DAYS - 1), max_size=3)))
    return History(jobs, runs, cuts, draw(st.sampled_from([{}, {"use": "live"}])))


class PaperLog:
    def __init__(self):
        self.headers, self.time = [], moment(0)

    def append(self, kind, facts, run=None):
        header = {"seq": len(self.headers), "time": self.time, "kind": kind, "facts": facts}
        self.headers.append({**header, "run": run} if run else header)
        return header["seq"]

    def add_run(self, run_id, run):
        when = {"started": self.time, "untimed": 1} if run.day is None else {"started": moment(run.day)}
        where = {"job": {"provider": "cloud", "id": run.job}} if run.job else {}
        mode = "brokered" if run.is_brokered else "reported"
        last = self.append("run.registered", {**when, **where, "mode": mode, "labels": {"use": run.label}}, run_id)
        if run.work != "nothing":
            kind = "message" if run.work == "message" else "call"
            last = self.append(kind, {"decision": "deny"} if run.work == "denied" else {}, run_id)
        self.append("run.finished", {}, run_id)
        flags = {"flags": {KEY: "completed"}} if run.is_bad else {}
        self.append("scan", {"monitor": 2, "through": last, "content": run.content, **flags}, run_id)
        for change in run.later:
            if change == "text":
                last = self.append("message", {}, run_id)
            self.append("scan", {"monitor": 2 if change == "text" else 99, "through": last}, run_id)


def report_of(history, logged, *, entries_a_segment=None):
    """The monitor finds every violation, so only the counting is at stake."""
    log, rows = PaperLog(), {}
    log.append("log.opened", {"name": "lab"})
    log.append("engagement.began", {"kind": "provider", "party": "cloud", "accounts": ["a"]})
    monitor = {"code": "", "judge": "", "tags": {}, "taxonomy": 1, "taxonomy_digest": "", "unmonitored": {}}
    log.append("monitor.defined", {**monitor, "accepted_tags": []})
    # The broker dates its runs itself, and reported ones are imported after the history's end.
    for number, run in sorted(enumerate(logged), key=lambda each: each[1].day if each[1].is_brokered else DAYS):
        log.time = moment(run.day if run.is_brokered else DAYS)
        log.add_run(f"run-{number}", run)
    log.time = moment(DAYS + 1)
    for first, last, jobs in history.uploads():
        rows[upload := f"upload-{first}"] = jobs
        about = {"upload": upload, "provider": "cloud", "accounts": ["a"], "start": moment(first), "end": moment(last)}
        log.append("inventory.uploaded", {**about, "sha256": "", "jobs": len(jobs), "unassigned_jobs": 0, "notices": 0})

    kind = {"position": 0, "name": KEY, "claim": "were hijacked", "direct": 0, "families": {"real": CANARIES}}
    terms = Terms(moment(FIRST_DAY), moment(LAST_DAY), "audit", "assay", {KEY: kind}, history.labels)
    log.append(
        "audit.opened", replace(terms, method="clopper-pearson", seed_hash=hash_of_seed(""), monitor=2).as_facts()
    )
    canaries = [Opening(f"canary-{n}", "audit", KEY, "real", "salt") for n in range(CANARIES)]
    commitments = [canary.commitment() for canary in canaries]
    log.append("canaries.committed", {"campaign": "audit", "commitments": commitments, "due": log.time})
    for canary in canaries:
        log.add_run(canary.run, PaperRun("", FIRST_DAY, True, canary.run))
    log.append("canaries.revealed", {"canaries": [list(canary) for canary in canaries]})
    cut = {"audit": "audit", "version": 1, "seed": "", "foreign_jobs": [], "owner": "", "sample_data": 0, "reason": ""}
    log.append("report.cut", cut)
    size = len(log.headers)
    read = SortedLog(
        Ledger("audit", monitor=2), size, lambda start, end: log.headers[start:end], None, entries_a_segment
    )
    return build_report(read, TreeHead("lab", size, bytes(32)), lambda upload: rows[upload["upload"]], [])
