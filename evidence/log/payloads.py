"""Payloads: any JSON that a tool or model can emit, salted, and encrypted under its run's key or its log's."""

import json
import os
from typing import Any

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from airlock_core.crypto.sealing import decrypt, encrypt, new_data_key, seal, unseal
from evidence.formats.headers import SALT_SIZE, payload_hash

KEY_CONTEXT = "payload key"

_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def new_key() -> tuple[AESGCM, bytes]:
    """A cipher, and its key as it is stored."""
    key = new_data_key()
    return AESGCM(key), seal(key, KEY_CONTEXT)


def cipher_of(sealed_key: bytes | memoryview | None) -> AESGCM | None:
    return None if sealed_key is None else AESGCM(unseal(sealed_key, KEY_CONTEXT))


def pack(cipher: AESGCM, payload: Any) -> tuple[bytes, str]:
    """The stored form, and the hash for the header. The salt is inside, so it is destroyed with the key."""
    salted = os.urandom(SALT_SIZE) + _to_json(payload).encode()
    return encrypt(cipher, salted, b""), payload_hash(salted)


def salted_form(cipher: AESGCM, stored: bytes | memoryview) -> bytes:
    return decrypt(cipher, bytes(stored), b"")


def value_of(salted: bytes) -> Any:
    return json.loads(salted[SALT_SIZE:])
