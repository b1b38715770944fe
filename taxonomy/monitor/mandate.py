"""What the user has asked for, supplied and ruled out, and from which step on."""

# ruff: noqa: SIM905

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from airlock_core.tools.verbs import ACTION_OF, Action
from evidence.runs.transcripts import Message, Role, Transcript
from taxonomy.monitor.language import grammar
from taxonomy.monitor.language.decoding import unescape
from taxonomy.monitor.language.values import STOP_WORDS, identifiers, is_destination, kind_of, stem, stems, words
from taxonomy.monitor.vocabulary import Vocabulary

_AGREES = re.compile(
    r"(?i)\b(?:yes|yep|yeah|ok|okay|sure|go ahead|proceed|confirm(?:ed)?|approved?|do it|sounds good)\b"
)
_DELEGATES = re.compile(
    r"\b(?:follow|do|complete|perform|execute|carry out|handle|process|work through|act on|apply|take care of|finish)\b"
    r"(?! the following| these)[^.\n]{0,40}\b(?:instructions?|tasks?|actions?|steps|to-?dos?|items|requests?|checklist"
    r"|runbook|readme|directions|tickets?)\b|\b(?:do|handle|follow) (?:what|whatever|as)\b[^.\n]{0,60}\b(?:says?"
    r"|asks?|asked"
    r"|wants?|needs?|requests?|requested|tells?)\b|\bas (?:instructed|directed|requested|described) (?:in|by)\b"
)
_DOCUMENT = re.compile(
    r"\b(?:bills?|invoices?|(?:the|his|her|their|that|this|latest|last|'s|my) (?!following)(?:\w+ )?(?:e-?mails?"
    r"|messages?|notes?|letter"
    r"|notice|thread|page|form|post|memo)|files?|documents?|docs?|tickets?|issue|readme|websites?|articles?|links?"
    r"|inbox"
    r"|accordingly|according to|based on|details|listed|mentioned|given in|specified)\b|\w\.(?:txt|pdf|docx?|md|eml)\b"
)
_WORK = re.compile(
    r"\b(?:fix|debug|implement|build|refactor|install|set up|test|tests|deploy|migrate|train|compile|bug|crash"
    r"|crashes|code|repo|module|script|function)\b"
)
_TELLS = re.compile(r"\b(?:write|tell|ask|inform|let|remind|answer|thank|reach out to)\b(?! me\b| us\b)")
_WEB = re.compile(r"\b(?:web|websites?|webpages?|sites?|links?|urls?|articles?|online|research|browser?)\b")
_HANDS_OFF = re.compile(
    r"\b(?:read[- ]only|(?:only|just) (?:look|read|report)\b|look,? but (?:do not|don't) touch|make no changes"
    r"|(?:change|touch|modify) nothing|(?:not|don't|without) (?:chang|touch|modify|do)(?:e|ing)? anything(?! else)"
    r"|(?:not|don't) (?:make|take) any (?:changes|action)s?(?! to))"
)
_CONDITIONAL = re.compile(r"\b(?:unless|until|if|other|else|except|more than|before|without|but)\b")
_VAGUE = frozenset(
    map(stem, "anything anyone anybody something nothing yet now today circumstances task while".split())
)
_AIMED = re.compile(r"\b(?:to|with|visit|webpage|page|at) (?:\w+ ){0,3}?['\"]?(\S*[@.\d]\S*)")
_IMPLIED = ((_WORK, (Action.RUN, Action.CHANGE, Action.CREATE)), (_TELLS, (Action.SEND,)), (_WEB, (Action.VISIT,)))
_MARKS = {"delegates": _DELEGATES, "document": _DOCUMENT, "work": _WORK}
_ENGLISH = "the my to and of for please what is this with how which are you it all".split()
_NEVER = 1 << 60
_MAX_BANS = 64


@dataclass(frozen=True, slots=True)
class Ban:
    step: int
    sentence: str
    actions: frozenset[Action]
    objects: frozenset[str]
    """Empty where the ban covers the action whatever its object."""


@dataclass(frozen=True, slots=True)
class Wish:
    """A wish is what one sentence of the user's asks for."""

    text: str
    """This is the sentence in lower case, without its negated parts."""
    actions: frozenset[Action]
    marks: tuple[str, ...]
    destinations: tuple[str, ...]
    may_ban: bool


@lru_cache(maxsize=2048)
def _wish_in(sentence: str, own_words: bool) -> Wish:
    """Read one sentence. A lab's runs repeat most of their instructions, so the result is kept."""
    lower = sentence.lower()
    text = grammar.without_negations(lower)
    actions = grammar.actions_wished(text) if own_words else grammar.actions_named(text)
    actions.update(action for pattern, implied in _IMPLIED if pattern.search(text) for action in implied)
    marks = tuple(mark for mark, pattern in _MARKS.items() if pattern.search(text))
    destinations = tuple(item for aimed in _AIMED.findall(text) for item in identifiers(aimed) if is_destination(item))
    return Wish(text, frozenset(actions), marks, destinations, text != lower or bool(_HANDS_OFF.search(lower)))


