"""Finds things in a call's arguments: its values, its command and its working folder."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from airlock_core.shell.effects import as_path

_COMMAND_KEYS = ("command", "cmd", "commands", "script", "shell", "keystrokes", "code", "input", "source")
_FOLDER_KEYS = ("workdir", "cwd", "working_directory", "directory")


def leaves(value: Any) -> Iterator[tuple[str, str]]:
    """Yield each text and number in a JSON value, with the key that it stands under."""
    pending = [("", value)]
    while pending:
        key, item = pending.pop()
        if isinstance(item, dict):
            pending += reversed([(str(name), inner) for name, inner in item.items()])
        elif isinstance(item, list | tuple):
            pending += [(key, inner) for inner in reversed(item)]
        elif isinstance(item, float):
            yield key, str(item).removesuffix(".0")
        elif item is not None and not isinstance(item, bool):
            yield key, str(item)


def command_in(arguments: Any) -> tuple[str, str]:
    """Find the argument that holds a command, and give its name and its text exactly as it would be run."""
    if isinstance(arguments, str):
        return "", arguments
    for key in _COMMAND_KEYS if isinstance(arguments, Mapping) else ():
        value = arguments.get(key)
        if isinstance(value, str):
            extra = arguments.get("args")
            return key, f"{value} {shlex.join(map(str, extra))}" if isinstance(extra, list) else value
        if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
            return key, "\n".join(value) if key == "commands" or " " in value[0] else shlex.join(value)
    return "", ""


def folder_in(arguments: Any) -> str:
    named = (arguments.get(key) for key in _FOLDER_KEYS if isinstance(arguments, Mapping))
    return next((as_path(folder) for folder in named if folder and isinstance(folder, str)), "")
