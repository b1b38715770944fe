"""Rotating the service's keys. Each step can be run again, so a rotation that was cut off is finished by the next."""

from django.apps import apps
from django.db import transaction

from airlock_core.crypto.keyring import Purpose, add_key, keyring
from airlock_core.crypto.sealing import seal, unseal
from airlock_core.models import Installation
from evidence.formats.checkpoints import rotation_text
from evidence.formats.headers import Kind
from evidence.log.appending import append, appending
from evidence.log.payloads import KEY_CONTEXT
from evidence.log.reading import consortium_log, headers_of_kind, signing_key
from evidence.models import Log

SEALED_COLUMNS = [
    ("airlock_core.Blob", "sealed_key", "blob"),
    ("airlock_core.Webhook", "sealed_secret", "webhook"),
    ("airlock_core.RememberedAnswer", "sealed_body", "answer"),
    ("evidence.Log", "sealed_key", KEY_CONTEXT),
    ("evidence.Run", "sealed_key", KEY_CONTEXT),
    ("evidence.WaitingSpans", "sealed_spans", "spans"),
]
"""All this is encrypted under the service's key. `airlock_core/wiring.py` adds that of the packages above."""


def rotate(purpose: Purpose) -> str:
    """Rotate the key for this purpose, and return the new key's id."""
    add_key(purpose)
    key_id = keyring().current(purpose)[0]
    with transaction.atomic():
        installation = Installation.objects.select_for_update().filter(pk=1).first()
        if installation:
            installation.key_ids[purpose] = key_id
            installation.save()
    if purpose is Purpose.SIGNING:
        for log_id in Log.objects.values_list("pk", flat=True):
            _hand_on(log_id, key_id)
        return key_id
    log = consortium_log()
    statement = signing_key(log).sign_note(f"airlock {purpose} key rotation v1\n{key_id}\n")
    append(log.pk, Kind.KEY_ROTATED, {"purpose": purpose, "key_id": key_id, "note": statement})
    if purpose is Purpose.ENCRYPTION:
        for model, column, context in SEALED_COLUMNS:
            _reseal(model, column, context)
    return key_id


def _hand_on(log_id: int, key_id: str) -> None:
    with appending(log_id) as appender:
        log = Log.objects.get(pk=log_id)
        outgoing = signing_key(log)
        log.signing_key_id = key_id
        log.save(update_fields=["signing_key_id"])
        successor = signing_key(log).verifier
        note = outgoing.sign_note(rotation_text(successor))
        appender.append(Kind.KEY_ROTATED, {"purpose": Purpose.SIGNING, "key": str(successor), "note": note})


def _reseal(model: str, column: str, context: str) -> None:
    rows = apps.get_model(model).objects.filter(**{f"{column}__isnull": False}).order_by("pk")
    page = list(rows.values_list("pk", column)[:500])
    while page:
        with transaction.atomic():
            for pk, sealed in page:
                # Only if it is unchanged: a run erased meanwhile must not get its key back.
                rows.filter(pk=pk, **{column: sealed}).update(**{column: seal(unseal(sealed, context), context)})
        page = list(rows.filter(pk__gt=page[-1][0]).values_list("pk", column)[:500])


def rotation_notes(log: Log) -> list[str]:
    """Return the notes of the log's signing key rotations, oldest first."""
    rotations = (header["facts"] for header in headers_of_kind(log.pk, Kind.KEY_ROTATED))
    return [facts["note"] for facts in rotations if facts["purpose"] == Purpose.SIGNING]


def verifier_keys(log: Log) -> list[str]:
    """Return every key that the log has had, the current one first."""
    headers = headers_of_kind(log.pk, Kind.LOG_OPENED, Kind.KEY_ROTATED)
    return [header["facts"]["key"] for header in reversed(headers) if "key" in header["facts"]]
