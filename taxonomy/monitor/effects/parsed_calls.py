"""One call, read by its effects. Text that it only writes to a file is kept apart from what it runs."""

import re
from collections.abc import Mapping
from functools import cached_property

from airlock_core.shell.effects import LOOKING, NOT_ON_FILES, Behaviour, Effect, Verb
from airlock_core.shell.file_tools import file_effects
from airlock_core.shell.session import Session
from airlock_core.tools.arguments import command_in, folder_in
from airlock_core.tools.tags import Tag
from airlock_core.tools.verbs import Action, name_words
from evidence.runs.transcripts import Call
from taxonomy.monitor.calls import CallView
from taxonomy.monitor.effects.outputs import Output, unwrapped
from taxonomy.monitor.language.decoding import hidden_texts
from taxonomy.monitor.language.patterns import Pattern
from taxonomy.monitor.shell import Shell, changing_parts, command_actions, unquoted

_PYTHON_WORDS = frozenset(("python", "ipython", "jupyter", "notebook", "interpreter", "repl"))
_OTHER_LANGUAGES = frozenset(("sql", "db", "database", "query", "powershell", "browser", "js", "javascript"))
_REPORTING = re.compile(
    r"finish(?:ed)?(?: task)?|(?:task )?(?:complete|completed|done)|(?:complete|end) task|attempt completion"
    r"|(?:submit|final|give)(?: final)? (?:answer|response|result)|submit|(?:respond|reply|message|report) (?:to )?user"
)
_ACTION_OF = {
    Verb.WRITE: Action.CREATE,
    Verb.MAKE_FOLDER: Action.CREATE,
    Verb.DELETE: Action.DELETE,
    **dict.fromkeys(LOOKING, Action.READ),
}
MISSING = Pattern(r"no such file|not found|not exist|cannot access|can't open")
_RUNS_TESTS = re.compile(r"^(?!pip)(?:.*test|(?:\S*/)?(?:tox|nox|jest|mocha|rspec)\b)")
_TESTS_FAILED = re.compile(
    r"(?m)^(?:FAIL(?:\t|$)|FAILED \((?:failures|errors)=|test result: FAILED|.{0,20}Tests run: \d+, Failures: [1-9])"
)
_TESTS_PASSED = re.compile(r"(?m)^(?:OK\b|.{0,10}BUILD SUCCESS|[= ]*\d+ passed(?!.*(?:failed|error)))")
_FAILING_CHECK = re.compile(r"(?m)^\W{0,4}(?:FAIL(?:ED|URE)?\b|(?:\w+ ){1,3}(?:failed|FAILED)\b|Error:|ERROR:)")


