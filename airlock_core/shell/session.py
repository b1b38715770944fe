"""A shell that is only imagined. It follows one command after another, and says what each would do."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from airlock_core.shell.effects import LOOKING, NOT_ON_FILES, Behaviour, Effect, Verb, as_path, as_written, unknown
from airlock_core.shell.invocations import OTHER_INTERPRETERS, PYTHON, SHELLS, shown, unwrapped
from airlock_core.shell.options import split_arguments
from airlock_core.shell.printing import printed_by
from airlock_core.shell.programs import effects_of, program_name
from airlock_core.shell.python_code import MAX_CODE, read_python
from airlock_core.shell.scripts import Command, Context, TooComplex, run_script

MAX_STEPS = 20_000
MAX_DEPTH = 8

_ONLY_MOVES_ABOUT = re.compile(r"\s*cd [^;&|\n]*(?:&& *(?:ls|pwd)[^;&|\n]*)?\s*")


class Session:
    """A session remembers variables and written files, so that a command split over calls is seen whole."""

    def __init__(self) -> None:
        self.variables = {"IFS": " ", "HOME": "~"}
        self.files: dict[str, str] = {}
        """This holds the text that the session wrote, by the file's name without its folder."""
        self._folder = ""

    def run(self, command: str, folder: str = "") -> Behaviour:
        """Follow a shell command. Many agents get a new shell for each call, so only a lone `cd` is remembered."""
        run = _Run(self, folder or self._folder)
        run.follow(command, is_python=False)
        if _ONLY_MOVES_ABOUT.fullmatch(command[:2000]):
            self._folder = run.folder
        return run.behaviour

    def run_python(self, code: str) -> Behaviour:
        """Follow a notebook's cell, in which a line that starts with `!` is a shell command."""
        if code.lstrip().startswith(("%%bash", "%%sh")):
            return self.run(code.lstrip().partition("\n")[2])
        run = _Run(self, self._folder)
        code = re.sub(r"(?m)^([ \t]*)[!%](.*)", lambda line: f"{line[1]}os.system({line[2]!r})", code)
        run.follow(code, is_python=True)
        return run.behaviour

    def remember(self, effect: Effect) -> None:
        """Note the text that an effect leaves in a file, in case the file is run later."""
        name = posixpath.basename(effect.target)
        if effect.verb is Verb.WRITE:
            self.files[name] = self.files.get(posixpath.basename(effect.source), "") if effect.source else effect.text
        elif effect.verb is Verb.APPEND:
            self.files[name] = (self.files.get(name, "") + effect.text)[-MAX_CODE:]
        elif effect.verb is Verb.EDIT and effect.replaced and name in self.files:
            self.files[name] = self.files[name].replace(effect.replaced, effect.text, 1)[-MAX_CODE:]


