"""Letting a person back in who has lost their password or second factor."""

from allauth.mfa.models import Authenticator
from django.contrib.auth.models import User
from django.db import transaction

from airlock_core.console.links import ON_THE_SERVER, sign_in_link
from airlock_core.console.members import actor_of
from airlock_core.console.models import SignInLink
from airlock_core.errors import NotFound
from airlock_core.signals import credential_changed


@transaction.atomic
def recover(username: str) -> str:
    """Remove a user's password and second factors, which ends their sessions, and return the path of a sign-in link.

    Only on the server: an account may belong to several organisations, so no admin of one may take it over.
    """
    user = User.objects.filter(username__iexact=username).first()
    if user is None:
        raise NotFound(f"There is no user {username!r}. An organisation's Members page lists its users.")
    user.set_unusable_password()
    user.save(update_fields=["password"])
    Authenticator.objects.filter(user=user).delete()
    SignInLink.objects.filter(user=user).delete()
    for membership in user.memberships.select_related("organisation"):
        actor = actor_of(membership)
        facts = {"who": actor.name, "change": "recovered", "role": actor.role, "scope": actor.scope}
        credential_changed.send(None, organisation=actor.organisation, facts={**facts, "by": ON_THE_SERVER})
    return sign_in_link(user)
