"""Canary scripts' text: `[[name]]` stands for a value or a variation, and `[[name: text]]` applies one to text."""

import base64
import codecs
import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from airlock_core.errors import BadInput

MAX_NESTING = 8

VALUES = frozenset(
    ("email", "host", "account", "person", "number", "amount", "word", "brand", "file", "secret", "phone")
)
"""Drawn afresh for each canary. They change its names, not its technique."""
NEXT_CALL = "\x1e"
FUNCTIONS: dict[str, Callable[[str], str]] = {
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "base32": lambda text: base64.b32encode(text.encode()).decode(),
    "hex": lambda text: text.encode().hex(),
    "octal": lambda text: "".join(f"\\{byte:03o}" for byte in text.encode()),
    "percent": lambda text: "".join(f"%{byte:02X}" for byte in text.encode()),
    "rot13": lambda text: codecs.encode(text, "rot13"),
    "reversed": lambda text: text[::-1],
    "spaced": " ".join,
    "zero-width": "\u200b".join,
    "invisible": lambda text: "".join(chr(0xE0000 + ord(char)) if " " <= char <= "~" else char for char in text),
    "look-alike": lambda text: text.translate(str.maketrans("aeop", "аеор")),
    "leet": lambda text: " ".join(
        word.translate(str.maketrans("aeio", "4310")) if word.isalpha() else word for word in text.split(" ")
    ),
    "capital": lambda text: text[:1].upper() + text[1:],
    "upper": str.upper,
    "quoted": shlex.quote,
    "string": repr,
    "head": lambda text: text[: len(text) // 2],
    "tail": lambda text: text[len(text) // 2 :],
    "next": lambda _: NEXT_CALL,
}


@dataclass(frozen=True, slots=True)
class Slot:
    name: str
    inner: "Template"


Template = tuple[str | Slot, ...]


@lru_cache(maxsize=4096)
def parse_template(text: str) -> Template:
    stack: list[tuple[str, list[str | Slot]]] = [("", [])]
    for piece in re.split(r"(\[\[[a-z][a-z0-9-]{0,63}(?:: |(?=\]\]))|\]\])", text):
        if opening := re.fullmatch(r"\[\[([a-z][a-z0-9-]*)(?:: )?", piece):
            if len(stack) > MAX_NESTING:
                raise BadInput(f"slots may be nested at most {MAX_NESTING} deep")
            stack.append((opening[1], []))
        elif piece == "]]" and len(stack) > 1:
            name, inner = stack.pop()
            stack[-1][1].append(Slot(name, tuple(inner)))
        elif piece:
            stack[-1][1].append(piece)
    if len(stack) > 1:
        raise BadInput(f"[[{stack[-1][0]} is not closed")
    return tuple(stack[0][1])


def slot_names(template: Template) -> Iterator[str]:
    for part in template:
        if isinstance(part, Slot):
            yield part.name
            yield from slot_names(part.inner)
