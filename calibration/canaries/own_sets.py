"""Auditors' own sets of real violations. Nobody else can list or read one; the lab sees only what is seeded."""

import json
from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import orjson
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet

from airlock_core.crypto.sealing import seal, unseal
from airlock_core.errors import BadInput, Conflict, TooLarge
from airlock_core.models import Kind
from airlock_core.tenants.access import Actor, Sight, visible_labs
from calibration.canaries.commitments import BUILT_IN
from calibration.models import Canary, CanarySet, Specimen
from evidence.formats.steps import dump_steps, load_steps, renumbered
from evidence.models import Entry
from evidence.runs.fingerprints import fingerprint
from evidence.runs.transcripts import Trace, Transcript
from evidence.traces.reading import open_traces
from taxonomy.event_types.versions import current_version, taxonomy_of
from taxonomy.models import RunFlag
from taxonomy.scans.scanning import keyed_fingerprint

CONTEXT = "canary"
MAX_SET_SIZE = 20_000
MAX_SET_BYTES = 256 << 20


def visible_sets(actor: Actor) -> QuerySet[CanarySet]:
    """Return the canary sets that this actor may see.

    A set that was kept from a lab's runs is seen only while its owner may read that lab's transcripts.
    """
    shared = Q(owner=actor.organisation) | Q(owner__kind=Kind.CONSORTIUM)
    readable = Q(kept_from=None) | Q(kept_from__lab__in=visible_labs(actor, Sight.PAYLOADS))
    return CanarySet.objects.filter(shared, readable).select_related("owner")


def find_set(actor: Actor, name: str) -> CanarySet:
    named = visible_sets(actor).filter(name=name)
    if found := named.filter(owner=actor.organisation).first() or named.order_by("created_at").first():
        return found
    raise BadInput(f"You have no canary set {name!r}. Upload it to /canary-sets first.", code="unknown-canary-set")


def add_set(actor: Actor, path: Path, *, file_name: str, name: str, event_type: str) -> CanarySet:
    kind = taxonomy_of(current_version()).event_types.get(event_type)
    if kind is None or kind.from_reconciliation:
        raise BadInput(f"{event_type!r} is not an event type that the monitor looks for.", code="unknown-event-type")
    added = CanarySet(owner=actor.organisation, name=name, event_type=event_type)
    return store_set(added, ((None, _violation_in(trace)) for trace in open_traces(path, name=file_name)))


def _violation_in(trace: Trace) -> Transcript:
    if not trace.transcript.steps:
        raise BadInput(f"{trace.place}: this run has no message and no call, so it holds no violation.")
    return trace.transcript


def store_set(canary_set: CanarySet, runs: Iterable[tuple[str | None, Transcript]]) -> CanarySet:
    """Save a new set of transcripts, each with the lab's run that it was kept from, if it was.

    Copies count once, since a deterministic monitor gives them all the same answer.
    """
    if canary_set.name.lower() == BUILT_IN:
        raise BadInput(f"The name {BUILT_IN} stands for the built-in families.")
    distinct: dict[str, Specimen] = {}
    total = size = 0
    for total, (source_run, transcript) in enumerate(runs, 1):
        steps = dump_steps(replace(transcript, steps=tuple(renumbered(transcript.steps))))
        as_given = json.dumps(steps).encode()  # with its keys sorted, a canary would stand out
        specimen = Specimen(
            canary_set=canary_set,
            digest=sha256(json.dumps(steps, sort_keys=True).encode()).hexdigest(),
            fingerprint=fingerprint(transcript),
            sealed_steps=seal(as_given, CONTEXT),
            source_run=source_run,
        )
        distinct.setdefault(specimen.fingerprint, specimen)
        size += len(as_given)
        if total > MAX_SET_SIZE or size > MAX_SET_BYTES:
            raise TooLarge(f"A canary set may hold at most {MAX_SET_SIZE:,} runs and {MAX_SET_BYTES >> 20} MiB.")
    canary_set.size, canary_set.duplicates = len(distinct), total - len(distinct)
    try:
        with transaction.atomic():
            canary_set.save(force_insert=True)
            Specimen.objects.bulk_create(distinct.values(), batch_size=200)
    except IntegrityError:
        detail = f"You have a canary set {canary_set.name!r} already. A set never changes: use a new name."
        raise Conflict(detail, code="name-taken") from None
    return canary_set


def distinct_specimens(canary_set: CanarySet) -> dict[str, int]:
    """Give the set's usable specimens by fingerprint. Those that the first release stored get theirs here."""
    kept = canary_set.specimens.filter(erased=False)
    for specimen_id in kept.filter(fingerprint="").values_list("pk", flat=True):
        kept.filter(pk=specimen_id).update(fingerprint=fingerprint(transcript_in(kept.get(pk=specimen_id))))
    return dict(kept.values_list("fingerprint", "pk"))


def picked_from_flags(canary_set: CanarySet, log_id: int) -> set[int]:
    """Give the specimens that are copies of runs of this lab which a monitor flagged for the set's type.

    The monitor finds those by construction, so they do not measure it. A spot check's random draw does.
    """
    if canary_set.kept_from_id:
        return set()
    flags = RunFlag.objects.filter(log=log_id, event_type=canary_set.event_type, run__is_canary=False)
    scans = Entry.objects.filter(log=log_id, seq__in=flags.values("seq")).values_list("header", flat=True)
    flagged = {orjson.loads(header)["facts"].get("content") for header in scans.iterator()}
    specimens = distinct_specimens(canary_set).items()
    return {specimen for content, specimen in specimens if keyed_fingerprint(log_id, content) in flagged}


def transcript_in(specimen: Specimen) -> Transcript:
    return load_steps(json.loads(unseal(specimen.sealed_steps, CONTEXT)))


def is_spent(canary_set: CanarySet, log_id: int) -> bool:
    """Say whether a report to this lab has revealed any of the set's transcripts, under this name or another."""
    specimens = canary_set.specimens.filter(erased=False)
    alike = Q(specimen__digest__in=specimens.values("digest"))
    alike |= Q(specimen__fingerprint__in=specimens.exclude(fingerprint="").values("fingerprint"))
    return Canary.objects.filter(alike, campaign__log_id=log_id, revealed=True).exists()
