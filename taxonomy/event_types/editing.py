"""Editing one event type of the draft, so that two people can work on different types at once."""

from typing import Any

from airlock_core.errors import BadInput, Conflict, NotFound
from airlock_core.tenants.access import Actor
from taxonomy.event_types.documents import digest_of
from taxonomy.event_types.versions import current_draft, current_version, save_draft, taxonomy_of
from taxonomy.models import Draft

_ATTEMPTS = 3


def spec_in(document: dict[str, Any], key: str | None) -> dict[str, Any]:
    return next((spec for spec in document["event_types"] if spec["key"] == key), {})


def save_event_type(actor: Actor, spec: dict[str, Any], began_from: str) -> None:
    """Save one type to the draft, unless it has changed from the digest `began_from` (of `{}` for a new one)."""
    for attempts_left in reversed(range(_ATTEMPTS)):
        draft = current_draft()
        document = draft.taxonomy.document
        if digest_of(present := spec_in(document, spec["key"])) != began_from:
            what = (
                "already has this key"
                if began_from == digest_of({})
                else "has someone else's newer change to this event type"
            )
            raise Conflict(f"The draft {what}, so yours was not saved.", code="stale-draft")
        kinds = [spec if each is present else each for each in document["event_types"]]
        try:
            save_draft(actor, {**document, "event_types": kinds if present else [*kinds, spec]}, draft.revision)
            return
        except Conflict:
            if not attempts_left:
                raise


def delete_event_type(actor: Actor, key: str, reason: str) -> None:
    """Take a type out of the draft. Reports may name one that was published, so that one is retired, with a reason."""
    draft = current_draft()
    document = draft.taxonomy.document
    if not spec_in(document, key):
        raise NotFound("The draft has no such event type.")
    changed = {**document, "event_types": [spec for spec in document["event_types"] if spec["key"] != key]}
    if key in taxonomy_of(current_version()).event_types:
        if not reason:
            raise BadInput("This type has been published, so give a reason for retiring it.")
        changed["mappings"] = [*document.get("mappings", []), {"kind": "retirement", "from": key, "reason": reason}]
    save_draft(actor, changed, draft.revision)


def discard_draft(actor: Actor, revision: int) -> None:
    """Put the published version back in the draft, unless that has moved on from `revision`."""
    save_draft(actor, taxonomy_of(current_version()).document, revision)
    Draft.objects.update(kept=[])
