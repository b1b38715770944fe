"""Reads which compute job each imported run belongs to."""

import csv
import io
import re
from pathlib import Path

from airlock_core.errors import BadInput, Problem, TooLarge
from airlock_core.parsing.encodings import decode

MAX_JOB_MAP_BYTES = 16 << 20

_NAMES = {
    "run": ("externalid", "runid", "run", "traceid", "trace", "id"),
    "id": ("jobid", "job"),
    "provider": ("provider",),
    "cluster": ("cluster",),
}


def parse_job(text: str) -> dict[str, str]:
    provider, colon, job_id = text.partition(":")
    if not colon or not job_id:
        raise BadInput(f"A job is PROVIDER:ID, not {text!r}.")
    return {"provider": provider, "id": job_id}


def read_job_map(path: Path) -> dict[str, dict[str, str]]:
    """Read a CSV that gives each run its job.

    The columns are `external_id`, `job_id`, and optionally `provider` and `cluster`.

    Without a provider column, a job may be written PROVIDER:ID.
    """
    if path.stat().st_size > MAX_JOB_MAP_BYTES:
        raise TooLarge(f"{path} is over the limit of {MAX_JOB_MAP_BYTES >> 20} MiB.")
    text = decode(path.read_bytes())
    for separator in ",;\t|":
        # With strict, a quotation mark that never closes is an error instead of one cell that hides all later rows.
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
        columns = None
        try:
            if columns := next(filter(None, map(_columns_of, rows)), None):
                return _jobs(path, [(rows.line_num, row) for row in rows], columns)
        except csv.Error as error:
            if columns:
                fault = Problem(f"line {rows.line_num}", f"a quotation mark is out of place or not closed ({error})")
                raise BadInput(f"{path} has faults.", problems=[fault]) from None
    raise BadInput(f"{path} has no header with the columns external_id and job_id (and optionally provider, cluster).")


def _columns_of(row: list[str]) -> dict[str, int] | None:
    cells = [re.sub(r"[^a-z]", "", cell.lower()) for cell in row]
    columns = {field: cells.index(name) for field, names in _NAMES.items() for name in names[::-1] if name in cells}
    return columns if {"run", "id"} <= columns.keys() else None


def _jobs(path: Path, rows: list[tuple[int, list[str]]], columns: dict[str, int]) -> dict[str, dict[str, str]]:
    jobs: dict[str, dict[str, str]] = {}
    problems = []
    for line, row in rows:
        job = {field: row[index].strip() if index < len(row) else "" for field, index in columns.items()}
        if not any(job.values()):
            continue
        run = job.pop("run")
        if "provider" not in job and ":" in job["id"][:-1] and not job["id"].startswith("arn:"):
            job |= parse_job(job["id"])
        if not run or not job["id"]:
            problems.append(Problem(f"line {line}", "it lacks the run's id or the job's"))
        elif jobs.setdefault(run, job) != job:
            problems.append(Problem(f"line {line}", f"run {run!r} has another job on an earlier line"))
    if problems:
        raise BadInput(f"{path} has faults.", problems=problems[:100])
    return jobs
