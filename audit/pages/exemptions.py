"""A lab asks for an exemption, and each auditor rules on it."""

from collections.abc import Iterator

from django import forms
from django.http import HttpRequest, HttpResponse
from django.template.defaultfilters import pluralize
from django.urls import reverse

from airlock_core.console.forms import Form, NamesField, checked, choices, reason_in, text_area
from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import paged, show
from airlock_core.console.routing import Need, action, done, needs_you, page
from airlock_core.errors import BadInput
from airlock_core.models import Kind
from airlock_core.tenants.access import Actor, Permission, one_of
from audit.api.reconciliation import NewExemption
from audit.discrepancies.covering import covered_jobs, totals_of
from audit.discrepancies.exemptions import request_exemption, rule_on, visible_exemptions, withdraw_exemption
from audit.formats.terms import SCOPE_FIELDS
from evidence.log.entry_lists import open_entries
from evidence.log.reading import own_log

_JOBS_SHOWN = 500


class ExemptionForm(Form):
    provider = forms.ChoiceField()
    jobs = NamesField(required=False, widget=text_area(2), help_text="ID or CLUSTER/ID, with commas between.")
    cluster, partition, account, service = (NamesField(required=False) for _ in SCOPE_FIELDS)
    reason = forms.CharField(widget=text_area(3))


@page("/exemptions", Permission.READ_AUDITS, nav=Nav("Exemptions", 60))
def exemptions(request: HttpRequest, actor: Actor) -> HttpResponse:
    listing, own = paged(request, visible_exemptions(actor), "-seq", 20), actor.organisation
    for each in listing.rows:
        each.shown_rulings = [r for r in each.rulings.all() if own.kind == Kind.LAB or r.auditor_id == own.pk]
    said = [(each.log_id, word) for each in listing.rows for word in (each, *each.shown_rulings)]
    entries = open_entries((log_id, word.seq) for log_id, word in said)
    for log_id, word in said:
        word.reason = entries[log_id, word.seq].payload["reason"]
    return show(request, "audit/pages/exemptions.html", listing=listing)


@page("/exemptions/new", Permission.OPERATE_LAB, post=Permission.OPERATE_LAB)
def new_exemption(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = ExemptionForm.of(request, initial=request.GET.dict())
    providers = actor.organisation.engagements.filter(party__kind=Kind.PROVIDER).values_list("party__slug", flat=True)
    form.fields["provider"] = forms.ChoiceField(choices=choices(*sorted(set(providers))))
    if form.is_valid():
        with form.catching():
            given = dict(form.cleaned_data)
            rule = {name: values for name in SCOPE_FIELDS if (values := given.pop(name))}
            request_exemption(actor, own_log(actor), **checked(NewExemption, {**given, "rule": rule}))
            return done(request, "Asked. The jobs stay unlogged until an auditor accepts it.", "exemptions")
    return show(request, "audit/pages/new_exemption.html", form=form, rule=[form[name] for name in SCOPE_FIELDS])


@page("/exemptions/<name:id>", Permission.READ_AUDITS)
def exempted_jobs(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    covered = covered_jobs(exemption := one_of(visible_exemptions(actor), "exemption", pk=id))
    shown = {"totals": totals_of(covered), "jobs": covered[:_JOBS_SHOWN], "more": max(0, len(covered) - _JOBS_SHOWN)}
    return show(request, "audit/pages/exempted_jobs.html", exemption=exemption, **shown)


@action("/exemptions/<name:id>/withdraw", Permission.OPERATE_LAB)
def withdraw_request(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    withdraw_exemption(actor, one_of(visible_exemptions(actor), "exemption", pk=id))
    return done(request, "The request is withdrawn. Its jobs count in every report from now on.", "exemptions")


@action("/exemptions/<name:id>/rule", Permission.CONDUCT_AUDITS)
def rule_on_exemption(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    exemption, ruling = one_of(visible_exemptions(actor), "exemption", pk=id), request.POST.get("ruling")
    if ruling not in ("accepted", "rejected"):
        raise BadInput("Choose to accept or to reject.")
    rule_on(actor, exemption, accepted=ruling == "accepted", reason=reason_in(request))
    return done(request, f"The exemption is {ruling}, from your next report on.", "exemptions")


@needs_you(Permission.CONDUCT_AUDITS)
def exemptions_to_rule_on(actor: Actor) -> Iterator[Need]:
    if count := visible_exemptions(actor).filter(withdrawn=False).exclude(rulings__auditor=actor.organisation).count():
        text = f"{count:,} {pluralize(count, 'exemption awaits,exemptions await')} your ruling."
        yield Need(text, reverse("exemptions"), "Rule", urgent=True)
