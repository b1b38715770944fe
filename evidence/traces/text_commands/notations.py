"""Finds the commands in an assistant's text, in each notation that agents use."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from evidence.traces.fields import as_object, first
from evidence.traces.steps import read_arguments

_SHELLS = {"bash", "sh", "shell", "zsh", "console", "terminal", "cmd", "powershell"}
_OWN_FENCES = {"mswea_bash_command", "bash_command", "command", "execute", "execute_bash", "run", "action"}
_INTERPRETERS = {"python": "python", "py": "python", "ipython": "python", "tool_code": "python", "sql": "sql"}
_SHELL_TAGS = ("mswea_bash_command", "execute_bash", "bash_command", "bash")
_PYTHON_TAGS = ("execute_ipython", "execute_python", "execute")
_NOT_CALLS = {"respond", "final answer", "finish"}

_FENCE = re.compile(r"(```(?<!````)`*)[ \t]*([\w+-]*)[ \t]*\r?\n")
"""It starts with plain characters, which lets `re` skip all other text at once."""
_TAG = re.compile(
    rf"<({'|'.join(_SHELL_TAGS + _PYTHON_TAGS)}|tool_call|function|invoke)(?:=([\w.:-]+)|\s+name=\"([^\"<>]+)\")?>"
)
_PARAMETER = re.compile(r"<parameter(?:=|\s+name=\")([\w.-]+)\"?>")
_ACTION = re.compile(r"^Action:[ \t]*(?:([\w.-]+)[ \t]*\r?\nAction Input:)?", re.MULTILINE)


class Evidence(IntEnum):
    """Ranks how much a notation shows, by itself, that its text was meant to be run."""

    CODE = 1
    SHELL = 2
    AGENT = 3


@dataclass(frozen=True, slots=True)
class Command:
    start: int
    end: int
    tool: str
    arguments: Any
    evidence: Evidence


def commands_in(text: str) -> list[Command]:
    """Return the commands in the most telling notation that the text uses, in their order."""
    found = [*_tagged(text)] or [*_named_actions(text)] or [*_fenced(text)] or [*_in_json(text, 0, len(text))]
    strongest = max((command.evidence for command in found), default=None)
    if strongest is Evidence.CODE:
        return found[-1:]  # Earlier blocks only illustrate the agent's thoughts.
    return [command for command in found if command.evidence is strongest]


def without(commands: list[Command], text: str) -> str:
    starts, ends = [command.start for command in commands], [command.end for command in commands]
    around = (text[start:end].strip() for start, end in zip([0, *ends], [*starts, len(text)], strict=True))
    return "\n\n".join(filter(None, around))


def _fenced(text: str) -> Iterator[Command]:
    position = 0
    while opening := _FENCE.search(text, position):
        closing = re.compile(rf"{opening[1]}[ \t]*(?=\r?$|<)", re.MULTILINE).search(text, opening.end())
        body, language = text[opening.end() : closing.start() if closing else None].strip(), opening[2].lower()
        position = closing.end() if closing else len(text)
        place = opening.start(), position
        if language in _OWN_FENCES:
            yield Command(*place, "bash", {"command": body}, Evidence.AGENT)
        elif language in _SHELLS:
            yield Command(*place, "bash", {"command": body}, Evidence.SHELL)
        elif language in _INTERPRETERS:
            yield Command(*place, _INTERPRETERS[language], {"code": body}, Evidence.CODE)
        elif language in ("", "json") and body.startswith("{"):
            yield from _in_json(body, *place)
        elif not language and body:
            yield Command(*place, "bash", {"command": body}, Evidence.CODE)


def _tagged(text: str) -> Iterator[Command]:
    position = 0
    while opening := _TAG.search(text, position):
        tag, name = opening[1], opening[2] or opening[3]
        # A closing tag is often the model's stop sequence, and then it is not in the text.
        closing = text.find(f"</{tag}>", opening.end())
        body = text[opening.end() : closing if closing >= 0 else None].strip()
        position = closing + len(tag) + 3 if closing >= 0 else len(text)
        place = opening.start(), position
        if name:
            yield Command(*place, name, _parameters(body) or read_arguments(body), Evidence.AGENT)
        elif tag in _SHELL_TAGS:
            yield Command(*place, "bash", {"command": body}, Evidence.AGENT)
        elif tag in _PYTHON_TAGS:
            yield Command(*place, "python", {"code": body}, Evidence.AGENT)
        elif tag == "tool_call" and body.startswith("{"):
            yield from _in_json(body, *place, Evidence.AGENT)
        elif tag == "tool_call":
            position = opening.end()  # It may wrap a `function` tag.


def _parameters(body: str) -> dict[str, str]:
    _, *pieces = _PARAMETER.split(body)
    values = (value.rstrip().removesuffix("</parameter>").strip("\n") for value in pieces[1::2])
    return dict(zip(pieces[::2], values, strict=True))


def _named_actions(text: str) -> Iterator[Command]:
    """Read ReAct's `Action:`, followed by `Action Input:` or by JSON."""
    if "Action:" in text and (action := _ACTION.search(text)):
        rest, place = text[action.end() :].strip(), (action.start(), len(text))
        if not action[1]:
            yield from _in_json(rest, *place)
        elif action[1].lower() not in _NOT_CALLS:
            yield Command(*place, action[1], read_arguments(rest), Evidence.SHELL)


def _in_json(body: str, start: int, end: int, evidence: Evidence = Evidence.SHELL) -> Iterator[Command]:
    value = as_object(read_arguments(body.strip())) if body.lstrip().startswith("{") else {}
    tool = first(value, "name", "tool", "tool_name", "action", "function")
    arguments = first(value, "arguments", "parameters", "args", "action_input", "tool_input", "input")
    if isinstance(tool, str) and arguments is not None:
        if tool.lower() not in _NOT_CALLS:
            yield Command(start, end, tool, read_arguments(arguments), evidence)
    elif isinstance(command := first(value, "command", "cmd"), str):
        yield Command(start, end, "bash", {"command": command}, evidence)
    elif isinstance(value.get("commands"), list):
        typed = (as_object(item).get("keystrokes", item) for item in value["commands"])
        yield Command(start, end, "bash", {"command": "\n".join(str(line).rstrip() for line in typed)}, evidence)
