"""One-time links: invitations, and sign-in links made on the server. A token is in a query, which no log holds."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from airlock_core.console.members import add_member
from airlock_core.console.models import Invitation, SignInLink
from airlock_core.errors import NotFound
from airlock_core.models import Membership, Organisation, Scope
from airlock_core.tenants.api_keys import check_scope

INVITATION_LIFE = timedelta(days=7)
SIGN_IN_LINK_LIFE = timedelta(hours=24)
ON_THE_SERVER = "airlock"

_NO_INVITATION = "This invitation was used, was withdrawn or has expired. Ask an admin for a new one."
_NO_LINK = "This sign-in link was used or has expired. Each works once."


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def invite(organisation: Organisation, *, invitee: str, role: str, scope: str = Scope.FULL, by: str) -> str:
    """Create an invitation and return its link's path, which cannot be retrieved again."""
    check_scope(organisation, scope)
    token, terms = secrets.token_urlsafe(32), {"invitee": invitee, "role": role, "scope": scope, "invited_by": by}
    organisation.invitations.create(digest=_digest(token), expires_at=timezone.now() + INVITATION_LIFE, **terms)
    return f"/join?token={token}"


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now()).select_related("organisation")


def find_invitation(token: str) -> Invitation:
    if invitation := open_invitations().filter(digest=_digest(token)).first():
        return invitation
    raise NotFound(_NO_INVITATION)


@transaction.atomic
def accept(invitation: Invitation, user: User) -> Membership:
    """Turn an invitation into a membership. Deleting the row is what claims it, so of two who race only one joins."""
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise NotFound(_NO_INVITATION)
    terms = {"role": invitation.role, "scope": invitation.scope, "by": invitation.invited_by}
    return add_member(invitation.organisation, user, **terms)


def sign_in_link(user: User) -> str:
    token = secrets.token_urlsafe(32)
    SignInLink.objects.create(digest=_digest(token), user=user, expires_at=timezone.now() + SIGN_IN_LINK_LIFE)
    return f"/enter?token={token}"


def find_sign_in_link(token: str) -> SignInLink:
    if link := SignInLink.objects.filter(digest=_digest(token), expires_at__gt=timezone.now()).first():
        return link
    raise NotFound(_NO_LINK)


def use_sign_in_link(link: SignInLink) -> User:
    if not SignInLink.objects.filter(pk=link.pk).delete()[0]:
        raise NotFound(_NO_LINK)
    return link.user


@transaction.atomic
def seat(organisation: Organisation, username: str, *, role: str, scope: str = Scope.FULL) -> str:
    """Add a member who has no password, and return the path of the link that signs them in."""
    user = User.objects.create_user(username)
    add_member(organisation, user, role=role, scope=scope, by=ON_THE_SERVER)
    return sign_in_link(user)
