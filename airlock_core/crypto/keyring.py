"""The service's secret keys. Rotation adds a key and keeps the old ones, so what they made stays readable."""

import base64
import fcntl
import hashlib
import json
import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from pathlib import Path

from airlock_core.errors import BadInput
from airlock_core.operations.home import home, in_production, write_whole

FORMAT_VERSION = 1


class Purpose(StrEnum):
    SIGNING = "signing"
    TOKEN = "token"
    ENCRYPTION = "encryption"


@dataclass(frozen=True)
class Keyring:
    instance: str
    """Names this installation in its logs' origins."""
    web_secret: str
    keys: Mapping[Purpose, Mapping[str, bytes]]
    """By key id, oldest first."""

    def current(self, purpose: Purpose) -> tuple[str, bytes]:
        return list(self.keys[purpose].items())[-1]

    def find(self, purpose: Purpose, key_id: str) -> bytes:
        if key_id not in self.keys[purpose]:
            raise BadInput(f"The {purpose} key {key_id} is not among this service's keys.", code="wrong-keys")
        return self.keys[purpose][key_id]

    def __repr__(self) -> str:
        return f"Keyring({self.instance})"


def keyring() -> Keyring:
    """Return the keys as they stand now, so that a rotation by another process is seen at once."""
    if inline := os.environ.get("AIRLOCK_KEYS"):
        return _parse(inline)
    path = keys_file()
    try:
        status = path.stat()
    except FileNotFoundError:
        _make_at_first_start(path)
        status = path.stat()
    return _read(path, status.st_ino, status.st_mtime_ns)


def keys_file() -> Path:
    return _keys_file(os.environ.get("AIRLOCK_KEYS_FILE"), os.environ.get("AIRLOCK_HOME"))


@lru_cache(maxsize=8)
def _keys_file(named: str | None, _home: str | None) -> Path:
    return Path(named) if named else home() / "keys.json"


def new_keys() -> bytes:
    document = {"v": FORMAT_VERSION, "instance": secrets.token_hex(8), "web_secret": secrets.token_urlsafe(48)}
    return json.dumps({**document, **{purpose: [_new_key()] for purpose in Purpose}}).encode()


def add_key(purpose: Purpose) -> None:
    if os.environ.get("AIRLOCK_KEYS"):
        raise BadInput("Keys from AIRLOCK_KEYS cannot be changed. Save them to a file and set AIRLOCK_KEYS_FILE.")
    path = keys_file()
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        document = json.loads(path.read_text())
        document[purpose].append(_new_key())
        write_whole(path, json.dumps(document).encode(), mode=0o600)


def _new_key() -> str:
    return base64.b64encode(secrets.token_bytes(32)).decode()


def _make_at_first_start(path: Path) -> None:
    if in_production() or os.environ.get("AIRLOCK_KEYS_FILE"):
        raise BadInput(
            f"No keys at {path}. Make them with `airlock keys init FILE`, then set AIRLOCK_KEYS_FILE or AIRLOCK_KEYS.",
            code="no-keys",
        )
    with suppress(FileExistsError):
        write_whole(path, new_keys(), mode=0o600, replace=False)


@lru_cache(maxsize=4)
def _read(path: Path, _inode: int, _modified: int) -> Keyring:
    return _parse(path.read_text())


@lru_cache(maxsize=4)
def _parse(text: str) -> Keyring:
    try:
        document = json.loads(text)
        raw = {purpose: [base64.b64decode(key, validate=True) for key in document[purpose]] for purpose in Purpose}
        if document["v"] != FORMAT_VERSION or not all(keys and {len(k) for k in keys} == {32} for keys in raw.values()):
            raise ValueError
        keys = {purpose: {hashlib.sha256(key).hexdigest()[:8]: key for key in raw[purpose]} for purpose in Purpose}
        return Keyring(document["instance"], document["web_secret"], keys)
    except (ValueError, KeyError, TypeError):
        raise BadInput("The service's keys are not in the form that `airlock keys init` writes.") from None
