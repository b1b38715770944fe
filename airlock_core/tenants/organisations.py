"""Admitting organisations, and engaging them with labs."""

import re
from collections.abc import Sequence

from django.db import IntegrityError, transaction
from django.utils import timezone

from airlock_core.errors import BadInput, Conflict
from airlock_core.models import Access, Engagement, Kind, Organisation, Role
from airlock_core.parsing.labels import name_key
from airlock_core.signals import engagement_changed, organisation_admitted
from airlock_core.tenants.access import Actor
from airlock_core.tenants.api_keys import create_key

SLUG = r"[a-z0-9][a-z0-9_-]{0,62}"
FIRST_KEY = "First admin key"


@transaction.atomic
def admit(*, slug: str, kind: str, name: str = "") -> tuple[Organisation, str]:
    """Give the new organisation, and its first admin key. Whoever admits it has then seen that key."""
    organisation = admit_without_key(slug=slug, kind=kind, name=name)
    return organisation, create_key(organisation, name=FIRST_KEY, role=Role.ADMIN)[1]


def admit_without_key(*, slug: str, kind: str, name: str = "") -> Organisation:
    if not re.fullmatch(SLUG, slug):
        raise BadInput(f"{slug!r} is no slug: use up to 63 lower-case letters, digits, hyphens and underscores.")
    try:
        with transaction.atomic():
            organisation = Organisation.objects.create(slug=slug, kind=kind, name=name or slug)
            organisation_admitted.send(None, organisation=organisation)
            return organisation
    except IntegrityError:
        raise Conflict(f"There is an organisation {slug!r} already.", code="slug-taken") from None


def has_live_first_key(organisation: Organisation) -> bool:
    """Tell whether the key that was made at its admission, and shown to whoever admitted it, still works."""
    first = organisation.api_keys.order_by("created_at").first()
    return first is not None and first.name == FIRST_KEY and first.revoked_at is None


def find_organisation(slug: str, kind: Kind) -> Organisation:
    if organisation := Organisation.objects.filter(slug=slug, kind=kind).first():
        return organisation
    raise BadInput(f"There is no {kind} {slug!r}.", code="unknown-organisation")


@transaction.atomic
def engage(
    actor: Actor, *, lab: str, auditor: str = "", provider: str = "", access: str = "", accounts: Sequence[str] = ()
) -> Engagement:
    """Tie a lab to an auditor or a provider. This replaces any engagement that the two had."""
    if bool(auditor) == bool(provider):
        raise BadInput("Name either an auditor or a provider.")
    if provider and not accounts:
        raise BadInput("Give `accounts`: the provider's names for this lab, as its inventories spell them.")
    if (provider and access) or (auditor and accounts):
        raise BadInput("`access` is for an auditor, and `accounts` for a provider.")
    engaged_lab = find_organisation(lab, Kind.LAB)
    party = find_organisation(auditor, Kind.AUDITOR) if auditor else find_organisation(provider, Kind.PROVIDER)
    Organisation.objects.select_for_update(no_key=True).get(pk=party.pk)
    for other in party.engaged_by.filter(ended_at=None):
        if other.lab_id == engaged_lab.pk:
            end_engagement(actor, other)
        elif taken := {name_key(name) for name in accounts} & {name_key(name) for name in other.accounts}:
            raise Conflict(f"At {provider}, the account {min(taken)!r} belongs to {other.lab}.", code="account-taken")
    engagement = Engagement.objects.create(
        lab=engaged_lab, party=party, access=(access or Access.REPORTS) if auditor else "", accounts=list(accounts)
    )
    engagement_changed.send(None, engagement=engagement, actor=actor)
    return engagement


@transaction.atomic
def end_engagement(actor: Actor, engagement: Engagement) -> Engagement:
    if Engagement.objects.filter(pk=engagement.pk, ended_at=None).update(ended_at=timezone.now()):
        engagement.refresh_from_db()
        engagement_changed.send(None, engagement=engagement, actor=actor)
    return engagement
