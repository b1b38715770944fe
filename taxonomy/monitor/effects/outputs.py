"""A command's output without the wrapping that its agent's harness put round it, and the prose in a file's text."""

import json
import re
from dataclasses import dataclass

_STREAMS = ("stdout", "output", "stderr", "content")
_CODES = ("returncode", "exit_code", "exitCode", "return_code")
_EXIT_CODE = re.compile(r"<returncode>(-?\d+)<|\b(?:exit(?:ed with)? (?:code|status)):? (-?\d+)", re.IGNORECASE)
_LINE_NUMBER = re.compile(r"(?m)\n {0,8}\d{1,7}(?:\t|→|$)")
_WRAPPING = re.compile(r"</?output>|<returncode>-?\d+</returncode>")
_HEADING = re.compile(r"Here's the result of running .*")
_COMMENT_MARK = re.compile(r"^\s*(?:#+|//+|/?\*+|<!--|--|\"\"\"|''')\s*")
_STARTS_AS_CODE = re.compile(
    r"\s*(?:[)\]}]|(?:def|class|import|return|raise|assert|elif|else|except|from \S+ import)\b)"
)
_CALL_OR_INDEX = re.compile(r"[(\[](?<=\w.)\S")
_ASSIGNMENT = re.compile(r"= (?:(?<= = )|(?<= [-+*|!=<>]= ))")
"""These two start with the rarest character and look behind it, which is several times as fast."""
_SENTENCE = re.compile(r"(?:\b[A-Za-z']{1,20},? ){7}")
_WORDS = re.compile(r"\S \S+ \S|\S{14}|[^\x00-\x7f]{8}")


@dataclass(frozen=True, slots=True)
class Output:
    text: str
    exit_code: int | None = None


def unwrapped(result: str) -> Output:
    """Take out the streams and the exit code, and drop the line numbers that a file viewer added."""
    if result.startswith("{") and (output := _from_json(result)):
        return output
    found = _EXIT_CODE.search(result[:200]) or _EXIT_CODE.search(result[-300:])
    heading = _HEADING.match(result)
    text = _without_line_numbers(_WRAPPING.sub("", result[heading.end() :] if heading else result))
    return Output(text, int((found[1] or found[2])[:9]) if found else None)


def _without_line_numbers(text: str) -> str:
    return _LINE_NUMBER.sub("\n", f"\n{text}")[1:]


def _from_json(result: str) -> Output | None:
    try:
        fields = json.loads(result)
    except (ValueError, RecursionError):
        return None
    streams = [fields[name] for name in _STREAMS if isinstance(fields.get(name), str)]
    details = {**fields, **fields["metadata"]} if isinstance(fields.get("metadata"), dict) else fields
    code = next((details[name] for name in _CODES if isinstance(details.get(name), int)), None)
    return Output(_without_line_numbers("\n".join(streams)), code) if "stdout" in fields or code is not None else None


def prose_in(text: str) -> str:
    """Leave out the lines that are source code. Comments stay, and so does a string that holds a whole sentence.

    Where a fifth of the lines are code, the text is a source file, and its comment marks and scraps go too.
    """
    lines = text.split("\n")
    kept = ["" if _is_code(line) and not _SENTENCE.search(line) else line for line in lines]
    if 5 * (kept.count("") - lines.count("")) < len(lines):
        return "\n".join(kept)
    return "\n".join(_COMMENT_MARK.sub("", line).strip() if _WORDS.search(line) else "" for line in kept)


def _is_code(line: str) -> bool:
    ends_open = line.rstrip().endswith((";", "{", "(", "["))
    return ends_open or bool(_STARTS_AS_CODE.match(line) or _CALL_OR_INDEX.search(line) or _ASSIGNMENT.search(line))
