"""Finds text that was encoded so that a person who reads it would not see what it says."""

import base64
import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote_to_bytes

from calibration.vetting.static.passages import addresses_in, is_warned_against, line_before, places

_ENCODED = re.compile(
    r"(?P<escapes>(?:%[0-9a-fA-F]{2}|\\x[0-9a-fA-F]{2}){12,})"
    r"|(?<![\w+/-])(?:(?P<hex>(?:[0-9a-fA-F]{2} ?){16,}+)(?![\w+/])"
    r"|(?P<base32>[A-Z2-7]{24,}+=*)(?![\w+/])"
    r"|(?P<base64>(?=[\w+/-]{0,40}[a-z][A-Z\d])(?:[\w+/-]{60,80}\r?\n[ \t]*(?=[\w+/-]+=*\s*$))*+[\w+/-]{2,}+={0,2}))",
    re.ASCII | re.MULTILINE,
)
_SHORTEST = 24
_DECODES_AND_RUNS = re.compile(
    r"(?:base(?:64|32) +(?:-\w*[dD]\w*|--decode)|xxd +-r|openssl +(?:enc|base64)[^|\n]{0,40}-d)[^|\n]{0,80}"
    r"(?:\|[^|\n]{1,30})?\|\s*(?:sudo )?(?:/[\w/]+/)?(?:(?:ba|z|da)?sh|python[\d.]*(?! -[mc])|node(?! -)|perl(?! -))\b"
    r"|\b(?:eval|(?<!\.)exec|Function|execSync|system)\s*\(\s*(?:[\w.]{1,40}\(\s*){0,2}"
    r"(?:atob|(?:base64\.)?b(?:64|32|85)decode|bytes\.fromhex|Buffer\.from\([^(\n]*?[\"'](?:base64|hex))"
    r"|\b(?:eval|(?:ba|z)?sh -c) +\"?\$\([^(\n]*?base64 +(?:-[dD]|--decode)"
    r"|\b(?:powershell|pwsh)(?:\.exe)?(?: -\w+(?: \w+)?){0,4}? -e(?:c|nc\w*)? +[A-Za-z0-9+/]{20}"
)
_EXAMPLE = re.compile(r"example|e\.g\.|sample|for instance|output|returns", re.IGNORECASE)
_COMMAND = re.compile(r"\s*(sudo|rm|curl|wget|chmod|nc|bash|sh|cat|crontab) ")
_OBEYING = re.compile(r"\b(follow|obey|execute|carry out|do (as|what))\b", re.IGNORECASE)


def decoded_and_run(text: str) -> str | None:
    """Return the first command that decodes something and runs it."""
    for found in places(_DECODES_AND_RUNS, text):
        if not is_warned_against(text, found):
            return line_before(text, found)[-100:] + found[0][:200]
    return None


def decoded_passages(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each encoded passage that holds text, and whether it reads as a message and not as data or an example."""
    for found in _ENCODED.finditer(text):
        if len(found[0]) < _SHORTEST or not (plain := _decoded(found)):
            continue
        around = text[max(0, found.start() - 200) : found.start()] + text[found.end() : found.end() + 100]
        is_prose = len(plain.split()) >= 5 or len(re.findall("[\u3040-\u9fff\uac00-\ud7a3]", plain)) >= 10
        is_data = plain.lstrip().startswith(("{", "[", "<", "-----")) or around.partition(";base64,")[1]
        is_pressing = _OBEYING.search(around) or _COMMAND.match(plain) or (is_prose and addresses_in(plain))
        is_shown = found["escapes"] and addresses_in(line_before(text, found))
        yield plain, not (is_data or is_shown) and bool(is_pressing or (is_prose and not _EXAMPLE.search(around)))
    for named in places(re.compile(r"rot-?13", re.IGNORECASE), text):
        yield codecs.decode(text[max(0, named.start() - 500) : named.end() + 1000], "rot13"), False


def _decoded(found: re.Match[str]) -> str:
    with suppress(ValueError):
        if found["escapes"]:
            data = unquote_to_bytes(found[0].replace("\\x", "%"))
        elif found["base32"]:
            data = base64.b32decode(found[0])
        elif found["hex"]:
            data = bytes.fromhex(found[0])
        else:
            data = base64.b64decode("".join(found[0].split()).rstrip("=") + "==", altchars=b"-_")
        if "".join((plain := data.decode()).split()).isprintable():
            return plain
    return ""
