"""A lab's boundary results: what its agents' sandboxes were measured to allow."""

from django import forms
from django.http import HttpRequest, HttpResponse

from airlock_core.api.media import read_limited
from airlock_core.console.forms import Form, checked
from airlock_core.console.navigation import Group, Nav
from airlock_core.console.rendering import paged, show
from airlock_core.console.routing import done, page
from airlock_core.parsing import json_text
from airlock_core.tenants.access import Actor, Permission
from calibration.api.measurements import BoundaryBody
from calibration.measurements import entries
from evidence.formats.headers import Kind
from evidence.log.reading import own_log


class ResultForm(Form):
    file = forms.FileField(label="Result file", help_text="As airlock boundary verify --json FILE writes it.")


@page("/boundary", Permission.READ_LAB, post=Permission.OPERATE_LAB, nav=Nav("Sandboxes", 40, Group.SET_UP))
def boundary_results(request: HttpRequest, actor: Actor) -> HttpResponse:
    form, log = ResultForm.of(request), own_log(actor)
    if form.is_valid():
        with form.catching():
            document = json_text.parse(read_limited(form.cleaned_data["file"]), "The file")
            entry = entries.log_boundary_result(actor, log, checked(BoundaryBody, {"result": document})["result"])
            return done(request, f"The result is entry {entry.seq} of your log.", "boundary_results")
    listing = paged(request, entries.entries_of(log, Kind.BOUNDARY_MEASURED), "-seq", 20)
    results = [entries.header_of(entry) for entry in listing.rows]
    return show(request, "calibration/boundary.html", form=form, listing=listing, results=results)
