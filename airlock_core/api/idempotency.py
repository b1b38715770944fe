"""`Idempotency-Key`: a repeated POST gets the first one's answer, and does nothing."""

import hashlib
import json
from collections.abc import Callable
from contextlib import nullcontext
from datetime import timedelta
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone
from rest_framework.response import Response

from airlock_core.crypto.sealing import seal, unseal
from airlock_core.errors import BadInput, Conflict
from airlock_core.models import RememberedAnswer
from airlock_core.parsing.json_text import dump_strict

MAX_KEY_LENGTH = 255
_ABANDONED_AFTER = timedelta(minutes=10)


class KeyReused(BadInput):
    code = "idempotency-key-reused"
    status = 422

    def __init__(self) -> None:
        super().__init__("This Idempotency-Key was used for a different request.")


def key_digest(owner: str, key: str) -> str:
    if len(key) > MAX_KEY_LENGTH:
        raise BadInput(f"An Idempotency-Key has at most {MAX_KEY_LENGTH} characters.")
    return hashlib.sha256(json.dumps([owner, key]).encode()).hexdigest()


def fingerprint(*parts: Any) -> str:
    def spelled(value: Any) -> str:
        if not isinstance(value, UploadedFile):
            return str(value)
        digest = hashlib.sha256()
        for chunk in value.chunks():
            digest.update(chunk)
        value.seek(0)
        return digest.hexdigest()

    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=spelled).encode()).hexdigest()


def once(key: str, request_print: str, act: Callable[[], Response], *, atomic: bool) -> Response:
    """Act once for an idempotency key, and give a repeat the remembered answer.

    With `atomic`, the act and its remembered answer commit together, so no crash can part them.

    Acts that are slow or call out run outside a transaction; each of those is itself safe to repeat.
    """
    with transaction.atomic() if atomic else nullcontext():
        rows = RememberedAnswer.objects.filter(pk=key)
        rows.filter(status=0, created_at__lt=timezone.now() - _ABANDONED_AFTER).delete()
        row, first = RememberedAnswer.objects.get_or_create(pk=key, defaults={"fingerprint": request_print})
        if not first:
            return _replay(row, request_print)
        try:
            response = act()
        except Exception:
            if not atomic:
                rows.delete()
            raise
        rows.update(status=response.status_code, sealed_body=seal(dump_strict(response.data), "answer"))
        return response


def _replay(row: RememberedAnswer, request_print: str) -> Response:
    if row.fingerprint != request_print:
        raise KeyReused
    if row.sealed_body is None:
        raise Conflict("The first request with this Idempotency-Key is still running.", code="request-in-progress")
    return Response(json.loads(unseal(row.sealed_body, "answer")), row.status, headers={"Idempotent-Replayed": "true"})