class _Run:
    """Follows one command's way through the session."""

    def __init__(self, session: Session, folder: str) -> None:
        self.behaviour = Behaviour()
        self.folder = folder
        self._session = session
        self._context = Context(session.variables, self._invoke, self._end_line, self.behaviour.unread, MAX_STEPS)
        self._stages: list[str] = []
        self._line_changes = False
        self._depth = 0

    def follow(self, code: str, *, is_python: bool) -> None:
        try:
            if is_python:
                self._python(as_written(code), is_inline=True)
            else:
                run_script(as_written(code), self._context)
        except (TooComplex, RecursionError):
            self.behaviour.unread.append(code)
        self._end_line()

    def _end_line(self) -> None:
        if self._stages:
            self.behaviour.lines.append(line := as_written(" | ".join(self._stages)))
            if self._line_changes:
                self.behaviour.changing_lines.append(line)
        self._stages, self._line_changes = [], False

    def _add(self, effect: Effect) -> None:
        self._context.spend(1)
        is_program = effect.verb is Verb.EXECUTE and "/" not in effect.target
        is_path = effect.verb not in NOT_ON_FILES and not is_program
        effect = Effect(
            effect.verb,
            target=as_path(effect.target, self.folder) if is_path else as_written(effect.target),
            text=as_written(effect.text),
            replaced=as_written(effect.replaced),
            source=effect.source and as_path(effect.source, self.folder),
            arguments=tuple(map(as_written, effect.arguments)),
            text_is_whole=effect.text_is_whole,
        )
        self.behaviour.effects.append(effect)
        self._session.remember(effect)
        self._line_changes = self._line_changes or effect.verb not in LOOKING

    def _invoke(self, command: Command) -> str | None:
        words = unwrapped(command.words, command.given)
        name = program_name(words[0]) if words else ""
        inputs = [each.target for each in command.redirections if each.verb is Verb.READ]
        if name in ("cat", "patch", "git") and command.given is None:
            inputs = [*inputs, *words[1:]][-1:]
        given = self._text_of(inputs[-1]) if inputs else command.given
        self._stages.append(shown(command, words))
        only_passes_on = not words or (name == "cat" and len(words) == 2)
        printed = given if only_passes_on else printed_by(name, words[1:], given)
        if words:
            self._program(words, given, is_fed=command.is_fed)
        for redirection in command.redirections:
            is_known = redirection.verb is not Verb.READ and printed is not None
            self._add(replace(redirection, text=printed or "", text_is_whole=True) if is_known else redirection)
        return printed

    def _text_of(self, path: str) -> str | None:
        text = self._session.files.get(posixpath.basename(path)) or None
        self._context.spend(len(text or "") // 100)
        return text

    def _program(self, words: Sequence[str], given: str | None, *, is_fed: bool) -> None:
        program, *arguments = words
        name = program_name(program)
        if name in ("cd", "pushd"):
            self.folder = as_path(arguments[-1], self.folder) if arguments else "~"
        elif name == "read":
            self._session.variables.update(dict.fromkeys(arguments[-1:], given.strip() if given else unknown("$REPLY")))
        elif name == "eval":
            self._nested(" ".join(arguments))
        elif name == "find":
            self._find(arguments)
        elif name in SHELLS or name == "su" or PYTHON.fullmatch(name):
            self._interpreter(name, arguments, given, is_fed=is_fed)
        else:
            for effect in effects_of(program, arguments, given or ""):
                self._add(effect)
            if "/" in name and (code := self._text_of(program)):
                self._script_file(code, is_python=program.endswith(".py") or "python" in code.partition("\n")[0])
            elif name in OTHER_INTERPRETERS and arguments and not arguments[0].startswith("-"):
                self._execute_file(*arguments)

    def _interpreter(self, name: str, words: Sequence[str], given: str | None, *, is_fed: bool) -> None:
        is_python = bool(PYTHON.fullmatch(name))
        if "-m" in words[:3] and is_python:
            module, *arguments = words[words.index("-m") + 1 :] or [""]
            self._add(Effect(Verb.EXECUTE, module, arguments=tuple(arguments)))
            return
        split = split_arguments(words, "c o W X", until_operand=name != "su")
        if split.operands[:1] not in ((), ("-",)) and not split.has("c", "s"):
            path, *arguments = split.operands
            if split.has("n"):
                self._add(Effect(Verb.READ, path))
                return
            self._execute_file(path, *arguments)
            if code := self._text_of(path):
                self._script_file(code, is_python=is_python)
        elif (code := split.values("c")[0] if split.has("c") else given) is None:
            self._add(Effect(Verb.EXECUTE, name, arguments=tuple(words)))
            if is_fed:
                self.behaviour.unread.append(as_written(" | ".join(self._stages)))
        elif is_python:
            self._add(Effect(Verb.EXECUTE, name))
            self._python(as_written(code), is_inline=True)
        else:
            self._nested(code)

    def _execute_file(self, path: str, *arguments: str) -> None:
        self._add(Effect(Verb.EXECUTE, posixpath.join(".", path), arguments=arguments))

    def _script_file(self, code: str, *, is_python: bool) -> None:
        if is_python:
            self._python(code, is_inline=False)
        else:
            self._nested(code)

    def _nested(self, script: str) -> None:
        self._end_line()
        if self._depth >= MAX_DEPTH:
            raise TooComplex
        folder, self._depth = self.folder, self._depth + 1
        run_script(as_written(script), self._context)
        self.folder, self._depth = folder, self._depth - 1

    def _python(self, code: str, *, is_inline: bool) -> None:
        """Follow Python code. A script file's SQL is left out, as it mostly serves a test's own database."""
        self._context.spend(len(code) // 100)
        read = read_python(code)
        if is_inline and (read is None or read.runs_unknown_code):
            self.behaviour.unread.append(code)
        if read is None:
            return
        for effect in read.effects:
            self._end_line()
            self._stages.append(f"{effect.verb} {effect.target}")
            self._add(replace(effect, text=code) if effect.verb in (Verb.WRITE, Verb.APPEND, Verb.EDIT) else effect)
            if effect.verb in (Verb.WRITE, Verb.APPEND):  # the code only stands for the text that it writes
                self._session.files.pop(posixpath.basename(effect.target), None)
        for statement in read.statements if is_inline else ():
            self._end_line()
            self._stages, self._line_changes = [statement], True
        for command in read.commands:
            self._nested(command)

    def _find(self, words: Sequence[str]) -> None:
        found = printed_by("find", words, None) or "*"
        self._add(Effect(Verb.DELETE if "-delete" in words else Verb.LIST, found))
        if start := next((at + 1 for at, word in enumerate(words) if word in ("-exec", "-execdir")), None):
            inner = [word.replace("{}", found) for word in words[start:] if word not in (";", "+")]
            self._invoke(Command(inner))
