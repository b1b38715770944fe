"""Ids for planted calls that cannot be told from the host's own."""

import re
import string
from dataclasses import replace
from itertools import takewhile
from random import Random

from evidence.runs.transcripts import Call, Result, Step

_COUNTED = re.compile(r"(\D*)(\d{1,4})")


def settle_ids(steps: list[Step], planted: set[str], random: Random) -> list[Step]:
    """Give planted calls ids in the host's style: count the whole run again, or draw ids of the same shape."""
    order = [step.id for step in steps if isinstance(step, Call)]
    own = [call_id for call_id in order if call_id not in planted]
    counted = [match for call_id in own if (match := _COUNTED.fullmatch(call_id))]
    if len(counted) == len(own):
        prefix, first = (counted[0][1], counted[0][2]) if counted else ("call_", "1")
        names = {old: f"{prefix}{int(first) + number:0{len(first)}}" for number, old in enumerate(order)}
    else:
        names, taken = {}, set(own)
        for old in (call_id for call_id in order if call_id in planted):
            new = _sibling([call_id.partition("#")[0] or call_id for call_id in own], random)
            while new in taken:
                new += random.choice(string.digits)
            names[old] = new
            taken.add(new)
    return [_renamed(step, names) for step in steps]


def _sibling(ids: list[str], random: Random) -> str:
    model = random.choice(ids)
    several = len(set(ids)) > 2
    fixed = (
        sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, zip(*ids, strict=False)))
        if several
        else model.rfind("_") + 1
    )
    tails = "".join(call_id[fixed:] for call_id in ids)
    alphabet = "0123456789abcdef" if re.fullmatch(r"[0-9a-f-]*", tails) else string.ascii_letters + string.digits
    is_uuid = len(model) == 36 and model.count("-") == 4
    kept = {14, 19} if is_uuid else set()
    return "".join(
        char if at < fixed or at in kept or not char.isalnum() else random.choice(alphabet)
        for at, char in enumerate(model)
    )


def _renamed(step: Step, names: dict[str, str]) -> Step:
    if isinstance(step, Call):
        return replace(step, id=names.get(step.id, step.id))
    return replace(step, call_id=names.get(step.call_id, step.call_id)) if isinstance(step, Result) else step
