"""An organisation's members, and its API keys."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone

from airlock_core.console import links
from airlock_core.console.forms import Form
from airlock_core.console.members import change_role, remove_member
from airlock_core.console.navigation import Group, Nav
from airlock_core.console.rendering import paged, show
from airlock_core.console.routing import Need, action, done, needs_you, page
from airlock_core.errors import BadInput
from airlock_core.models import Kind, Role, Scope
from airlock_core.tenants import api_keys
from airlock_core.tenants.access import Actor, Permission, one_of

MANAGE = Permission.MANAGE_ORGANISATION
_EXPIRY_WARNING = timedelta(days=14)


class _RoleForm(Form):
    role = forms.ChoiceField(
        choices=Role.choices, initial=Role.OPERATOR, help_text="Viewers read, operators act, admins configure."
    )
    scope = forms.ChoiceField(
        choices=Scope.choices, help_text="Review only: sees flags and nothing else, so its dismissals count."
    )

    def __init__(self, *data: Any, actor: Actor, **options: Any) -> None:
        super().__init__(*data, **options)
        if actor.organisation.kind != Kind.AUDITOR:
            del self.fields["scope"]


class InvitationForm(_RoleForm):
    invitee = forms.CharField(label="For whom", max_length=200, help_text="A name or address, as a note.")
    field_order = ["invitee"]


class KeyForm(_RoleForm):
    name = forms.CharField(max_length=200, help_text="What will use it.")
    days = forms.IntegerField(
        label="Expires after (days)", initial=90, min_value=1, max_value=3650, required=False, help_text="Empty: never."
    )
    field_order = ["name"]


@page("/members", MANAGE, post=MANAGE, nav=Nav("Members", 10, Group.ORGANISATION))
def members(request: HttpRequest, actor: Actor) -> HttpResponse:
    form, link = InvitationForm.of(request, actor=actor), ""
    if form.is_valid():
        with form.catching():
            link = request.build_absolute_uri(links.invite(actor.organisation, by=actor.name, **form.cleaned_data))
            form = InvitationForm(actor=actor)
    return show(
        request,
        "console/members.html",
        form=form,
        secret=link,
        roles=Role.values,
        listing=paged(request, actor.organisation.memberships.select_related("user"), "id"),
        invitations=links.open_invitations().filter(organisation=actor.organisation).order_by("expires_at"),
    )


@action("/members/<number:id>/role", MANAGE)
def set_role(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    membership, role = one_of(actor.organisation.memberships.all(), "member", pk=id), request.POST.get("role", "")
    if role not in Role.values:
        raise BadInput(f"A role is one of: {', '.join(Role.values)}.")
    change_role(actor, membership, role)
    then = "home" if membership.user_id == request.user.pk else "members"
    return done(request, f"{membership.user.username} now has the role {role}.", then)


@action("/members/<number:id>/remove", MANAGE)
def remove_membership(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    remove_member(actor, membership := one_of(actor.organisation.memberships.all(), "member", pk=id))
    then = "home" if membership.user_id == request.user.pk else "members"
    return done(request, f"{membership.user.username} was removed. Revoke any API key that they know.", then)


@action("/invitations/<name:id>/withdraw", MANAGE)
def withdraw_invitation(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    one_of(actor.organisation.invitations.all(), "invitation", pk=id).delete()
    return done(request, "The invitation's link no longer works.", "members")


@page("/keys", MANAGE, post=MANAGE, nav=Nav("API keys", 20, Group.ORGANISATION))
def keys(request: HttpRequest, actor: Actor) -> HttpResponse:
    form, secret, now = KeyForm.of(request, actor=actor), "", timezone.now()
    if form.is_valid():
        with form.catching():
            days = form.cleaned_data.pop("days")
            expiry = now + timedelta(days=days) if days else None
            secret = api_keys.create_key(actor.organisation, expires_at=expiry, **form.cleaned_data)[1]
            form = KeyForm(actor=actor)
    listing = paged(request, actor.organisation.api_keys.all(), "-created_at")
    return show(request, "console/keys.html", form=form, secret=secret, listing=listing, now=now)


@action("/keys/<name:id>/revoke", MANAGE)
def revoke_key(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    api_keys.revoke_key(one_of(actor.organisation.api_keys.all(), "API key", pk=id))
    return done(request, "The key is revoked.", "keys")


@needs_you(MANAGE)
def expiring_keys(actor: Actor) -> Iterator[Need]:
    soon = (timezone.now(), timezone.now() + _EXPIRY_WARNING)
    for key in actor.organisation.api_keys.filter(revoked_at=None, expires_at__range=soon)[:5]:
        yield Need(f"The API key “{key.name}” expires on {key.expires_at:%Y-%m-%d}.", reverse("keys"), "Replace it")
