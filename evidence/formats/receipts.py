"""Checking a receipt: a small file that proves that a run's or a call's entries are in a log."""

from collections.abc import Iterable
from typing import Any

import orjson

from airlock_core.errors import BadInput
from evidence.formats.checkpoints import open_checkpoint, with_successors
from evidence.formats.merkle import leaf_hash, proves_inclusion
from evidence.formats.notes import VerifierKey, from_b64

FORMAT = "airlock-receipt/1"


def receipt_problems(receipt: Any, trusted: Iterable[VerifierKey]) -> list[str]:
    try:
        if receipt["format"] != FORMAT or not receipt["entries"]:
            return [f"it is not a receipt of the format {FORMAT}, with entries"]
        head = open_checkpoint(receipt["checkpoint"], with_successors(trusted, receipt["rotations"]))
        problems = []
        for entry in receipt["entries"]:
            leaf, proof = from_b64(entry["leaf"]), [from_b64(node) for node in entry["proof"]]
            if not proves_inclusion(leaf_hash(leaf), entry["seq"], head.size, proof, head.root):
                problems.append(f"entry {entry['seq']} is not in the log that the checkpoint signs")
                continue
            header = orjson.loads(leaf)
            call = header["facts"].get("call")
            if header.get("run") != receipt["run"] or receipt.get("call", call) != call:
                problems.append(f"entry {entry['seq']} belongs to another run or call")
        return problems
    except BadInput as error:
        return [error.detail]
    except (KeyError, TypeError, ValueError, AttributeError):
        return ["the receipt is malformed"]
