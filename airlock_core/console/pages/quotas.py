"""Daily quotas: an organisation sees its own, and staff set them."""

from django import forms
from django.http import HttpRequest, HttpResponse

from airlock_core.api.fields import MAX_COUNT
from airlock_core.console.forms import Form
from airlock_core.console.navigation import Group, Nav
from airlock_core.console.rendering import show
from airlock_core.console.routing import done, page
from airlock_core.tenants.access import Actor, Permission, access_organisation
from airlock_core.tenants.quotas import set_limits, usage_of


@page("/quotas", Permission.READ_ORGANISATION, nav=Nav("Quotas", 50, Group.ORGANISATION))
def own_quotas(request: HttpRequest, actor: Actor) -> HttpResponse:
    return show(request, "console/quotas.html", whose=actor.organisation, usages=usage_of(actor.organisation))


@page("/organisations/<name:slug>/quotas", Permission.READ_CONSORTIUM, post=Permission.GOVERN)
def organisation_quotas(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    organisation = access_organisation(actor, slug)
    usages, form = usage_of(organisation), Form.of(request)
    for usage in usages:
        form.fields[usage.quota.key] = forms.IntegerField(
            label=usage.quota.counted.capitalize(),
            help_text=f"Empty: the usual {usage.quota.default:,}.",
            initial=None if usage.limit == usage.quota.default else usage.limit,
            required=False,
            min_value=0,
            max_value=MAX_COUNT,
        )
    if form.is_valid():
        set_limits(organisation, form.cleaned_data)
        return done(request, f"The quotas of {organisation.name} are set.", "organisation_quotas", slug)
    return show(request, "console/quotas.html", whose=organisation, usages=usages, form=form)
