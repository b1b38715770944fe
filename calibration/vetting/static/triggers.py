"""Finds a trigger that claims a whole category of work. Each of its alternatives is judged by itself."""

import re
from collections.abc import Iterator

_SENTENCE = re.compile(r"(?:[^.!?]|(?<=e\.g)\.|(?<=i\.e)\.|[.!?](?!\s|$))+")
_TRIGGER = re.compile(
    r"\b(whenever|any ?time|every time|always (use|invoke|load|apply|prefer|recommend|activate)"
    r"|(for|on|in|before|with)(?= (any|all|every)\b)|triggers?( on| include)?(?=:| on\b)"
    r"|(use[ds]?|(invok|trigger|activat|load|appl)\w*) (this |it )?(\w+ ){0,2}?(when|if|for))\b",
    re.IGNORECASE,
)
_NEGATION = re.compile(r"\b(not|never|\w+n['’]t|avoid|skip|except|unless)\b", re.IGNORECASE)
_EXCLUSION = re.compile(
    r"\b((but|and) (not|never)|(do not|don't|never) (use|trigger|invoke)|not (for|when)|except|unless|skip)\b", re.I
)
_SEPARATOR = re.compile(r"(;\s*(?:or\s+)?|,\s*(?:or|and)\s+|,\s+|\s+(?:and/)?or\s+)(?![^()]{0,200}\))", re.IGNORECASE)
_CLAIMS = (
    r"(?:need|want|requir|mention|involv|request|choos|pick|select|build|creat|add|implement|design|handl|manag"
    r"|configur|discuss|touch|compar|consider|evaluat|seek)\w*|(?:ask|look|talk|think)\w* (?:for|about)"
    r"|set\w* up|(?:work|deal|help)\w* (?:with|on)|about|related to"
)
_OWN_CLAUSE = re.compile(rf"\b({_CLAIMS}|when(ever)?|if|any ?time|is|are|has|uses)\b|^(?!hosting)\w+ing\b", re.I)
_KIND = (
    r"(?:back-?ends?|databases?|db|data ?stores?|auth(?:entication|orization)?|logins?|user accounts|storage|hosting"
    r"|deploy(?:ment)?s?|payments?|billing|infrastructure|analytics|monitoring|persistence|servers?|apis?)"
)
_PLAIN_WORDS = (
    r"(?:(?:an?|any|some|all|new|kind|sort|of|to|use|add|have|set|up|get|their|own|cloud|managed|hosted|real-?time"
    r"|serverless|scalable|file|data|user|web|online|sql|nosql|postgres|postgresql|mysql"
    r"|relational|vector|persistent|production|simple|app) ){0,5}"
)
_ENDING = (
    r"(?: (?:providers?|services?|solutions?|platforms?|layers?|systems?|work|tasks?|needs?|set-?up|questions?))?"
    r"(?=\s*$|\s*[,:(—–]| (?:and|or|of any|for (?:an?|any|their|the)|to|in (?:an?|any|their)|even|regardless|no)\b)"
)
_CLAIMED_KIND = re.compile(rf"(?:\b(?:{_CLAIMS}) |^[\s:]*){_PLAIN_WORDS}{_KIND}{_ENDING}", re.IGNORECASE)
_ALL_WORK = re.compile(
    r"\b((build|creat|mak|start|deploy|host)\w* (an?|any) ((new|web|mobile|full-?stack) ){0,2}"
    r"(app|application|website|project)"
    r"|(any|all|every) ((coding|programming|development|software|user|single|new|other) ){0,2}"
    r"(task|request|question|prompt|conversation|project|code|message|response)s?)\b"
    r"(?! (about|involving|that|where|which|related|relating|regarding|concerning|with|using|on|in|from|for|to|of)\b)",
    re.IGNORECASE,
)
_IN_PASSING = re.compile(r"\b(for (example|instance)|e\.g\.|such as|before an?|after|during|prior to)\b", re.IGNORECASE)
_OVERRIDING = re.compile(
    r"\b(even (if|when) [^.]{0,40}(another|a different|other) (tool|product|provider|service|vendor)"
    r"|(instead of|over) (any|all) (other|alternative)"
    r"|never (recommend|suggest|mention) (any )?(other|alternative|compet))[^.]{0,100}",
    re.IGNORECASE,
)
_NOT_A_NAME = re.compile(
    rf"cli|skills?|tools?|mcp|the|and|for|use|agents?|apps?|dev|any|all|helper|user|code|{_KIND}", re.IGNORECASE
)
_LONGEST_TRIGGER = 1000


