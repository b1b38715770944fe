"""Uploading an inventory: drop the file, see how it parsed, map its columns, and confirm what was seen."""

import json
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from airlock_core import clock
from airlock_core.console.forms import Form, MomentField, NamesField, checked, choices, text_area
from airlock_core.console.navigation import Nav
from airlock_core.console.rendering import show
from airlock_core.console.routing import action, done, done_with_warning, page
from airlock_core.crypto import blobs
from airlock_core.db.locks import exclusively
from airlock_core.errors import BadInput, NotFound
from airlock_core.models import Blob
from airlock_core.parsing import json_text
from airlock_core.tenants.access import Actor, Permission, one_of
from audit.api.inventories import Signatures
from audit.inventories import uploads
from audit.inventories.cells.date_spellings import DATE_ORDERS
from audit.inventories.fields import FIELDS, REQUIRED, UnmappedColumns
from audit.models import Upload

UPLOAD = Permission.UPLOAD_INVENTORIES
_COLUMN_LABELS = {"id": "Job id", "runs": "Run count"}


class _Window(Form):
    start = MomentField(label="From (UTC)", help_text="The file lists every job in this window.")
    end = MomentField(label="To (UTC)")

    def clean(self) -> None:
        start, end = self.cleaned_data.get("start"), self.cleaned_data.get("end")
        if start is not None and end is not None and start >= end:
            self.add_error("end", "It must be after the window's start.")


class FileForm(_Window):
    file = forms.FileField(
        label="Inventory file", help_text="Drop it here: CSV, Excel, JSON, Slurm, Kubernetes, AWS Batch or FOCUS."
    )
    field_order = ["file"]


class ReadingForm(_Window):
    timezone = forms.CharField(label="Time zone", required=False, max_length=200, help_text="Of times that name none.")
    date_order = forms.ChoiceField(choices=[("", "From the file"), *choices(*DATE_ORDERS)], required=False)
    columns = NamesField(label="Column names", required=False, help_text="For a file with no header, with commas.")
    accounts = NamesField(label="Only these accounts", required=False, help_text="They count as covered, rows or none.")
    signatures = forms.CharField(
        required=False, widget=text_area(2, code=True), help_text="From airlock inventory sign."
    )
    remember = forms.BooleanField(label="Use these columns for later files", required=False)

    def options(self, supersedes: str | None) -> uploads.UploadOptions:
        given = self.cleaned_data
        reading = {name: given[name] for name in ("timezone", "date_order", "columns") if given[name]}
        mapping = {field: column for field in FIELDS if (column := self.data.get(f"map_{field}"))}
        signatures = given["signatures"] and checked(Signatures, json_text.parse(given["signatures"], "The signatures"))
        window = given["start"], given["end"]
        return uploads.UploadOptions(
            *window, given["accounts"], {**reading, "mapping": mapping}, supersedes, signatures
        )

    def field_at(self, place: str) -> None:
        """Match no field, since a place is one in the file even where it is named like a field."""

    def column_fields(self, header: Sequence[str], found: dict[str, str]) -> list[forms.BoundField]:
        for field in FIELDS:
            missing = "Choose a column" if field in REQUIRED else "Not in the file"
            blank = f"Found: {found[field]}" if field in found else missing if found else "Find by its name"
            offered = [("", blank), *choices(*dict.fromkeys(name for name in header[:500] if name))]
            label = _COLUMN_LABELS.get(field, field.capitalize())
            self.fields[f"map_{field}"] = forms.ChoiceField(label=label, choices=offered, required=False)
        return [self[f"map_{field}"] for field in FIELDS]


@page("/upload", UPLOAD, post=UPLOAD, nav=Nav("Upload", 10))
def upload_inventory(request: HttpRequest, actor: Actor) -> HttpResponse:
    corrects = request.GET.get("corrects")
    corrected = one_of(uploads.own_uploads(actor), "upload", pk=json_text.storable(corrects)) if corrects else None
    window = {"start": corrected.start, "end": corrected.end} if corrected else request.GET.dict()
    form = FileForm.of(request, initial=window)
    if form.is_valid():
        file = form.cleaned_data["file"]
        draft = {"blob": blobs.store(file).pk, "name": json_text.storable(file.name, 256), "corrects": corrects}
        query = {name: clock.rfc3339(form.cleaned_data[name])[:16] for name in ("start", "end")}
        query |= _reading_of(corrected) if corrected else {}
        signed = signing.dumps(draft, salt=f"inventory {actor.organisation.pk}")
        return redirect(f"{reverse('check_inventory')}?{urlencode({**query, 'file': signed})}")
    saved = {_COLUMN_LABELS.get(field, field): column for field, column in uploads.saved_mapping(actor).items()}
    return show(request, "audit/pages/upload.html", form=form, corrected=corrected, saved=saved)


