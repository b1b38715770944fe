"""Imports traces, and keeps the tags of the tools that traces name."""

import json
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.response import Response

from airlock_core.api.fields import Body, InJson, Names, labels_field
from airlock_core.api.routing import route
from airlock_core.tenants.access import Actor, Permission, one_of
from airlock_core.tools.tags import Tag
from evidence.imports.storing import ImportOptions
from evidence.imports.uploads import import_upload
from evidence.log.reading import own_log
from evidence.models import ConfirmedTags, TraceImport
from evidence.runs.tagging import MAX_TAGGED_TOOLS, confirm_tags


class JobBody(Body):
    provider = serializers.CharField(max_length=63, default="", allow_blank=True)
    id = serializers.CharField(max_length=1024)
    cluster = serializers.CharField(max_length=256, required=False, allow_blank=True)


class TraceUpload(Body):
    file = serializers.FileField()
    labels = InJson(labels_field(), default=dict, help_text="A JSON object of labels for every run.")
    job = InJson(JobBody(), default=None, help_text="JSON: `{provider, id}` for every run.")
    job_map = InJson(
        Names(child=JobBody(), most=10**6, key_length=256), default=dict, help_text="JSON: jobs by run id."
    )


class ImportedRun(serializers.Serializer):
    id = serializers.CharField()
    external_id = serializers.CharField(allow_null=True)
    unread = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="What was not read, and why."
    )


class Imported(serializers.Serializer):
    format = serializers.CharField()
    imported = serializers.IntegerField(help_text="How many of the runs were new.")
    continued = serializers.IntegerField(required=False, help_text="How many added to a run that was stored.")
    runs = ImportedRun(many=True)
    warnings = serializers.ListField(child=serializers.CharField())


def _progress_of(queued: TraceImport) -> Response:
    progress = {
        "id": queued.id,
        "state": queued.state,
        "runs_read": queued.runs_read,
        "runs_stored": queued.runs_stored,
    }
    outcome = json.loads(queued.outcome)
    if queued.state == "failed":
        return Response(outcome, outcome["status"], content_type="application/problem+json")
    if queued.state == "done":
        return Response({**progress, **outcome})
    url = f"/api/v1/traces/{queued.id}"
    return Response({**progress, "url": url}, 202, headers={"Location": url})


@route("POST", "/traces", Permission.OPERATE_LAB, body=TraceUpload, answer=Imported, status=201, or_status=202)
def import_traces(actor: Actor, file: UploadedFile, **options: Any) -> dict[str, Any] | Response:
    """Import a trace file. For a large one the answer is 202, with the `url` to poll."""
    outcome = import_upload(own_log(actor), file, ImportOptions(**options))
    return _progress_of(outcome) if isinstance(outcome, TraceImport) else outcome


@route("GET", "/traces/<name:id>", Permission.READ_LAB, answer=Imported, or_status=202)
def get_import(actor: Actor, id: str) -> Response:
    return _progress_of(one_of(own_log(actor).imports.all(), "import", pk=id))


def tags_field(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.ChoiceField([tag.value for tag in Tag]), max_length=16, **options)


class ToolTags(serializers.Serializer):
    name = serializers.CharField(source="tool", max_length=256)
    tags = tags_field(required=False)


class Tagging(Body):
    tools = serializers.ListField(child=ToolTags(), max_length=MAX_TAGGED_TOOLS)


@route("PUT", "/tool-tags", Permission.CONFIGURE_LAB, body=Tagging, example={"tools": [{"name": "a.b", "tags": []}]})
def put_tool_tags(actor: Actor, tools: list[dict[str, Any]]) -> None:
    """Confirm tags: for the broker's tools as `server.tool`, and for traces' tools as they spell them."""
    confirm_tags(actor, own_log(actor).pk, {item["tool"]: item["tags"] for item in tools if "tags" in item})


@route("GET", "/tool-tags", Permission.READ_LAB, answer=ToolTags, order="tool")
def list_tool_tags(actor: Actor) -> QuerySet[ConfirmedTags]:
    return own_log(actor).tags.all()
