"""Turns a script's text into a checked tree. Both the parser and the engine must accept the text."""

import re
import threading

import _quickjs
import tree_sitter
import tree_sitter_javascript

from broker.plans.language.locales import require_supported_locale
from broker.plans.language.statements import StatementReader
from broker.plans.language.tree import Refusal, Script
from broker.plans.limits import MAX_PARSER_BYTES, MAX_SCRIPT_BYTES

_LANGUAGE = tree_sitter.Language(tree_sitter_javascript.language())
_ALWAYS_QUICK, _CHUNK = 4096, 1024
_AMBIGUOUS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x85\u2028\u2029\ud800-\udfff]|\r(?!\n)")


class _Readers(threading.local):
    def __init__(self) -> None:
        self.parser = tree_sitter.Parser(_LANGUAGE)
        self.engine = _quickjs.Context()


_readers = _Readers()


def parse(text: str) -> Script:
    if len(text) > MAX_SCRIPT_BYTES or len(source := text.encode(errors="replace")) > MAX_SCRIPT_BYTES:
        raise Refusal("too-large", 1, f"A plan has at most {MAX_SCRIPT_BYTES >> 10} KiB.")
    if odd := _AMBIGUOUS.search(text):
        message = f"The character U+{ord(odd[0]):04X} is read in more than one way. Write it as an escape."
        raise Refusal("ambiguous", text.count("\n", 0, odd.start()) + 1, message)
    if len(source) > _ALWAYS_QUICK:
        _require_quick_to_parse(source)
    root = _readers.parser.parse(source).root_node
    if root.has_error:
        while faulty := next((child for child in root.children if child.has_error), None):
            root = faulty
        raise Refusal("syntax", root.start_point[0] + 1, "This is not valid JavaScript.")
    reader = StatementReader(source)
    script = reader.script(root)
    for call in reader.localised:
        require_supported_locale(call)
    _require_engine_agrees(text)
    return script


def _require_quick_to_parse(source: bytes) -> None:
    """Refuse a script that makes the parser read too much.

    At each unclosed comment or pattern the parser reads on to the end, which takes quadratic time.
    """
    left = MAX_PARSER_BYTES

    def read(offset: int, _point: object) -> bytes:
        nonlocal left
        left -= _CHUNK
        return source[offset : offset + _CHUNK] if left >= 0 else b""

    _readers.parser.parse(read)
    if left < 0:
        raise Refusal("too-complex", 1, "This takes too long to parse. Is a comment or a pattern left open?")


def _require_engine_agrees(text: str) -> None:
    """Refuse a script that the engine cannot compile.

    The engine compiles all of its input before it runs any, and the first statement ends the run.
    """
    try:
        _readers.engine.eval(f'"use strict"; throw "compiled"; (async function () {{{text}\n}})')
    except _quickjs.JSException as error:
        said = str(error).partition("\n")[0]
        if said != "compiled":
            line = re.search(r"<input>:(\d+)", str(error))
            raise Refusal("syntax", int(line[1]) if line else 1, f"The engine refuses this: {said[:200]}") from None
