"""Shows the stop switch, the daily budget and retention."""

from collections.abc import Iterator

from django import forms
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from airlock_core.console.forms import Form, checked
from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import show
from airlock_core.console.routing import Need, action, done, needs_you, page
from airlock_core.tenants.access import Actor, Permission
from broker.api.runs import DailyLimits, LimitsAnswer, get_limits
from broker.budgets.controls import set_daily_limits
from broker.models import Controls
from broker.runs import lifecycle
from evidence.log.reading import own_log
from evidence.runs.erasure import set_retention
from evidence.runs.rows import LIVE


class LimitsForm(Form):
    calls = forms.IntegerField(required=False)
    cost = forms.DecimalField(required=False)
    tokens = forms.IntegerField(required=False)
    seconds = forms.IntegerField(label="Seconds of waiting for tools", required=False)


class RetentionForm(Form):
    days = forms.IntegerField(label="Erase runs after (days)", min_value=1, max_value=36500, required=False)
    days.help_text = "Empty keeps them for good. Runs that an open audit covers are kept."


@page("/controls", Permission.READ_LAB, post=Permission.CONFIGURE_LAB, nav=Nav("Stop and limits", 70))
def controls(request: HttpRequest, actor: Actor) -> HttpResponse:
    log, now = own_log(actor), LimitsAnswer(get_limits(actor)).data
    limits = LimitsForm.of(request, initial=now["daily"])
    retention = RetentionForm.of(request, initial={"days": log.retention_days})
    if limits.is_valid() and retention.is_valid():
        with limits.catching():
            budget = checked(DailyLimits, limits.cleaned_data)
            if limits.has_changed():
                set_daily_limits(actor, log.pk, **budget)
            if "days" in request.POST and retention.has_changed():
                set_retention(actor, log, retention.cleaned_data["days"])
            return done(request, "The daily budget and retention are saved.", "controls")
    live = log.runs.filter(state=LIVE, is_canary=False).count()
    return show(request, "broker/controls.html", now=now, live=live, limits=limits, retention=retention)


@action("/controls/stop", Permission.OPERATE_LAB)
def stop_lab(request: HttpRequest, actor: Actor) -> HttpResponse:
    lifecycle.revoke_all(actor, own_log(actor).pk, stop=True)
    return done(request, "Every live run is revoked, and no new one can start.", "controls")


@action("/controls/resume", Permission.OPERATE_LAB)
def resume_lab(request: HttpRequest, actor: Actor) -> HttpResponse:
    lifecycle.resume(actor, own_log(actor).pk)
    return done(request, "New runs can start again.", "controls")


@needs_you(Permission.READ_LAB)
def stopped_lab(actor: Actor) -> Iterator[Need]:
    if Controls.objects.filter(log__lab=actor.organisation, stopped=True).exists():
        yield Need("The stop switch is on, so no run can start.", reverse("controls"), "See the switch", urgent=True)
