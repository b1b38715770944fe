"""Looks into the JSON records of schedulers. Numbers are text here, so that ids stay as they were written."""

from typing import Any

from audit.inventories.cells.values import read_label, read_runs
from audit.inventories.context import Context
from audit.inventories.findings import BadValue, quoted
from audit.inventories.jobs import Job

Record = dict[str, Any]
Placed = list[tuple[str, Record]]
"""Records, each after its place in the file."""

_MAPPABLE = ("account", "runs", "cluster", "partition", "service")


def dig(record: Any, *keys: str) -> Any:
    """Follow keys into a record, and return None where one is absent."""
    for key in keys:
        if record is None:
            return None
        if not isinstance(record, dict):
            raise BadValue(f"expected an object with {key!r}, not {quoted(record)}")
        record = record.get(key)
    return record


def dig_list(record: Any, *keys: str) -> list[Any]:
    value = dig(record, *keys)
    if value is not None and not isinstance(value, list):
        raise BadValue(f"{'.'.join(keys)} must be a list, not {quoted(value)}")
    return value or []


def with_mapped_fields(job: Job, record: Record, context: Context, used: dict[str, str]) -> Job:
    """Take fields from dotted paths, such as the account from `tags.lab`, and note in `used` which were."""
    for field in _MAPPABLE:
        if field in context.mapping and (value := _at_path(record, context.mapping[field])) is not None:
            changed: Any = read_runs(value) if field == "runs" else read_label(value)
            job = job._replace(**{field: changed})
            used[field] = context.mapping[field]
    return job


def _at_path(record: Any, path: str) -> Any:
    """Return the value at a dotted path. A key may itself hold dots, as Kubernetes labels do."""
    while isinstance(record, dict):
        if path in record:
            return record[path]
        key, _, path = path.partition(".")
        record = record.get(key) if path else None
    return None
