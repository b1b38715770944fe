"""What the packages below set off in this one. `airlock_core/wiring.py` connects each function."""

from collections.abc import Iterator
from typing import Any

from django.db import connection, connections
from django.db.models import F, Max

from airlock_core.db.roles import owns_the_log
from airlock_core.db.sqlite.statistics import fix_statistics
from airlock_core.models import Engagement, Organisation
from airlock_core.models import Kind as OrganisationKind
from airlock_core.operations.diagnosis import Finding
from airlock_core.tenants.access import Actor
from evidence.formats.headers import Facts, Kind
from evidence.log.appending import append
from evidence.log.reading import consortium_log, open_log
from evidence.log.row_security import enable_row_security, row_security_applies
from evidence.log.signing import sign_new_heads
from evidence.log.triggers import is_protected, protect
from evidence.models import Log, Witness


def protect_log(sender: Any, using: str, **_: Any) -> None:
    if sender.label == "evidence":
        protect(connections[using])
        enable_row_security(connections[using])
        fix_statistics(connections[using])


def notice_rollback(**_: Any) -> None:
    sign_new_heads()


def log_admission(organisation: Organisation, **_: Any) -> None:
    append(consortium_log().pk, Kind.ORGANISATION_ADMITTED, {"slug": organisation.slug, "kind": organisation.kind})
    if organisation.kind == OrganisationKind.LAB:
        open_log(organisation)


def log_credential(organisation: Organisation, facts: Facts, **_: Any) -> None:
    append(consortium_log().pk, Kind.CREDENTIAL_CHANGED, {"organisation": organisation.slug, **facts})


def log_engagement(engagement: Engagement, actor: Actor, **_: Any) -> None:
    kind = Kind.ENGAGEMENT_ENDED if engagement.ended_at else Kind.ENGAGEMENT_BEGAN
    facts = {"by": actor.name, "party": engagement.party.slug, "kind": engagement.party.kind}
    terms = {"access": engagement.access} if engagement.access else {"accounts": engagement.accounts}
    append(Log.objects.get(lab=engagement.lab).pk, kind, {**facts, **terms})


def count_entries() -> float:
    """Entries in all logs."""
    return sum(Log.objects.values_list("size", flat=True))


def measure_witness_lag() -> float:
    """How many entries the witness that is furthest behind has not cosigned."""
    return Witness.objects.aggregate(lag=Max(F("log__size") - F("size")))["lag"] or 0


def diagnose_log() -> Iterator[Finding]:
    yield Finding("log", is_protected(connection), "append-only", "its triggers are missing: run `airlock migrate`")
    if connection.vendor == "postgresql":
        advice = "run the service as a role that owns no table: use `airlock migrate --grant`"
        for_role = ("it cannot alter the log", f"it could drop the log's triggers, so {advice}")
        yield Finding("database role", not owns_the_log(), *for_role, vital=False)
        for_rows = ("a tenant's requests see only its labs' rows", f"it does not apply, so {advice}")
        yield Finding("row security", row_security_applies(), *for_rows, vital=False)
