"""Two texts as one, for `console/difference.html`."""

from difflib import SequenceMatcher

_MAX_PAIRS = 4_000_000
"""Matching takes quadratic time, so longer texts are shown one after the other."""


def line_difference(old: str, new: str) -> list[tuple[str, str]]:
    """Return every line of both texts, each after its sign: a space, `-` or `+`."""
    before, after = old.split("\n") if old else [], new.split("\n") if new else []
    if len(before) * len(after) > _MAX_PAIRS:
        return [*(("-", line) for line in before), *(("+", line) for line in after)]
    lines = []
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        lines += [(" " if change == "equal" else "-", line) for line in before[old_start:old_end]]
        if change != "equal":
            lines += [("+", line) for line in after[new_start:new_end]]
    return lines
