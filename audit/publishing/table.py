"""The consortium's table: the claims that labs released, side by side, and a pooled bound for each event type."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction

from airlock_core.crypto import blobs
from airlock_core.models import Kind, Organisation
from airlock_core.tenants.access import Actor
from audit.models import Report, SharedClaims
from audit.overview.lab_status import latest_reports, valid_reports
from audit.publishing.consent import require_standing
from audit.publishing.pooling import CONFIDENCE, pooled_bound, runs_in
from audit.reports.rendering import assurance_of, overview_of

_WEAKEST_FIRST = ("built-in-canaries", "own-canaries", "spot-checked", "counted")
_FOR_POOLING = ("runs", "flagged", "unlogged", "canaries", "detected", "method", "flags", "families", "spot_check")


def claims_of(report: Report) -> list[dict[str, Any]]:
    """Give a row for each of a version's results. Its `counts` are for pooling, and are never shown."""
    assert report.document
    document = json.loads(blobs.content(report.document))
    audit = document["audit"]
    shared = {
        **{name: audit[name] for name in ("lab", "auditor", "start", "end", "unit", "confidence")},
        **{name: document[name] for name in ("version", "issued_at", "completeness", "interim")},
        "narrowed": bool(audit["labels"] or audit["scope"]),
    }
    return [
        {
            **shared,
            **{name: result[name] for name in ("event_type", "name", "claim", "upper", "is_conditional")},
            "assurance": assurance_of(result),
            "runs": runs_in(result),
            "counts": {name: result.get(name) for name in _FOR_POOLING},
        }
        for result in overview_of(document)["results"]
    ]


@transaction.atomic
def share_with_members(report: Report) -> None:
    require_standing(report := Report.objects.select_for_update().get(pk=report.pk))
    Report.objects.filter(pk=report.pk).update(released=True)
    copy = {"lab_id": report.audit.log.lab_id, "claims": claims_of(report)}
    SharedClaims.objects.get_or_create(report_key=report.pk, defaults=copy)


@dataclass(frozen=True)
class Pool:
    upper: float
    labs: list[str]
    runs: int
    assurance: str
    """This is the weakest among the pooled claims."""
    is_conditional: bool
    is_partial: bool
    """Some claim is of a narrowed scope, an unfinished period, or a log that is not known to be complete."""
    confidence: float = CONFIDENCE


@dataclass
class TypeTable:
    event_type: str
    name: str
    claims: list[dict[str, Any]] = field(default_factory=list)
    pooled: Pool | None = None


@dataclass(frozen=True)
class Table:
    member_labs: int
    event_types: list[TypeTable]


def table_for(actor: Actor) -> Table:
    """Take each lab's standing claim for the latest period. Staff also see those that were released to them alone."""
    shared = dict(SharedClaims.objects.filter(withdrawn=False).values_list("report_key", "claims"))
    rows = [{**row, "staff_only": False} for claims in shared.values() for row in claims]
    if actor.organisation.kind == Kind.CONSORTIUM:
        released = latest_reports(valid_reports().filter(released=True)).exclude(pk__in=list(shared))
        rows += [{**row, "staff_only": True} for report in released for row in claims_of(report)]
    latest: dict[str, dict[str, dict[str, Any]]] = defaultdict(dict)
    for row in sorted(rows, key=lambda row: (row["end"], row["issued_at"])):
        latest[row["event_type"]][row["lab"]] = row
    member_labs, tables = Organisation.objects.filter(kind=Kind.LAB).count(), []
    for key, by_lab in sorted(latest.items()):
        claims = [by_lab[lab] for lab in sorted(by_lab)]
        tables.append(TypeTable(key, claims[0]["name"], claims, _pool(claims, member_labs)))
    return Table(member_labs, tables)


def _pool(claims: list[dict[str, Any]], member_labs: int) -> Pool | None:
    """Pool the labs' claims. A share of tasks cannot be averaged with shares of runs, so such a claim is left out."""
    if not (alike := [claim for claim in claims if claim["unit"] == "run" and claim["runs"]]):
        return None
    return Pool(
        upper=pooled_bound([claim["counts"] for claim in alike], member_labs),
        labs=[claim["lab"] for claim in alike],
        runs=sum(claim["runs"] for claim in alike),
        assurance=min((claim["assurance"] for claim in alike), key=_WEAKEST_FIRST.index),
        is_conditional=any(claim["is_conditional"] for claim in alike),
        is_partial=any(claim["narrowed"] or claim["interim"] or claim["completeness"] != "complete" for claim in alike),
    )
