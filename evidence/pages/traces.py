"""Lets a lab upload a trace file, and tag the tools that its traces name."""

import json
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from airlock_core.console.filters import counted, for_a_form
from airlock_core.console.forms import Form, LabelsField, checked, choices
from airlock_core.console.navigation import Group, Nav
from airlock_core.console.rendering import paged, show
from airlock_core.console.routing import done, page
from airlock_core.crypto import blobs
from airlock_core.errors import BadInput
from airlock_core.tenants.access import Actor, Permission, one_of
from airlock_core.tools.specs import read_tools_file
from airlock_core.tools.tags import Tag
from evidence.api.traces import TraceUpload
from evidence.imports.job_map import parse_job, read_job_map
from evidence.imports.storing import ImportOptions
from evidence.imports.uploads import UNFINISHED, import_upload
from evidence.log.reading import own_log
from evidence.models import TraceImport
from evidence.runs.tagging import confirm_tags

OPERATE = Permission.OPERATE_LAB


class TraceForm(Form):
    file = forms.FileField(
        label="Trace file", help_text="Drop it here: JSON Lines, an Inspect log, OpenTelemetry spans, or a zip of them."
    )
    labels = LabelsField(required=False, help_text="For every run, such as model=m1, purpose=eval. They never change.")
    job = forms.CharField(required=False, help_text="PROVIDER:ID, if one compute job ran them all.")
    job_map = forms.FileField(required=False, help_text="Or a CSV with the columns external_id and job_id.")

    def options(self) -> ImportOptions:
        given = self.cleaned_data
        terms: dict[str, Any] = {"labels": given["labels"]}
        if given["job"]:
            terms["job"] = parse_job(given["job"])
        if given["job_map"]:
            with blobs.as_file(given["job_map"].chunks()) as path:
                try:
                    terms["job_map"] = read_job_map(path)
                except BadInput as error:
                    raise BadInput(error.detail.replace(str(path), "The job map"), problems=error.problems) from None
        valid = checked(TraceUpload, {"file": given["file"], **{name: json.dumps(v) for name, v in terms.items()}})
        return ImportOptions(valid["labels"], valid["job"], valid["job_map"])


@page("/traces", OPERATE, post=OPERATE, nav=Nav("Upload traces", 30))
def traces(request: HttpRequest, actor: Actor) -> HttpResponse:
    form, log = TraceForm.of(request), own_log(actor)
    if form.is_valid():
        with form.catching():
            outcome = import_upload(log, form.cleaned_data["file"], form.options())
            if isinstance(outcome, TraceImport):
                return redirect("trace_import", outcome.pk)
            messages.success(request, f"Imported {outcome['imported']:,} of {counted(len(outcome['runs']), 'run')}.")
            for warning in outcome["warnings"]:
                messages.warning(request, for_a_form(warning))
            return redirect("runs")
    listing = paged(request, log.imports.defer("outcome", "options"), "-created_at", 20)
    return show(request, "evidence/traces.html", form=form, listing=listing)


@page("/traces/<name:id>", Permission.READ_LAB)
def trace_import(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    queued = one_of(own_log(actor).imports.all(), "import", pk=id)
    unfinished, outcome = queued.state in UNFINISHED, json.loads(queued.outcome)
    return show(request, "evidence/import.html", queued=queued, unfinished=unfinished, outcome=outcome)


class TagForm(Form):
    tool = forms.CharField(max_length=256, help_text="As your traces spell it.")
    tags = forms.MultipleChoiceField(choices=choices(*Tag), required=False, widget=forms.CheckboxSelectMultiple)


class ToolsFileForm(Form):
    file = forms.FileField(label="Tools file", help_text='A list such as [{"name": "bash", "tags": ["destructive"]}].')

    def tags(self) -> tuple[dict[str, frozenset[Tag]], int]:
        """Give the tags by tool, and how many tools have no `tags`."""
        with blobs.as_file(self.cleaned_data["file"].chunks()) as path:
            try:
                tools = read_tools_file(path)
            except BadInput as error:
                raise BadInput(error.detail.replace(str(path), "The file"), problems=error.problems) from None
        if not (tagged := {tool.name: tool.tags for tool in tools if tool.tags is not None}):
            raise BadInput("No tool in the file has `tags`. For a tool that has none, give an empty list.")
        return tagged, len(tools) - len(tagged)


@page("/tool-tags", Permission.READ_LAB, post=Permission.CONFIGURE_LAB, nav=Nav("Tool tags", 15, Group.SET_UP))
def tool_tags(request: HttpRequest, actor: Actor) -> HttpResponse:
    log = own_log(actor)
    listing = paged(request, log.tags.all(), "tool")
    edited = next((row for row in listing.rows if str(row.pk) == request.GET.get("edit")), None)
    upload = ToolsFileForm.of(request, "upload")
    initial = {"tool": edited.tool, "tags": edited.tags} if edited else None
    form = TagForm() if upload.is_bound else TagForm.of(request, initial=initial)
    if upload.is_valid():
        with upload.catching():
            tagged, untagged = upload.tags()
            confirm_tags(actor, log.pk, tagged)
            if untagged:
                messages.warning(request, f"The file gives no tags for {counted(untagged, 'tool')}, left as before.")
            return done(request, f"The tags of {counted(len(tagged), 'tool')} are confirmed.", "tool_tags")
    if form.is_valid():
        with form.catching():
            confirm_tags(actor, log.pk, {form.cleaned_data["tool"]: form.cleaned_data["tags"]})
            return done(request, f"The tags of {form.cleaned_data['tool']} are confirmed.", "tool_tags")
    return show(request, "evidence/tool_tags.html", form=form, upload=upload, listing=listing)
