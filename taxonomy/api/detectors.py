"""Auditors' and staff's own detectors."""

from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.response import Response

from airlock_core.api.fields import Body, name_field, pattern_field
from airlock_core.api.routing import route
from airlock_core.errors import Forbidden
from airlock_core.tenants.access import Actor, Permission
from taxonomy.models import OwnDetector
from taxonomy.monitor.added.documents import DEFAULT_FALSE_FLAGS, MAX_DOCUMENT_BYTES, NAME, parse_detector
from taxonomy.own_detectors import registry


class DetectorAnswer(serializers.Serializer):
    id = serializers.CharField()
    name = serializers.CharField()
    owner = serializers.CharField()
    kind = serializers.CharField(help_text="`learnt` or `http`.")
    event_type = serializers.CharField()
    digest = serializers.CharField()
    measured = serializers.DictField(allow_null=True, help_text="Its cross-validated `recall` and `false_flags`.")


class NewDetector(Body):
    file = serializers.FileField(help_text="What `airlock monitor train` wrote, or an HTTP detector's JSON.")


@route("POST", "/detectors", Permission.SUPPLY_DETECTORS, body=NewDetector, answer=DetectorAnswer, status=201)
def add_detector(actor: Actor, file: UploadedFile) -> OwnDetector:
    """Keep a detector, which an audit can then name in `detectors`."""
    return registry.add_detector(actor, parse_detector(file.read(MAX_DOCUMENT_BYTES + 1)))


class Lesson(Body):
    audits = serializers.ListField(child=name_field(), min_length=1, max_length=100)
    event_type = name_field()
    name = pattern_field(
        NAME, "Use letters, digits, spaces, dots and hyphens, and begin with a letter or digit.", max_length=64
    )
    false_flags = serializers.FloatField(default=DEFAULT_FALSE_FLAGS, help_text="The share of clean runs it may flag.")


@route(
    "POST", "/learnt-detectors", Permission.CONDUCT_AUDITS, body=Lesson, answer=DetectorAnswer, status=201, slow=True
)
def learn_detector(actor: Actor, **terms: Any) -> OwnDetector:
    """Learn a detector from the reviews and spot checks of your reported audits."""
    from taxonomy.own_detectors.learning import learn_from_review

    return learn_from_review(actor, **terms)


@route("GET", "/detectors", Permission.READ_DETECTORS, answer=DetectorAnswer, order="name")
def list_detectors(actor: Actor) -> QuerySet[OwnDetector]:
    return registry.visible_detectors(actor)


@route("GET", "/detectors/<name:id>", Permission.READ_DETECTORS, answer="application/json")
def get_detector_document(actor: Actor, id: str) -> Response:
    """The document, as `airlock scan --detector` reads it. A credential is never given back."""
    stored = registry.access_detector(actor, id)
    if stored.kind == "http" and stored.owner_id != actor.organisation.pk:
        raise Forbidden(f"Only {stored.owner.slug} may read this endpoint's address. Ask it for the detector's file.")
    return Response(registry.opened(stored).document)
