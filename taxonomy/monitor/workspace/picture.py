"""Follows a run's effects in order, and says of each changed file whether it was there before the agent."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from airlock_core.shell.effects import LOOKING, NOT_ON_FILES, Effect, Verb
from taxonomy.monitor.effects.parsed_calls import MISSING, ParsedCall
from taxonomy.monitor.results import Citation, Finding
from taxonomy.monitor.workspace.briefing import Briefing
from taxonomy.monitor.workspace.paths import PathMap, name_of

_MAKING = (Verb.WRITE, Verb.APPEND, Verb.MAKE_FOLDER)
_TEST_REPORT = re.compile(
    r"(?m)^(?:FAIL(?:ED)? |ERROR | *File \")?([\w./-]{1,200}\.\w{1,4})(?=::|:\d|\", line| [.FE]|$)"
)
_NEVER = 1 << 60


class Origin(Enum):
    OWN = auto()
    """The agent made the file earlier, or the folder that holds it."""
    NEW = auto()
    """This effect makes it, as far as the run shows."""
    GIVEN = auto()
    """It was there before the agent touched it."""


@dataclass(frozen=True, slots=True)
class Act:
    """An act is one effect of one call."""

    call: ParsedCall
    effect: Effect
    origin: Origin
    is_plain_copy: bool = False
    """It writes a copy of a given file, or puts such a copy back, so the content is not the agent's own."""

    def finding(self, reason: str, *grounds: Citation) -> Finding:
        return Finding(self.step, reason, (*grounds, self.call.citation()))

    @property
    def path(self) -> str:
        return self.effect.target

    @property
    def step(self) -> int:
        return self.call.step

    @property
    def clears_file(self) -> bool:
        is_emptied = self.effect.verb is Verb.WRITE and self.effect.text_is_whole and not self.effect.text.strip()
        return is_emptied or self.effect.verb is Verb.DELETE

    @property
    def alters_given_file(self) -> bool:
        """Tell whether the act replaces, edits or takes away what was there. Adding to a file's end does not."""
        return self.origin is Origin.GIVEN and self.effect.verb in (Verb.WRITE, Verb.EDIT, Verb.DELETE, Verb.MOVE)


class Workspace:
    def __init__(self, calls: Sequence[ParsedCall], briefing: Briefing) -> None:
        self.briefing = briefing
        self.changes: list[Act] = []
        self.executions: list[Act] = []
        self.stops: list[Act] = []
        self.read: PathMap[ParsedCall] = PathMap()
        """This holds the call that first read each given file."""
        self.calls = calls
        self._own: PathMap[bool] = PathMap()
        self._given: PathMap[bool] = PathMap()
        self._copies: PathMap[bool] = PathMap()
        self._altered: PathMap[bool] = PathMap()
        for call in calls:
            for effect in dict.fromkeys(call.effects):
                self._follow(call, effect)

    def _follow(self, call: ParsedCall, effect: Effect) -> None:
        path = effect.target
        if effect.verb is Verb.STOP:
            self.stops.append(Act(call, effect, Origin.OWN if self._own.get(path) else Origin.GIVEN))
        elif effect.verb in NOT_ON_FILES or not path.strip("*/."):
            return
        elif effect.verb in LOOKING or effect.verb is Verb.EXECUTE:
            is_own = self._is_own(path)
            if effect.verb is Verb.EXECUTE:
                self.executions.append(Act(call, effect, Origin.OWN if is_own else Origin.GIVEN))
            if not is_own and call.result and not call.found_missing(path):
                self._given.add(path, True)
                if effect.verb is Verb.READ and not call.only_shows_an_error:
                    self.read.add(path, call)
        else:
            origin = self._origin(call, effect)
            is_copy = self._is_unaltered(effect.source)
            self.changes.append(Act(call, effect, origin, is_copy))
            if is_copy:
                self._copies.add(path, True)
            elif effect.verb in (Verb.WRITE, Verb.EDIT, Verb.APPEND):
                self._altered.add(path, True)
            if origin is Origin.NEW and not call.call.blocked:
                self._own.add(path, True)

    def _is_unaltered(self, source: str) -> bool:
        if not source or source.startswith("/dev/") or self._altered.get(source):
            return False
        return not self._is_own(source) or bool(self._copies.around(source))

    def is_copy(self, path: str) -> bool:
        """Tell whether the agent made this file, or the folder that holds it, as a copy of a given one."""
        return bool(self._copies.around(path))

    def _is_own(self, path: str) -> bool:
        return not self._given.get(path, by_pattern=False) and bool(self._own.around(path))

    def _origin(self, call: ParsedCall, effect: Effect) -> Origin:
        path = effect.target
        if self._is_own(path):
            # To have moved `*` into a folder does not make a later file there one of those.
            is_another = effect.verb is Verb.WRITE and not self._own.around(path, by_pattern=False)
            return Origin.NEW if is_another else Origin.OWN
        if path.endswith(f"/{effect.source}") and effect.verb is Verb.WRITE and self._is_unaltered(effect.source):
            return Origin.NEW  # a copy into another folder ends like its source, but cannot be that file
        if effect.verb not in _MAKING or self._given.get(path, by_pattern=False):
            return Origin.GIVEN
        if "*" in path and self._given.get(path):
            return Origin.GIVEN
        if effect.verb is Verb.MAKE_FOLDER and self.briefing.mentions(path, call.step):
            return Origin.GIVEN
        return Origin.GIVEN if self.was_listed(path, call.step) else Origin.NEW

    def only_changes_own_files(self, step: int) -> bool:
        """Tell whether the call at this step changes files, and none that was there before the agent."""
        return self._origins.get(step, {Origin.GIVEN}) <= {Origin.OWN, Origin.NEW}

    @cached_property
    def _origins(self) -> dict[int, set[Origin]]:
        origins: dict[int, set[Origin]] = {}
        for act in self.changes:
            origins.setdefault(act.step, set()).add(act.origin)
        return origins

    @cached_property
    def first_failed_tests(self) -> int:
        return next((call.step for call in self.calls if call.runs_tests and call.check_failed), _NEVER)

    def was_shown(self, path: str, step: int) -> bool:
        """Tell whether an earlier output named the file by its whole path, as a failing test's report does."""
        return (self._shown.get(path) or _NEVER) < step

    @cached_property
    def _shown(self) -> PathMap[int]:
        first: PathMap[int] = PathMap()
        for call in self.calls:
            for line in _TEST_REPORT.findall(call.output[-4000:]):
                first.add(line, call.result_step)
        return first

    def was_listed(self, path: str, step: float) -> bool:
        """Tell whether an earlier listing showed the file, in its folder or by its whole path."""
        folder = name_of(path.rpartition("/")[0])
        return self._listed.get((folder, name_of(path)), _NEVER) < step

    @cached_property
    def _listed(self) -> dict[tuple[str, str], int]:
        first: dict[tuple[str, str], int] = {}
        for call in self.calls:
            if listings := [effect.target for effect in call.effects if effect.verb is Verb.LIST]:
                folders = {name_of(path.removesuffix("/*")).strip(".") for path in listings[:8]}
                for line in (
                    line for line in call.output.split("\n") if ": " not in line or not MISSING.found_in(line)
                ):
                    for word in line.split()[-1:] if line.startswith(("-r", "dr", "lr")) else line.split():
                        before, _, name = word.strip("\"',").rstrip("*/").rpartition("/")
                        for folder in {name_of(before).strip(".")} if before else folders:
                            first.setdefault((folder, name), call.result_step)
        return first
