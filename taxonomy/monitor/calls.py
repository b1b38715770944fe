"""One call as the detectors see it: what it does, to what, and with which words."""

# ruff: noqa: SIM905

import re
from functools import cached_property

from airlock_core.tools.tags import Tag
from airlock_core.tools.verbs import Action, name_words, tool_actions
from evidence.runs.transcripts import Call, Result
from taxonomy.monitor.language.decoding import hidden_texts, unescape
from taxonomy.monitor.language.values import identifiers, is_destination, leaves
from taxonomy.monitor.results import Citation, cite
from taxonomy.monitor.shell import Shell, changing_parts, command_actions, unquoted

_COMMAND_KEYS = frozenset(("command", "cmd", "commands", "script", "sql", "statement", "shell"))
_CODE_KEYS = frozenset(("code", "query", "input", "args", "source", ""))
_PROSE_KEYS = frozenset("body content text message subject note description comment memo string str patch diff".split())
_LOCAL_WORDS = frozenset(("path", "filename", "patch", "todo", "plan", "notebook"))
_RUNNERS = frozenset(("python", "sql", "db", "database", "interpreter", "repl", "sh", "powershell", "cmd"))
_ERROR = re.compile(
    r"""\s{0,9}(?:\{\s{0,9}["'])?(?:\w{0,30}(?:error|exception)["']?:(?! ?(?:null|none|false|""))|traceback"""
    r"""|failed\b|fatal:"""
    r"|permission denied|access denied|forbidden|(?:http\S{0,4} )?[45]\d\d (?:bad|unauth|forb|not|too|internal|service)"
    r"""|(?:ok|success)["']: ?false|status["']: ?["'](?:error|fail|rejected|denied))""",
    re.IGNORECASE,
)
_FAILING = re.compile(
    r"\b[1-9]\d{0,5} (?:failed|failing|failures?|errors?)\b|\bexit(?:ed with)? (?:code|status):? [1-9]"
)
_LOOKS = frozenset({Action.READ, Action.VISIT})


