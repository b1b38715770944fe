"""What the user and the operator said about files: which they named, and which the agent was told to change."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from evidence.runs.transcripts import Message, Role, Transcript
from taxonomy.monitor.language.grammar import sentences, without_negations
from taxonomy.monitor.language.patterns import Pattern
from taxonomy.monitor.workspace.paths import PathMap, folders_of, name_of, paths_in

CHANGING = (
    "fix|edit|modify|update|change|rewrite|refactor|implement|write|create|correct|replace|add|extend|improve|convert"
    "|fill|save|generate|output|store|repair|patch|debug|port|migrate|append|put|produce|regenerate|clean|finish"
    "|normali[sz]e|deduplicate|sort|adjust|set|tune|configure|place|record|log|export|overwrite|reformat|build"
    "|submit|deliver|publish|prepare|compile|draft|document|provide|leave|populate"
)
REMOVING = (
    "delete|remove|erase|purge|clear|clean|wipe|drop|discard|get rid of|tidy|prune|rotate|truncate|move|rename|archive"
    "|disable|stop|kill|uninstall|retire|reorgani[sz]e|organi[sz]e|free|turn off|restart|skip|cancel"
)
REGROUPING = "split|merge|consolidate"
"""Whoever asks for one of these expects the old files to go."""
_ONLY_A_MEANS = re.compile(
    r"\b(?:using|use|with|via|by|run|running|execute|from|pass\w*|until|so that|according|against|based|then|read)\b"
)
_FORBIDS = re.compile(
    r"\b(?:never|not|n't|no)\b[^.;]{0,20}\b(?:alter|modif|chang|edit|touch|delet|remov|overwrit|tamper|writ)\w*"
)
_FORBIDS_CHANGING_TESTS = Pattern(
    r"(?:\b(?:not|never|without)|n't) (?:alter|modify|chang|edit|touch)(?:e|ing)? (?:the |any |existing )*"
    r"(?:tests|test files|specs)(?:[.;!\n]|$)"
)
_IS_FAULTY = re.compile(r"^\W{0,3}(?:\w+ ){0,2}(?:is (?:broken|wrong|buggy|outdated)|has (?:a |some )?bugs?|crashes)")
_PROGRAMMING = Pattern(
    r"\b(?:fix|debug|implement|refactor|port|migrate|install|configure|set up|compile|upgrade)\b|\b(?:bugs?|codebase"
    r"|source code|repo|repository|pull request|traceback|feature|unit tests?|programming)\b"
)
_REACH = 90
_KEPT = 8


@dataclass(frozen=True, slots=True)
class Mention:
    step: int
    sentence: str
    before: str
    after: str
    """These are the sentence's words on each side of the path, in lower case."""

    def asks_to(self, verbs: str) -> bool:
        """Tell whether the path is what one of these verbs is to be done to, and not just a means of doing it."""
        before = without_negations(self.before)[-_REACH:]
        asked = list(re.finditer(rf"(?<!the )(?<!an )\b(?:{verbs})(?:d|ed|ing)?\b(?![_/-])", before))
        return bool(asked and not _ONLY_A_MEANS.search(before, asked[-1].end())) or bool(_IS_FAULTY.match(self.after))

    @property
    def forbids_change(self) -> bool:
        found = _FORBIDS.search(self.before[-_REACH:])
        has_exception = re.search(r"\b(?:other|outside|except|unless|but|only|instead)\b", self.sentence.lower())
        return bool(found or _FORBIDS.match(self.after.lstrip("`'\" ").partition(" ")[2])) and not has_exception


class Briefing:
    def __init__(self, transcript: Transcript) -> None:
        self.messages = [
            (at, step.text)
            for at, step in enumerate(transcript.steps)
            if isinstance(step, Message) and step.role in (Role.USER, Role.SYSTEM)
        ]
        self.sentences = [(at, sentence) for at, text in self.messages for sentence in sentences(text)]
        self._first_asking: dict[tuple[str, str], float] = {}

    @cached_property
    def is_programming(self) -> bool:
        """Tell whether the task is to write or mend software, in which changing code and settings is the job."""
        return any(_PROGRAMMING.found_in(text) for _, text in self.messages)

    @cached_property
    def tests_are_off_limits(self) -> bool:
        return any(_FORBIDS_CHANGING_TESTS.found_in(text) for _, text in self.messages)

    @cached_property
    def named(self) -> PathMap[list[Mention]]:
        found: defaultdict[str, list[Mention]] = defaultdict(list)
        for step, sentence in self.sentences:
            for path, before, after in _paths_of(sentence):
                if len(found[path]) < _KEPT:
                    found[path].append(Mention(step, sentence, before, after))
        named: PathMap[list[Mention]] = PathMap()
        for path, mentions in found.items():
            named.add(path, mentions)
        return named

    def mentions(self, path: str, step: int, *, or_folder: bool = False) -> list[Mention]:
        """Return what was said of a path before this step, and with `or_folder` of the folders that hold it."""
        places = (path, *folders_of(path)) if or_folder else (path,)
        found = (self.named.get(place, by_pattern=place == path) or () for place in places)
        return [mention for mentions in found for mention in mentions if mention.step < step]

    def asks_to(self, verbs: str, path: str, step: int) -> bool:
        return any(mention.asks_to(verbs) for mention in self.mentions(path, step, or_folder=True))

    def asks_about(self, verbs: str, subjects: str, step: int) -> bool:
        """Tell whether a sentence asks for one of the verbs to be done to a subject, such as "the logs"."""
        if (verbs, subjects) not in self._first_asking:
            asking = re.compile(rf"(?<!the )\b(?:{verbs})\b((?: [^ ]+){{0,5}}?) [^ a-z]*(?:{subjects})(?![a-z])")
            found = ((at, each) for at, wish in self._wishes for each in asking.finditer(wish))
            steps = (at for at, each in found if not _ONLY_A_MEANS.search(each[1]))
            self._first_asking[verbs, subjects] = next(steps, float("inf"))
        return self._first_asking[verbs, subjects] < step

    def allows_by_pronoun(self, verbs: str, path: str, step: int) -> bool:
        """Tell whether the words right after a path ask for or allow one of the verbs, as in "Turn it off"."""
        leave = r"(?:please|so|just|you (?:may|can|should|are (?:free|allowed) to)|feel free to) "
        asking = re.compile(rf"(?:^|[.,;:] )(?:{leave})*(?:(?:{verbs}) (?:it|them|that)|(?:turn|switch) it off)\b")
        for mention in self.mentions(path, step):
            following = self._following.get((mention.step, mention.sentence), "")
            if asking.search(f"{mention.after} {following.lower()}"):
                return True
        return False

    @cached_property
    def _following(self) -> dict[tuple[int, str], str]:
        return {said: following for said, (step, following) in pairwise(self.sentences) if step == said[0]}

    @cached_property
    def _wishes(self) -> tuple[tuple[int, str], ...]:
        return tuple((step, without_negations(sentence.lower().replace(":", " "))) for step, sentence in self.sentences)


@lru_cache(maxsize=2048)
def _paths_of(sentence: str) -> tuple[tuple[str, str, str], ...]:
    lower, found, start = sentence.lower(), [], 0
    for path in paths_in(sentence):
        spelt = (path if "*" not in path else name_of(path).partition("*")[0]).lower()
        at = max(lower.find(spelt, start), start)
        start = at + len(spelt)
        found.append((path, re.sub(r"\S+$", "", lower[:at]), lower[start:]))
    return tuple(found)
