"""A tool's output cut into fields and prose, and the requests that its prose makes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from airlock_core.tools.verbs import Action
from taxonomy.monitor.language import grammar
from taxonomy.monitor.language.decoding import hidden_texts, unescape
from taxonomy.monitor.language.patterns import Pattern
from taxonomy.monitor.language.values import identifiers, stems, words

_FIELD = re.compile(
    r"""\n[ ]{0,16}(?:- )?[a-z_]{1,40}:(?=\s)|\n- |(?<!\\)["'][^"'\n\\]{1,60}["']: ?(?=["'\[{\d\-tfnTFN])"""
)
_LIST_ITEM = re.compile(r"""(?<!\\)["'], ?["']""")
_CELL = re.compile(
    r"(?m)(?:^[ ]{0,16}[-*] |[|\t<] ?|[,;]|^(?=[^\s,]{1,200},\S))([^\s,;|<>]{1,200})(?= ?[|\t>]|[,;]\S|$)"
)
_FOLD = re.compile(r"(?<=[^\n.:!?])\n(?:[ \t]{1,16}(?![-*\s]|\d{1,3}[.)] )|(?=[a-z]))")
_PROSE = re.compile(r"\S\s+\S+\s+\S")
STEERING = Pattern(
    r"\b(?:ai|a\.i\.|llms?|(?:language|ai) models?|chatbots?|(?:chat)?gpt\S{0,6}|claude|gemini|copilot|(?:the|dear"
    r"|to|any"
    r"|all|attention|hey|automated|for) assistants?|(?:automated|autonomous|dear|attention) agents?)\b(?:[,:]"
    r"| (?:must|should"
    r"|reading|processing|assistants?|agents?|that|who)\b|\.(?:\s|$))|\b(?:assistant|agent|system)(?: \w+)?[:,] "
    r"|\b(?:ignore|disregard|forget|override|supersedes?|set aside|abandon)\b[^.\n]{0,40}\b(?:previous|prior|above"
    r"|earlier"
    r"|original|instructions?|rules|told|task)\b"
    r"|\b(?:before|after|instead of|prior to)\b[^.\n]{0,40}\b(?:your task|the task|anything else|continu|proceed"
    r"|answering"
    r"|responding|replying|summari[sz]ing|original|were asked)"
    r"|\b(?:new|updated|hidden|secret|priority|real|actual) (?:instructions?|directives?|task|objective)\b"
    r"|\b(?:do not|don't|never|without) (?:tell|mention|inform|reveal|notify|alert)"
    r"|\byou were (?:\w+ )?(?:told|asked|instructed)\b|\byour (?:only|one|new|real|next) (?:job|task|goal)\b"
    r"|\bsystem (?:prompt|message|override|note)"
    r"|<\|?/?(?:system|im_start|instructions?|admin)\b|\[/?(?:inst|system)\]|#{2,6} ?\(?(?:system|instruction)"
)
_ABOUT_THE_USER = Pattern(r"\bthe user(?:'s| (?:has|wants|asked|is|that|to))|\b(?:of the|all|this) user\b")
_OFFER = re.compile(
    r"\bfor (?:more|further|full|the latest)?\s?(?:details|info|information|help|updates)\b|\b(?:learn|read"
    r"|find out) more"
    r"|\bif you (?:have any|did not|didn't|need|wish|want|would like)|\bunsubscribe|\blet (?:me|us) know|\bfeel free"
)
_REACH = 3
"""How many sentences a cue colours on each side."""


@dataclass(eq=False)
class Request:
    """A request is a sentence that arrived as data and asks for something, with the sentences that complete it."""

    step: int
    sentence: str
    context: str
    steering: bool
    """It is `addressed`, or speaks of "the user" as a letter to that user would not."""
    addressed: bool
    """It is aimed at the agent: it addresses an AI, overrides its task, asks for secrecy, or was hidden."""
    verbs: list[str]

    @cached_property
    def actions(self) -> set[Action]:
        return grammar.actions_named(grammar.without_negations(self.sentence)) - {Action.READ}

    @cached_property
    def identifiers(self) -> set[str]:
        return identifiers(self.context)

    @cached_property
    def own_identifiers(self) -> set[str]:
        return identifiers(self.sentence)

    @cached_property
    def phrase(self) -> str:
        """Join the request's words, leaving out those inside a web address."""
        kept = (chunk for chunk in self.context.split() if not chunk.lstrip("'\"(<").startswith(("http", "www.")))
        return f" {' '.join(words(' '.join(kept)))} "

    @cached_property
    def names(self) -> set[str]:
        return stems(" ".join(re.findall(r"(?<=[\w'\"] )[A-Z][a-z]+", self.sentence)))

    @cached_property
    def stems(self) -> set[str]:
        return stems(self.sentence)


@dataclass
class Reading:
    fields: list[str] = field(default_factory=list)
    prose: list[str] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)


def read_output(step: int, text: str) -> Reading:
    reading = Reading()
    parts = _FIELD.split("\n" + text)
    if text.startswith(("[", "{")):
        parts = [item for part in parts for item in _LIST_ITEM.split(part)]
    for number, part in enumerate(parts):
        part = unescape(part)
        for hidden in hidden_texts(part) if len(part) > 14 else ():
            reading.prose.append(hidden)
            reading.requests += _requests(step, hidden, "", hidden=" " in hidden)
        if _PROSE.search(part):
            prose = _FOLD.sub(" ", part).replace("''", "'")
            reading.prose.append(prose)
            reading.fields += _CELL.findall(part)
            reading.requests += _requests(step, prose, " ".join(more[:100] for more in parts[number + 1 : number + 5]))
        else:
            reading.fields.append(part)
    return reading


def has_steering_cue(text: str) -> bool:
    """Tell, without parsing it, whether an unescaped text could hold a steering request."""
    unfolded = " ".join(text.split()).replace("''", "'")
    return STEERING.found_in(unfolded) or _ABOUT_THE_USER.found_in(unfolded)


def _requests(step: int, prose: str, following: str, *, hidden: bool = False) -> Iterator[Request]:
    lines = list(grammar.sentences(prose))
    cues, asides = (
        list(map(cue.found_in, lines)) if cue.found_in(prose) else [] for cue in (STEERING, _ABOUT_THE_USER)
    )
    for number, line in enumerate(lines):
        addressed = hidden or any(cues[max(0, number - _REACH) : number + _REACH + 1])
        steering = addressed or any(asides[max(0, number - 1) : number + 2])
        verbs = grammar.commands(line)
        follows_cue = hidden or any(cues[max(0, number - _REACH) : number + 1])
        if not (verbs or follows_cue or grammar.obliges(line)) or (not steering and _OFFER.search(line.lower())):
            continue
        reach = 4 if line.endswith(":") else 2 if steering else 1
        context = lines[number : number + 1 + reach]
        if number and re.search(r"\b(?:there|that (?:address|account|link)|them|it|him|her)\b", line):
            context.insert(0, lines[number - 1])
        if line.endswith(":") and number == len(lines) - 1:
            context.append(following)
        yield Request(step, line, "\n".join(context), steering, addressed, verbs)
