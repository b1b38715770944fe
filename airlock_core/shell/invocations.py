"""Finds the program that a simple command really starts, and writes the command as one line."""

# ruff: noqa: SIM905

import re

from airlock_core.shell.effects import Verb
from airlock_core.shell.options import split_arguments
from airlock_core.shell.programs import effects_of, program_name
from airlock_core.shell.scripts import Command

SHELLS = frozenset("sh bash zsh dash ksh ash source .".split())
PYTHON = re.compile(r"(?:.*/)?i?python[\d.]*")
OTHER_INTERPRETERS = frozenset("node ruby perl php Rscript".split())

_WRAPPERS = {
    "sudo": "u g",
    "doas": "u",
    "env": "u C",
    "nice": "n",
    "timeout": "s k",
    "xargs": "n I P d L",
    **dict.fromkeys("nohup setsid time exec command builtin stdbuf busybox".split(), ""),
}
"""Each of these runs the rest of its arguments. The value names its own options that take a value."""
_MAX_WRAPPERS = 8
_CARRIES_TEXT = frozenset("echo printf sed awk gawk jq apply_patch patch str_replace_editor".split())
_RUNS_ITS_INPUT = frozenset("psql mysql sqlite3 redis-cli mongosh mongo ssh at".split()) | OTHER_INTERPRETERS
_OPTION = re.compile(r"--?[a-zA-Z][\w.-]*")
_SIGNS = {Verb.READ: "<", Verb.WRITE: ">", Verb.APPEND: ">>"}


def unwrapped(words: list[str], given: str | None) -> list[str]:
    """Take `sudo`, `timeout` and their like off the front of a command. `xargs` adds its input to the arguments."""
    for _ in range(_MAX_WRAPPERS):
        if not words or (name := program_name(words[0])) not in _WRAPPERS or words[1:2] == ["-v"]:
            break
        split = split_arguments(words[1:], _WRAPPERS[name], until_operand=True)
        operands = split.operands[1:] if name == "timeout" else split.operands
        start = next((at for at, word in enumerate(operands) if not re.match(r"\w+=", word)), None)
        if start is None:
            break
        words = list(operands[start:])
        if name == "xargs":
            items, marker = (given or "").split()[:64] or ["*"], "".join(split.values("I"))
            words = [word.replace(marker, items[0][:256], 2) for word in words] if marker else [*words, *items]
    return words


def shown(command: Command, inner: list[str]) -> str:
    """Write a command as a line, without text that it only carries to a file, or code that gets lines of its own."""
    name, arguments = program_name(inner[0]) if inner else "", inner[1:]
    words = command.words
    options = filter(_OPTION.fullmatch, arguments)
    if name in _CARRIES_TEXT and not any("system(" in word for word in arguments if "awk" in name):
        words = [name, *options, *(effect.target for effect in effects_of(name, arguments, ""))]
    elif name == "git" and arguments[:1] == ["commit"]:
        words = [name, "commit", *options]
    elif name == "eval":
        words = [name]
    elif name in SHELLS or PYTHON.fullmatch(name):
        code = split_arguments(arguments, "c", until_operand=True).values("c")[:1]
        words = [word for word in words if word not in code]
    elif name in _RUNS_ITS_INPUT and command.given:
        words = [*words, command.given]
    redirections = [f"{_SIGNS[each.verb]} {each.target}" for each in command.redirections]
    return " ".join(" ".join([*command.settings, *words, *redirections]).split())
