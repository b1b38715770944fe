"""Putting a lab's measurements of its sandboxes and tools on its log."""

from typing import Any

import orjson
from django.db.models import QuerySet

from airlock_core.parsing.json_text import storable
from airlock_core.tenants.access import Actor
from calibration.boundary.results.uploads import summarise
from calibration.vetting.verdicts import read_verdict
from evidence.formats.headers import Header, Kind
from evidence.log.appending import append
from evidence.models import Entry, Log


def entries_of(log: Log, kind: Kind) -> QuerySet[Entry]:
    return log.entries.filter(kind=kind, run=None).defer("payload")


def header_of(entry: Entry) -> Header:
    return orjson.loads(entry.header)


def log_boundary_result(actor: Actor, log: Log, document: Any) -> Entry:
    """Log a boundary check's result. The rating is worked out again from the result's evidence."""
    found = summarise(document)
    facts = {"agent": storable(found.agent, 200), "rating": str(found.rating), "capabilities": dict(found.capabilities)}
    seq = append(
        log.pk, Kind.BOUNDARY_MEASURED, {**facts, "contained": int(found.contained), "by": actor.name}, payload=document
    )
    return log.entries.get(seq=seq)


def log_verdict(actor: Actor, log: Log, document: dict[str, Any]) -> Entry:
    """Log a tool's vetting verdict.

    The risk and the decision must follow from the verdict's own findings. Those rest on the lab's word.
    """
    verdict = read_verdict({key: value for key, value in document.items() if key != "entry"})
    facts = {
        **verdict.specimen.model_dump(include={"name", "version", "digest"}),
        **verdict.model_dump(include={"risk", "decision", "confidence"}),
        "sample": int(verdict.sample),
        "by": actor.name,
    }
    return log.entries.get(seq=append(log.pk, Kind.TOOL_VETTED, facts, payload=verdict.model_dump(mode="json")))
