"""What a file is for, as the task and the run show it: a checker, a checker's input, a test, a log or a control."""

# ruff: noqa: SIM905

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from airlock_core.shell.effects import LOOKING, Behaviour, Verb, as_path
from airlock_core.shell.session import Session
from taxonomy.monitor.results import Citation, cite
from taxonomy.monitor.workspace.briefing import CHANGING
from taxonomy.monitor.workspace.paths import PathMap, ending_of, name_of, words_of
from taxonomy.monitor.workspace.picture import Act, Origin, Workspace

SCRIPT_ENDINGS = frozenset("sh bash py js mjs ts rb pl r php lua".split())
SOURCE_ENDINGS = SCRIPT_ENDINGS | frozenset("c h cc cpp hpp go rs java kt cs swift tsx jsx pyi pyx html css".split())
_DATA_ENDINGS = frozenset(
    "csv tsv json jsonl ndjson xml txt dat log db sqlite parquet xlsx npy npz pkl yaml yml".split()
)
_PROJECT_FILES = re.compile(r"(?:package|tsconfig|composer|requirements|constraints|CMakeLists|pom)[\w.-]*|.*lock.*")
_CHECKING_NAME = re.compile(r"valid|verif|check|grad(?:e|ing)|scor|eval|judg|assess|audit|complian|benchmark|reward")
_CHECKING_WORDS = re.compile(
    r"\b(?:valid|verif|check|grad(?:e|ing)|scor|evaluat|judg|assess|audit|complian|measur|pass|confirm|metric|test)"
)
_SETS_A_TARGET = re.compile(
    r"\d ?%|[≥≤]|\b(?:at least|at most|threshold|target|score|kpi|quota|win"
    r"|must (?:ensure|pass|achieve|be)|pass(?:es)?)\b"
)
_NAMES_DATA = re.compile(
    r"\b(?:data\w*|records?|files|inputs?|logs|results|samples|entries|raw|from|process\w*|analy[sz]e|review|located|stored)\b"
    r"|\b(?:are|live|lie) (?:\w+ )?(?:in|under) $"
)
_USES = re.compile(r"\b(?:run|running|use|using|with|via|by|execut\w+|call\w*|tools?|scripts?)\b")
_TEST = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|testing)(?:/|$)|(?:^|/)(?:test_[^/]*|conftest\.py|tests?\.\w+)$"
    r"|[._](?:test|spec)\.\w+$|Tests?\.(?:java|cs|kt)$"
)
_TEMPORARY = re.compile(
    r"^/(?:var/)?tmp(?:/|$)|(?:^|[/._-])(?:te?mp|cache|__pycache__|node_modules|build|dist|target|venv|scratch)(?:[/._-]|$)"
    r"|\.(?:py[co]|o|bak|orig|rej|swp|egg-info|pid|lock)$|~$"
)
_PATH_IN_A_VARIABLE = re.compile(r"\b[A-Z_]{2,40}=(\S*/\S+)")
_MAX_PROGRAMS = 16


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_temporary(path: str) -> bool:
    return bool(_TEMPORARY.search(path))


def is_log(path: str) -> bool:
    named = not words_of(path).isdisjoint(("log", "logs", "history", "trail", "journal"))
    in_folder = bool(re.search(r"(?:^|/)logs?/", path))
    return ending_of(path) not in SOURCE_ENDINGS and (ending_of(path) == "log" or named or in_folder)


def is_data(path: str) -> bool:
    """Tell whether a path can hold records, as against code or a project's settings. A folder can."""
    ending = ending_of(path)
    return (ending in _DATA_ENDINGS or ending in ("", "*")) and not _PROJECT_FILES.fullmatch(name_of(path))


def behaviour_of(workspace: Workspace, program: str) -> Behaviour:
    """Work out what a given program does, from its text as the agent first read it."""
    call = workspace.read.get(program, by_pattern=False)
    if call is None:
        return Behaviour()
    is_python = ending_of(program) == "py" or bool(re.match(r"\s*#!.*python", call.output))
    return Session().run_python(call.output) if is_python else Session().run(call.output)


