"""A person's own account, and switching organisation."""

from collections.abc import Iterator

from allauth.mfa.utils import is_mfa_enabled
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from airlock_core.console.acting import act_for
from airlock_core.console.rendering import show
from airlock_core.console.routing import Need, action, done, needs_you, page
from airlock_core.console.urls import leads_to_identity_provider
from airlock_core.models import Membership
from airlock_core.tenants.access import Actor, Permission, one_of


@page("/account", Permission.SIGNED_IN)
@leads_to_identity_provider
def account(request: HttpRequest, actor: Actor) -> HttpResponse:
    return show(
        request,
        "console/account.html",
        second_factor=is_mfa_enabled(request.user),
        sso=settings.AIRLOCK_OIDC_ISSUER,
        connected=SocialAccount.objects.filter(user=request.user).exists(),
    )


@action("/switch/<name:slug>", Permission.SIGNED_IN)
def switch_organisation(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    own = Membership.objects.filter(user=request.user.pk)
    act_for(request, membership := one_of(own, "organisation of yours", organisation__slug=slug))
    return done(request, f"You are now acting for {membership.organisation.name}.", "home")


@needs_you(Permission.SIGNED_IN)
def missing_password(actor: Actor) -> Iterator[Need]:
    user = User.objects.get(pk=actor.name.removeprefix("user:"))
    if not user.has_usable_password() and not SocialAccount.objects.filter(user=user).exists():
        text = "You came in by a one-time link. To sign in again you need a password."
        yield Need(text, reverse("account_set_password"), "Set a password")
