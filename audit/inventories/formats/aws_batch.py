"""Reads AWS Batch, from `aws batch describe-jobs` or `list-jobs`. The account is the AWS account in the job's ARN."""

from collections import Counter

from audit.inventories import limits
from audit.inventories.cells.values import read_id, read_label, read_text
from audit.inventories.context import Context, Inventory
from audit.inventories.findings import BadValue, quoted
from audit.inventories.jobs import Job
from audit.inventories.merging import Attempts
from audit.inventories.records import Placed, Record, dig, dig_list, with_mapped_fields
from audit.inventories.tables import too_many_rows

_COLUMNS = {
    "id": "jobId",
    "account": "jobArn",
    "start": "startedAt",
    "end": "stoppedAt",
    "partition": "jobQueue",
    "state": "status",
}
_OWN_KEYS = ("jobArn", "jobQueue", "jobDefinition")
_WAITING = ("SUBMITTED", "PENDING", "RUNNABLE")
_MOST_NODES = 1_000
_MOST_CHILDREN = 10_000


def recognises(record: Record) -> bool:
    summary = {"jobName", "status", "createdAt"} <= record.keys() and "account" not in record
    return "jobId" in record and (summary or any(key in record for key in _OWN_KEYS))


def read(records: Placed, context: Context) -> Inventory:
    attempts, used, names = Attempts(context), dict(_COLUMNS), 0
    array_sizes: dict[str, tuple[int, str]] = {}
    for place, record in records:
        try:
            job = with_mapped_fields(_job(record, context), record, context, used)
            attempts.add(job, place)
            if dig(record, "arrayProperties", "index") is None and (size := _size(record, "arrayProperties", "size")):
                array_sizes[job.id] = size, place
                names += min(size, _MOST_CHILDREN)
            # One record can stand for many nodes or children, each of which costs as much as a row.
            if (names := names + len(job.aliases)) > limits.MOST_ROWS:
                raise too_many_rows(context)
        except BadValue as fault:
            context.findings.problem(place, fault)
    if all(record.get("status") == "RUNNING" for _, record in records):
        context.findings.notice("Every job is RUNNING. Without --job-status or --filters, list-jobs gives no others")
    jobs = _without_whole_parents(list(attempts.jobs.values()), array_sizes, context)
    return Inventory("aws-batch", jobs, used, list(records[0][1]))


def _job(record: Record, context: Context) -> Job:
    own_id, arn = read_id(record.get("jobId")), read_text(record.get("jobArn"), "jobArn")
    queue, tries = read_label(record.get("jobQueue")), dig_list(record, "attempts") + dig_list(record, "eksAttempts")
    id = read_id(own_id.partition("#")[0])  # The nodes of a multi-node job are `id#0`, `id#1`, and so on.
    nodes = [read_id(f"{id}#{node}") for node in range(min(_size(record, "nodeProperties", "numNodes"), _MOST_NODES))]
    starts = [context.clock.read_value(dig(attempt, "startedAt")) for attempt in (record, *tries)]
    start = min((start for start in starts if start is not None), default=None)
    end = context.clock.read_value(record.get("stoppedAt"), True)
    status = record.get("status")
    # An array's parent stays PENDING while its children run.
    is_parent = dig(record, "arrayProperties", "size") is not None and dig(record, "arrayProperties", "index") is None
    waiting = status in _WAITING or (status == "FAILED" and record.get("isCancelled") is True)
    # A job is RUNNABLE again between its attempts, and `list-jobs` does not give those.
    may_have_tried = bool(tries) or (status == "RUNNABLE" and "attempts" not in record)
    return Job(
        id=id,
        account=next((name.split(":")[4] for name in (arn, queue) if name.count(":") >= 5), ""),
        start=start,
        end=None if status in (*_WAITING, "STARTING", "RUNNING") else end,
        partition=queue.rpartition("/")[2],
        aliases=tuple(alias for alias in dict.fromkeys([own_id, arn, *nodes, *_pods(record)]) if alias and alias != id),
        never_started=waiting and start is None and not may_have_tried and not is_parent,
    )


def _pods(record: Record) -> list[str]:
    """Return the names of the Pods in which a job on EKS ran."""
    pods = [dig(record, "eksProperties", "podProperties"), *dig_list(record, "eksAttempts")]
    return [read_text(dig(pod, "podName"), "podName") for pod in pods]


def _size(record: Record, *keys: str) -> int:
    text = read_text(dig(record, *keys), keys[-1]) or "0"
    if not text.isdecimal():
        raise BadValue(f"{'.'.join(keys)} must be a whole number, not {quoted(text)}")
    return int(text)


def _without_whole_parents(jobs: list[Job], array_sizes: dict[str, tuple[int, str]], context: Context) -> list[Job]:
    """Drop each array's parent whose children are all listed.

    An array's parent runs nothing itself. It stands in for its children, `id:0` and so on, while any is missing.
    """
    children = Counter(job.id.rpartition(":")[0] for job in jobs)
    whole = set()
    for parent, (size, place) in array_sizes.items():
        if children[parent] >= size:
            whole.add(parent)
            context.findings.notice("An array's parent is counted through its children", place)
        else:
            context.findings.notice(
                "An array counts as one job for all its unlisted children: describe them too", place
            )
    listed = {job.id for job in jobs}

    def with_unlisted_children(job: Job) -> Job:
        ids = (f"{job.id}:{index}"[: limits.MOST_TEXT] for index in range(min(array_sizes[job.id][0], _MOST_CHILDREN)))
        return job._replace(aliases=(*job.aliases, *(id for id in ids if id not in listed)))

    return [with_unlisted_children(job) if job.id in array_sizes else job for job in jobs if job.id not in whole]
