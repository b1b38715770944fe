"""A run's id, time, labels and job, checked because they stand in the log for good."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from airlock_core.errors import BadInput
from airlock_core.parsing.json_text import is_storable, storable
from airlock_core.parsing.labels import MAX_LABEL_KEY, MAX_LABEL_VALUE, MAX_LABELS
from evidence.runs.transcripts import JobRef
from evidence.traces.limits import FIRST_YEAR, LAST_YEAR, MAX_NAME
from evidence.traces.notes import Notes

_NUMBER = re.compile(r"\d{9,19}(\.\d+)?")


def as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any, what: str) -> list[Any]:
    if value is not None and not isinstance(value, list):
        raise BadInput(f"{what} must be a list")
    return value or []


def first(value: Mapping[str, Any], *keys: str) -> Any:
    for key in keys:
        if value.get(key) is not None:
            return value[key]
    return None


def read_name(value: Any, what: str, limit: int = MAX_NAME) -> str:
    if isinstance(value, dict | list):
        raise BadInput(f"{what} must be text or a number")
    text = value if isinstance(value, str) else json.dumps(value)
    if len(text) > limit:
        raise BadInput(f"{what} may have at most {limit} characters; it has {len(text)}")
    if not is_storable(text):
        raise BadInput(f"{what} holds a NUL or half of a surrogate pair")
    return text


def read_id(value: Any) -> str | None:
    return None if value in (None, "") else read_name(value, "the id")


def read_labels(value: Any) -> dict[str, str]:
    if value in (None, []):
        return {}
    if not isinstance(value, dict):
        raise BadInput('labels must be an object, such as {"model": "m1"}')
    if len(value) > MAX_LABELS:
        raise BadInput(f"a run may have at most {MAX_LABELS} labels; this has {len(value)}")
    if "" in value:
        raise BadInput("a label's key is empty")
    return {
        read_name(key, "a label's key", MAX_LABEL_KEY): read_name(
            json.dumps(item, ensure_ascii=False) if isinstance(item, dict | list) else item,
            f"the label {key!r}",
            MAX_LABEL_VALUE,
        )
        for key, item in value.items()
        if item is not None
    }


def derived_labels(**values: Any) -> dict[str, str]:
    """Make labels from another tool's fields.

    Labels that a reader takes from another tool's fields are made to fit, since the lab did not choose them.
    """
    return {key: storable(str(value), MAX_LABEL_VALUE) for key, value in values.items() if value not in (None, "")}


def read_job(value: Any) -> JobRef | None:
    if value in (None, "", {}):
        return None
    if not isinstance(value, dict):
        text = read_name(value, "the job")
        provider, colon, job_id = text.partition(":")
        value = {"provider": provider, "id": job_id} if colon and provider != "arn" else {"id": text}
    given = first(value, "id", "job_id")
    if given in (None, ""):
        raise BadInput('the job has no id; write {"provider": "...", "id": "..."}')
    whole = isinstance(given, float) and given.is_integer()
    return JobRef(
        read_name(value.get("provider") or "", "the job's provider").strip(),
        read_name(int(given) if whole else given, "the job's id").strip(),
        read_name(value.get("cluster") or "", "the job's cluster").strip(),
    )


def read_time(value: Any, place: str, notes: Notes) -> datetime | None:
    """Read ISO 8601, or Unix time in any unit from seconds to nanoseconds, whose ranges cannot be confused."""
    if value in (None, ""):
        return None
    text = str(value).strip()
    try:
        moment = _moment(text)
    except (ValueError, OverflowError, OSError):
        raise BadInput(f"{text[:40]!r} is not a time; write it as 2026-03-01T09:30:00Z") from None
    # A placeholder, or digits such as 20260301093000, would date the run out of every audit's period.
    if not FIRST_YEAR <= moment.year <= LAST_YEAR:
        raise BadInput(f"{text[:40]!r} is no time from {FIRST_YEAR} to {LAST_YEAR}; write it as 2026-03-01T09:30:00Z")
    if moment.tzinfo is None:
        notes.notice(place, "a time with no offset was taken as UTC")
        return moment.replace(tzinfo=UTC)
    return moment.astimezone(UTC)


def _moment(text: str) -> datetime:
    if not _NUMBER.fullmatch(text):
        return datetime.fromisoformat(re.sub(r" ?(UTC|GMT|Z)$", "+00:00", text.upper()))
    seconds = float(text)
    while seconds > 1e11:
        seconds /= 1000
    return datetime.fromtimestamp(seconds, UTC)
