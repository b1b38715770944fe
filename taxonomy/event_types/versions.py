"""The published taxonomy, and the staff's draft of the next one."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from airlock_core.errors import BadInput, Conflict, Problem
from airlock_core.tenants.access import Actor, one_of
from evidence.formats.headers import Kind
from evidence.log.appending import appending
from evidence.log.reading import consortium_log, open_entry
from taxonomy.event_types.changes import check_succession, try_examples
from taxonomy.event_types.definitions import Taxonomy, parse_taxonomy, starter_taxonomy
from taxonomy.event_types.documents import digest_of
from taxonomy.event_types.merging import merge_starter
from taxonomy.models import Draft, TaxonomyVersion
from taxonomy.monitor.judging.settings import configured_judge

SERVICE = "airlock"
"""What the service itself publishes or drafts is by this name."""


def current_version() -> TaxonomyVersion:
    """Return the latest published version. The starter set becomes version 1 when one is first needed."""
    if latest := TaxonomyVersion.objects.order_by("-number").first():
        return latest
    with appending(consortium_log().pk):
        return TaxonomyVersion.objects.first() or _publish(starter_taxonomy(), 1, SERVICE, "The starter set")


def access_version(number: int) -> TaxonomyVersion:
    current_version()
    return one_of(TaxonomyVersion.objects.all(), "taxonomy version", pk=number)


def taxonomy_of(version: TaxonomyVersion) -> Taxonomy:
    return _parsed(version.seq, version.digest)


@lru_cache(maxsize=8)
def _parsed(seq: int, _digest: str) -> Taxonomy:
    return parse_taxonomy(open_entry(consortium_log().pk, seq).payload)


def _publish(taxonomy: Taxonomy, number: int, by: str, note: str) -> TaxonomyVersion:
    document = taxonomy.document
    facts = {"by": by, "version": number, "digest": digest_of(document), "event_types": list(taxonomy.event_types)}
    with appending(consortium_log().pk) as log:
        seq = log.append(Kind.TAXONOMY_PUBLISHED, facts, payload=document)
        return TaxonomyVersion.objects.create(number=number, seq=seq, digest=digest_of(document), note=note)


@dataclass(frozen=True)
class CurrentDraft:
    taxonomy: Taxonomy
    revision: int
    edited_by: str
    kept: Sequence[str] = ()
    """While a new starter set waits here, these are the places where staff's edits were kept over its changes."""


def current_draft() -> CurrentDraft:
    """Return the draft, which is the published version until someone edits it."""
    if draft := Draft.objects.first():
        return CurrentDraft(parse_taxonomy(json.loads(draft.document)), draft.revision, draft.edited_by, draft.kept)
    return CurrentDraft(taxonomy_of(current_version()), 0, "")


def offer_starter() -> None:
    """Merge this release's starter set into the draft, once. Nothing is scanned with it until staff publish that."""
    starter = starter_taxonomy().document
    current_version()
    with appending(consortium_log().pk):
        stored = Draft.objects.first()
        offered = json.loads(stored.starter) if stored and stored.starter else _document_of(access_version(1))
        if offered == starter:
            return
        merge = merge_starter(offered, current_draft().taxonomy.document, starter)
        saved = {"document": json.dumps(merge.document), "starter": json.dumps(starter), "kept": merge.kept}
        revision = stored.revision + 1 if stored else 1
        Draft.objects.update_or_create(pk=1, defaults={**saved, "revision": revision, "edited_by": SERVICE})


def _document_of(version: TaxonomyVersion) -> dict[str, Any]:
    return open_entry(consortium_log().pk, version.seq).payload


def _require_revision(revision: int) -> None:
    latest = Draft.objects.values_list("revision", flat=True).first() or 0
    if revision != latest:
        raise Conflict(
            f"Someone changed the draft meanwhile: it is at revision {latest}, and yours was made on {revision}. "
            "Read it again, and redo your change on that.",
            code="stale-draft",
        )


def save_draft(actor: Actor, document: dict[str, Any], revision: int) -> CurrentDraft:
    """Replace the draft, unless it has moved on from `revision`, which the editor began from."""
    taxonomy = parse_taxonomy(document)
    with appending(consortium_log().pk):
        _require_revision(revision)
        saved = {"document": json.dumps(taxonomy.document), "revision": revision + 1, "edited_by": actor.name}
        draft, _ = Draft.objects.update_or_create(pk=1, defaults=saved)
    return CurrentDraft(taxonomy, revision + 1, actor.name, draft.kept)


def publish_draft(actor: Actor, revision: int, note: str) -> TaxonomyVersion:
    """Publish the draft. Every lab's runs are then scanned again, and open audits keep their pinned version."""
    draft, published = current_draft().taxonomy, current_version()
    _require_revision(revision)
    if digest_of(draft.document) == published.digest:
        raise Conflict("The draft is the same as the published version.", code="nothing-to-publish")
    check_succession(taxonomy_of(published), draft)
    failed = [outcome for outcome in try_examples(draft, configured_judge()) if not outcome.passed]
    if failed:
        problems = [
            Problem(
                f"{o.event_type}, example {o.name}", o.note or f"it should{'' if o.expected else ' not'} be flagged"
            )
            for o in failed
        ]
        raise BadInput("The draft fails its own examples.", code="examples-fail", problems=problems)
    with appending(consortium_log().pk):
        _require_revision(revision)
        if current_version().number != published.number:
            raise Conflict("Someone published this draft meanwhile.", code="stale-draft")
        Draft.objects.update(kept=[])
        return _publish(draft, published.number + 1, actor.name, note)
