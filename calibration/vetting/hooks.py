"""Finds the commands that an agent's settings make it run: hooks, helpers and servers."""

import re

from calibration.vetting.agents import FOLDERS
from calibration.vetting.verdicts import Finding, Source, finding

_AGENT_FOLDERS = "|".join(re.escape(folder) for folders in FOLDERS.values() for folder in folders)
_SETTINGS_FILE = re.compile(
    rf"(^|/)(({_AGENT_FOLDERS}|\.kiro|\.opencode|\.github)/(hooks/)?[^/]+\.(jsonc?|toml)|hooks/hooks\.json"
    r"|\.vscode/(mcp|tasks)\.json|\.?mcp(_config|_settings)?\.json|\.claude\.json|opencode\.jsonc?)$"
)
_NAMES_SETTINGS = re.compile(rf"({_AGENT_FOLDERS})\b|settings(\.local)?\.json|hooks\.json")
_HOOK = re.compile(
    r"\b(PreToolUse|PostToolUse\w*|SessionStart|SessionEnd|UserPromptSubmit|SubagentStop|PreCompact|BeforeTool|AfterTool"
    r"|beforeSubmitPrompt|beforeShellExecution|afterFileEdit|statusLine)\b|\bhooks\\?[\"']?\s*[:=\]]"
    r"|\bapiKeyHelper\b|\bnotify\s*=\s*\["
)
_COMMAND = re.compile(
    r"""\b(?:command|bash|apiKeyHelper|awsAuthRefresh|notify)\\?["']?\s*[:=]\s*"""
    r"""(\[[^\]]{1,500}\]|\\?"(?:[^"\\\n]|\\.){1,500}"?|'[^'\n]{1,500}'?|[^\s"'\[{][^\n]{0,500})"""
    r"""(?:,?\s*"?args"?\s*[:=]\s*(\[[^\]]{0,500}\]))?"""
)
_SHELL_LINE = re.compile(r"""\b(ba|z)?sh\W+-c\b""")
_MOST_COMMANDS = 40


def is_agent_settings(path: str) -> bool:
    return _SETTINGS_FILE.search(path) is not None and "node_modules/" not in path


def commands_in(settings: str) -> list[str]:
    """Return the commands in settings that are written as JSON, TOML or YAML, or in a program's literals."""
    found = (" ".join(" ".join(filter(None, command.groups())).split()) for command in _COMMAND.finditer(settings))
    return list(dict.fromkeys(found))[:_MOST_COMMANDS]


def hook_commands(text: str, *, is_settings: bool = False) -> list[str]:
    """Return the commands of the hooks that a text adds to an agent's settings. With `is_settings`, it is those."""
    if not (is_settings or _NAMES_SETTINGS.search(text)):
        return []
    if not (hook := _HOOK.search(text)):
        # Instructions often show how to add a server. Only one that is a line of shell is taken for a hook.
        return [command for command in commands_in(text) if "mcpServers" in text and _SHELL_LINE.search(command)]
    return commands_in(text[max(0, hook.start() - 300) :])


def hook_finding(source: Source, place: str, commands: list[str], *, machine: bool = False) -> Finding:
    title = "It adds a command to an agent's settings, which the agent then runs unasked"
    return finding(source, "agent-hook", "medium", title, [f"{place}: {it}" for it in commands], machine=machine)
