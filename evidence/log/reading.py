"""Opening logs, finding them, and reading their entries."""

from collections.abc import Iterator

import orjson
from django.db import transaction

from airlock_core.crypto.keyring import Purpose, keyring
from airlock_core.db import sql
from airlock_core.errors import BadInput, NotFound
from airlock_core.models import Kind as OrganisationKind
from airlock_core.models import Organisation
from airlock_core.tenants.access import Actor, Sight, access_lab
from evidence.formats.headers import NO_PREVIOUS, Header, Kind
from evidence.formats.notes import Note, SigningKey
from evidence.formats.steps import Opened
from evidence.log import payloads
from evidence.log.appending import append
from evidence.models import CONSORTIUM_LOG, Entry, Log

_PAGE = 5000


@transaction.atomic
def open_log(lab: Organisation | None) -> Log:
    """Return a lab's log, or the consortium's if `lab` is None, and begin it if it is new."""
    name = lab.slug if lab else CONSORTIUM_LOG
    head = {
        "lab": lab,
        "origin": f"airlock/{keyring().instance}/{name}",
        "signing_key_id": keyring().current(Purpose.SIGNING)[0],
        "sealed_key": payloads.new_key()[1],
        "last_hash": NO_PREVIOUS,
    }
    log, created = Log.objects.get_or_create(name=name, defaults=head)
    if created:
        append(log.pk, Kind.LOG_OPENED, {"name": name, "key": str(signing_key(log).verifier)})
    return log


def consortium_log() -> Log:
    return Log.objects.filter(name=CONSORTIUM_LOG).first() or open_log(None)


def own_log(actor: Actor) -> Log:
    return Log.objects.get(lab=actor.organisation)


def access_log(actor: Actor, name: str, sight: Sight) -> Log:
    if name != CONSORTIUM_LOG:
        return Log.objects.get(lab=access_lab(actor, name, sight))
    if sight is Sight.CHECKPOINTS or actor.organisation.kind == OrganisationKind.CONSORTIUM:
        return consortium_log()
    raise NotFound("Only consortium staff see the entries of the consortium's log.")


def signing_key(log: Log) -> SigningKey:
    return SigningKey(log.origin, keyring().find(Purpose.SIGNING, log.signing_key_id))


def key_that_signed(log: Log, checkpoint: str) -> SigningKey:
    """Return the key that signed a checkpoint. It is no longer the log's key if there was a rotation since."""
    note, keys = (
        Note.parse(checkpoint),
        [SigningKey(log.origin, seed) for seed in keyring().keys[Purpose.SIGNING].values()],
    )
    return next(key for key in keys if note.signer_among([key.verifier]))


def current_size(log_id: int) -> int:
    return sql.rows("SELECT size FROM evidence_log WHERE id = %s", [log_id])[0][0]


def pages(log_id: int, start: int, end: int, columns: str = "header", page: int = _PAGE) -> Iterator[list[tuple]]:
    """Yield the entries from `start` up to `end`, in short queries, so that no transaction stays open."""
    query = f"SELECT {columns} FROM evidence_entry WHERE log_id = %s AND seq >= %s AND seq < %s ORDER BY seq"
    for first in range(start, end, page):
        yield sql.rows_of_bytes(query, [log_id, first, min(first + page, end)])


def leaves(log_id: int, start: int, end: int) -> Iterator[bytes]:
    for rows in pages(log_id, start, end):
        for (leaf,) in rows:
            yield leaf


def headers_of_kind(log_id: int, *kinds: Kind) -> list[Header]:
    """Return the headers of these kinds, which must be kinds that belong to no run."""
    found = Entry.objects.filter(log_id=log_id, kind__in=kinds, run=None).order_by("seq")
    return [orjson.loads(leaf) for leaf in found.values_list("header", flat=True)]


def open_entry(log_id: int, seq: int) -> Opened:
    query = (
        "SELECT e.header, e.payload, CASE WHEN e.run IS NULL THEN l.sealed_key ELSE r.sealed_key END "
        "FROM evidence_entry e JOIN evidence_log l ON l.id = e.log_id LEFT JOIN evidence_run r ON r.id = e.run "
        "WHERE e.log_id = %s AND e.seq = %s"
    )
    leaf, stored, sealed_key = sql.rows(query, [log_id, seq])[0]
    cipher = payloads.cipher_of(sealed_key)
    return Opened(
        orjson.loads(leaf), payloads.value_of(payloads.salted_form(cipher, stored)) if cipher and stored else None
    )


def entry_of_kind(log_id: int, seq: int, kind: Kind) -> Header:
    """Return the header at a sequence number that a user gave, or raise unless it is of this kind."""
    leaf = Entry.objects.filter(log_id=log_id, seq=seq, kind=kind).values_list("header", flat=True).first()
    if leaf is None:
        raise BadInput(f"Entry {seq} of your log is not of the kind {kind}.")
    return orjson.loads(leaf)
