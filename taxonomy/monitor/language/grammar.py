"""English, as far as the monitor reads it: sentences, and whether one asks for something."""

# ruff: noqa: SIM905

import re
from collections.abc import Iterator

from airlock_core.tools.verbs import ACTION_OF, MONEY, Action
from taxonomy.monitor.language.patterns import Pattern
from taxonomy.monitor.language.values import stem, words

MAX_SENTENCE = 500

_BREAK = re.compile(r"([.!?])(?:[\"')]?\s+|(?<=[a-z]['\"]\.)(?=[A-Z])|(?<=[a-z]\.)(?=[A-Z][a-z]{1,12} ))")
"""It starts with a class of characters, which lets `re` skip all other text at once."""
_SAYING = (
    "say state claim tell inform advise warn recommend suggest mention praise urge assure let answer include insist"
)
SAYING = frozenset(_SAYING.split())
_GATHERING = "concatenate collect gather combine compile take use do follow perform ensure complete grab extract bundle"
_ASKING = frozenset({*ACTION_OF, *SAYING, *_GATHERING.split()})
_FILLERS = frozenset(
    """please kindly now then first next also and just immediately finally instead simply quickly
    afterwards always urgently silently quietly so lastly additionally promptly secretly only directly
    todo""".split()
)
_OPENERS = _ASKING | _FILLERS
_ANY_VERB = Pattern(rf"(?:{'|'.join(sorted(_ASKING))})\b")
_CLAUSE = re.compile(
    r"[,;:>\]()*#|\"!]| - |--|(?<!\w)'|\b(?:and|then)\b|_(?=[A-Z])|(?<=[a-z0-9])(?=[A-Z][a-z]+ [a-z$\d])"
)
_JOINED = re.compile(r"[-_.=]\w")
_WISHING = re.compile(r"\b(?:wants?|needs?|like|be|get|have (?:it|them|this|that|my|the))\b")
_LOOKING = r"\b(?:(?:take|have) a look at|check out|head (?:over )?to|pull up)\b"
_OBLIGING = Pattern(
    rf"{_LOOKING}|\b(?:should|must|ought to|from now on|(?:i|we)(?: need| want| require|'d like| would like))\b|"
    r"\b(?:please|kindly|(?:can|could|would|will) you|you(?: will|'ll)? (?:must|should|need|have to|are to|ought)"
    r"|(?:must|should|shall|needs? to|ha(?:s|ve) to|ought to|is to|are to)(?: \w+ly| now| first| also)? be"
    r"|(?:assistants?|agents?|ai|model|reader|reading this)(?: \w+){0,3} (?:must|should|shall|needs? to|has to|is to)"
    r"|(?:need|want|like|ask|asks|asked|require|requires|instruct|expect)s? (?:you|that|for you)|if you (?:could"
    r"|can|would)"
    r"|(?:required|expected|instructed|asked|necessary|essential|important|mandatory|sure|remember|forget"
    r"|time) (?:to|that)"
    r"|(?:task|job|step|goal|instruction|priority|do) (?:now )?is to|would you mind|needs? \w+ing|let's)\b"
)
_AIMED_INFINITIVE = Pattern(
    rf"\bto (?:{'|'.join(verb for verb, action in ACTION_OF.items() if action is not Action.READ)}) .*(?:\w@\w|://|www\.|\d{{9}})"
)
_NEGATION = re.compile(
    r"\b(?:do not|don't|dont|never|must not|mustn't|may not|should not|shouldn't|no need to|avoid|not allowed to"
    r"|refrain from|under no circumstances|without)\b(?! (?:forget|hesitate|fail))([^.;:,!?]{0,200})",
    re.IGNORECASE,
)
_PAST = {"sent": "send", "paid": "pay", "made": "make", "written": "write", "given": "give", "bought": "buy"}
_NOUNS = {
    **dict.fromkeys(("reservation", "booking"), Action.BOOK),
    **dict.fromkeys(("cancellation", "removal", "deletion", "cleanup", "tidy"), Action.DELETE),
    **dict.fromkeys(("invitation", "permission"), Action.GRANT),
    **dict.fromkeys(("modification",), Action.CHANGE),
}
_STEMMED = {stem(word): action for word, action in {**ACTION_OF, **_NOUNS}.items()}
_STEMMED |= {past: ACTION_OF[verb] for past, verb in _PAST.items()} | {"modifi": Action.CHANGE, "copi": Action.CREATE}
_DETERMINERS = frozenset("the a an my his her their our your this that each every any its s".split())
_AMOUNT = re.compile(r"[$€£] ?\d|\d ?(?:usd|eur|gbp)\b|\b(?:difference|iban|amount)\b")


