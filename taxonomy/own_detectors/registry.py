"""Stored detectors. None ever changes, since an audit pins it by its digest."""

import json
from collections.abc import Mapping
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet

from airlock_core.crypto.sealing import seal, unseal
from airlock_core.errors import BadInput, Conflict
from airlock_core.models import Kind
from airlock_core.tenants.access import Actor, one_of
from taxonomy.event_types.versions import current_version, taxonomy_of
from taxonomy.models import OwnDetector
from taxonomy.monitor.added.documents import detector_of
from taxonomy.monitor.added.interface import AddedDetector
from taxonomy.monitor.scanner import require_monitorable

CONTEXT = "detector"


def visible_detectors(actor: Actor) -> QuerySet[OwnDetector]:
    shared = Q(owner=actor.organisation) | Q(owner__kind=Kind.CONSORTIUM)
    return OwnDetector.objects.filter(shared).select_related("owner").defer("sealed_document")


def access_detector(actor: Actor, detector_id: str) -> OwnDetector:
    return one_of(visible_detectors(actor), "detector", pk=detector_id)


def find_detector(actor: Actor, name: str) -> OwnDetector:
    named = visible_detectors(actor).filter(name=name)
    if found := named.filter(owner=actor.organisation).first() or named.order_by("created_at").first():
        return found
    raise BadInput(f"You have no detector {name!r}. GET /detectors lists them.", code="unknown-detector")


def add_detector(actor: Actor, document: Any) -> OwnDetector:
    from airlock_core.http.outbound import check_url

    detector = detector_of(document)
    require_monitorable(taxonomy_of(current_version()), detector.event_type)
    if detector.is_remote:
        check_url(document["url"])
    try:
        with transaction.atomic():
            return OwnDetector.objects.create(
                owner=actor.organisation,
                name=detector.name,
                kind=document["kind"],
                event_type=detector.event_type,
                digest=detector.digest,
                sealed_document=seal(json.dumps(document).encode(), CONTEXT),
                measured=document.get("measured"),
            )
    except IntegrityError:
        detail = f"You have a detector {detector.name!r} already. A detector never changes: use a new name."
        raise Conflict(detail, code="name-taken") from None


def opened(stored: OwnDetector) -> AddedDetector:
    return detector_of(json.loads(unseal(stored.sealed_document, CONTEXT)))


def as_pinned(stored: OwnDetector) -> Mapping[str, str]:
    """Describe a detector for a monitor's entry. The lab reads that, so it holds no address."""
    return {name: getattr(stored, name) for name in ("id", "name", "kind", "event_type", "digest")}
