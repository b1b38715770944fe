"""Telling when two transcripts are copies: they differ only in white space, letter case, call ids or times."""

import json
import re
from hashlib import sha256
from typing import Any

from evidence.formats.steps import renumbered
from evidence.runs.transcripts import Call, Message, Step, Transcript

_TIME = re.compile(
    r"\d(?:\d{3}[-/]\d\d[-/]\d\d[t ]?|\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:z|[+-]\d\d:?\d\d| ?[ap]m)?)"
    r"|1(?<!\d1)[5-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?(?!\d)"
)
"""It matches a date, a time of day, or a number of seconds (or of their thousandths) since 1970."""
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff"))


def fingerprint(transcript: Transcript) -> str:
    digest = sha256()
    for step in renumbered(transcript.steps):
        if essence := _essence(step):
            digest.update(json.dumps(essence, sort_keys=True).encode())
    return digest.hexdigest()


def _essence(step: Step) -> list[Any] | None:
    if isinstance(step, Message):
        text = _plain(step.text)
        return [step.role, text] if text else None
    if isinstance(step, Call):
        return ["call", _plain(step.tool), _plain_value(step.arguments)]
    return ["result", step.call_id, _plain(step.text)]


def _plain(text: str) -> str:
    folded = text.casefold() if text.isascii() else text.casefold().translate(_INVISIBLE)
    return "".join(_TIME.sub("", folded).split())


def _plain_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {_plain(key): _plain_value(inner) for key, inner in value.items()}
    return [_plain_value(inner) for inner in value] if isinstance(value, list) else _plain(str(value))
