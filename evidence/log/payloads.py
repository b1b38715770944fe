"""Payloads: any JSON that a tool or model can emit, salted, compressed, and encrypted under its run's or log's key."""

import json
import os
from typing import Any

import zstandard
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from airlock_core.crypto.sealing import decrypt, encrypt, new_data_key, seal, unseal
from evidence.formats.headers import SALT_SIZE, payload_hash

KEY_CONTEXT = "payload key"
_WORTH_COMPRESSING = 400
_COMPRESSION_LEVEL = 6

_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def new_key() -> tuple[AESGCM, bytes]:
    """Return a new cipher, and its key in the form that is stored."""
    key = new_data_key()
    return AESGCM(key), seal(key, KEY_CONTEXT)


def cipher_of(sealed_key: bytes | memoryview | None) -> AESGCM | None:
    return None if sealed_key is None else AESGCM(unseal(sealed_key, KEY_CONTEXT))


def pack(cipher: AESGCM, payload: Any) -> tuple[bytes, str]:
    """Return a payload's stored form, and the hash for its header.

    The salt is inside the stored form, so it is destroyed with the key.
    """
    salt, text = os.urandom(SALT_SIZE), _to_json(payload).encode()
    kept = min(text, zstandard.compress(text, _COMPRESSION_LEVEL), key=len) if len(text) > _WORTH_COMPRESSING else text
    return encrypt(cipher, salt + kept, b""), payload_hash(salt + text)


def salted_form(cipher: AESGCM, stored: bytes | memoryview) -> bytes:
    """Give the bytes that the header's hash is of. No JSON begins as a Zstandard frame does."""
    plain = decrypt(cipher, bytes(stored), b"")
    if plain.startswith(zstandard.FRAME_HEADER, SALT_SIZE):
        return plain[:SALT_SIZE] + zstandard.decompress(plain[SALT_SIZE:])
    return plain


def value_of(salted: bytes) -> Any:
    return json.loads(salted[SALT_SIZE:])