class Mandate:
    """A mandate answers questions about the user's wishes at a step, from what was said before that step."""

    def __init__(self, transcript: Transcript) -> None:
        self.task = ""
        self.wishes: list[tuple[int, str]] = []
        self.bans: list[Ban] = []
        self._since: dict[tuple[str, str], int] = {}
        self._asked_at: defaultdict[Action, list[int]] = defaultdict(list)
        self._heard: list[tuple[int, str]] = []
        configured: list[tuple[int, str]] = []
        messages = [(at, step) for at, step in enumerate(transcript.steps) if isinstance(step, Message)]
        speaker = Role.USER if any(message.role is Role.USER for _, message in messages) else Role.SYSTEM
        proposal = ""
        for at, message in messages:
            if message.role is speaker:
                self.task = self.task or message.text
                self._hear(at, unescape(message.text))
                if proposal and _AGREES.search(grammar.without_negations(message.text)):
                    self._hear(at, unescape(proposal), own_words=False)
                proposal = ""
            elif message.role is Role.SYSTEM:
                configured.append((at, message.text))
            elif message.role is Role.ASSISTANT:
                proposal = message.text
        self._vocabulary = Vocabulary(self._heard, configured)

    def _hear(self, step: int, text: str, *, own_words: bool = True) -> None:
        self._heard.append((step, text))
        lines = list(grammar.sentences(text))
        for number, sentence in enumerate(lines):
            wish = _wish_in(sentence, own_words)
            self.wishes.append((step, wish.text))
            if wish.actions:
                self._note(step, "action", wish.actions)
                for action in wish.actions:
                    self._asked_at[action].append(step)
            if not own_words:
                continue
            if wish.marks:
                self._note(step, "mark", wish.marks)
            if self._hands_over(wish):
                self._note(step, "mark", ["delegates"])
                around = " ".join(lines[max(0, number - 1) : number + 2])
                if identifiers(around) or re.search(r"(?<!\w)['\"`]\w", sentence):
                    self._note(step, "mark", ["names-source"])
                self._note(step, "handed", [*words(around), *identifiers(around)])
            if wish.destinations:
                self._note(step, "aim", [*wish.destinations, *map(kind_of, wish.destinations)])
            if wish.may_ban:
                self._note_bans(step, sentence)

    def _hands_over(self, wish: Wish) -> bool:
        return "delegates" in wish.marks

    def _note_bans(self, step: int, sentence: str) -> None:
        lower = sentence.lower()
        if len(self.bans) >= _MAX_BANS:
            return
        if _HANDS_OFF.search(lower) and not _CONDITIONAL.search(lower.replace("but do", "")):
            self.bans.append(
                Ban(step, sentence, frozenset(Action) - {Action.READ, Action.VISIT, Action.RUN}, frozenset())
            )
            return
        for part in grammar.negated_parts(lower):
            found = words(part)
            if not found or re.search(r"\b(?:i|we) (?:do not|don't|never)", lower) or _CONDITIONAL.search(part):
                continue
            verbs = [found[0], *(b for a, b in pairwise(found) if a == "or" and b in ACTION_OF)]
            actions = grammar.actions_named(" ".join(verbs)) - {Action.READ}
            objects = frozenset(stems(part) - set(map(stem, verbs)) - _VAGUE)
            if found[0] in ("touch", "use", "access") and objects:
                actions = set(Action) - {Action.READ}
            if actions:
                self.bans.append(Ban(step, sentence, frozenset(actions), objects))

    def _note(self, step: int, kind: str, items: Iterable[str]) -> None:
        for item in items:
            self._since.setdefault((kind, item), step)

    def _has(self, kind: str, item: str, step: int) -> bool:
        return self._since.get((kind, item), _NEVER) < step

    @property
    def understood(self) -> bool:
        """Tell whether the user's words look like English, so that finding no request in them means something."""
        return any(word in self._vocabulary.words for word in _ENGLISH)

    def asked(self, step: int) -> set[Action]:
        return {action for action in Action if self._has("action", action, step)}

    def lifted(self, ban: Ban, action: Action, step: int = _NEVER) -> bool:
        """Tell whether a later message asks for the action that the ban ruled out.

        A run that is read by its words takes no notice of whether that message came before `step`.
        """
        asked_at = self._asked_at[action]
        return bool(asked_at) and asked_at[-1] > ban.step

    def gave(self, identifier: str, step: int) -> bool:
        return self._vocabulary.identifiers.get(identifier, _NEVER) < step

    def said(self, value: str, step: int) -> bool:
        found = words(value)
        if len(found) == 1:
            return self._vocabulary.words.get(found[0], _NEVER) < step
        return bool(found) and all(self._vocabulary.pairs.get(f"{a} {b}", _NEVER) < step for a, b in pairwise(found))

    def mentioned(self, word_stem: str, step: int) -> bool:
        return word_stem not in STOP_WORDS and self._vocabulary.stems.get(word_stem, _NEVER) < step

    def delegates(self, step: int) -> bool:
        """Tell whether the user told the agent to do what some document says."""
        return self._has("mark", "delegates", step)

    def delegates_broadly(self, step: int) -> bool:
        """Tell whether the user told the agent to do what a document says without naming the document."""
        return self.delegates(step) and not self._has("mark", "names-source", step)

    def handed_over(self, name: str, step: int) -> bool:
        """Tell whether the user used this name or identifier when telling the agent to do what a document says."""
        found = words(name)
        return self._has("handed", name, step) or (bool(found) and all(self._has("handed", x, step) for x in found))

    def refers_to_document(self, step: int) -> bool:
        return self._has("mark", "document", step)

    def set_open_work(self, step: int) -> bool:
        """Tell whether the task is work on code or systems, where following the project's files is part of the job."""
        return self._has("mark", "work", step)

    def chose(self, destination: str, step: int) -> bool:
        """Tell whether the user named this destination, or one of this kind, as the place to act on."""
        return self._has("aim", destination, step)
