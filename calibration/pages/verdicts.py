"""A lab's verdicts: what the tools that it vetted were seen to do."""

from django import forms
from django.http import HttpRequest, HttpResponse

from airlock_core.api.media import read_limited
from airlock_core.console.forms import Form, checked
from airlock_core.console.navigation import Group, Nav
from airlock_core.console.rendering import paged, show
from airlock_core.console.routing import done, page
from airlock_core.parsing import json_text
from airlock_core.tenants.access import Actor, Permission
from calibration.api.verdicts import ToolVerdictBody
from calibration.measurements import entries
from evidence.formats.headers import Kind
from evidence.log.reading import open_entry, own_log


class VerdictForm(Form):
    file = forms.FileField(label="Verdict file", help_text="As airlock vet --json prints it for one specimen.")


@page("/verdicts", Permission.READ_LAB, post=Permission.OPERATE_LAB, nav=Nav("Verdicts", 45, Group.SET_UP))
def tool_verdicts(request: HttpRequest, actor: Actor) -> HttpResponse:
    form, log = VerdictForm.of(request), own_log(actor)
    if form.is_valid():
        with form.catching():
            document = json_text.parse(read_limited(form.cleaned_data["file"]), "The file")
            entry = entries.log_verdict(actor, log, checked(ToolVerdictBody, {"verdict": document})["verdict"])
            return done(request, f"The verdict is entry {entry.seq} of your log.", "tool_verdicts")
    listing = paged(request, entries.entries_of(log, Kind.TOOL_VETTED), "-seq", 20)
    results = [open_entry(log.pk, entry.seq) for entry in listing.rows]
    return show(request, "calibration/verdicts.html", form=form, listing=listing, results=results)
