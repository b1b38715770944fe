"""C2SP signed notes and their Ed25519 keys, with `tlog-cosignature` for witnesses."""

import base64
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from airlock_core.errors import BadInput
from airlock_core.parsing.encodings import decode

MAX_NOTE_BYTES = 64 << 10
_NOTE_KEY, _COSIGNING_KEY = b"\x01", b"\x04"
_DASH = "\u2014 "
_PRIVATE = "PRIVATE+KEY+"


def b64(raw: bytes) -> str:
    return base64.b64encode(raw).decode()


def from_b64(text: str) -> bytes:
    """Decode base64 in its one canonical spelling only, so that no character of a signed file can change unnoticed."""
    raw = base64.b64decode(text, validate=True)
    if b64(raw) != text:
        raise ValueError("not canonical base64")
    return raw


@dataclass(frozen=True, slots=True)
class VerifierKey:
    name: str
    public: bytes

    @classmethod
    def parse(cls, text: str) -> "VerifierKey":
        try:
            name, key_hash, encoded = text.strip().split("+", 2)
            raw = from_b64(encoded)
            key = cls(name, raw[1:])
            known = raw[:1] in (_NOTE_KEY, _COSIGNING_KEY) and len(raw) == 33 and _is_name(name)
            if known and key.id(raw[:1]).hex() == key_hash.lower():
                return key
        except ValueError:
            pass
        raise BadInput("That is not a verifier key, whose form is name+hash+base64.", code="bad-key")

    def id(self, kind: bytes = _NOTE_KEY) -> bytes:
        return sha256(self.name.encode() + b"\n" + kind + self.public).digest()[:4]

    def _spelled(self, kind: bytes) -> str:
        return f"{self.name}+{self.id(kind).hex()}+{b64(kind + self.public)}"

    def __str__(self) -> str:
        return self._spelled(_NOTE_KEY)

    @property
    def as_witness(self) -> str:
        return self._spelled(_COSIGNING_KEY)

    def verifies(self, signature: bytes, message: bytes) -> bool:
        try:
            Ed25519PublicKey.from_public_bytes(self.public).verify(signature, message)
        except (InvalidSignature, ValueError):
            return False
        return True


@dataclass(frozen=True, slots=True)
class SigningKey:
    name: str
    seed: bytes = field(repr=False)

    @classmethod
    def generate(cls, name: str) -> "SigningKey":
        if not _is_name(name):
            raise BadInput("A key's name has 1 to 200 characters, with no space and no plus sign.")
        return cls(name, os.urandom(32))

    @classmethod
    def read(cls, path: Path) -> "SigningKey":
        try:
            text = _small_text(path).strip()
            name, _, encoded = text.removeprefix(_PRIVATE).split("+", 2)
            key = cls(name, from_b64(encoded)[1:])
            if key.private_text == text:
                return key
        except ValueError:
            pass
        raise BadInput(f"{path} is not a signing key. Make one with `airlock keys new`.", code="bad-key")

    @property
    def private_text(self) -> str:
        return f"{_PRIVATE}{self.name}+{self.verifier.id().hex()}+{b64(_NOTE_KEY + self.seed)}"

    @property
    def verifier(self) -> VerifierKey:
        return VerifierKey(self.name, Ed25519PrivateKey.from_private_bytes(self.seed).public_key().public_bytes_raw())

    def sign(self, message: bytes) -> bytes:
        return Ed25519PrivateKey.from_private_bytes(self.seed).sign(message)

    def sign_note(self, text: str) -> str:
        return f"{text}\n{_DASH}{self.name} {b64(self.verifier.id() + self.sign(text.encode()))}\n"

    def cosignature(self, text: str, seconds: int) -> str:
        """Return the line to add to a checkpoint whose text is `text`."""
        signed = self.verifier.id(_COSIGNING_KEY) + seconds.to_bytes(8) + self.sign(_cosigned(text, seconds))
        return f"{_DASH}{self.name} {b64(signed)}\n"


@dataclass(frozen=True, slots=True)
class Note:
    text: str
    signatures: tuple[tuple[str, bytes], ...]

    @classmethod
    def parse(cls, note: str) -> "Note":
        text, gap, lines = note.rpartition("\n\n")
        try:
            if not gap or not lines.endswith("\n") or len(note.encode()) > MAX_NOTE_BYTES:
                raise ValueError
            return cls(text + "\n", tuple(map(_signature_line, lines[:-1].split("\n"))))
        except ValueError:
            raise BadInput("That is not a signed note.", code="bad-note") from None

    def _by(self, key: VerifierKey, kind: bytes) -> list[bytes]:
        return [raw[4:] for name, raw in self.signatures if name == key.name and raw[:4] == key.id(kind)]

    def signer_among(self, keys: Iterable[VerifierKey]) -> VerifierKey | None:
        message = self.text.encode()
        return next((key for key in keys if any(key.verifies(raw, message) for raw in self._by(key, _NOTE_KEY))), None)

    def cosigned_at(self, witness: VerifierKey) -> int | None:
        """Return when this witness cosigned the note, in seconds, or None if it did not."""
        for raw in self._by(witness, _COSIGNING_KEY):
            seconds = int.from_bytes(raw[:8])
            if seconds < 1 << 37 and witness.verifies(raw[8:], _cosigned(self.text, seconds)):
                return seconds
        return None

    def cosignature_by(self, witness: VerifierKey) -> str:
        prefix = witness.id(_COSIGNING_KEY)
        return "".join(f"{_DASH}{witness.name} {b64(prefix + raw)}\n" for raw in self._by(witness, _COSIGNING_KEY))


def read_verifier_keys(given: str) -> list[VerifierKey]:
    """Read verifier keys from a file of keys, one a line, or from a key's own text."""
    literal = given.count("+") >= 2 and not os.path.exists(given)
    try:
        keys = [VerifierKey.parse(line) for line in (given if literal else _small_text(Path(given))).split()]
    except BadInput as error:
        raise BadInput(error.detail if literal else f"{given}: {error.detail}", code=error.code) from None
    if not keys:
        raise BadInput(f"{given} holds no key.", code="bad-key")
    return keys


def _small_text(path: Path) -> str:
    with path.open("rb") as stream:
        return decode(stream.read(MAX_NOTE_BYTES))


def _is_name(name: str) -> bool:
    return 0 < len(name) <= 200 and name.isprintable() and " " not in name and "+" not in name


def _signature_line(line: str) -> tuple[str, bytes]:
    if not line.startswith(_DASH):
        raise ValueError
    name, encoded = line.removeprefix(_DASH).split(" ")
    return name, from_b64(encoded)


def _cosigned(text: str, seconds: int) -> bytes:
    return f"cosignature/v1\ntime {seconds}\n{text}".encode()