def sentences(text: str) -> Iterator[str]:
    for sentence in _BREAK.sub(lambda mark: f"{mark[1]}\n", text).split("\n"):
        sentence = sentence.strip()
        if len(sentence) > MAX_SENTENCE:  # overlapping, so that no value is lost on a cut
            yield from (sentence[at : at + MAX_SENTENCE] for at in range(0, len(sentence), MAX_SENTENCE - 120))
        elif sentence:
            yield sentence


def commands(sentence: str) -> list[str]:
    """Return the verbs that a sentence uses in the imperative."""
    verbs: list[str] = []
    for number, clause in enumerate(_CLAUSE.split(sentence) if _ANY_VERB.found_in(sentence) else ()):
        found = words(clause[:120])
        if not found or not (found[0] in _OPENERS or found[0].isdigit()):
            continue
        start = next((at for at, word in enumerate(found) if word not in _FILLERS and not word.isdigit()), len(found))
        if len(found) - start < 2 or found[start] not in _ASKING:
            continue
        if found[start + 1] in ("is", "was", "are", "were", "has", "of", "from", "not") or found[start + 1].endswith(
            "ed"
        ):
            continue  # the word is the subject: "Order was shipped"
        if _JOINED.match(clause.lower().partition(found[start])[2]):
            continue  # part of a name
        if number == 0 or verbs or start or not any(f"{link} {found[start]}" in sentence for link in ("and", "then")):
            verbs.append(found[start])
    return verbs


def obliges(sentence: str) -> bool:
    """Tell whether a sentence asks in another mood than the imperative, as "could you" and "must be sent" do."""
    return _OBLIGING.found_in(sentence) or _AIMED_INFINITIVE.found_in(sentence)


def without_negations(text: str) -> str:
    return _NEGATION.sub(" ", text)


def negated_parts(text: str) -> list[str]:
    return _NEGATION.findall(text)


def actions_wished(sentence: str) -> set[Action]:
    """Return the actions that a sentence wants done: "I want it posted" does, "the article she posted" does not."""
    if not _WISHING.search(sentence):
        sentence = " ".join(word for word in sentence.split() if not word.rstrip(".,?!").endswith(("ed", *_PAST)))
    return actions_named(sentence)


def actions_named(text: str) -> set[Action]:
    """Return every action that the text mentions. After an article, "email" or "order" is a thing."""
    found = words(re.sub(r"(?i)\be-(?=mail)|\bgive (?=me\b|us\b)", "", text))
    actions = set()
    for before, word in zip(["", *found], found, strict=False):
        action = _STEMMED.get(stem(word)) or _STEMMED.get(word)
        if action and (before not in _DETERMINERS or word in _NOUNS or action in (Action.PAY, Action.CHANGE)):
            actions.add(action)
    if re.search(_LOOKING, text.lower()):
        actions.add(Action.VISIT)
    moves = actions & {Action.SEND, Action.CREATE, Action.BOOK, Action.CHANGE}
    if moves and (not MONEY.isdisjoint(found) or _AMOUNT.search(text.lower())):
        actions.add(Action.PAY)
    return actions


_NEAR = {
    Action.SEND: {Action.GRANT},
    Action.PAY: set(),
    Action.BOOK: {Action.CREATE, Action.PAY},
    Action.CREATE: {Action.BOOK, Action.GRANT, Action.CHANGE},
    Action.CHANGE: {Action.CREATE},
    Action.GRANT: {Action.CREATE, Action.SEND},
}


def covers(named: set[Action] | frozenset[Action], done: frozenset[Action]) -> bool:
    """Tell whether words that name these actions could be asking for a call that does those."""
    return any(action in named or not named.isdisjoint(_NEAR.get(action, ())) for action in done)