def _reading_of(upload: Upload) -> dict[str, str]:
    """Give the form's values by which an upload was read, so that its correction's jobs do not shift."""
    reading = upload.summary.get("reading", {})
    return {
        **{name: reading[name] for name in ("timezone", "date_order") if reading.get(name)},
        **{name: ", ".join(reading[name]) for name in ("columns", "accounts") if reading.get(name)},
        **{f"map_{field}": column for field, column in reading.get("mapping", {}).items()},
    }


def _draft_of(request: HttpRequest, actor: Actor) -> tuple[Blob, dict[str, Any]]:
    """Return the dropped file and its draft. The signature ties the file to the provider that dropped it."""
    with suppress(signing.BadSignature, Blob.DoesNotExist):
        draft = signing.loads(request.GET.get("file", ""), salt=f"inventory {actor.organisation.pk}")
        return Blob.objects.get(pk=draft["blob"]), draft
    raise NotFound("This file was confirmed already, or was dropped over a day ago. Look under Inventories.")


def _fingerprint(options: uploads.UploadOptions) -> str:
    return sha256(json.dumps(vars(options), sort_keys=True).encode()).hexdigest()


@page("/upload/check", UPLOAD, post=UPLOAD)
def check_inventory(request: HttpRequest, actor: Actor) -> HttpResponse:
    blob, draft = _draft_of(request, actor)
    form = ReadingForm(request.POST if request.method == "POST" else request.GET)
    header, parsed, seen, unmapped = request.POST.getlist("header"), None, "", []
    if form.is_valid():
        with form.catching(), blobs.as_file(blobs.chunks(blob)) as path:
            options = form.options(draft["corrects"])
            seen = _fingerprint(options)
            if request.POST.get("confirm") == seen:
                return _confirm(request, actor, path, options, remember=form.cleaned_data["remember"])
            try:
                parsed = uploads.parse_upload(actor, path, draft["name"], options)
                header = parsed.summary["header"]
            except UnmappedColumns as error:
                header = error.header
                unmapped = [_COLUMN_LABELS.get(each.place, each.place).lower() for each in error.problems]
            except BadInput as error:
                header = getattr(error, "header", header)
                raise
    return show(
        request,
        "audit/pages/check.html",
        form=form,
        draft=draft,
        parsed=parsed,
        seen=seen,
        header=header[:500],
        unmapped=unmapped,
        columns=form.column_fields(header, parsed.summary["columns"] if parsed else {}) if header else [],
        changed=parsed and "confirm" in request.POST,
    )


def _confirm(
    request: HttpRequest, actor: Actor, path: Path, options: uploads.UploadOptions, *, remember: bool
) -> HttpResponse:
    """Store the upload once, however often the button is pressed.

    The whole file is then deleted, since it may hold other customers' rows.
    """
    with exclusively(f"confirm inventory {actor.organisation.pk}", wait=True):
        blob, draft = _draft_of(request, actor)
        upload = uploads.store_upload(actor, path, draft["name"], options)
        blob.delete()
    if remember:
        uploads.save_mapping(actor, {**uploads.saved_mapping(actor), **options.reading["mapping"]})
    if not (labs := upload.summary["labs"]):
        said = "The file is recorded, but no lab got it: none of its rows is of an engaged lab's account."
        return done_with_warning(request, said, "inventory", upload.pk)
    return done(request, f"The inventory is on the log of {', '.join(labs)}.", "inventory", upload.pk)


@action("/upload/forget-columns", UPLOAD)
def forget_columns(request: HttpRequest, actor: Actor) -> HttpResponse:
    uploads.save_mapping(actor, {})
    return done(request, "Later files' columns are found by their names again.", "upload_inventory")
