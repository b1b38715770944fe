"""Walks a script's tree as a shell would, taking every branch, and hands each simple command on to be invoked."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tree_sitter import Node

from airlock_core.shell.effects import Effect, Verb, as_written, is_known, unknown
from airlock_core.shell.printing import unescaped
from airlock_core.shell.syntax import HERE_DOCUMENT, lift_here_documents, parse

MAX_VALUE = 16 << 10
MAX_LOOP_VALUES = 8

_STREAMS = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/stdin", "/dev/tty")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?[-=]([^{}]*))?\})")
_IN_A_DOCUMENT = re.compile(rf"\\[$`]|\$\((?!\()([^()]{{1,2000}})\)|`([^`\n]{{1,2000}})`|{_VARIABLE.pattern}")
_BRACES = re.compile(r"([^{}]*)\{([^{},]*(?:,[^{},]*){1,32})\}([^{}]*)")
_WORDS = ("word", "string", "raw_string", "ansi_c_string", "concatenation", "simple_expansion", "expansion")


class TooComplex(Exception):
    """Signals that the script takes more steps to follow than one command is allowed."""


@dataclass
class Command:
    """Represents a simple command, with its words expanded and its redirections read."""

    words: list[str] = field(default_factory=list)
    given: str | None = None
    """This is its standard input, where that is known."""
    is_fed: bool = False
    """A pipe or a redirection feeds it, whether or not the text is known."""
    redirections: list[Effect] = field(default_factory=list)
    settings: list[str] = field(default_factory=list)
    """These are the variables set for it alone, as `NAME=value`."""


@dataclass
class Context:
    """Holds what the scripts of one command share, however deeply they are nested."""

    variables: dict[str, str]
    invoke: Callable[[Command], str | None]
    """This takes a command, and gives its output where that is known."""
    end_pipeline: Callable[[], None]
    unread: list[str]
    steps_left: int
    documents: list[tuple[str, bool]] = field(default_factory=list)
    documents_read: set[int] = field(default_factory=set)

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise TooComplex


def run_script(script: str, context: Context) -> str | None:
    """Follow a script, and return its output where that is known."""
    context.spend(len(script) // 100)
    first_document = len(context.documents)
    source = lift_here_documents(script, context.documents).encode(errors="replace")
    lifted = set(range(first_document, len(context.documents)))
    root = parse(source)
    printed = _Walker(source, context).run(root) if root else None
    # A here-document that nothing read may have been commands, behind a `<<` in quotes.
    if root is None or root.has_error or lifted - context.documents_read:
        context.unread.append(as_written(script))
    return printed


class _Walker:
    def __init__(self, source: bytes, context: Context) -> None:
        self._source = source
        self._context = context

    def run(self, node: Node, redirects: Sequence[Node] = (), piped: Command | None = None) -> str | None:
        """Follow a statement. `piped` holds the input of one that is a later stage of a pipeline."""
        printed = self._stage(node, redirects, piped)
        self._context.end_pipeline()
        return printed

    def _stage(self, node: Node, redirects: Sequence[Node], piped: Command | None) -> str | None:
        self._context.spend(1)
        parts = [child for child in node.named_children if child.type != "comment"]
        if node.type == "redirected_statement":
            body = node.child_by_field_name("body")
            own = [*(part for part in parts if part != body), *redirects]
            return self._stage(body, own, piped) if body else self._command([], own, Command(given=""))
        if node.type == "command":
            return self._command(parts, redirects, piped)
        # The grammar hangs a redirection on the whole list or pipeline, though it belongs to the last command.
        if node.type == "list" and parts:
            for part in parts[:-1]:
                self.run(part)
            return self._stage(parts[-1], redirects, piped)
        if node.type == "pipeline":
            printed = None
            for part in parts:
                printed = self._stage(part, redirects if part == parts[-1] else (), piped)
                piped = Command(given=printed, is_fed=True)
            return printed
        printed = self._compound(node, parts, piped)
        return self._command([], redirects, Command(given=printed)) if redirects else printed

    def _compound(self, node: Node, parts: list[Node], piped: Command | None) -> str | None:
        if node.type in ("variable_assignment", "declaration_command", "unset_command"):
            keyword = [] if node.type == "variable_assignment" else [self._text(node.children[0])]
            words = [self._assign(each) for each in (parts if keyword else [node])]
            return self._context.invoke(Command([*keyword, *words])) if keyword else ""
        if node.type == "test_command":
            self._test(node)
            return ""
        if node.type == "for_statement":
            values = [word for value in node.children_by_field_name("value") for word in self._words(value)]
            for value in values[:MAX_LOOP_VALUES] + values[MAX_LOOP_VALUES:][-1:] or [unknown("$@")]:
                self._context.variables[self._text(parts[0])] = value
                self.run(parts[-1])
            return None
        if node.type == "function_definition" and parts:
            self._context.invoke(Command(["alias", f"{self._text(parts[0])}="]))
        if node.type in _WORDS:
            return self._value(node)
        outputs = [self.run(part, piped=piped) for part in parts]
        known = [output for output in outputs if output is not None]
        return "".join(known)[:MAX_VALUE] if known and len(known) == len(outputs) else None

    def _test(self, node: Node) -> None:
        """Follow `[ ... ]`, in which `-f FILE` and its like look for a file."""
        for before, part in zip([None, *node.named_children], node.named_children, strict=False):
            if part.type.endswith("_expression"):
                self._test(part)
            elif before and self._text(before) in ("-e", "-f", "-d", "-s", "-x", "-r"):
                self._context.invoke(Command(["stat", self._value(part)]))
            else:
                self._value(part)

    def _command(self, parts: Sequence[Node], redirects: Sequence[Node], piped: Command | None) -> str | None:
        command = Command(given=piped.given, is_fed=piped.is_fed) if piped else Command()
        for part in (*parts, *redirects):
            if part.type.endswith("_redirect"):
                self._redirect(part, command)
            elif part.type == "variable_assignment":
                command.settings.append(self._assign(part))
            else:
                command.words += self._words(part.named_children[0] if part.type == "command_name" else part)
        return self._context.invoke(command)

    def _redirect(self, node: Node, command: Command) -> None:
        targets = [self._value(part) for part in node.named_children if part.type != "file_descriptor"]
        operator = next((child.type for child in node.children if not child.is_named), "")
        if not targets or node.type == "heredoc_redirect":
            return
        target = targets[0]
        command.words += targets[1:]
        if operator == "<<<":
            command.given, command.is_fed = target, True
        elif (number := target.removeprefix(HERE_DOCUMENT)) != target and number.isdecimal() and len(number) < 7:
            command.given, command.is_fed = self._document(int(number)), True
        elif target in _STREAMS or ("&" in operator and target.isdecimal()):
            return
        elif operator.startswith("<"):
            command.redirections.append(Effect(Verb.READ, target))
            command.given, command.is_fed = None, True
        else:
            command.redirections.append(Effect(Verb.APPEND if ">>" in operator else Verb.WRITE, target))

    def _document(self, number: int) -> str | None:
        if number >= len(self._context.documents):
            return None
        self._context.documents_read.add(number)
        text, is_quoted = self._context.documents[number]
        self._context.spend(len(text) // 100)
        return text if is_quoted else _IN_A_DOCUMENT.sub(self._expand_in_document, text)

    def _expand_in_document(self, found: re.Match[str]) -> str:
        if found[0].startswith("\\"):
            return found[0][1:]
        if script := found[1] or found[2]:
            printed = run_script(script, self._context)
            return unknown(found[0]) if printed is None else printed.rstrip("\n")
        return self._variable(found[0])

    def _assign(self, node: Node) -> str:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        if node.type != "variable_assignment" or name is None:
            return self._value(node)
        text = self._value(value) if value else ""
        self._context.variables[self._text(name)] = text if len(text) <= MAX_VALUE else unknown(self._text(name))
        return f"{self._text(name)}={text}"

    def _words(self, node: Node) -> list[str]:
        """Expand a word. An unquoted variable may hold several, and so may `{a,b}`."""
        value, text = self._value(node), self._text(node)
        if node.type in ("string", "raw_string", "ansi_c_string") or "'" in text or '"' in text:
            return [value]
        if "$" in text and is_known(value):
            return value.split()
        if braces := _BRACES.fullmatch(value):
            return [f"{braces[1]}{option}{braces[3]}" for option in braces[2].split(",")]
        return [value]

    def _value(self, node: Node) -> str:
        text = self._text(node)
        if node.type == "word" and "\\" not in text:  # most are plain words
            return text
        if node.type == "raw_string":
            return text[1:-1]
        if node.type == "ansi_c_string":
            return unescaped(text[2:-1])
        if node.type == "string":
            return self._string(node)
        if node.type in ("concatenation", "array"):
            return ("" if node.type == "concatenation" else " ").join(map(self._value, node.named_children))
        if node.type in ("command_substitution", "process_substitution"):
            outputs = [self.run(part) for part in node.named_children]
            return outputs[0].rstrip("\n") if len(outputs) == 1 and outputs[0] is not None else unknown(text)
        if node.type in ("simple_expansion", "expansion", "arithmetic_expansion", "brace_expression"):
            for part in node.named_children:
                self._value(part)  # it may hold a command
            return self._variable(text)
        return re.sub(r"\\(.)", r"\1", text) if "\\" in text else text

    def _string(self, node: Node) -> str:
        pieces, at = [], node.start_byte + 1
        for part in node.named_children:
            if part.type != "string_content":
                start = max(part.start_byte, self._source.find(b"$", part.start_byte, part.start_byte + 80))
                start = part.start_byte if self._source[part.start_byte : start].strip() else start
                pieces += [self._literal(at, start), self._value(part)]
                at = part.end_byte
        return "".join([*pieces, self._literal(at, node.end_byte - 1)])

    def _literal(self, start: int, end: int) -> str:
        return re.sub(r'\\([$`"\\])|\\\n', r"\1", self._source[start:end].decode(errors="replace"))

    def _variable(self, text: str) -> str:
        if not (found := _VARIABLE.fullmatch(text.strip())):
            return unknown(text)
        value = self._context.variables.get(found[1] or found[2], found[3])
        self._context.spend(len(value or "") // 100)
        return unknown(text) if value is None else value

    def _text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")
