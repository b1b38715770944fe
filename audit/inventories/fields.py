"""Names a job's fields, and the columns that usually hold them."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from airlock_core.errors import BadInput, Problem
from audit.inventories.cells.values import storable_name
from audit.inventories.findings import quoted

ColumnNames = Mapping[str, Sequence[str]]

USUAL_NAMES: dict[str, list[str]] = {
    field: names.split()
    for field, names in {
        "id": "jobid job jobnumber jobno jobidentifier jobuuid idjob jobidraw runid workloadid allocationid "
        "instanceid resourceid taskid id uuid uid",
        "account": "account accountid accountname acct lab labid labname project projectid projectname customer "
        "customerid tenant tenantid organisation organization org billingaccount namespace client team owner",
        "start": "start starttime startedat started startdatetime starttimestamp startat startts timestart jobstart "
        "jobstarttime begin begintime launchtime launchedat startdate from",
        "end": "end endtime endedat ended enddatetime endtimestamp endat endts timeend jobend jobendtime finish "
        "finished finishtime finishedat stop stoptime stoppedat completedat completiontime completed enddate to",
        "runs": "runs runcount numruns nruns numberofruns agentruns totalruns",
        "cluster": "cluster clustername clusterid",
        "partition": "partition partitionname queue queuename jobqueue",
        "service": "service servicename",
        "state": "state status jobstate jobstatus",
    }.items()
}
"""Each field's usual column names stand best first, as `plain_name` spells them."""

FIELDS = tuple(USUAL_NAMES)
REQUIRED = ("id", "account", "start", "end")


class UnmappedColumns(BadInput):
    code = "unmapped-columns"

    def __init__(self, name: str, header: Sequence[str], missing: Sequence[str]) -> None:
        shown = ", ".join(map(quoted, header[:50]))
        super().__init__(
            f"{name} has no recognised column for: {', '.join(missing)}. Its columns are {shown}. "
            "If it has no header, name its columns with --columns.",
            problems=[
                Problem(field, f"name it {'job_id' if field == 'id' else field}, or map it: --map {field}=COLUMN")
                for field in missing
            ],
        )
        self.header = list(map(storable_name, header))


@lru_cache(maxsize=512)
def _plain_name(column: str) -> str:
    name = re.sub(r"[\W_]+", "", re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", column.casefold()))
    return re.sub(r"(?<=...)(utc|gmt|epoch|unix|ms)$", "", name)


def plain_name(column: str) -> str:
    """Reduce a column's name to its letters and digits.

    `Start Time (UTC)`, `start_time_utc` and `startTime` are one name.
    """
    return _plain_name(column[:200])


def check_mapping(mapping: Mapping[str, str]) -> None:
    for field, column in mapping.items():
        if field not in FIELDS:
            raise BadInput(f"There is no field {quoted(field)} to map. The fields are: {', '.join(FIELDS)}.")
        if not isinstance(column, str) or not column.strip():
            raise BadInput(f"The mapping of {field} must name a column.")


def find_columns(header: Sequence[str], names: ColumnNames, mapping: Mapping[str, str]) -> dict[str, int]:
    """Return each field's position. A mapping comes before the usual names, and a column serves one field."""
    exact, plain = [column.strip().casefold() for column in header], [plain_name(column) for column in header]
    found = {}
    for field, column in mapping.items():
        if column.strip().casefold() in exact:
            found[field] = exact.index(column.strip().casefold())
        elif plain_name(column) and plain.count(plain_name(column)) == 1:
            found[field] = plain.index(plain_name(column))
    for field, usual in names.items():
        positions = (plain.index(name) for name in usual if name in plain)
        position = next((position for position in positions if position not in found.values()), None)
        if position is not None:
            found.setdefault(field, position)
    return found