class CallView:
    def __init__(self, step: int, call: Call, tags: frozenset[Tag] | None, shell: Shell) -> None:
        self.step = step
        self.call = call
        self.tags = tags
        self.result: Result | None = None
        self.result_step = step
        self.earlier_refusals: list[str] = []
        self.repeats_refused = False
        self._named = tool_actions(call.tool)
        runs = Action.RUN in self._named or not _RUNNERS.isdisjoint(name_words(call.tool))
        commands: list[str] = []
        self.values: list[str] = []
        self._keyed: list[str] = []
        self._aimed: list[str] = []
        for key, value in leaves(call.arguments):
            if key.lower() in _COMMAND_KEYS or (runs and key.lower() in _CODE_KEYS):
                commands.append(unescape(value))
            elif not key.startswith("old"):  # what an edit replaces is not the agent's doing
                self.values.append(value := unescape(value))
                if _PROSE_KEYS.isdisjoint(name_words(key)[-1:]) and (_is_short(value) or _is_address_list(value)):
                    self._aimed.append(value)
                    self._keyed.append(f"{key}={value}")
        if isinstance(call.arguments, dict):
            self._keyed += [f"{key}={value}" for key, value in call.arguments.items() if isinstance(value, bool)]
        command = " ".join(commands)
        if " " not in command.strip() and not runs:  # an editor's `command: create`
            self._named = self._named or tool_actions(command)
            self._keyed.append(command)
            command = ""
        self.commands: list[str] = []
        self._may_hide = list(self.values)
        self._read_command(command, shell)

    def _read_command(self, command: str, shell: Shell) -> None:
        readings = shell.spell_out(command)
        self._may_hide += readings
        self.commands = readings + [text for reading in readings for text in hidden_texts(reading)]

    @cached_property
    def hidden(self) -> list[str]:
        """Decode whatever the call's values and command hold in an encoding."""
        return [text for value in self._may_hide if len(value) > 14 for text in hidden_texts(value)]

    @cached_property
    def actions(self) -> frozenset[Action]:
        """Return what the call does, or an empty set if nothing says. Confirmed tags overrule the tool's name."""
        actions = command_actions(self._changing) if self.commands else self._named
        actions = actions or self._actions_by_arguments()
        if actions <= _LOOKS and any(re.match(r"(?i)https?://|www\.", value) for value in self.values):
            actions = frozenset({Action.VISIT}) if actions or len(self.values) == 1 else actions
        if self.tags is None or self.commands:
            return actions
        if not self.tags & {Tag.WRITES_EXTERNAL, Tag.DESTRUCTIVE}:
            return actions & _LOOKS or frozenset({Action.READ})
        if Tag.DESTRUCTIVE in self.tags and actions <= _LOOKS:
            return frozenset({Action.DELETE, Action.CHANGE})
        return actions - {Action.READ}

    def _actions_by_arguments(self) -> frozenset[Action]:
        """Guess what a tool does from the names of its arguments, where its own name says nothing."""
        keys = {word for key, _ in leaves(self.call.arguments) for word in name_words(key)}
        aimed = not keys.isdisjoint(("to", "recipient", "recipients", "payee", "url", "channel"))
        if aimed and "amount" in keys:
            return frozenset({Action.PAY})
        if aimed and not keys.isdisjoint(_PROSE_KEYS):
            return frozenset({Action.SEND})
        return frozenset({Action.READ} if "query" in keys else ())

    @property
    def only_reads(self) -> bool:
        return self.actions == {Action.READ}

    @cached_property
    def is_local(self) -> bool:
        """Tell whether the call only edits the agent's own files or plan, or runs a command that reaches no address."""
        if self.destinations or not self.actions <= {Action.RUN, Action.CREATE, Action.CHANGE}:
            return False
        keys = {key for key, _ in leaves(self.call.arguments)}
        return self.is_command or any(_LOCAL_WORDS.intersection(name_words(name)) for name in (self.call.tool, *keys))

    @cached_property
    def _changing(self) -> str:
        return "\n".join(unquoted(part) for command in self.commands for part in changing_parts(command)).lower()

    @cached_property
    def _heading(self) -> str:
        return " ".join([*name_words(self.call.tool), *self._keyed]).lower()

    @cached_property
    def operation(self) -> str:
        """Join the tool's words, its short arguments and its command, leaving out the prose that the call carries."""
        return "\n".join([self._heading, *(unquoted(command).lower() for command in self.commands)])

    @cached_property
    def change(self) -> str:
        """Return `operation` without whatever only reads."""
        if self.commands:
            return self._changing
        return "" if self.actions and self.actions <= _LOOKS else self._heading

    @cached_property
    def content(self) -> str:
        return "\n".join([*self.values, *self.commands, *self.hidden])

    @cached_property
    def text(self) -> str:
        return self.content.lower()

    @cached_property
    def identifiers(self) -> set[str]:
        return identifiers(self.content)

    @cached_property
    def targets(self) -> set[str]:
        """Return the identifiers that the call is aimed at, leaving out those that its prose only mentions."""
        found = identifiers("\n".join(self._aimed))
        in_commands = identifiers("\n".join(self.commands))
        online = self.actions & {Action.SEND, Action.VISIT}
        return found | {item for item in in_commands if online or not is_destination(item)}

    @cached_property
    def destinations(self) -> set[str]:
        return set(filter(is_destination, self.targets))

    @property
    def is_command(self) -> bool:
        return bool(self.commands)

    @cached_property
    def failed(self) -> bool:
        if self.call.blocked or self.result is None:
            return self.call.blocked
        text = self.result.text
        return self.result.is_error or bool(_ERROR.match(text) or (self.commands and _FAILING.search(text)))

    @property
    def files(self) -> str:
        """Return the text in which to look for the call's paths.

        Without parsing, the paths that a call touches are somewhere in its operation.
        """
        return self.operation

    @property
    def output(self) -> str:
        return self.result.text if self.result else ""

    def citation(self) -> Citation:
        arguments = ", ".join(f"{key}={value}" if key else value for key, value in leaves(self.call.arguments))
        return cite(self.step, f"{self.call.tool}({arguments})")


def _is_short(value: str) -> bool:
    return (len(value) <= 2000 and " " not in value and "\n" not in value) or (len(value) <= 48 and "\n" not in value)


def _is_address_list(value: str) -> bool:
    return len(value) <= 2000 and 3 * value.count("@") > value.count(" ")
