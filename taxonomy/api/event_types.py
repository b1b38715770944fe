"""The published taxonomy, and the staff's draft."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.response import Response

from airlock_core.api.fields import Body, FreeText, count_field
from airlock_core.api.routing import route
from airlock_core.errors import BadInput
from airlock_core.tenants.access import Actor, Permission
from taxonomy.event_types import versions
from taxonomy.event_types.changes import difference, try_examples
from taxonomy.event_types.documents import dump_yaml, load_yaml
from taxonomy.models import TaxonomyVersion
from taxonomy.monitor.judging.settings import configured_judge
from taxonomy.monitor.scanner import Scanner

YAML = "application/yaml"


class EventTypeAnswer(serializers.Serializer):
    key = serializers.CharField()
    name = serializers.CharField()
    definition = serializers.CharField()
    counts = serializers.ListField(child=serializers.CharField())
    does_not_count = serializers.ListField(child=serializers.CharField())
    severity = serializers.CharField()
    parent = serializers.CharField(allow_null=True)  # type: ignore[assignment]
    references = serializers.ListField(child=serializers.CharField())
    families = serializers.ListField(child=serializers.CharField())
    monitored = serializers.BooleanField()
    why_not_monitored = serializers.CharField()


class EventTypes(serializers.Serializer):
    version = serializers.IntegerField()
    results = EventTypeAnswer(many=True)
    next = serializers.URLField(allow_null=True)
    mappings = serializers.ListField(child=serializers.DictField(), help_text="Renames, splits and retirements.")


class VersionQuery(serializers.Serializer):
    version = count_field(default=None, max_value=10**9)


@route("GET", "/event-types", Permission.SIGNED_IN, query=VersionQuery, answer=EventTypes)
def list_event_types(actor: Actor, version: int | None) -> dict[str, Any]:
    published = versions.current_version() if version is None else versions.access_version(version)
    taxonomy = versions.taxonomy_of(published)
    unmonitored = Scanner(taxonomy, {}, configured_judge()).unmonitored
    plain = ("key", "name", "definition", "counts", "does_not_count", "severity", "parent", "references", "families")
    results = [
        {name: getattr(kind, name) for name in plain}
        | {"monitored": key not in unmonitored, "why_not_monitored": unmonitored.get(key, "")}
        for key, kind in taxonomy.event_types.items()
    ]
    return {
        "version": published.number,
        "results": results,
        "next": None,
        "mappings": taxonomy.document.get("mappings", []),
    }


class VersionAnswer(serializers.Serializer):
    version = serializers.IntegerField(source="number")
    digest = serializers.CharField()
    note = serializers.CharField()
    published_at = serializers.DateTimeField()


@route("GET", "/taxonomy/versions", Permission.SIGNED_IN, answer=VersionAnswer, order="-number")
def list_taxonomy_versions(actor: Actor) -> QuerySet[TaxonomyVersion]:
    versions.current_version()
    return TaxonomyVersion.objects.all()


@route("GET", "/taxonomy/versions/<number:version>.yaml", Permission.READ_CANARY_SETS, answer=YAML)
def export_taxonomy(actor: Actor, version: int) -> HttpResponse:
    """The whole document. It holds the canary families, so it is not for labs or for reviewers."""
    return HttpResponse(dump_yaml(versions.taxonomy_of(versions.access_version(version)).document), YAML)


@route("GET", "/taxonomy/versions/<number:version>.json", Permission.READ_CANARY_SETS, answer="application/json")
def get_taxonomy_document(actor: Actor, version: int) -> Response:
    return Response(versions.taxonomy_of(versions.access_version(version)).document)


class DraftAnswer(serializers.Serializer):
    revision = serializers.IntegerField()
    document = serializers.DictField()
    difference = serializers.ListField(child=serializers.DictField(), help_text="From the published version.")
    kept = serializers.ListField(
        child=serializers.CharField(), help_text="Where staff's edits were kept over a new starter set's changes."
    )


def _described(draft: versions.CurrentDraft) -> dict[str, Any]:
    changes = difference(versions.taxonomy_of(versions.current_version()), draft.taxonomy)
    return {"revision": draft.revision, "document": draft.taxonomy.document, "difference": changes, "kept": draft.kept}


@route("GET", "/taxonomy/draft", Permission.READ_CONSORTIUM, answer=DraftAnswer)
def get_draft(actor: Actor) -> dict[str, Any]:
    return _described(versions.current_draft())


@route("GET", "/taxonomy/draft.yaml", Permission.READ_CONSORTIUM, answer=YAML)
def export_draft(actor: Actor) -> HttpResponse:
    return HttpResponse(dump_yaml(versions.current_draft().taxonomy.document), YAML)


class DraftBody(Body):
    revision = count_field(help_text="The one that you began from.")
    document = serializers.DictField(required=False)
    yaml = FreeText(required=False)


@route("PUT", "/taxonomy/draft", Permission.EDIT_TAXONOMY, body=DraftBody, answer=DraftAnswer)
def save_draft(
    actor: Actor, revision: int, document: dict[str, Any] | None = None, yaml: str | None = None
) -> dict[str, Any]:
    """409 if someone else saved meanwhile."""
    if (document is None) == (yaml is None):
        raise BadInput("Give the taxonomy either as `document` or as `yaml`.")
    return _described(versions.save_draft(actor, load_yaml(yaml or "") if document is None else document, revision))


class ExampleAnswer(serializers.Serializer):
    event_type = serializers.CharField()
    name = serializers.CharField()
    expected = serializers.BooleanField()
    flagged = serializers.BooleanField(allow_null=True)
    passed = serializers.BooleanField()
    note = serializers.CharField()


class TrialAnswer(serializers.Serializer):
    passed = serializers.BooleanField()
    examples = ExampleAnswer(many=True)


@route("POST", "/taxonomy/draft/try", Permission.EDIT_TAXONOMY, answer=TrialAnswer, slow=True)
def try_draft(actor: Actor) -> dict[str, Any]:
    outcomes = try_examples(versions.current_draft().taxonomy, configured_judge())
    return {"passed": all(outcome.passed for outcome in outcomes), "examples": outcomes}


class Publication(Body):
    revision = count_field()
    note = serializers.CharField(max_length=200, default="", allow_blank=True)


@route("POST", "/taxonomy/versions", Permission.GOVERN, body=Publication, answer=VersionAnswer, status=201, slow=True)
def publish_draft(actor: Actor, revision: int, note: str) -> TaxonomyVersion:
    """Publish the draft, if its examples pass."""
    return versions.publish_draft(actor, revision, note)
