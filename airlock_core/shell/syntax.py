"""Parses a shell script with tree-sitter, within limits that keep the time linear."""

import re
import threading
from bisect import bisect_right
from collections import defaultdict

import tree_sitter
import tree_sitter_bash

MAX_SCRIPT_BYTES = 128 << 10
MAX_PIPES = 1000
HERE_DOCUMENT = "/dev/here-document/"

_LANGUAGE = tree_sitter.Language(tree_sitter_bash.language())
_HERE_OPERATOR = re.compile(r"""(?<!<)<<-? ?(?:'([^'\n]{1,80})'|"([^"\n]{1,80})"|\\([\w.-]{1,80})|([\w.-]{1,80}))""")
_TO_ASCII = bytes(range(128)) + b"x" * 128
_CHUNK, _REREADS = 512, 16


class _Parsers(threading.local):
    def __init__(self) -> None:
        self.bash = tree_sitter.Parser(_LANGUAGE)


_parsers = _Parsers()


def parse(source: bytes) -> tree_sitter.Node | None:
    """Return the script's tree, or None if it is too large or would make the parser read it over and over."""
    if len(source) > MAX_SCRIPT_BYTES or source.count(b"|") > MAX_PIPES:
        return None
    plain = source.translate(_TO_ASCII)  # no other byte is syntax, and the grammar's C code mishandles some
    reads_left = 64 + _REREADS * len(plain) // _CHUNK

    def read(offset: int, _point: object) -> bytes:
        nonlocal reads_left
        reads_left -= 1
        return plain[offset : offset + _CHUNK] if reads_left >= 0 else b""

    root = _parsers.bash.parse(read).root_node
    return root if reads_left >= 0 else None


def lift_here_documents(script: str, documents: list[tuple[str, bool]]) -> str:
    """Move each here-document to the list, with whether it is quoted, and leave a redirection from it in its place.

    The grammar misreads several common forms, such as `<<EOF 2>&1 | tail`, and a long document is slow to parse.
    """
    if "<<" not in script:
        return script
    lines = script.split("\n")
    numbers_of: defaultdict[str, list[int]] = defaultdict(list)
    for number, line in enumerate(lines):
        numbers_of[line.strip()].append(number)
    kept, following = [], 0

    def lift(operator: re.Match[str]) -> str:
        nonlocal following
        ends = numbers_of.get(next(filter(None, operator.groups())), [])
        if (place := bisect_right(ends, following - 1)) == len(ends):
            return operator[0]
        documents.append(("\n".join([*lines[following : ends[place]], ""]), not operator[4]))
        following = ends[place] + 1
        return f"< {HERE_DOCUMENT}{len(documents) - 1} "

    while following < len(lines):
        following += 1
        line = lines[following - 1]
        kept.append(_HERE_OPERATOR.sub(lift, line) if "<<" in line else line)
    return "\n".join(kept)
