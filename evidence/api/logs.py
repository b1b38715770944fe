"""Serves checkpoints, keys, entries, proofs and witnesses. The consortium's own log is named `_consortium`."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from airlock_core.api.fields import Body, count_field
from airlock_core.api.paging import MAX_PAGE
from airlock_core.api.routing import route
from airlock_core.models import Kind as OrganisationKind
from airlock_core.tenants.access import Actor, Permission, Sight, one_of
from evidence.formats.notes import MAX_NOTE_BYTES, VerifierKey, b64
from evidence.log import proofs
from evidence.log.reading import access_log, pages
from evidence.log.rotation import rotation_notes, verifier_keys
from evidence.log.signing import latest_checkpoint
from evidence.models import Witness
from evidence.runs.reading import stored_entries
from evidence.witnesses import cosignatures

TEXT = "text/plain"


def _text(content: str) -> HttpResponse:
    return HttpResponse(content, f"{TEXT}; charset=utf-8")


@route("GET", "/logs/<name:lab>/checkpoint", Permission.READ_CHECKPOINTS, answer=TEXT)
def get_checkpoint(actor: Actor, lab: str) -> HttpResponse:
    """Get a C2SP signed note that covers every entry so far."""
    return _text(latest_checkpoint(access_log(actor, lab, Sight.CHECKPOINTS).pk).note)


@route("GET", "/logs/<name:lab>/key", Permission.READ_CHECKPOINTS, answer=TEXT)
def get_log_key(actor: Actor, lab: str) -> HttpResponse:
    """Get the log's verifier key. After a rotation, the earlier keys follow it, one a line."""
    return _text("".join(f"{key}\n" for key in verifier_keys(access_log(actor, lab, Sight.CHECKPOINTS))))


class Rotations(serializers.Serializer):
    notes = serializers.ListField(child=serializers.CharField())


@route("GET", "/logs/<name:lab>/rotations", Permission.READ_CHECKPOINTS, answer=Rotations)
def get_rotations(actor: Actor, lab: str) -> dict[str, Any]:
    """Get the notes by which each key named the next, oldest first."""
    return {"notes": rotation_notes(access_log(actor, lab, Sight.CHECKPOINTS))}


class EntryRange(serializers.Serializer):
    start = count_field(default=0)
    limit = count_field(default=MAX_PAGE, min_value=1, help_text=f"At most {MAX_PAGE} are given.")


class EntryAnswer(serializers.Serializer):
    seq = serializers.IntegerField()
    kind = serializers.CharField()
    run = serializers.CharField(allow_null=True)
    leaf = serializers.CharField(help_text="The header's exact bytes, in base64.")
    salted_payload = serializers.CharField(required=False, allow_null=True, help_text="16 bytes of salt, then JSON.")


class Entries(serializers.Serializer):
    results = EntryAnswer(many=True)
    next = serializers.URLField(allow_null=True)


@route("GET", "/logs/<name:lab>/entries", Permission.READ_ENTRIES, query=EntryRange, answer=Entries)
def list_entries(actor: Actor, request: Request, lab: str, start: int, limit: int) -> dict[str, Any]:
    log = access_log(actor, lab, Sight.HEADERS)
    end = min(start + min(limit, MAX_PAGE), log.size)
    rows = (row for page in pages(log.pk, start, end, "seq, kind, run, header") for row in page)
    return {
        "results": [{"seq": seq, "kind": kind, "run": run, "leaf": b64(leaf)} for seq, kind, run, leaf in rows],
        "next": replace_query_param(request.build_absolute_uri(), "start", end) if end < log.size else None,
    }


@route("GET", "/logs/<name:lab>/runs/<name:id>", Permission.READ_AUDITS, answer=Entries)
def get_run_entries(actor: Actor, lab: str, id: str) -> dict[str, Any]:
    """Get a run's entries with their payloads, which can be checked against the hashes in their headers."""
    runs = access_log(actor, lab, Sight.PAYLOADS).runs.all()
    if actor.organisation.kind == OrganisationKind.LAB:
        runs = runs.filter(is_canary=False)
    results = [
        {
            "seq": header["seq"],
            "kind": header["kind"],
            "run": id,
            "leaf": b64(leaf),
            "salted_payload": salted and b64(salted),
        }
        for leaf, header, salted in stored_entries(one_of(runs, "run", pk=id))
    ]
    return {"results": results, "next": None}


class Proof(serializers.Serializer):
    hashes = serializers.ListField(child=serializers.CharField())


class InclusionQuery(serializers.Serializer):
    index = count_field()
    size = count_field(default=None)


@route("GET", "/logs/<name:lab>/proofs/inclusion", Permission.READ_ENTRIES, query=InclusionQuery, answer=Proof)
def prove_inclusion(actor: Actor, lab: str, index: int, size: int | None) -> dict[str, Any]:
    log = access_log(actor, lab, Sight.HEADERS)
    return {"hashes": [b64(node) for node in proofs.inclusion_proof(log, index, log.size if size is None else size)]}


class ConsistencyQuery(serializers.Serializer):
    old = count_field()
    size = count_field(default=None)


@route("GET", "/logs/<name:lab>/proofs/consistency", Permission.READ_CHECKPOINTS, query=ConsistencyQuery, answer=Proof)
def prove_consistency(actor: Actor, lab: str, old: int, size: int | None) -> dict[str, Any]:
    log = access_log(actor, lab, Sight.CHECKPOINTS)
    return {"hashes": [b64(node) for node in proofs.consistency_proof(log, old, log.size if size is None else size)]}


class WitnessAnswer(serializers.Serializer):
    key = serializers.CharField()
    size = serializers.IntegerField(help_text="How many entries it has cosigned.")
    note = serializers.CharField()
    error = serializers.CharField()


class NewWitness(Body):
    key = serializers.CharField(max_length=300)
    url = serializers.CharField(
        max_length=2000, allow_blank=True, help_text="Its `tlog-witness` prefix; blank to stop."
    )


@route(
    "POST",
    "/logs/<name:lab>/witnesses",
    Permission.WITNESS,
    body=NewWitness,
    answer=WitnessAnswer,
    status=201,
    slow=True,
)
def enrol_witness(actor: Actor, lab: str, key: str, url: str) -> Witness:
    """Have the service submit each new checkpoint to a C2SP witness."""
    return cosignatures.enrol(actor, access_log(actor, lab, Sight.CHECKPOINTS), VerifierKey.parse(key), url)


@route("GET", "/logs/<name:lab>/witnesses", Permission.READ_CHECKPOINTS, answer=WitnessAnswer, order="key")
def list_witnesses(actor: Actor, lab: str) -> QuerySet[Witness]:
    return access_log(actor, lab, Sight.CHECKPOINTS).witnesses.all()


class Cosigned(Body):
    key = serializers.CharField(max_length=300)
    checkpoint = serializers.CharField(max_length=MAX_NOTE_BYTES, trim_whitespace=False)
    following = serializers.BooleanField(default=False, help_text="Reports then wait a moment for your next one.")


@route("POST", "/logs/<name:lab>/cosignatures", Permission.WITNESS, body=Cosigned, answer=WitnessAnswer, status=201)
def add_cosignature(actor: Actor, lab: str, key: str, checkpoint: str, following: bool) -> Witness:
    """Add a witness's cosignature, as `airlock witness` sends it."""
    log = access_log(actor, lab, Sight.CHECKPOINTS)
    return cosignatures.accept_cosignature(actor, log, VerifierKey.parse(key), checkpoint, following=following)
