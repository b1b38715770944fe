"""People's memberships. Every change is announced, and so stands on the consortium's log."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import transaction

from airlock_core.console.models import Invitation
from airlock_core.errors import Conflict
from airlock_core.models import Membership, Organisation, Role, Scope
from airlock_core.signals import credential_changed
from airlock_core.tenants.access import Actor
from airlock_core.tenants.api_keys import check_scope, keep_an_admin


def actor_of(membership: Membership) -> Actor:
    return Actor(membership.organisation, membership.role, f"user:{membership.user_id}", membership.scope)


@transaction.atomic
def add_member(organisation: Organisation, user: User, *, role: str, scope: str = Scope.FULL, by: str) -> Membership:
    check_scope(organisation, scope)
    membership, new = organisation.memberships.get_or_create(user=user, defaults={"role": role, "scope": scope})
    if not new:
        raise Conflict(f"You are a member of {organisation.name} already.", code="already-a-member")
    _announce(membership, "added", by)
    return membership


@transaction.atomic
def change_role(actor: Actor, membership: Membership, role: str) -> None:
    """Change a member's role.

    A scope never changes: someone who could see the canaries cannot become a blind reviewer.
    """
    if role == membership.role:
        return
    if role != Role.ADMIN:
        _step_down(membership)
    membership.role = role
    membership.save(update_fields=["role"])
    _announce(membership, "changed", actor.name)


@transaction.atomic
def remove_member(actor: Actor, membership: Membership) -> None:
    _step_down(membership)
    _announce(membership, "removed", actor.name)
    membership.delete()


def _step_down(membership: Membership) -> None:
    """Check that another admin remains, and delete the invitations that this one made.

    They would otherwise be a way back in.
    """
    keep_an_admin(membership)
    admins = Membership.objects.filter(organisation=membership.organisation_id, role=Role.ADMIN, scope=Scope.FULL)
    if list(admins[:2]) == [membership]:
        detail = "This is the last person who is an admin, and a key cannot invite another. Make another admin first."
        raise Conflict(detail, code="last-admin")
    Invitation.objects.filter(organisation=membership.organisation_id, invited_by=actor_of(membership).name).delete()


def _announce(membership: Membership, change: str, by: str) -> None:
    facts = {"who": actor_of(membership).name, "change": change, "role": membership.role, "scope": membership.scope}
    credential_changed.send(None, organisation=membership.organisation, facts={**facts, "by": by})


def names_of(organisation: Organisation, actors: Iterable[str]) -> dict[str, str]:
    """Return readable names for the log's `user:…` and `key:…`.

    Those of other organisations stay as the log has them.
    """
    members = organisation.memberships.values_list("user_id", "user__username")
    known = {f"user:{user_id}": name for user_id, name in members}
    known |= {f"key:{key_id}": f"the key “{name}”" for key_id, name in organisation.api_keys.values_list("pk", "name")}
    return {actor: known.get(actor, actor) for actor in actors}
