"""Reads FOCUS billing exports. A job is a resource, from its first charge period to its last."""

from audit.inventories import limits
from audit.inventories.cells.values import Memo, read_label, read_runs
from audit.inventories.context import Context, Inventory
from audit.inventories.fields import plain_name
from audit.inventories.findings import BadValue, quoted
from audit.inventories.jobs import Job
from audit.inventories.layout import Layout
from audit.inventories.tables import Table, too_many_jobs

NAMES = {
    "id": ["resourceid"],
    "account": ["subaccountid", "billingaccountid"],
    "start": ["chargeperiodstart"],
    "end": ["chargeperiodend"],
    "runs": [],
    "cluster": [],
    "partition": ["servicecategory"],
    "service": ["servicename"],
    "payer": ["billingaccountid"],
    "charge": ["chargecategory", "chargetype"],
    "commitment": ["commitmentdiscountid"],
    "commitment_use": ["commitmentdiscountstatus"],
}
_NOT_USAGE = {"purchase", "tax", "credit"}


def recognises(table: Table) -> bool:
    return {"chargeperiodstart", "chargeperiodend"} <= set(map(plain_name, table.header))


def read(table: Table, context: Context) -> Inventory:
    layout = Layout(table, context, NAMES, ("id", "account", "start", "end"))
    labels, times = Memo(read_label), Memo(context.clock.in_utc().read)  # FOCUS times are UTC by its specification.
    jobs: dict[tuple[str, str, str], Job] = {}
    for number, cells in layout.records():
        id, account, started, ended, runs, cluster, category, service, payer, charge, commitment, use = cells
        try:
            is_a_commitment = labels[use].casefold() == "unused" or (labels[id] and labels[id] == labels[commitment])
            if is_a_commitment or labels[charge].casefold() in _NOT_USAGE:
                context.findings.notice(
                    "Purchases, unused commitments, taxes and credits are no job", table.place(number)
                )
                continue
            if not labels[id]:
                kind = "Compute charges" if _is_compute(category) else "Charges"
                context.findings.notice(f"{kind} that name no resource are no job", table.place(number))
                continue
            start, end = times[started], times[ended]
            if start is not None and end is not None and end < start:
                raise BadValue(f"the end {quoted(ended)} is before the start {quoted(started)}")
            job = Job(labels[id], labels[account] or labels[payer], start, end, read_runs(runs), labels[cluster])
            job = job._replace(partition=labels[category], service=labels[service])
            key = (job.account, job.cluster, job.id)
            jobs[key] = _with_charge(jobs[key], job) if key in jobs else job
        except BadValue as fault:
            context.findings.problem(table.place(number), fault)
        if len(jobs) > limits.MOST_JOBS:
            raise too_many_jobs(context)
    if shared := len(jobs) - len({key[1:] for key in jobs}):
        context.findings.notice(f"A resource charged to several accounts is a job in each; extra jobs: {shared:,}")
    return layout.inventory("focus", list(jobs.values()))


def _with_charge(job: Job, charge: Job) -> Job:
    if job.runs != charge.runs:
        raise BadValue(f"resource {quoted(job.id)} has {charge.runs} runs here, but {job.runs} earlier")
    # A machine is also charged for traffic and disks. It must not fall out of a scope of compute for that.
    described = charge if _is_compute(charge.partition) and not _is_compute(job.partition) else job
    return described._replace(
        start=None if job.start is None or charge.start is None else min(job.start, charge.start),
        end=None if job.end is None or charge.end is None else max(job.end, charge.end),
    )


def _is_compute(category: str) -> bool:
    return category.strip().casefold() == "compute"
