"""A lab's log against its providers' inventories, and the lab's explanations."""

from collections.abc import Iterator

from django import forms
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from airlock_core import clock
from airlock_core.api.fields import MAX_REASON
from airlock_core.console.forms import Form, MomentField, choices, text_area
from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import show
from airlock_core.console.routing import Need, done, needs_you, page
from airlock_core.models import Kind
from airlock_core.parsing.json_text import storable
from airlock_core.tenants.access import Actor, Permission, Sight, visible_labs
from audit.discrepancies.exemptions import explain_job
from audit.discrepancies.preview import preview_reconciliation
from audit.formats.terms import Terms
from audit.lifecycle.audits import access_audit, terms_of, visible_audits
from audit.overview.lab_status import latest_reports, valid_reports
from audit.reports.rendering import in_words
from evidence.log.reading import access_log, own_log

_USUAL_PERIOD = 30 * clock.DAY


class PeriodForm(Form):
    lab = forms.ChoiceField()
    start = MomentField(label="From (UTC)")
    end = MomentField(label="To (UTC)")

    def __init__(self, request: HttpRequest, actor: Actor) -> None:
        usual = {"start": clock.now() - _USUAL_PERIOD, "end": clock.now() + clock.MINUTE}
        super().__init__(request.GET if "start" in request.GET else None, initial=usual)
        labs = visible_labs(actor, Sight.HEADERS).order_by("slug").values_list("slug", flat=True)
        self.fields["lab"] = forms.ChoiceField(choices=choices(*labs))


@page("/discrepancies", Permission.READ_AUDITS, nav=Nav("Discrepancies", 50))
def discrepancies(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Show where runs and jobs disagree. A comparison reads the whole log, so it is made only when asked for."""
    form, found, audit = PeriodForm(request, actor), None, None
    if "audit" in request.GET:
        audit = access_audit(actor, storable(request.GET["audit"]))
        found = preview_reconciliation(audit.log, terms_of(audit))
    elif form.is_valid():
        with form.catching():
            given, own = form.cleaned_data, actor.organisation
            terms = Terms(given["start"], given["end"], auditor=own.slug if own.kind == Kind.AUDITOR else "")
            found = preview_reconciliation(access_log(actor, given["lab"], Sight.HEADERS), terms)
    recent = visible_audits(actor).order_by("-created_at")[:10]
    shown = {"form": form, "audit": audit, "recent": recent, "found": found and found | in_words(found)}
    return show(request, "audit/pages/discrepancies.html", **shown)


class ExplanationForm(Form):
    provider = forms.CharField(max_length=63)
    cluster = forms.CharField(max_length=1024, required=False)
    job = forms.CharField(max_length=1024)
    reason = forms.CharField(label="Explanation", max_length=MAX_REASON, widget=text_area(4))


@page("/discrepancies/explain", Permission.OPERATE_LAB, post=Permission.OPERATE_LAB)
def explain(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = ExplanationForm.of(request, initial=request.GET.dict())
    if form.is_valid():
        with form.catching():
            explain_job(actor, own_log(actor), **form.cleaned_data)
            back = f"{reverse('discrepancies')}?{request.GET.get('back', '')}"
            return done(request, "Your explanation is on the log.", back)
    return show(request, "audit/pages/explain.html", form=form)


@needs_you(Permission.OPERATE_LAB)
def discrepancies_to_explain(actor: Actor) -> Iterator[Need]:
    audits, url = visible_audits(actor), reverse("discrepancies")
    for audit in audits.filter(is_open=True).order_by("created_at")[:5]:
        text = f"{audit.auditor.name} is auditing you. Unlogged runs will count against you."
        yield Need(text, f"{url}?audit={audit.pk}", "Look for discrepancies")
    report = latest_reports(valid_reports()).filter(audit__in=audits).order_by("created_at").last()
    if report and report.summary and (unlogged := max(each["unlogged"] for each in report.summary["results"])):
        text = f"Unlogged runs count against you in your latest report: {unlogged:,}."
        yield Need(text, f"{url}?audit={report.audit_id}", "See which", urgent=True)
