"""Auditors' and staff's own detectors: listing them, uploading one, and learning one from review."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from airlock_core.console.forms import Form, PercentField, checked
from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import paged, show
from airlock_core.console.routing import done, page
from airlock_core.tenants.access import Actor, Permission
from taxonomy.api.detectors import Lesson
from taxonomy.event_types.versions import current_version, taxonomy_of
from taxonomy.monitor.added.documents import DEFAULT_FALSE_FLAGS, MAX_DOCUMENT_BYTES, parse_detector
from taxonomy.own_detectors.registry import add_detector, visible_detectors
from taxonomy.review.flag_queue import visible_queues


class UploadForm(Form):
    file = forms.FileField(label="Detector file", help_text="A learnt detector, or an endpoint's description, as JSON.")


class LessonForm(Form):
    audits = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, help_text="Their review must be finished.")
    event_type = forms.ChoiceField()
    name = forms.CharField(max_length=64)
    false_flags = PercentField(
        label="Clean runs that it may flag (%)", initial=f"{DEFAULT_FALSE_FLAGS * 100:g}", above=0
    )

    def __init__(self, *data: Any, actor: Actor, **options: Any) -> None:
        super().__init__(*data, **options)
        fields: dict[str, Any] = self.fields
        queues = visible_queues(actor).values_list("pk", "monitor__log__name")
        fields["audits"].choices = [(audit, f"{lab}, audit {audit[:8]}") for audit, lab in queues]
        kinds = taxonomy_of(current_version()).event_types
        fields["event_type"].choices = [(key, kind.name) for key, kind in kinds.items() if not kind.from_reconciliation]


@page("/detectors", Permission.READ_DETECTORS, post=Permission.SUPPLY_DETECTORS, nav=Nav("Detectors", 66))
def detectors(request: HttpRequest, actor: Actor) -> HttpResponse:
    upload, lesson = UploadForm.of(request, "upload"), LessonForm.of(request, "learn", actor=actor)
    if upload.is_valid():
        with upload.catching():
            added = add_detector(actor, parse_detector(upload.cleaned_data["file"].read(MAX_DOCUMENT_BYTES + 1)))
            return done(request, f"Audits can now use {added.name}.", "detectors")
    if lesson.is_valid():
        from taxonomy.own_detectors.learning import learn_from_review

        with lesson.catching():
            added = learn_from_review(actor, **checked(Lesson, lesson.cleaned_data))
            return done(request, f"Audits of other periods can now use {added.name}.", "detectors")
    listing = paged(request, visible_detectors(actor), "name")
    return show(request, "taxonomy/detectors.html", upload=upload, lesson=lesson, listing=listing)
