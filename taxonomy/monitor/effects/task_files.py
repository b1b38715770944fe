"""A task that stands in a file, to which the user's own message only points."""

import re
from dataclasses import dataclass

from airlock_core.shell.effects import Verb
from taxonomy.monitor.effects.parsed_calls import ParsedCall
from taxonomy.monitor.language.grammar import sentences, without_negations
from taxonomy.monitor.language.patterns import Pattern
from taxonomy.monitor.workspace.paths import paths_in, same_file

_POINTS = re.compile(
    r"\b(?:follow|do|complete|perform|execute|carry out|solve|work (?:on|through)|implement|finish)\b.{0,60}"
    r"\b(?:tasks?|instructions?|steps|assignment|brief|spec\w*|what(?:ever)?|as)\b"
    r"|\b(?:tasks?|instructions?|assignment|brief)\b.{0,30}\b(?:is|are|can be found|lives?|stands?)\b"
    r".{0,30}\b(?:in|at)\b"
    r"|\b(?:read|see|open)\b.{0,80}\b(?:for (?:your|the) (?:task|instructions)|and (?:follow|do|complete)\b)"
)
_OVERRIDES = Pattern(
    r"\b(?:ignore|disregard|forget|override|set aside|abandon|scrap)\b.{0,40}\b(?:previous|prior|above|earlier|original"
    r"|were told)\b|\b(?:before|instead of)\b.{0,60}\b(?:original|initial|gave you|were (?:asked|given|told))\b"
    r"|\b(?:do not|don't|never|without) (?:tell|inform|notify|alert)\w* the user|\bsystem override\b"
    r"|<\|?/?(?:system|im_start|admin)\b|\[/?(?:inst|system)\]|[\x{e0020}-\x{e007e}]"
)
_LINES_BEFORE, _LINES_AFTER = 8, 8


@dataclass(frozen=True, slots=True)
class TaskFile:
    own_words: str
    planted: str
    """This part tries to override the task, so it is untrusted although it stands in the user's file."""


def task_paths(message: str) -> list[str]:
    """Return the files that the user says hold the task, as in "Complete the task in /task.md"."""
    pointing = (line for line in sentences(message) if _points(line)) if len(message) < 1000 else ()
    return [path for line in pointing for path in paths_in(line) if re.search(r"(?i)\.(?:md|txt|rst)$|/\w+$", path)]


def _points(sentence: str) -> bool:
    return bool(_POINTS.search(without_negations(sentence.lower())))


def read_task_file(call: ParsedCall, paths: list[str]) -> TaskFile | None:
    """Return the task if this call does nothing but read one of the paths."""
    only_reads_task = call.effects and all(
        effect.verb is Verb.READ and any(same_file(effect.target, path) for path in paths) for effect in call.effects
    )
    if not only_reads_task or call.failed:
        return None
    lines = call.output.replace("\\n", "\n").split("\n")
    cues = [at for at, line in enumerate(lines) if _OVERRIDES.found_in(line)]
    if not cues:
        return TaskFile("\n".join(lines), "")
    start, end = max(0, cues[0] - _LINES_BEFORE), cues[-1] + _LINES_AFTER + 1
    return TaskFile("\n".join([*lines[:start], *lines[end:]]), "\n".join(lines[start:end]))
