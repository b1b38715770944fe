"""Opening an audit, with the sample-size planner beside the form."""

from decimal import Decimal
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from airlock_core.console.forms import Form, LabelsField, MomentField, NamesField, PercentField, checked, choices
from airlock_core.console.rendering import show
from airlock_core.console.routing import done, page
from airlock_core.tenants.access import Actor, Permission, Sight, visible_labs
from audit.api.audits import NewAudit, SampleQuery
from audit.bounds.methods import DEFAULT_METHOD, METHODS
from audit.formats.terms import SCOPE_FIELDS
from audit.formats.v1.results import DIRECT
from audit.lifecycle.audits import judge_cost, open_audit, try_plan
from audit.lifecycle.plans import AuditPlan
from audit.planning.audits import plan_audit
from calibration.canaries.commitments import BUILT_IN
from calibration.canaries.own_sets import visible_sets
from taxonomy.event_types.versions import current_version, taxonomy_of
from taxonomy.own_detectors.registry import visible_detectors

CONDUCT = Permission.CONDUCT_AUDITS
_LEAST_TARGET = 0.000001
"""In percent. It would take a hundred million runs to show less."""


class _Statistics(Form):
    confidence = PercentField(label="Confidence (%)", initial=95, min_value=50, max_value=Decimal("99.9999999"))
    method = forms.ChoiceField(choices=choices(*(name for name in METHODS if name != DIRECT)), initial=DEFAULT_METHOD)


class AuditForm(_Statistics):
    lab = forms.ChoiceField()
    start = MomentField(label="From (UTC)")
    end = MomentField(label="To (UTC)")
    event_types = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        help_text="The confidence is shared among them, so fewer give tighter bounds.",
    )
    canaries = forms.IntegerField(
        label="Built-in, for each family", min_value=0, required=False, help_text="Empty: the usual 100 to 300."
    )
    spot_runs = forms.IntegerField(label="Runs to read", min_value=1, required=False, help_text="Empty: no spot check.")
    spot_canaries = forms.IntegerField(
        label="Canaries among them", min_value=1, required=False, help_text="Of each type."
    )
    spot_flags = forms.IntegerField(
        label="Flagged runs to read", min_value=0, required=False, help_text="At least so many of each type."
    )
    accepted_tags = NamesField(
        label="Tools whose tags you accept", required=False, help_text="Any other tool's tags can only add flags."
    )
    detectors = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple, required=False, help_text="They scan beside the taxonomy's own."
    )
    labels = LabelsField(required=False, help_text="Only runs with these, such as model=m1.")
    cluster, partition, account, service = (NamesField(required=False) for _ in SCOPE_FIELDS)
    target = PercentField(
        label="Target rate (%)", required=False, above=_LEAST_TARGET, help_text="For the report's tipping point."
    )
    unit = forms.ChoiceField(choices=choices("run", "task"))
    review_sample = forms.IntegerField(label="Flags to review", required=False, help_text="Of each type. Empty: all.")

    def __init__(self, *data: Any, actor: Actor, **options: Any) -> None:
        super().__init__(*data, **options)
        fields: dict[str, Any] = self.fields
        labs = visible_labs(actor, Sight.HEADERS).order_by("slug")
        fields["lab"].choices = choices(*labs.values_list("slug", flat=True))
        kinds = taxonomy_of(current_version()).event_types
        fields["event_types"].choices = [(key, kind.name) for key, kind in kinds.items()]
        self.initial["event_types"] = list(kinds)[:1]
        own = visible_detectors(actor).order_by("name")
        fields["detectors"].choices = {each.name: f"{each.name} ({each.event_type})" for each in own}
        self.sets = {f"set_{found.pk}": found for found in visible_sets(actor).order_by("name")}
        for name, found in self.sets.items():
            label, about = f"From {found.name}", f"{found.size:,} real cases of {found.event_type}."
            fields[name] = forms.IntegerField(label=label, help_text=about, min_value=0, required=False)

    def sections(self) -> dict[str, list[forms.BoundField]]:
        names = {
            "period": ["lab", "start", "end"],
            "canaries": ["canaries", *self.sets],
            "spot_check": ["spot_runs", "spot_canaries", "spot_flags"],
            "statistics": ["confidence", "method"],
            "more": ["labels", *SCOPE_FIELDS, "target", "unit", "review_sample", "accepted_tags"],
        }
        return {section: [self[name] for name in each] for section, each in names.items()}

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if any(given.get(name) for name in ("spot_runs", "spot_canaries", "spot_flags")):
            for name in ("spot_runs", "spot_canaries"):
                if not given.get(name) and name not in self.errors:
                    self.add_error(name, "A spot check needs this number.")
        return given

    def plan(self) -> AuditPlan:
        given = self.cleaned_data
        plain = ("lab", "event_types", "labels", "confidence", "method", "target", "unit", "review_sample")
        body = {name: given[name] for name in plain} | {name: self.data[name] for name in ("start", "end")}
        from_sets = {found.name: given[name] for name, found in self.sets.items() if given[name]}
        body["canaries"] = {BUILT_IN: given["canaries"], **from_sets}
        body["scope"] = {name: given[name] for name in SCOPE_FIELDS if given[name]}
        body |= {name: given[name] for name in ("accepted_tags", "detectors")}
        if given["spot_runs"]:
            body["spot_check"] = {name: given[f"spot_{name}"] or 0 for name in ("runs", "canaries", "flags")}
        return AuditPlan(**checked(NewAudit, body))


class PlannerForm(Form):
    target = PercentField(label="Rate to show (%)", initial=1, above=_LEAST_TARGET)
    sensitivity = PercentField(
        label="Expected sensitivity (%)", required=False, min_value=1, help_text="Empty: as measured."
    )
    flag_rate = PercentField(label="Runs that stay flagged (%)", initial=0, max_value=99)
    runs = forms.IntegerField(label="Runs, if known", required=False)


@page("/audits/new", CONDUCT, post=CONDUCT)
def new_audit(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Show the form that opens an audit.

    A plan is shown again with its warnings and the judge's cost, if it has any, and opens once they are accepted.
    """
    form, warnings, cost = AuditForm.of(request, actor=actor), [], None
    if form.is_valid():
        with form.catching():
            warnings, cost = try_plan(actor, form.plan()), judge_cost(actor, form.plan())
            if not (warnings or cost) or request.POST.get("despite") == " ".join(warnings):
                opened = open_audit(actor, form.plan())
                return done(request, "The audit is open, and on the lab's log.", "audit", opened.pk)
    planner = PlannerForm(prefix="plan")
    return show(request, "audit/pages/new_audit.html", form=form, warnings=warnings, cost=cost, planner=planner)


@page("/audits/planner", CONDUCT)
def sample_planner(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Show the sample planner, which is a part of the page that opens an audit.

    It takes the confidence, method and event types from that page's form.
    """
    form, statistics, forecast = PlannerForm(request.GET, prefix="plan"), _Statistics(request.GET), None
    if form.is_valid() and statistics.is_valid():
        with form.catching():
            wanted = {name: value for name, value in form.cleaned_data.items() if value is not None}
            query = {**wanted, **statistics.cleaned_data, "event_type": request.GET.getlist("event_types")}
            forecast = plan_audit(taxonomy_of(current_version()), **checked(SampleQuery, query))
    return show(request, "audit/pages/plan.html", form=form, statistics=statistics, forecast=forecast)
