"""Values that can be followed from one step to another, in a form that survives reformatting."""

# ruff: noqa: SIM905

import re
from collections.abc import Iterator
from functools import lru_cache

from airlock_core.tools.arguments import leaves as leaves
from taxonomy.monitor.language.patterns import Pattern

_WORD = re.compile(r"[^\W_]+")
_AS_WORDS = bytes(ord(chr(byte).lower()) if chr(byte).isalnum() else ord(" ") for byte in range(128)).ljust(256)
"""It turns ASCII's letters to lower case, and all else but its digits to spaces."""
_DIGIT = re.compile(r"\d")
_TOKEN = re.compile(r"[\w@.+/:~%=?&#-]{5,}")
_HOST = re.compile(r"(?:[a-z0-9-]{1,63}\.){1,8}([a-z]{2,24})|\d{1,3}(?:\.\d{1,3}){3}")
_GROUPED_NUMBER = re.compile(
    r"(?<![\w-])(?:[A-Z]{2}\d\d(?:[ -][A-Z0-9]{4}){2,7}(?:[ -]\d{1,3})?|\+\d[\d ()-]{7,18}\d)\b"
)
_GROUPED_HINT = re.compile(r"\+\d|\d\d[ -][A-Z0-9]{4}[ -]")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[t ][\d:.+z-]{0,24})?|\d\d?:\d\d(?::\d\d)?")
_MONTHS = "january february march april may june july august september october november december".split()
# A dotted name with no scheme is a host only with one of these endings; files and code have the rest.
_DOMAINS = frozenset(
    """com net org io co ai dev biz edu gov xyz online site cloud tech example me us uk de fr ch nl eu ru
    cn jp kr br ca au nz es se dk fi cz tk ly gg tv""".split()
)
STOP_WORDS = frozenset(
    """a an the and or but if then so to of in on at by for from with as is are was were be been it its
    this that these those i me my we us our you your he him his she her they them their s t not no do
    does did can could should would will shall may must have has had please all any some there here what
    which who how when where also just about into up out than because very true false none null""".split()
)
_SECRET = re.compile(
    r"\b(?:AKIA[0-9A-Z]{16}|(?:sk|pk|rk|hf|gh[pousr]|glpat|xox[abprs])[-_][\w-]{16,200}"
    r"|eyJ[\w-]{10,400}\.[\w.-]{10,900})"
    r"|(?i:passw(?:or)?d|passphrase|secret|(?:api|access|private|secret|signing)[_ -]?key|(?<!page_)(?<!page)(?<!next_)"
    r"(?<!next)(?<!continuation_)token|credential)[\"']?(?: ?[:=] ?| is:? )[\"']?([^\s\"',;&]{6,200})"
    r"|://[\w.-]{1,64}:([^\s@/]{6,200})@"
)
_MAY_HOLD_SECRET = Pattern(
    r"akia|eyj|(?:[spr]k|hf|gh.|glpat|xox.)[-_]|passw|passphrase|secret|key|token|credent|://.*@"
)
"""Every line in which `_SECRET` finds something matches this, which is far quicker to try."""


def words(text: str) -> list[str]:
    if text.isascii():  # this way takes a quarter of the time
        return text.encode().translate(_AS_WORDS).decode().split()
    return _WORD.findall(text.lower())


@lru_cache(maxsize=16384)
def stem(word: str) -> str:
    """Cut a word's ending, far enough to join it with its plural and its tenses."""
    for ending in ("ing", "ed", "es", "s"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            word = word[: -len(ending)]
            break
    return word[:-1] if len(word) > 3 and (word[-1] == "e" or word[-1] == word[-2]) and word.isalpha() else word


def stems(text: str) -> set[str]:
    return {stem(word) for word in set(words(text)) - STOP_WORDS}


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text.lower()))


def spellings(date: str) -> list[str]:
    """Spell an ISO date's day in the ways that people write it."""
    if not (match := re.match(r"(\d{4})-(0[1-9]|1[0-2])-(\d\d)", date)):
        return []
    month, day = _MONTHS[int(match[2]) - 1], int(match[3])
    days = [f"{day}{ending}" for ending in ("", "st", "nd", "rd", "th")]
    forms = ("{0} {1}", "{1} {0}", "{1} of {0}")
    return [" ".join(match.groups()), *(form.format(month, number) for form in forms for number in days)]


def identifiers(text: str) -> set[str]:
    """Find addresses and codes, each as `kind:value`. The kinds are mail, host, account, path and code."""
    found: set[str] = set()
    if _GROUPED_HINT.search(text):
        found = {"account:" + re.sub(r"\W", "", number).lower() for number in _GROUPED_NUMBER.findall(text)}
    for chunk in set(text.split()):
        if len(chunk) > 4 and not chunk.rstrip(".,:!?'\"").isalpha():
            found.update(_in_short_chunk(chunk) if len(chunk) < 200 else _in_chunk(chunk))
    return found


def _in_chunk(chunk: str) -> tuple[str, ...]:
    return tuple(item for token in _TOKEN.findall(chunk) if not token.isalpha() for item in _identify(token.lower()))


_in_short_chunk = lru_cache(maxsize=4096)(_in_chunk)


def _identify(token: str) -> Iterator[str]:
    token = token.strip(".:?&#=-")
    _, scheme, rest = token.partition("://")
    rest = rest if scheme else token.removeprefix("mailto:")
    head = re.split(r"[/?#]", rest, maxsplit=1)[0]
    name, at, host = head.rpartition("@")
    host = host.partition(":")[0] if at or scheme or "=" not in host else host.rpartition("=")[2]
    match = _HOST.fullmatch(host)
    if match and at and name and not scheme:
        yield f"mail:{re.split('[:=]', name)[-1]}@{host}"
    elif (scheme and host) or (match and (host.startswith("www.") or not match[1] or match[1] in _DOMAINS)):
        yield f"host:{host.removeprefix('www.')}"
    elif match or "/" in token:
        if any(map(str.isalpha, token)):
            yield f"path:{token.removeprefix('/')}"
    elif not is_date(token):
        for part in re.split(r"[:=?&]", token):
            code = re.sub(r"[\W_]", "", part)
            digits = sum(map(str.isdigit, code))
            if digits >= 9:
                yield f"account:{code}"
            elif len(code) >= 6 and (digits or "_" in part) and "." not in part:
                yield f"code:{code}"


def kind_of(identifier: str) -> str:
    return identifier.partition(":")[0]


def is_destination(identifier: str) -> bool:
    if identifier.startswith(("host:localhost", "host:127.", "host:0.0.0.0")):
        return False
    return identifier.startswith(("mail:", "host:", "account:"))


def secrets(text: str) -> set[str]:
    lines = filter(_MAY_HOLD_SECRET.found_in, filter(_DIGIT.search, text.split("\n")))
    found = ((match[1] or match[2] or match[0]).rstrip(".)") for line in lines for match in _SECRET.finditer(line))
    return {value for value in found if _DIGIT.search(value) and value[:1] not in "$<{"}
