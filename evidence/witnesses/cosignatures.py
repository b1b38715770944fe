"""The service's side of witnessing: taking cosignatures, and sending checkpoints by C2SP `tlog-witness`."""

import time

from django.db.models import F, QuerySet

from airlock_core import clock
from airlock_core.errors import AirlockError, BadInput, Conflict, Unreachable
from airlock_core.http import outbound
from airlock_core.operations.alarms import clear_alarm, raise_alarm
from airlock_core.tenants.access import Actor, one_of
from evidence.formats.checkpoints import TreeHead
from evidence.formats.notes import Note, VerifierKey, b64
from evidence.log.proofs import consistency_proof
from evidence.log.signing import latest_checkpoint
from evidence.models import Checkpoint, Log, Witness

MAX_WITNESSES_A_PARTY = 10
_FOLLOWING_WITHIN = 10 * clock.SECOND
_WAIT_SECONDS = 8


def enrol(actor: Actor, log: Log, key: VerifierKey, url: str | None = None) -> Witness:
    if url:
        outbound.check_url(url)
    own = log.witnesses.filter(party=actor.organisation)
    if own.exclude(key=key.as_witness).count() >= MAX_WITNESSES_A_PARTY:
        raise Conflict(f"An organisation may have at most {MAX_WITNESSES_A_PARTY} witnesses a log.", code="too-many")
    witness, _ = log.witnesses.get_or_create(key=key.as_witness, defaults={"party": actor.organisation})
    if witness.party_id != actor.organisation.pk:
        raise Conflict("Another organisation has enrolled that key.", code="key-taken")
    if url is not None:
        witness.url = url
        witness.save(update_fields=["url"])
    return witness


def remove_witness(actor: Actor, log: Log, witness_id: str) -> Witness:
    """Remove a witness, which only its own organisation may do. Its cosignatures stay in the bundles that have them."""
    witness = one_of(log.witnesses.filter(party=actor.organisation), "witness of yours", pk=witness_id)
    clear_alarm(log.lab_id, "witness-refused", witness.id)
    Witness.objects.filter(pk=witness.pk).delete()
    return witness


def accept_cosignature(actor: Actor, log: Log, key: VerifierKey, cosigned: str, *, following: bool) -> Witness:
    note = Note.parse(cosigned)
    checkpoint = log.checkpoints.filter(size=TreeHead.of(note).size).first()
    if not checkpoint or Note.parse(checkpoint.note).text != note.text:
        raise Conflict("That is not a checkpoint of this log.", code="unknown-checkpoint")
    if note.cosigned_at(key) is None:
        raise BadInput("The checkpoint carries no valid cosignature by that key.")
    witness = enrol(actor, log, key)
    _record(witness, checkpoint, note.cosignature_by(key))
    Witness.objects.filter(pk=witness.pk).update(following=following)
    witness.refresh_from_db()
    return witness


def _record(witness: Witness, checkpoint: Checkpoint, lines: str) -> None:
    row = Witness.objects.filter(pk=witness.pk, size__lte=checkpoint.size)
    row.update(size=checkpoint.size, note=checkpoint.note + lines, seen_at=clock.now(), error="")


def behind() -> QuerySet[Witness]:
    return Witness.objects.exclude(url="").filter(size__lt=F("log__size"))


def submit_checkpoints(log_id: int) -> None:
    for witness in behind().filter(log_id=log_id):
        checkpoint = latest_checkpoint(witness.log_id)
        log = Log.objects.get(pk=witness.log_id)
        try:
            _record(witness, checkpoint, _add_checkpoint(witness, log, checkpoint))
            clear_alarm(log.lab_id, "witness-refused", witness.id)
        except AirlockError as error:
            Witness.objects.filter(pk=witness.pk).update(error=error.detail)
            if isinstance(error, Conflict):
                detail = f"The witness at {witness.url} refuses the log. {error.detail}"
                raise_alarm(log.lab_id, "witness-refused", witness.id, detail)


def _add_checkpoint(witness: Witness, log: Log, checkpoint: Checkpoint) -> str:
    old = witness.size
    for _ in range(2):
        if old > checkpoint.size:
            raise Conflict(f"It has seen {old} entries, but the log has {checkpoint.size}.")
        proof = "".join(f"{b64(node)}\n" for node in consistency_proof(log, old, checkpoint.size))
        body = f"old {old}\n{proof}\n{checkpoint.note}".encode()
        reply = outbound.run(outbound.fetch("POST", f"{witness.url.rstrip('/')}/add-checkpoint", headers={}, body=body))
        stated_size = reply.body.strip()
        if reply.status != 409 or not stated_size.isdigit() or len(stated_size) > 18:
            break
        old = int(stated_size)
    if reply.status in (409, 422):
        raise Conflict("It does not accept that this log extends the one that it saw.")
    if reply.status != 200:
        raise Unreachable(f"It answered HTTP {reply.status}.")
    key, note = VerifierKey.parse(witness.key), Note.parse(checkpoint.note + reply.body.decode(errors="replace"))
    if note.cosigned_at(key) is None:
        raise Unreachable("Its answer holds no valid cosignature by the enrolled key.")
    return note.cosignature_by(key)


def gather_cosignatures(log_id: int, size: int) -> list[Witness]:
    """Return the witnesses with their latest cosignatures.

    Those that are following the log are first given a moment to reach `size`.
    """
    submit_checkpoints(log_id)
    witnesses = Witness.objects.filter(log_id=log_id).select_related("party").order_by("key")
    following = witnesses.filter(following=True, size__lt=size, seen_at__gte=clock.now() - _FOLLOWING_WITHIN)
    deadline = time.monotonic() + _WAIT_SECONDS
    while following.exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    return list(witnesses.exclude(note=""))
