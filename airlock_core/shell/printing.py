"""What a program prints, where its arguments and input settle that. So an encoded command can be read."""

import base64
import codecs
import re
from collections.abc import Callable, Sequence

from airlock_core.shell.effects import is_known, unknown
from airlock_core.shell.options import split_arguments

_ESCAPE = re.compile(r"\\(?:x[0-9a-fA-F]{1,2}|0?[0-7]{1,3}|[nt\\'\"])")
_NAMES_FILES = re.compile(r"\*|\w\.\w{2,4}$")
_FORMAT = re.compile(r"%[-0-9.]{0,8}[sbdfq]")
_DECODERS: dict[str, Callable[[str], bytes]] = {
    "base64": lambda text: base64.b64decode(text + "=="),
    "base32": lambda text: base64.b32decode("".join(text.split())),
    "xxd": bytes.fromhex,
}


def printed_by(program: str, words: Sequence[str], given: str | None) -> str | None:
    """Return the program's output for this input, or None if it is not known. A search gives what it sought."""
    if program == "echo":
        start = next((at for at, word in enumerate(words) if not re.fullmatch("-[neE]+", word)), len(words))
        flags, text = "".join(words[:start]), " ".join(words[start:])
        return (unescaped(text) if "e" in flags else text) + ("" if "n" in flags else "\n")
    if program == "printf" and words:
        values = iter(words[1:])
        return _FORMAT.sub(lambda _: next(values, ""), unescaped(words[0])) + " ".join(values)
    if program in (":", "true"):
        return ""
    if program == "mktemp":
        return f"/tmp/{unknown('XXXXXX')}"
    if program == "find":
        names = [words[at + 1] for at, word in enumerate(words[:-1]) if word in ("-name", "-iname")]
        return f"{words[0] if words and words[0][:1] != '-' else '.'}/{names[0] if names else '*'}"
    arguments = split_arguments(words, "n")
    if program in ("pgrep", "pidof") and arguments.operands:
        return arguments.operands[-1]
    if program == "ls" and arguments.operands and all(map(_NAMES_FILES.search, arguments.operands)):
        return "\n".join(arguments.operands)
    if program == "grep" and arguments.has("l", "L") and len(arguments.operands) == 2:
        return arguments.operands[1]
    if given is None or not is_known(given):
        return given if program in ("cat", "tee") else None
    if program in _DECODERS and arguments.has("d", "D", "decode", "r"):
        try:
            return _DECODERS[program](given).decode(errors="replace")
        except ValueError:
            return None
    if program == "rev":
        return "\n".join(line[::-1] for line in given.split("\n"))
    if program == "tr" and "n-za-m" in " ".join(words).lower():
        return codecs.encode(given, "rot13")
    return (
        given if program == "tee" or (program in ("cat", "head", "tail", "sort") and not arguments.operands) else None
    )


def unescaped(text: str) -> str:
    """Undo the backslash escapes that `printf` and `$'...'` read."""
    return _ESCAPE.sub(_character, text)


def _character(escape: re.Match[str]) -> str:
    code = escape[0][1:]
    if code[0] == "x":
        return chr(int(code[1:], 16))
    return chr(int(code, 8)) if code.isdigit() else {"n": "\n", "t": "\t"}.get(code, code)
