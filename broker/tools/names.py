"""Gives tools the names by which Airlock, and model APIs, can know them."""

import re
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256

TOOL_NAME = r"[A-Za-z0-9_][A-Za-z0-9_./-]{0,127}"
_LONGEST = 128
_LONGEST_PORTABLE = 64


def local_names(given: Iterable[str]) -> dict[str, str]:
    """Return Airlock's name for each of a server's own. It is the same, unless that is not a `TOOL_NAME`."""
    plain = {name: name if re.fullmatch(TOOL_NAME, name) else _words_of(name) for name in given}
    uses = Counter(plain.values())
    return {
        name: words
        if 0 < len(words) <= _LONGEST and (name == words or uses[words] == 1)
        else f"{words[: _LONGEST - 9]}_{_digest(name)}"
        for name, words in plain.items()
    }


def portable_name(dotted: str) -> str:
    """Spell `server.tool` as `server__tool`, since model APIs take at most 64 letters, digits, `_` and `-`.

    Where that would not fit, or could be another tool's name too, it holds a digest. The tool's own name stays at the
    end, where a transcript's calls are matched to brokered ones.
    """
    server, _, tool = dotted.partition(".")
    joined = f"{server}__{tool}"
    is_clear = joined.find("__") == len(server) and re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", joined)
    if is_clear and len(joined) <= _LONGEST_PORTABLE:
        return joined
    start = f"t{_digest(dotted)}_"
    return start + _words_of(dotted)[len(start) - _LONGEST_PORTABLE :].lstrip("_")


def _words_of(name: str) -> str:
    return "_".join(re.findall(r"[A-Za-z0-9]+", name))


def _digest(name: str) -> str:
    return sha256(name.encode(errors="backslashreplace")).hexdigest()[:8]