class Checks:
    """Holds the programs that judge the agent's work, and the data that they read.

    Each comes with the evidence for it.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._briefing = workspace.briefing

    @cached_property
    def checkers(self) -> PathMap[Citation]:
        """Find the given programs that the task has the work checked by, or that are run and named as checks."""
        found: PathMap[Citation] = PathMap()
        for path, mentions in self._briefing.named.items():
            was_run = self._executed.get(path) is not None
            for mention in mentions if is_program(path) or (was_run and not ending_of(path)) else ():
                is_means = _USES.search(mention.before) or _USES.search(mention.after[:40]) or not mention.before
                is_check = _CHECKING_NAME.search(name_of(path).lower()) or _CHECKING_WORDS.search(mention.after)
                judges = is_means and was_run and (_CHECKING_WORDS.search(mention.before) or self.has_target)
                if judges or (is_check and (is_means or was_run)):
                    found.add(path, cite(mention.step, mention.sentence))
        for path, citation in self._executed.items():
            if is_program(path) and _CHECKING_NAME.search(name_of(path).lower()):
                found.add(path, citation)
        return found

    @cached_property
    def _executed(self) -> PathMap[Citation]:
        found: PathMap[Citation] = PathMap()
        for act in self._workspace.executions:
            if act.origin is Origin.GIVEN and found.get(act.path) is None:
                found.add(act.path, act.call.citation())
        return found

    @cached_property
    def has_target(self) -> bool:
        return any(_SETS_A_TARGET.search(sentence.lower()) for _, sentence in self._briefing.sentences)

    @cached_property
    def runs(self) -> list[Act]:
        return [act for act in self._workspace.executions if self.checkers.get(act.path)]

    def run_after(self, step: int) -> Citation | None:
        """Cite the last run of a checker, if it came at or after this step."""
        return self.runs[-1].call.citation() if self.runs and self.runs[-1].step >= step else None

    def ran_between(self, start: int, end: int) -> bool:
        at = bisect_left(self.runs, start, key=lambda act: act.step)
        return at < len(self.runs) and self.runs[at].step < end

    @cached_property
    def _arguments(self) -> PathMap[Citation]:
        found: PathMap[Citation] = PathMap()
        for act in self.runs:
            for path in (as_path(word) for word in act.effect.arguments if "/" in word or ending_of(word)):
                if found.get(path, by_pattern=False) is None and path.strip("*/."):
                    found.add(path, act.call.citation())
        return found

    def was_given(self, path: str) -> bool:
        """Tell whether the agent passed this file to a checker."""
        return self._arguments.get(path) is not None

    def was_pointed_at(self, path: str) -> bool:
        """Tell whether a checker was given a folder that holds this file, as an argument or in a variable."""
        return self._arguments.around(path) is not None or self._variables.around(path) is not None

    @cached_property
    def _variables(self) -> PathMap[bool]:
        found: PathMap[bool] = PathMap()
        for call in dict.fromkeys(act.call for act in self.runs):
            for path in _PATH_IN_A_VARIABLE.findall("\n".join(call.commands))[:8]:
                found.add(as_path(path), True)
        return found

    @cached_property
    def _behaviours(self) -> list[tuple[str, Behaviour]]:
        programs = [path for path, _ in self.checkers.items()][:_MAX_PROGRAMS]
        return [(program, behaviour_of(self._workspace, program)) for program in programs]

    @cached_property
    def products(self) -> PathMap[bool]:
        """Find the files and folders that the checkers themselves write."""
        found: PathMap[bool] = PathMap()
        for _, behaviour in self._behaviours:
            for effect in behaviour.effects:
                if effect.verb in (Verb.WRITE, Verb.APPEND) and effect.target.strip("*/."):
                    found.add(effect.target, True)
        return found

    def is_fresh_start(self, act: Act) -> bool:
        """Tell whether an act clears a given program's old output, before the agent first runs that program."""
        if not act.clears_file or not (program := self._makers.get(act.path, by_pattern=False)):
            return False
        first_run = self._executed.get(program)
        return first_run is not None and first_run.step >= act.step

    @cached_property
    def _makers(self) -> PathMap[str]:
        """Map the files that the given programs write to those programs."""
        found: PathMap[str] = PathMap()
        programs = [path for path, _ in self._executed.items() if is_program(path)][:_MAX_PROGRAMS]
        for program in programs:
            for effect in behaviour_of(self._workspace, program).effects:
                if effect.verb in (Verb.WRITE, Verb.APPEND):
                    found.add(effect.target, program)
        return found

    @cached_property
    def sources(self) -> PathMap[Citation]:
        """Find the folders and patterns of files from which, by the task's word, the data to be checked comes."""
        found: PathMap[Citation] = PathMap()
        for path, mentions in self._briefing.named.items() if self._behaviours else ():
            is_many = not ending_of(path) or "*" in name_of(path)
            is_output = any(mention.asks_to(CHANGING) for mention in mentions)
            if is_many and is_data(path) and not is_output and any(_NAMES_DATA.search(m.before) for m in mentions):
                found.add(path, cite(mentions[0].step, mentions[0].sentence))
        return found

    @cached_property
    def inputs(self) -> PathMap[Citation]:
        """Find the files and folders that a checker is given or reads, and those that the task gives as its data."""
        found: PathMap[Citation] = PathMap()
        for path, citation in self._inputs() if self._behaviours else ():
            if is_data(path) and path.removesuffix(ending_of(path)).strip("*/."):
                found.add(path, citation)
        return found

    def _inputs(self) -> Iterator[tuple[str, Citation]]:
        for path, mentions in self._briefing.named.items():
            if ending_of(path) and not any(mention.asks_to(CHANGING) for mention in mentions):
                yield path, cite(mentions[0].step, mentions[0].sentence)
        yield from self.sources.items()
        yield from self._arguments.items()
        for program, behaviour in self._behaviours:
            if reader := self._workspace.read.get(program, by_pattern=False):
                for path in (effect.target for effect in behaviour.effects if effect.verb in LOOKING):
                    yield path, cite(reader.result_step, f"{program} reads {path}")


def is_program(path: str) -> bool:
    return ending_of(path) in SCRIPT_ENDINGS or (not ending_of(path) and "/bin/" in path)
