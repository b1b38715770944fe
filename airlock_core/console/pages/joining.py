"""Coming in by a one-time link. Opening one changes nothing, so a chat program's preview does not use it up."""

from allauth.account.utils import perform_login
from django import forms
from django.conf import settings
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from airlock_core.console import links
from airlock_core.console.acting import act_for
from airlock_core.console.adapters import INVITATION
from airlock_core.console.rendering import show
from airlock_core.console.routing import done, open_page
from airlock_core.console.urls import leads_to_identity_provider
from airlock_core.tenants.access import one_of

_OPENED = "invitations"
"""The session's key for all the invitations whose links this browser opened."""
_MOST_OPENED = 20


class NewAccount(UserCreationForm):
    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.POST if request.method == "POST" else None)
        self.fields["username"].help_text = "Your work address makes a good one."
        self.fields["password1"].help_text = "At least 12 characters, and not a common one."
        self.fields["password2"] = forms.CharField(label="Password again", strip=False, widget=forms.PasswordInput)


@open_page("/join")
@leads_to_identity_provider
def join(request: HttpRequest) -> HttpResponse:
    """Show an invitation, and let its holder join.

    The page's address names its invitation, so with two open each page joins the organisation that it shows.
    """
    opened = request.session.get(_OPENED, [])
    if "token" in request.GET:
        request.session[INVITATION] = found = links.find_invitation(request.GET["token"]).pk
        request.session[_OPENED] = [*opened[1 - _MOST_OPENED :], found]
        return redirect(f"{reverse('join')}?invitation={found}")
    meant = request.GET.get("invitation") or (opened[0] if len(set(opened)) == 1 else None)
    invitation = one_of(
        links.open_invitations(), "invitation. Open its link again", pk=meant if meant in opened else None
    )
    if request.method == "POST" and isinstance(request.user, User):
        act_for(request, links.accept(invitation, request.user))
        return done(request, f"You have joined {invitation.organisation.name}.", "home")
    form = NewAccount(request)
    if form.is_valid():
        with transaction.atomic():
            links.accept(invitation, user := form.save())
        return perform_login(request, user)
    return show(request, "console/join.html", invitation=invitation, form=form, sso=settings.AIRLOCK_OIDC_ISSUER)


@open_page("/enter")
def enter(request: HttpRequest) -> HttpResponse:
    link = links.find_sign_in_link(request.GET.get("token", ""))
    if request.method == "POST":
        return perform_login(request, links.use_sign_in_link(link))
    return show(request, "console/enter.html", link=link)
