"""Witnesses' word on a report's log: each one's latest cosigned checkpoint, tied to the report's own."""

from collections.abc import Mapping
from typing import Any

from airlock_core.clock import rfc3339
from airlock_core.errors import BadInput
from evidence.formats.checkpoints import TreeHead
from evidence.formats.merkle import proves_consistency
from evidence.formats.notes import Note, VerifierKey, from_b64


def describe_witness(cosigned: Mapping[str, Any], head: TreeHead) -> dict[str, Any]:
    """Describe a witness's cosignature for the report.

    `cosigned` has the witness's `key`, its `note`, and the `proof` that the shorter tree begins the longer.
    """
    key, note = VerifierKey.parse(cosigned["key"]), Note.parse(cosigned["note"])
    seen, seconds = TreeHead.of(note), note.cosigned_at(key)
    if seconds is None:
        raise BadInput(f"the cosignature of {key.name} does not hold")
    older, newer = sorted((seen, head), key=lambda tree: tree.size)
    proof = [from_b64(node) for node in cosigned["proof"]]
    if seen.origin != head.origin or not proves_consistency(older.size, older.root, newer.size, newer.root, proof):
        raise BadInput(f"the witness {key.name} cosigned another log than this one")
    return {"key": key.as_witness, "entries": min(seen.size, head.size), "cosigned_at": rfc3339(seconds * 1000)}