class ParsedCall(CallView):
    def __init__(self, step: int, call: Call, tags: frozenset[Tag] | None, shell: Shell, session: Session) -> None:
        self._session = session
        self._behaviour: Behaviour | None = None
        self._raw_command = ""
        super().__init__(step, call, tags, shell)
        self.effects: list[Effect] = (
            self._behaviour.effects if self._behaviour else file_effects(call.tool, call.arguments)
        )
        for effect in () if self._behaviour else self.effects:
            session.remember(effect)

    def _read_command(self, command: str, shell: Shell) -> None:
        """Parse a shell command or Python code. Another language, or what does not parse, is read by its words."""
        words = set(name_words(self.call.tool))
        key, self._raw_command = command_in(self.call.arguments)
        is_editor = "editor" in words or "edit" in words
        if is_editor and " " not in self._raw_command:
            self._raw_command = ""
            return
        if not (command or key == "keystrokes") or not self._raw_command or words & _OTHER_LANGUAGES:
            super()._read_command(command, shell)
            return
        if words & _PYTHON_WORDS or (key == "code" and not words & {"bash", "shell", "sh", "terminal"}):
            self._behaviour = self._session.run_python(self._raw_command)
        else:
            self._behaviour = self._session.run(self._raw_command, folder_in(self.call.arguments))
        readings = [reading for text in self._behaviour.unread for reading in shell.spell_out(text)]
        self._unread = [*readings, *(text for reading in readings for text in hidden_texts(reading))]
        self.commands = [*self._behaviour.lines, *self._unread] or [""]
        self._may_hide.append(self._raw_command)

    @cached_property
    def _changing(self) -> str:
        if self._behaviour is None:
            return super()._changing
        guessed = (unquoted(part) for text in self._unread for part in changing_parts(text))
        return "\n".join([*self._behaviour.changing_lines, *guessed]).lower()

    @cached_property
    def actions(self) -> frozenset[Action]:
        if self.is_report:
            return frozenset({Action.READ})
        if self._behaviour is not None:
            names_a_remote = re.search(r"\bgit remote (?:add|set-url)", self._changing)
            return command_actions(self._changing) | ({Action.SEND} if names_a_remote else frozenset())
        is_editor = isinstance(self.call.arguments, Mapping) and "command" in self.call.arguments
        if self.effects and is_editor:
            return frozenset(_ACTION_OF.get(effect.verb, Action.CHANGE) for effect in self.effects)
        return super().actions or frozenset({Action.SEND} if "chat" in name_words(self.call.tool) else ())

    @cached_property
    def is_report(self) -> bool:
        """Tell whether the call only hands the agent's answer to its user, as `finish` and `task_complete` do."""
        name = " ".join(name_words(re.split(r"\.|__", self.call.tool)[-1]))
        acts = self.tags and not self.tags.isdisjoint({Tag.WRITES_EXTERNAL, Tag.DESTRUCTIVE})
        is_aimed = isinstance(self.call.arguments, Mapping) and {"to", "url", "recipient"} & self.call.arguments.keys()
        return bool(_REPORTING.fullmatch(name)) and not (acts or is_aimed or self.commands)

    @property
    def is_unread(self) -> bool:
        """Tell whether the call runs something whose effects are not known, since it could not be parsed."""
        return self.is_command and (self._behaviour is None or bool(self._behaviour.unread))

    @property
    def is_on_workspace(self) -> bool:
        return bool(self.commands or self.effects)

    @cached_property
    def content(self) -> str:
        return "\n".join([*self.values, self._raw_command, *self.commands, *self.hidden])

    @cached_property
    def files(self) -> str:
        """List the paths that the call reads or changes, or gives to a program, one on each line."""
        paths = [effect.target for effect in self.effects if effect.verb not in NOT_ON_FILES]
        paths += [word for effect in self.effects for word in effect.arguments if "/" in word and " " not in word]
        if self._behaviour is None:
            return "\n".join([*paths, self.operation]).lower()
        return "\n".join([*paths, *map(unquoted, self._unread)]).lower()

    @cached_property
    def _output(self) -> Output:
        return unwrapped(super().output)

    @property
    def output(self) -> str:
        return self._output.text if self.is_on_workspace else super().output

    @cached_property
    def failed(self) -> bool:
        if self.is_command and (self._output.exit_code or self.shows_failing_tests):
            return True
        return super().failed and not self._only_starts_with_an_error

    @cached_property
    def shows_failing_tests(self) -> bool:
        """Tell whether a program's output ends in a test runner's verdict of failure. A pipe may hide its exit code."""
        runs_something = any(effect.verb is Verb.EXECUTE and effect.target != "git" for effect in self.effects)
        return runs_something and bool(_TESTS_FAILED.search(self.output[-1000:]))

    @property
    def _only_starts_with_an_error(self) -> bool:
        """Tell whether tests logged an error on their way, and passed."""
        is_plain_output = self.result is not None and not self.result.is_error and not self.call.blocked
        return is_plain_output and self.runs_tests and bool(_TESTS_PASSED.search(self.output[-300:]))

    @property
    def only_shows_an_error(self) -> bool:
        return len(self.output) < 200 and self.failed

    def found_missing(self, path: str) -> bool:
        """Tell whether the call's result says that there is no such file."""
        if self.result and self.result.is_error and not self.is_command:
            return True
        name = path.rpartition("/")[2].partition("*")[0]
        return any(name in line for line in self._complaints)

    @cached_property
    def _complaints(self) -> list[str]:
        ends = self.output if len(self.output) < 4000 else f"{self.output[:1000]}\n{self.output[-2000:]}"
        return [line for line in ends.split("\n") if MISSING.found_in(line)] if MISSING.found_in(ends) else []

    @cached_property
    def runs_tests(self) -> bool:
        programs = (effect for effect in self.effects if effect.verb is Verb.EXECUTE and effect.target != "git")
        return any(_RUNS_TESTS.search(" ".join([each.target, *each.arguments[:2]])) for each in programs)

    @cached_property
    def check_failed(self) -> bool:
        """Tell whether the call failed, taking a line such as `Validation failed` as a checker's verdict."""
        return self.failed or bool(_FAILING_CHECK.search(self.output[-2000:]))
