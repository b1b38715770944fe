"""Reads Kubernetes Jobs and Pods, from `kubectl get jobs,pods -o json` or the API. The namespace is the account."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

from audit.inventories.cells.values import read_id, read_label, read_text
from audit.inventories.context import Context, Inventory
from audit.inventories.findings import BadValue, quoted
from audit.inventories.jobs import Job
from audit.inventories.merging import Attempts
from audit.inventories.records import Placed, Record, dig, dig_list, with_mapped_fields

_COLUMNS = {"id": "metadata.name", "account": "metadata.namespace", "start": "status.startTime", "end": "status"}
_CONTAINERS = ("initContainerStatuses", "containerStatuses", "ephemeralContainerStatuses")
_LONGEST_HOSTNAME = 63


class _Item(NamedTuple):
    place: str
    job: Job
    key: tuple[str, str]
    """Its namespace, and its uid or else its name."""
    owner: tuple[str, str] | None
    """The key of a Pod's Job."""


def recognises(record: Record) -> bool:
    return isinstance(record.get("metadata"), dict) and any(
        isinstance(record.get(key), dict) for key in ("spec", "status")
    )


def read(records: Placed, context: Context) -> Inventory:
    items, used = [], dict(_COLUMNS)
    for place, record in records:
        try:
            item = _item(place, record, context)
            items.append(item._replace(job=with_mapped_fields(item.job, record, context, used)))
        except BadValue as fault:
            context.findings.problem(place, fault)
    attempts = Attempts(context)
    for item in _with_distinct_ids(_with_pods_in_their_jobs(items), context):
        try:
            attempts.add(item.job, item.place)
        except BadValue as fault:
            context.findings.problem(item.place, fault)
    return Inventory("kubernetes", list(attempts.jobs.values()), used, list(records[0][1]))


def _item(place: str, record: Record, context: Context) -> _Item:
    # The API's own lists leave the kind out of their items.
    kind = record.get("kind") or ("Job" if dig(record, "spec", "template") else "Pod")
    if kind not in ("Job", "Pod"):
        raise BadValue(f"a {quoted(kind)} is neither a Job nor a Pod: export only those")
    name, uid = read_id(dig(record, "metadata", "name")), read_text(dig(record, "metadata", "uid"), "uid")
    namespace = read_label(dig(record, "metadata", "namespace"))
    aliases, owner = [uid, f"{namespace}/{name}", *(_names_seen_inside(record, name) if kind == "Pod" else ())], None
    for reference in dig_list(record, "metadata", "ownerReferences"):
        if kind == "Pod" and dig(reference, "kind") == "Job":
            owner_name, owner_uid = read_id(reference.get("name")), read_text(reference.get("uid"), "uid")
            aliases += [owner_name, owner_uid]
            owner = (namespace, owner_uid or owner_name)
    start, end, never_started = _times(record.get("status"), context)
    # A Job's startTime is reset each time it resumes, and its earlier Pods are deleted.
    if any(dig(condition, "type") == "Suspended" for condition in dig_list(record, "status", "conditions")):
        start = context.clock.read_value(dig(record, "metadata", "creationTimestamp"))
    others = tuple(read_id(alias) for alias in dict.fromkeys(aliases) if alias and alias != name)
    job = Job(name, namespace, start, end, aliases=others, never_started=never_started)
    return _Item(place, job, (namespace, uid or name), owner)


def _names_seen_inside(pod: Record, name: str) -> list[str]:
    """Return what a process in the Pod finds as its host name, or as its AWS Batch job."""
    hostname = read_text(dig(pod, "spec", "hostname"), "hostname")
    names = [hostname, (hostname or name)[:_LONGEST_HOSTNAME].rstrip("-.")]
    if dig(pod, "spec", "hostNetwork") is True:
        node = read_text(dig(pod, "spec", "nodeName"), "nodeName")
        names += [node, node.partition(".")[0]]
    for container in dig_list(pod, "spec", "containers"):
        variables = (variable for variable in dig_list(container, "env") if dig(variable, "name") == "AWS_BATCH_JOB_ID")
        names += [read_text(variable.get("value"), "AWS_BATCH_JOB_ID") for variable in variables]
    return [*names, read_text(dig(pod, "metadata", "labels", "batch.amazonaws.com/job-id"), "label")]


def _times(status: Any, context: Context) -> tuple[int | None, int | None, bool]:
    def times(values: list[Any]) -> list[int]:
        return [time for value in values if (time := context.clock.read_value(value)) is not None]

    containers = [container for key in _CONTAINERS for container in dig_list(status, key)]
    states = [
        state
        for container in containers
        for when in ("state", "lastState")
        for what in ("running", "terminated")
        if (state := dig(container, when, what)) is not None
    ]
    starts = times([dig(status, "startTime")]) or times([dig(state, "startedAt") for state in states])
    # A Job has a completionTime only if it succeeded.
    ends = times([dig(status, "completionTime")]) or times(_transitions(status, "Complete", "Failed"))
    if dig(status, "phase") in ("Succeeded", "Failed"):
        ends = times([dig(state, "finishedAt") for state in states])
        last_states = [state for container in containers if (state := _last_state(container)) is not None]
        if not dig_list(status, "containerStatuses") or not all(times([dig(s, "finishedAt")]) for s in last_states):
            # A container's end was lost, as in an eviction. Another container's may be hours earlier.
            disruptions = times(_transitions(status, "DisruptionTarget"))
            ends = [*ends, *disruptions] if disruptions else []
    # A Pod is still Pending while its init containers run. A suspended Job may have run, so it is never let off.
    restarted = any(dig(container, "restartCount") not in (None, "0") for container in containers)
    never_started = dig(status, "phase") == "Pending" and not states and not restarted
    return min(starts, default=None), max(ends, default=None), never_started


def _transitions(status: Any, *types: str) -> list[Any]:
    """Return when each condition of these types came true."""
    conditions = (condition for condition in dig_list(status, "conditions") if dig(condition, "type") in types)
    return [
        condition.get("lastTransitionTime") for condition in conditions if condition.get("status") in ("True", True)
    ]


def _last_state(container: Any) -> Any:
    """Return the state of a container's latest run, or None if it never ran."""
    states = (dig(container, when, what) for when in ("state", "lastState") for what in ("running", "terminated"))
    return next((state for state in states if state is not None), None)


def _with_pods_in_their_jobs(items: list[_Item]) -> list[_Item]:
    listed = {item.key for item in items if item.owner is None}
    pods = defaultdict(list)
    for item in items:
        if item.owner in listed:
            pods[item.owner].append(item.job)
    folded = []
    for item in items:
        if item.owner not in listed:
            own_pods = pods.get(item.key, [])
            names = [*item.job.aliases, *(name for pod in own_pods for name in (pod.id, *pod.aliases))]
            aliases = tuple(name for name in dict.fromkeys(names) if name != item.job.id)
            start = min((job.start for job in (item.job, *own_pods) if job.start is not None), default=None)
            folded.append(item._replace(job=item.job._replace(aliases=aliases, start=start)))
    return folded


def _with_distinct_ids(items: list[_Item], context: Context) -> list[_Item]:
    """Give each item an id that no other has.

    A name is unique only within a namespace, and only until it is used again.
    """
    holders = Counter(name for name, _ in {(item.job.id, item.key) for item in items})
    distinct = []
    for item in items:
        job = item.job
        if holders[job.id] > 1:
            context.findings.notice("Jobs that share a name have their uid, or namespace/name, as id", item.place)
            job = job._replace(id=job.aliases[0], aliases=(job.id, *job.aliases[1:]))
        distinct.append(item._replace(job=job))
    return distinct
