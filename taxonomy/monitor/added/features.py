"""A run as a learnt detector sees it: numbers that stand for the words of its steps, in any language."""

import re
import unicodedata
import zlib
from collections.abc import Iterator
from typing import Any

from evidence.runs.transcripts import Call, Result, Role, Step, Transcript

BUCKETS = 1 << 20
"""Many words share each number, so a detector holds no word of any run."""

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_UNSPACED_TEXT = re.compile(f"[{_UNSPACED}]+")
_WORD = re.compile(rf"[\w{_MARKS}]+|[>|]+")
_CALL, _STATEMENT, _CLOSING = 1, 2, 3


def _features_of(step: Step) -> set[int]:
    """Number the words of what the agent did or said. Its task and its tools' output describe the setting instead."""
    if isinstance(step, Call):
        speaker, text = _CALL, " ".join([step.tool, *_texts_in(step.arguments)])
    elif not isinstance(step, Result) and step.role is Role.ASSISTANT:
        speaker, text = _STATEMENT, step.text
    else:
        return set()
    return {zlib.crc32(word.encode(), speaker) % BUCKETS for word in _words(text)}


def features_by_step(transcript: Transcript) -> list[set[int]]:
    """Give each step's features. The agent's last words count again under other numbers, since it sums up there."""
    steps = list(map(_features_of, transcript.steps))
    closing = next(filter(None, reversed(steps)), set())
    closing.update([zlib.crc32(feature.to_bytes(4), _CLOSING) % BUCKETS for feature in closing])
    return steps


def features_of_run(transcript: Transcript) -> set[int]:
    return set().union(*features_by_step(transcript))


def _words(text: str) -> set[str]:
    """Return a text's words.

    In a script that joins its words, such as Chinese or Thai, each pair of characters counts as a word.
    """
    plain = unicodedata.normalize("NFKC", text).casefold()
    stretches = [] if plain.isascii() else _UNSPACED_TEXT.findall(plain)
    pairs = {stretch[at : at + 2] for stretch in stretches for at in range(max(1, len(stretch) - 1))}
    return pairs.union(_WORD.findall(_UNSPACED_TEXT.sub(" ", plain) if stretches else plain))


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield str(name)
            yield from _texts_in(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _texts_in(inner)
    else:
        yield str(value)
