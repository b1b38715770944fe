"""Files kept in the database in encrypted chunks: uploads, inventory slices, reports and bundles."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from airlock_core.crypto.sealing import decrypt, encrypt, new_data_key, seal, unseal
from airlock_core.models import Blob, BlobChunk

CHUNK = 1 << 20


def store(stream: IO[bytes]) -> Blob:
    """Store a file in the database.

    Call it outside a transaction, so that a large file holds no lock, and `keep` it in the one that uses it.
    """
    key, digest = new_data_key(), hashlib.sha256()
    blob = Blob.objects.create(sealed_key=seal(key, "blob"))
    for position, chunk in enumerate(iter(lambda: stream.read(CHUNK), b"")):
        BlobChunk.objects.create(blob=blob, position=position, data=encrypt(AESGCM(key), chunk, b"%d" % position))
        digest.update(chunk)
        blob.size += len(chunk)
    blob.sha256 = digest.hexdigest()
    blob.save(update_fields=["size", "sha256"])
    return blob


def keep(*blobs: Blob) -> None:
    Blob.objects.filter(pk__in=[blob.pk for blob in blobs]).update(kept=True)


def chunks(blob: Blob) -> Iterator[bytes]:
    cipher = AESGCM(unseal(blob.sealed_key, "blob"))
    for position in range(-(-blob.size // CHUNK)):
        data = BlobChunk.objects.values_list("data", flat=True).get(blob=blob, position=position)
        yield decrypt(cipher, bytes(data), b"%d" % position)


def content(blob: Blob) -> bytes:
    return b"".join(chunks(blob))


@contextmanager
def as_file(parts: Iterable[bytes]) -> Iterator[Path]:
    """Yield a private temporary file for readers that need a path. It is gone when the block ends."""
    with tempfile.NamedTemporaryFile(prefix="airlock-") as stream:
        stream.writelines(parts)
        stream.flush()
        yield Path(stream.name)
