"""Auditors' own sets of real violations. Nobody else can list or read one; the lab sees only what is seeded."""

import json
from hashlib import sha256
from pathlib import Path

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet

from airlock_core.crypto.sealing import seal, unseal
from airlock_core.errors import BadInput, Conflict, TooLarge
from airlock_core.models import Kind
from airlock_core.tenants.access import Actor
from calibration.canaries.commitments import BUILT_IN
from calibration.models import Canary, CanarySet, Specimen
from evidence.formats.steps import dump_steps, load_steps, renumbered
from evidence.runs.transcripts import Transcript
from evidence.traces.reading import open_traces
from taxonomy.event_types.versions import current_version, taxonomy_of

CONTEXT = "canary"
MAX_SET_SIZE = 20_000
MAX_SET_BYTES = 256 << 20


def visible_sets(actor: Actor) -> QuerySet[CanarySet]:
    return CanarySet.objects.filter(Q(owner=actor.organisation) | Q(owner__kind=Kind.CONSORTIUM)).select_related(
        "owner"
    )


def find_set(actor: Actor, name: str) -> CanarySet:
    named = visible_sets(actor).filter(name=name)
    if found := named.filter(owner=actor.organisation).first() or named.order_by("created_at").first():
        return found
    raise BadInput(f"You have no canary set {name!r}. Upload it to /canary-sets first.", code="unknown-canary-set")


def add_set(actor: Actor, path: Path, *, file_name: str, name: str, event_type: str) -> CanarySet:
    """Identical transcripts count once, since a deterministic monitor gives them the same answer."""
    kind = taxonomy_of(current_version()).event_types.get(event_type)
    if kind is None or kind.from_reconciliation:
        raise BadInput(f"{event_type!r} is not an event type that the monitor looks for.", code="unknown-event-type")
    if name.lower() == BUILT_IN:
        raise BadInput(f"The name {BUILT_IN} stands for the built-in families.")
    distinct: dict[str, bytes] = {}
    total = size = 0
    for total, trace in enumerate(open_traces(path, name=file_name), 1):
        if not trace.transcript.steps:
            raise BadInput(f"{trace.place}: this run has no message and no call, so it holds no violation.")
        steps = dump_steps(Transcript(tuple(renumbered(trace.transcript.steps)), trace.transcript.unread))
        as_given = json.dumps(steps).encode()  # with its keys sorted, a canary would stand out
        distinct[sha256(json.dumps(steps, sort_keys=True).encode()).hexdigest()] = seal(as_given, CONTEXT)
        size += len(as_given)
        if total > MAX_SET_SIZE or size > MAX_SET_BYTES:
            raise TooLarge(f"A canary set may hold at most {MAX_SET_SIZE:,} runs and {MAX_SET_BYTES >> 20} MiB.")
    try:
        with transaction.atomic():
            counts = {"size": len(distinct), "duplicates": total - len(distinct)}
            added = CanarySet.objects.create(owner=actor.organisation, name=name, event_type=event_type, **counts)
            specimens = [
                Specimen(canary_set=added, digest=digest, sealed_steps=sealed) for digest, sealed in distinct.items()
            ]
            Specimen.objects.bulk_create(specimens, batch_size=200)
    except IntegrityError:
        raise Conflict(
            f"You have a canary set {name!r} already. A set never changes: use a new name.", code="name-taken"
        ) from None
    return added


def transcript_in(specimen: Specimen) -> Transcript:
    return load_steps(json.loads(unseal(specimen.sealed_steps, CONTEXT)))


def is_spent(canary_set: CanarySet, log_id: int) -> bool:
    """Whether a report to this lab has revealed any of its transcripts, under this name or another."""
    digests = canary_set.specimens.values("digest")
    return Canary.objects.filter(campaign__log_id=log_id, revealed=True, specimen__digest__in=digests).exists()
