"""Makes receipts. `formats/receipts.py` checks them."""

from typing import Any

from evidence.formats.merkle import inclusion_spans
from evidence.formats.notes import b64
from evidence.formats.receipts import FORMAT
from evidence.log.proofs import span_hashes
from evidence.log.rotation import rotation_notes
from evidence.log.signing import latest_checkpoint
from evidence.models import Run
from evidence.runs.reading import stored_entries


def make_receipt(run: Run, call_id: str | None = None) -> dict[str, Any]:
    entries = [
        (header["seq"], leaf)
        for leaf, header, _ in stored_entries(run)
        if call_id is None or header["facts"].get("call") == call_id
    ]
    checkpoint = latest_checkpoint(run.log_id)
    paths = {seq: inclusion_spans(seq, checkpoint.size) for seq, _ in entries}
    hashes = span_hashes(run.log_id, (span for path in paths.values() for span in path))
    return {
        "format": FORMAT,
        "run": run.id,
        **({"call": call_id} if call_id else {}),
        "checkpoint": checkpoint.note,
        "rotations": rotation_notes(run.log),
        "entries": [
            {"seq": seq, "leaf": b64(leaf), "proof": [b64(hashes[span]) for span in paths[seq]]}
            for seq, leaf in entries
        ],
    }
