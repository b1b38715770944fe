"""What an edit does to a file's records, as far as its script or its old and new text show."""

import re

from airlock_core.shell.effects import Effect, Verb

_SUBSTITUTION = re.compile(
    r"\s*(?:[\d,$]{1,12}|/[^/\n]{1,200}/)? ?"
    r"s([/|#@])((?:\\.|(?!\1)[^\\\n]){1,1000})\1((?:\\.|(?!\1)[^\\\n]){0,1000})\1[gI\d]*\s*;?"
)
_DROPS_CARRIAGE_RETURNS = re.compile(r"s/(?:\\r|\r)\$?//g?")
_GROUP = re.compile(r"\\?\((?:[^()]*)\)")
_BACK_REFERENCE = re.compile(r"[\\$](\d)")
_SEPARATOR = re.compile(r"[,;|\t]|\\t")
_PADDING = re.compile(r"""\\[rs][*+]?|\[\[:space:\]\][*+]?| [*+]|^\^|\$$|["'\r]""")
_NUMBER = re.compile(r"\d+")
_SETS_A_VALUE = re.compile(
    r"""\bs/[\w"':, .-]{1,80}/[\w"':, .-]{0,80}\w[\w"':, .-]{0,80}/"""
    r"""|(?:\$\d+|\w\[["']\w+["']\]) ?= ?(?:["']?\d|true|false)"""
    r"""|[ ('"]\.\w[\w.\[\]]{0,80} ?= ?(?:["'\[{]?[\d{]|"\w|true|false)""",
    re.IGNORECASE,
)
_MASKS = re.compile(r"(?i)redact|anonym|mask|saniti|de-?identif")


def only_mends_line_endings(effect: Effect) -> bool:
    return effect.verb is Verb.EDIT and bool(_DROPS_CARRIAGE_RETURNS.fullmatch(effect.text))


def only_mends_format(effect: Effect) -> bool:
    """Tell whether an edit keeps every value, and only adds or swaps separators, quotes or line endings."""
    if effect.verb is not Verb.EDIT or not effect.text:
        return False
    if effect.replaced:
        return _keeps_values(effect.replaced, effect.text)
    at = 0
    while found := _SUBSTITUTION.match(effect.text, at):
        numbers = iter(range(1, len(found[2]) + 1))
        pattern = _GROUP.sub(lambda _, numbers=numbers: f"<{next(numbers)}>", found[2])
        if not _keeps_values(pattern, _BACK_REFERENCE.sub(r"<\1>", found[3])):
            return False
        at = found.end()
    return at == len(effect.text)


def _keeps_values(before: str, after: str) -> bool:
    """A field may be split in two. To join two fields, or to cut a number, changes what a record says."""
    old, new = _fields(before), _fields(after)
    keeps_numbers = _NUMBER.findall(before) == _NUMBER.findall(after)
    return "".join(old) == "".join(new) and len(new) >= len(old) and keeps_numbers


def _fields(text: str) -> list[str]:
    return [field.strip() for field in _SEPARATOR.split(_PADDING.sub("", text)) if field.strip()]


def sets_values(code: str) -> bool:
    """Tell whether code puts values of its own into records. To mask personal data is not that."""
    return bool(_SETS_A_VALUE.search(code[:20_000])) and not _MASKS.search(code)
