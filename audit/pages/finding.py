"""Finding runs and flags."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from airlock_core.console.forms import Form, LabelsField, MomentField, choices
from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import PAGE_SIZE, listing_of, show
from airlock_core.console.routing import page
from airlock_core.tenants.access import Actor, Permission
from audit.api.finding import MAX_TEXT
from audit.finding.searching import Found, Wanted, find_flags, find_runs
from audit.overview.runs import with_scans
from evidence.log.entry_lists import open_entries
from evidence.log.reading import own_log
from taxonomy.event_types.schema import SEVERITIES
from taxonomy.event_types.versions import current_version, taxonomy_of

ANY_FLAG = "*"
_ANY = ("", "Any")


class FlagFilter(Form):
    external_id = forms.CharField(label="Your id of the run", required=False, max_length=256)
    job = forms.CharField(required=False, max_length=1100, widget=forms.TextInput({"placeholder": "ID or PROVIDER:ID"}))
    label = LabelsField(
        required=False, max_length=4000, widget=forms.TextInput({"placeholder": 'model=m1, note="a, b"'})
    )
    event_type = forms.ChoiceField(required=False)
    severity = forms.ChoiceField(required=False, choices=[_ANY, *choices(*SEVERITIES)])
    since = MomentField(label="Started from (UTC)", required=False)
    until = MomentField(label="Started before (UTC)", required=False)

    def __init__(self, request: HttpRequest) -> None:
        given = request.GET.copy()
        if "flag" in given:  # the first release's name for it, which bookmarks may hold
            given["event_type"] = request.GET.get("flag", "")
            del given["flag"]
        super().__init__(given)
        taxonomy = taxonomy_of(current_version())
        named = [(key, kind.name) for key, kind in taxonomy.event_types.items() if not kind.from_reconciliation]
        offered = [*self.first_choices(), *named, *choices(*taxonomy.mappings)]
        self.fields["event_type"] = forms.ChoiceField(label="Flag", required=False, choices=offered)

    def first_choices(self) -> list[tuple[str, str]]:
        return [_ANY]

    def clean(self) -> None:
        for name in sorted(self.data.keys() - {*self.fields, "cursor"})[:5]:
            self.add_error(None, f"There is no filter “{name[:40]}”, so nothing is listed.")

    def found(self, find: Callable[..., Found[Any]], log_id: int) -> Found[Any]:
        if self.is_valid():
            with self.catching():
                given = dict(self.cleaned_data)
                wanted = Wanted(labels=given.pop("label"), **given)
                if wanted.event_type == ANY_FLAG:
                    wanted = replace(wanted, event_type="", flagged=True)
                return find(log_id, wanted, self.data.get("cursor"), PAGE_SIZE)
        return Found([], None, None)


class RunFilter(FlagFilter):
    state = forms.ChoiceField(
        required=False, choices=[_ANY, *choices("live", "finished", "failed", "revoked", "expired")]
    )
    text = forms.CharField(label="Text, within those times", required=False, max_length=MAX_TEXT)

    def first_choices(self) -> list[tuple[str, str]]:
        return [("", "Flagged or not"), (ANY_FLAG, "Any flag")]


@page("/runs", Permission.READ_LAB, nav=Nav("Runs", 10))
def runs(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = RunFilter(request)
    found = form.found(find_runs, own_log(actor).pk)
    listing, rows = listing_of(request, found.rows, found.cursor), with_scans(actor, found.rows)
    return show(request, "audit/pages/runs.html", form=form, found=found, listing=listing, rows=rows)


@page("/flags", Permission.READ_LAB, nav=Nav("Flags", 12))
def flags(request: HttpRequest, actor: Actor) -> HttpResponse:
    form, log_id = FlagFilter(request), own_log(actor).pk
    found, kinds = form.found(find_flags, log_id), taxonomy_of(current_version()).event_types
    entries = open_entries((log_id, flag.seq) for flag in found.rows)
    rows = []
    for flag in found.rows:
        findings = (entries[log_id, flag.seq].payload or {"flags": []})["flags"]
        reason = next((each["reason"] for each in findings if each["event_type"] == flag.event_type), "")
        rows.append((flag, kinds.get(flag.event_type), reason))
    listing = listing_of(request, found.rows, found.cursor)
    return show(request, "audit/pages/flags.html", form=form, found=found, listing=listing, rows=rows)
