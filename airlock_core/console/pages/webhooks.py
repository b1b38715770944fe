from django import forms
from django.db.models import Count, Max, Q
from django.http import HttpRequest, HttpResponse

from airlock_core.console.forms import Form
from airlock_core.console.navigation import Group, Nav
from airlock_core.console.rendering import show
from airlock_core.console.routing import action, done, page
from airlock_core.http.webhooks import add_webhook
from airlock_core.tenants.access import Actor, Permission, one_of

CONFIGURE = Permission.CONFIGURE_LAB


class WebhookForm(Form):
    url = forms.CharField(label="URL", max_length=2000)


@page("/webhooks", CONFIGURE, post=CONFIGURE, nav=Nav("Webhooks", 30, Group.ORGANISATION))
def webhooks(request: HttpRequest, actor: Actor) -> HttpResponse:
    form, secret = WebhookForm.of(request), ""
    if form.is_valid():
        with form.catching():
            secret, form = add_webhook(actor.organisation, **form.cleaned_data)[1], WebhookForm()
    rows = actor.organisation.webhooks.order_by("created_at").annotate(
        failing=Count("deliveries", filter=Q(deliveries__attempts__gt=0)), error=Max("deliveries__last_error")
    )
    return show(request, "console/webhooks.html", form=form, secret=secret, webhooks=rows)


@action("/webhooks/<name:id>/remove", CONFIGURE)
def remove_webhook(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    one_of(actor.organisation.webhooks.all(), "webhook", pk=id).delete()
    return done(request, "The webhook was removed.", "webhooks")
