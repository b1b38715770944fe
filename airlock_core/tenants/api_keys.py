"""API keys. Only a key's hash is stored; with 256 random bits it needs no slow one."""

import hashlib
import secrets
from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from airlock_core.errors import BadInput, Conflict, Unauthenticated
from airlock_core.models import ApiKey, Kind, Membership, Organisation, Role, Scope
from airlock_core.signals import credential_changed
from airlock_core.tenants.access import Actor

PREFIX = "alk_"


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def check_scope(organisation: Organisation, scope: str) -> None:
    if scope == Scope.REVIEW and organisation.kind != Kind.AUDITOR:
        raise BadInput("Only an auditor has review-only keys and members.")


@transaction.atomic
def create_key(
    organisation: Organisation, *, name: str, role: str, scope: str = Scope.FULL, expires_at: datetime | None = None
) -> tuple[ApiKey, str]:
    """Create an API key, and return its row and its secret, which cannot be retrieved again."""
    check_scope(organisation, scope)
    if expires_at and expires_at <= timezone.now():
        raise BadInput("expires_at is in the past.")
    secret = PREFIX + secrets.token_urlsafe(32)
    key = ApiKey.objects.create(
        organisation=organisation, name=name, digest=_digest(secret), role=role, scope=scope, expires_at=expires_at
    )
    _announce(key, "added")
    return key, secret


@transaction.atomic
def revoke_key(key: ApiKey) -> None:
    if key.revoked_at:
        return
    keep_an_admin(key)
    key.revoked_at = timezone.now()
    key.save(update_fields=["revoked_at"])
    _announce(key, "revoked")


def keep_an_admin(leaving: ApiKey | Membership) -> None:
    """Refuse if this is the last admin key or member. The lock keeps two from each leaving the other as the last."""
    organisation = Organisation.objects.select_for_update(no_key=True).get(pk=leaving.organisation_id)
    admin, unexpired = Q(role=Role.ADMIN, scope=Scope.FULL), Q(expires_at=None) | Q(expires_at__gt=timezone.now())
    keys = organisation.api_keys.filter(admin, unexpired, revoked_at=None)
    if [*keys[:2], *organisation.memberships.filter(admin)[:2]] == [leaving]:
        raise Conflict("This is the organisation's last admin. Make another admin first.", code="last-admin")


def _announce(key: ApiKey, change: str) -> None:
    facts = {"who": f"key:{key.id}", "change": change, "role": key.role, "scope": key.scope}
    credential_changed.send(None, organisation=key.organisation, facts=facts)


def bearer_of(authorization: str) -> str:
    scheme, _, secret = authorization.strip().partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthenticated("Send the header `Authorization: Bearer KEY`.")
    return secret.strip()


def authenticate(authorization: str) -> Actor:
    key = ApiKey.objects.select_related("organisation").filter(digest=_digest(bearer_of(authorization))).first()
    if key is None:
        raise Unauthenticated("That is not an API key of this service. (A run token works only for calls.)")
    if key.revoked_at or (key.expires_at and key.expires_at <= timezone.now()):
        raise Unauthenticated("That API key was revoked or has expired.")
    return Actor(key.organisation, key.role, f"key:{key.id}", key.scope)
