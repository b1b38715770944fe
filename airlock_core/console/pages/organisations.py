"""Admitting organisations, and engaging them with labs."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.db import transaction
from django.db.models import Count, Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from airlock_core.api.tenants import NewEngagement
from airlock_core.console.forms import Form, NamesField, checked, choices
from airlock_core.console.links import invite
from airlock_core.console.navigation import Group, Nav
from airlock_core.console.rendering import paged, show
from airlock_core.console.routing import Need, action, done, needs_you, page
from airlock_core.errors import Conflict
from airlock_core.models import Access, ApiKey, Engagement, Kind, Organisation, Role
from airlock_core.parsing.json_text import storable
from airlock_core.parsing.labels import name_key
from airlock_core.tenants.access import Actor, Permission, one_of, visible_engagements
from airlock_core.tenants.organisations import admit_without_key, end_engagement, engage, has_live_first_key


class AdmissionForm(Form):
    name = forms.CharField(max_length=200)
    slug = forms.CharField(max_length=63, help_text="Its lasting name in logs and the API, such as acme-lab.")
    kind = forms.ChoiceField(choices=Kind.choices)


@page("/organisations", Permission.READ_CONSORTIUM, post=Permission.GOVERN, nav=Nav("Organisations", 20))
def organisations(request: HttpRequest, actor: Actor) -> HttpResponse:
    """List the organisations, and let staff admit one.

    Staff get only an invitation to pass on. A key would let them read the new organisation's runs.
    """
    form, link = AdmissionForm.of(request, "admit" if "again" in request.POST else None), ""
    if form.is_valid():
        with form.catching(), transaction.atomic():
            link, form = _first_invitation(request, actor, admit_without_key(**form.cleaned_data)), AdmissionForm()
    elif "again" in request.POST:
        link = _invite_again(request, actor, storable(request.POST["again"]))
    has_key = Exists(ApiKey.objects.filter(organisation=OuterRef("pk")))
    listing = paged(request, Organisation.objects.annotate(people=Count("memberships"), has_key=has_key), "slug")
    return show(request, "console/organisations.html", form=form, secret=link, listing=listing)


def _first_invitation(request: HttpRequest, actor: Actor, organisation: Organisation) -> str:
    return request.build_absolute_uri(invite(organisation, invitee="its first admin", role=Role.ADMIN, by=actor.name))


@transaction.atomic
def _invite_again(request: HttpRequest, actor: Actor, slug: str) -> str:
    """Replace an organisation's first invitation.

    Once an organisation has a member or a key, an invitation from staff would be a way in.
    """
    organisation = one_of(Organisation.objects.select_for_update(no_key=True), "organisation", slug=slug)
    if organisation.memberships.exists() or organisation.api_keys.exists():
        raise Conflict(f"{organisation.name} has a member or a key already, so staff cannot invite anyone to it.")
    organisation.invitations.all().delete()
    return _first_invitation(request, actor, organisation)


def _slugs(kind: Kind) -> list[tuple[str, str]]:
    return choices(*Organisation.objects.filter(kind=kind).order_by("slug").values_list("slug", flat=True))


class AuditorForm(Form):
    lab = forms.ChoiceField(choices=lambda: _slugs(Kind.LAB))
    auditor = forms.ChoiceField(choices=lambda: _slugs(Kind.AUDITOR))
    access = forms.ChoiceField(choices=Access.choices, help_text="Evidence adds transcripts, which review needs.")


class ProviderForm(Form):
    lab = forms.ChoiceField(choices=lambda: _slugs(Kind.LAB))
    provider = forms.ChoiceField(choices=lambda: _slugs(Kind.PROVIDER))
    accounts = NamesField(
        required=False, help_text="The provider's names for this lab, with commas between. Those that it has now stay."
    )
    dropped = NamesField(label="Names to drop", required=False)

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        between = {"lab__slug": given.get("lab"), "party__slug": given.get("provider"), "ended_at": None}
        present = Engagement.objects.filter(**between).values_list("accounts", flat=True).first() or []
        accounts = {name_key(name): name for name in [*present, *given.get("accounts", [])]}
        for name in given.pop("dropped", []):
            if accounts.pop(name_key(name), None) is None:
                self.add_error("dropped", f"The lab has no account {name!r} at this provider.")
        if not accounts:
            raise forms.ValidationError("Give at least one account. To drop them all, end the engagement.")
        return {**given, "accounts": list(accounts.values())}


@page(
    "/engagements", Permission.READ_ORGANISATION, post=Permission.GOVERN, nav=Nav("Engagements", 5, Group.ORGANISATION)
)
def engagements(request: HttpRequest, actor: Actor) -> HttpResponse:
    offered: dict[str, Any] = {}
    if actor.may(Permission.GOVERN):
        offered = {"auditor": AuditorForm.of(request, "auditor"), "provider": ProviderForm.of(request, "provider")}
    for form in offered.values():
        if form.is_valid():
            with form.catching():
                made = engage(actor, **checked(NewEngagement, form.cleaned_data))
                return done(request, f"{made.party.name} is engaged with {made.lab.name}.", "engagements")
    listing = paged(request, visible_engagements(actor), "-created_at")
    return show(request, "console/engagements.html", forms=offered, listing=listing)


@action("/engagements/<name:id>/end", Permission.GOVERN)
def close_engagement(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    end_engagement(actor, one_of(visible_engagements(actor), "engagement", pk=id))
    return done(request, "The engagement has ended.", "engagements")


@needs_you(Permission.READ_ORGANISATION)
def missing_engagement(actor: Actor) -> Iterator[Need]:
    if actor.organisation.kind != Kind.CONSORTIUM:
        if not visible_engagements(actor).filter(ended_at=None).exists():
            yield Need("You have no engagement yet. Ask consortium staff for one.", reverse("engagements"), "See why")
    elif not Organisation.objects.filter(kind=Kind.LAB).exists():
        yield Need("No lab has been admitted yet.", reverse("organisations"), "Admit one")


@needs_you(Permission.READ_LAB)
def key_that_staff_saw(actor: Actor) -> Iterator[Need]:
    if has_live_first_key(actor.organisation):
        text = "Whoever admitted your lab saw its first admin key, which still works and can read your runs."
        url = reverse("keys") if actor.may(Permission.MANAGE_ORGANISATION) else ""
        yield Need(text if url else f"{text} Ask an admin to replace it.", url, "Replace it", urgent=True)
