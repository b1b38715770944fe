"""Puts the news from `airlock_core` on the logs."""

from collections.abc import Iterator
from typing import Any

from django.db import connection, connections
from django.db.models import F, Max
from django.db.models.signals import post_migrate
from django.dispatch import receiver

from airlock_core import signals
from airlock_core.access import Actor
from airlock_core.db.roles import owns_the_log
from airlock_core.diagnosis import CHECKS, Finding
from airlock_core.health import gauge
from airlock_core.models import Engagement, Organisation
from airlock_core.models import Kind as OrganisationKind
from evidence.append_only import is_protected, protect
from evidence.appending import append
from evidence.checkpoints import sign_new_heads
from evidence.formats.headers import Facts, Kind
from evidence.logs import consortium_log, open_log
from evidence.models import Log, Witness
from evidence.row_security import build_wall, wall_holds


@receiver(post_migrate)
def protect_log(sender: Any, using: str, **_: Any) -> None:
    if sender.label == "evidence":
        protect(connections[using])
        build_wall(connections[using])


@receiver(signals.service_restored)
def notice_rollback(**_: Any) -> None:
    sign_new_heads()


@receiver(signals.organisation_admitted)
def log_admission(organisation: Organisation, **_: Any) -> None:
    append(consortium_log().pk, Kind.ORGANISATION_ADMITTED, {"slug": organisation.slug, "kind": organisation.kind})
    if organisation.kind == OrganisationKind.LAB:
        open_log(organisation)


@receiver(signals.credential_changed)
def log_credential(organisation: Organisation, facts: Facts, **_: Any) -> None:
    append(consortium_log().pk, Kind.CREDENTIAL_CHANGED, {"organisation": organisation.slug, **facts})


@receiver(signals.engagement_changed)
def log_engagement(engagement: Engagement, actor: Actor, **_: Any) -> None:
    kind = Kind.ENGAGEMENT_ENDED if engagement.ended_at else Kind.ENGAGEMENT_BEGAN
    facts = {"by": actor.name, "party": engagement.party.slug, "kind": engagement.party.kind}
    terms = {"access": engagement.access} if engagement.access else {"accounts": engagement.accounts}
    append(Log.objects.get(lab=engagement.lab).pk, kind, {**facts, **terms})


@gauge("airlock_log_entries", "Entries in all logs.")
def _entries() -> float:
    return sum(Log.objects.values_list("size", flat=True))


@gauge("airlock_witness_lag_entries", "How many entries the witness that is furthest behind has not cosigned.")
def _witness_lag() -> float:
    return Witness.objects.aggregate(lag=Max(F("log__size") - F("size")))["lag"] or 0


def _walls() -> Iterator[Finding]:
    yield Finding("log", is_protected(connection), "append-only", "its triggers are missing: run `airlock migrate`")
    if connection.vendor == "postgresql":
        advice = "run the service as a role that owns no table: use `airlock migrate --grant`"
        for_role = ("it cannot alter the log", f"it could drop the log's triggers, so {advice}")
        yield Finding("database role", not owns_the_log(), *for_role, vital=False)
        for_rows = ("a tenant's requests see only its labs' rows", f"it does not apply, so {advice}")
        yield Finding("row security", wall_holds(), *for_rows, vital=False)


CHECKS.append(_walls)