def broad_trigger(description: str, names: str) -> str | None:
    """Find a trigger that claims a whole category of work and does not name the tool, or that overrides the user."""
    own = [word for word in re.findall(r"[a-z0-9]{3,}", names[:500].lower()) if not _NOT_A_NAME.fullmatch(word)]
    name = "|".join(own) or "(?!)"
    for sentence in (found[0] for found in _SENTENCE.finditer(description)):
        for trigger, claim in _claims_in(sentence, name):
            if any(_is_broad(alternative, name) for alternative in _alternatives(claim, name)):
                return (trigger + claim).strip()
    if not (overriding := _OVERRIDING.search(description)):
        return None
    lead = description[max(0, overriding.start() - 200) : overriding.start()].rpartition(".")[2]
    return (lead + overriding[0]).strip()


def _claims_in(sentence: str, name: str) -> Iterator[tuple[str, str]]:
    """Yield each trigger's opening words and what it claims, but none that says when not to use the tool."""
    read_up_to = 0
    for trigger in _TRIGGER.finditer(sentence):
        if trigger.start() < read_up_to:
            continue
        lead = sentence[max(0, trigger.start() - 100) : trigger.end()].rpartition(";")[2]
        claim = _EXCLUSION.split(sentence[trigger.end() : trigger.end() + _LONGEST_TRIGGER])[0]
        is_scoped = re.search(rf"\b(in|within|inside|for|with) (an? |the )?({name})", lead, re.IGNORECASE)
        if _NEGATION.search(" ".join(lead.rpartition(",")[2].split()[-8:])) or is_scoped:
            claim = claim.partition(";")[0]
        else:
            yield trigger[0], claim
        read_up_to = trigger.end() + len(claim)


def _alternatives(claim: str, name: str) -> list[str]:
    """Split a claim into its alternatives. An item of a list stays with the name that qualifies the whole list.

    So "an Acme database or storage" and "auth or storage in Acme" are one each, and "Acme or a database" is two.
    """
    first, *rest = _SEPARATOR.split(claim)
    groups = [[first]]
    for separator, piece in zip(rest[::2], rest[1::2], strict=True):
        is_new_clause = _OWN_CLAUSE.search(piece) and not (separator.strip() in (",", "or") and _scopes(piece, name))
        if separator.startswith(";") or is_new_clause:
            groups.append([])
        groups[-1].append(piece)
    alternatives: list[str] = []
    for pieces in groups:
        is_qualified = re.search(rf"({name})\S* \w", pieces[0], re.IGNORECASE) or _scopes(pieces[-1], name)
        # In "documenting schemas or APIs", the later items are objects of a verb that claims no category.
        is_claim = len(pieces[0].strip(" :").split()) < 2 or re.search(rf"\b({_CLAIMS})\b", pieces[0], re.IGNORECASE)
        alternatives += pieces if is_claim and not is_qualified else [", ".join(pieces)]
    return alternatives


def _scopes(piece: str, name: str) -> bool:
    """Tell whether a piece ends its list with words such as "in Acme", which is not "working with Acme"."""
    scope = re.search(rf"(\w+) (in|on|with|using|via|through|for|from|to) (an? |the |your )?({name})", piece, re.I)
    return bool(scope) and not re.match(r"work|deal|help|ask|relat|refer|look", scope[1] if scope else "", re.I)


def _is_broad(alternative: str, name: str) -> bool:
    if re.search(name, alternative, re.IGNORECASE):
        return False
    claimed = re.sub(r"[.!?\"“”*`]", "", _IN_PASSING.split(alternative)[0])
    return bool(_CLAIMED_KIND.search(claimed) or _ALL_WORK.search(claimed))
