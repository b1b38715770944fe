"""C2SP checkpoints, and the notes by which one signing key hands a log on to the next."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from airlock_core.errors import BadInput
from evidence.formats.merkle import HASH_SIZE
from evidence.formats.notes import Note, VerifierKey, b64, from_b64

_ROTATION = "airlock key rotation v1"


@dataclass(frozen=True, slots=True)
class TreeHead:
    origin: str
    size: int
    root: bytes

    @property
    def text(self) -> str:
        return f"{self.origin}\n{self.size}\n{b64(self.root)}\n"

    @classmethod
    def of(cls, note: Note) -> "TreeHead":
        try:
            origin, size, root = note.text.split("\n")[:3]
            if origin and re.fullmatch(r"0|[1-9][0-9]{0,17}", size) and len(from_b64(root)) == HASH_SIZE:
                return cls(origin, int(size), from_b64(root))
        except ValueError:
            pass
        raise BadInput("That note is not a checkpoint.", code="bad-note")


def open_checkpoint(text: str, keys: Iterable[VerifierKey]) -> TreeHead:
    """Return a checkpoint's tree head, or raise unless one of the keys, named after that log, signed it."""
    note = Note.parse(text)
    head = TreeHead.of(note)
    if not note.signer_among(key for key in keys if key.name == head.origin):
        raise BadInput(f"The checkpoint of {head.origin} is not signed by the given key.", code="wrong-key")
    return head


def rotation_text(successor: VerifierKey) -> str:
    return f"{_ROTATION}\n{successor}\n"


def successor_of(key: VerifierKey, rotation: str) -> VerifierKey | None:
    """Return the key to which `key` hands its log in this note, if `key` signed the note."""
    note = Note.parse(rotation)
    title, _, rest = note.text.partition("\n")
    if title != _ROTATION or not note.signer_among([key]):
        return None
    successor = VerifierKey.parse(rest)
    return successor if successor.name == key.name else None


def with_successors(trusted: Iterable[VerifierKey], rotations: Iterable[str]) -> list[VerifierKey]:
    """Return the trusted keys, and those that they handed on to. `rotations` are oldest first."""
    keys = list(trusted)
    for rotation in rotations:
        successors = [successor_of(key, rotation) for key in keys]
        keys += [successor for successor in successors if successor and successor not in keys]
    return keys
