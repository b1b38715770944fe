"""Encryption at rest, with AES-256-GCM. `context` ties a ciphertext to its place, so it cannot be moved."""

import os

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from airlock_core.crypto.keyring import Purpose, keyring

_KEY_ID = 4
_NONCE = 12


def new_data_key() -> bytes:
    return os.urandom(32)


def encrypt(cipher: AESGCM, plain: bytes, context: bytes) -> bytes:
    nonce = os.urandom(_NONCE)
    return nonce + cipher.encrypt(nonce, plain, context)


def decrypt(cipher: AESGCM, sealed: bytes, context: bytes) -> bytes:
    return cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], context)


def seal(plain: bytes, context: str) -> bytes:
    """Encrypt under the service's current key."""
    key_id, key = keyring().current(Purpose.ENCRYPTION)
    return bytes.fromhex(key_id) + encrypt(AESGCM(key), plain, context.encode())


def unseal(sealed: bytes | memoryview, context: str) -> bytes:
    stored = bytes(sealed)
    key = keyring().find(Purpose.ENCRYPTION, stored[:_KEY_ID].hex())
    return decrypt(AESGCM(key), stored[_KEY_ID:], context.encode())
