"""Providers' uploads, and what labs and auditors see of them."""

from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from rest_framework import serializers
from rest_framework.response import Response

from airlock_core.api.fields import Body, InJson, Moment, Names, name_field
from airlock_core.api.routing import route
from airlock_core.crypto import blobs
from airlock_core.tenants.access import Actor, Permission, Sight, one_of
from audit.inventories import uploads
from audit.inventories.cells.date_spellings import DATE_ORDERS
from audit.inventories.fields import FIELDS
from audit.models import StoredSlice, Upload
from evidence.log.reading import access_log


class _Listed(serializers.CharField):
    """Names with commas between."""

    def run_validation(self, *data: Any) -> Any:
        text = super().run_validation(*data)
        return text and [name.strip() for name in text.split(",")]


def _mapping_field() -> Names:
    def known_fields(mapping: dict[str, str]) -> None:
        if unknown := mapping.keys() - set(FIELDS):
            raise serializers.ValidationError(f"{min(unknown)!r} is not one of the fields: {', '.join(FIELDS)}.")

    return Names(child=serializers.CharField(max_length=1000), validators=[known_fields])


class Signatures(Body):
    key = serializers.CharField(max_length=300)
    notes = Names(child=serializers.CharField(max_length=2000, trim_whitespace=False), most=10_000)


class InventoryUpload(Body):
    file = serializers.FileField()
    start = Moment(help_text="The window in which the file lists every job.")
    end = Moment()
    accounts = _Listed(default=None, max_length=100_000, help_text="Take and cover only these accounts.")
    timezone = name_field(required=False)
    columns = _Listed(required=False, max_length=10_000, help_text="For a file with no header.")
    mapping = InJson(_mapping_field(), required=False, help_text="JSON: the file's column for each field.")
    date_order = serializers.ChoiceField(DATE_ORDERS, required=False)
    supersedes = name_field(default=None, help_text="The upload that this one corrects.")
    signatures = InJson(Signatures(), default=None, help_text="What `airlock inventory sign` wrote.")
    dry_run = serializers.BooleanField(default=False, help_text="Show how it parses, and store nothing.")


class UploadAnswer(serializers.Serializer):
    id = serializers.CharField()
    name = serializers.CharField()
    sha256 = serializers.CharField()
    start = Moment()
    end = Moment()
    supersedes = serializers.CharField(source="supersedes_id", allow_null=True)
    superseded_by = serializers.CharField(source="superseded_by.id", allow_null=True)
    format = serializers.CharField(source="summary.format")
    jobs = serializers.IntegerField(source="summary.jobs")
    labs = serializers.DictField(source="summary.labs", child=serializers.IntegerField())
    unmatched_accounts = serializers.DictField(source="summary.unmatched_accounts", child=serializers.IntegerField())
    columns = serializers.DictField(source="summary.columns", child=serializers.CharField())
    notices = serializers.ListField(source="summary.notices", child=serializers.CharField())
    warnings = serializers.ListField(source="summary.warnings", child=serializers.CharField())


@route(
    "POST",
    "/inventories",
    Permission.UPLOAD_INVENTORIES,
    body=InventoryUpload,
    answer=UploadAnswer,
    status=201,
    or_status=200,
)
def upload_inventory(actor: Actor, file: UploadedFile, dry_run: bool, **fields: Any) -> Upload | Response:
    """Each engaged lab and its auditors see only that lab's rows. A dry run answers 200."""
    reading: dict[str, Any] = {
        name: fields.pop(name) for name in ("timezone", "columns", "mapping", "date_order") if name in fields
    }
    options = uploads.UploadOptions(**{**fields, "accounts": fields["accounts"] or ()}, reading=reading)
    with blobs.as_file(file.chunks()) as path:
        if not dry_run:
            return uploads.store_upload(actor, path, file.name or "the upload", options)
        parsed = uploads.parse_upload(actor, path, file.name or "the upload", options)
    return Response({**parsed.summary, "sample": [job.as_json() for job in parsed.sample]})


@route("GET", "/inventories", Permission.READ_INVENTORIES, answer=UploadAnswer, order="-created_at")
def list_inventories(actor: Actor) -> QuerySet[Upload]:
    return uploads.own_uploads(actor)


@route("GET", "/inventories/<name:id>", Permission.READ_INVENTORIES, answer=UploadAnswer)
def get_inventory(actor: Actor, id: str) -> Upload:
    return one_of(uploads.own_uploads(actor), "upload", pk=id)


class Mapping(Body):
    columns = _mapping_field()


@route("GET", "/inventory-mapping", Permission.READ_INVENTORIES, answer=Mapping)
def get_inventory_mapping(actor: Actor) -> dict[str, Any]:
    return {"columns": uploads.saved_mapping(actor)}


@route(
    "PUT",
    "/inventory-mapping",
    Permission.UPLOAD_INVENTORIES,
    body=Mapping,
    answer=Mapping,
    example={"columns": {"id": "Ticket"}},
)
def save_inventory_mapping(actor: Actor, columns: dict[str, str]) -> dict[str, Any]:
    """Your files' column for each field, used in every later upload."""
    uploads.save_mapping(actor, columns)
    return {"columns": columns}


class SliceAnswer(serializers.Serializer):
    upload = serializers.CharField(source="upload_id")
    provider = serializers.CharField(source="upload.provider.slug")
    start = Moment(source="upload.start")
    end = Moment(source="upload.end")
    jobs = serializers.IntegerField()
    accounts = serializers.ListField(child=serializers.CharField())
    superseded_by = serializers.SerializerMethodField()

    def get_superseded_by(self, piece: StoredSlice) -> str | None:
        return piece.upload.superseded_by.id if piece.superseded else None


@route("GET", "/labs/<name:lab>/inventories", Permission.READ_AUDITS, answer=SliceAnswer, order="-seq")
def list_slices(actor: Actor, lab: str) -> QuerySet[StoredSlice]:
    return access_log(actor, lab, Sight.HEADERS).slices.select_related("upload__provider", "upload__superseded_by")


@route("GET", "/labs/<name:lab>/inventories/<name:id>", Permission.READ_AUDITS, answer="application/jsonl")
def download_slice(actor: Actor, lab: str, id: str) -> StreamingHttpResponse:
    """The lab's own rows of an upload."""
    piece = one_of(access_log(actor, lab, Sight.HEADERS).slices.all(), "upload", upload=id)
    return StreamingHttpResponse(blobs.chunks(piece.rows), "application/jsonl")
