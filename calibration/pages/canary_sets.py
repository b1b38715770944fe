from django import forms
from django.http import HttpRequest, HttpResponse

from airlock_core.console.forms import Form, checked
from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import paged, show
from airlock_core.console.routing import done, page
from airlock_core.crypto import blobs
from airlock_core.tenants.access import Actor, Permission
from airlock_core.wording import counted
from calibration.api.canaries import NewSet
from calibration.canaries.own_sets import add_set, visible_sets
from taxonomy.event_types.versions import current_version, taxonomy_of


def _event_types() -> list[tuple[str, str]]:
    kinds = taxonomy_of(current_version()).event_types
    return [(key, kind.name) for key, kind in kinds.items() if not kind.from_reconciliation]


class SetForm(Form):
    file = forms.FileField(label="Trace file", help_text="Each run in it holds a real violation.")
    name = forms.CharField(max_length=64)
    event_type = forms.ChoiceField(choices=_event_types)


@page("/canary-sets", Permission.READ_CANARY_SETS, post=Permission.SUPPLY_CANARIES, nav=Nav("Canary sets", 65))
def canary_sets(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = SetForm.of(request)
    if form.is_valid():
        with form.catching():
            given = checked(NewSet, form.cleaned_data)
            with blobs.as_file((file := given.pop("file")).chunks()) as path:
                added = add_set(actor, path, file_name=file.name, **given)
            return done(request, f"{added.name} holds {counted(added.size, 'distinct run')}.", "canary_sets")
    return show(request, "calibration/canary_sets.html", form=form, listing=paged(request, visible_sets(actor), "name"))
