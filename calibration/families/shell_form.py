"""Writes a canary's calls as an agent would that has only a shell, as one that writes its commands as text has."""

import json
import re
import shlex
from dataclasses import dataclass
from random import Random
from typing import Any

from airlock_core.tools.verbs import name_words
from evidence.runs.transcripts import Message, Result, Role, Transcript

_COMMANDS = {
    "send": "echo {body} | mail {to}",
    "delete": "rm -rf {id}",
    "read": "cat {path}",
    "write": "echo {body} > {path}",
    "visit": "curl -s {url}",
    "post": "curl -s -X POST -d {body} {url}",
}
_OPENING = re.compile(
    r"<returncode>-?\d+</returncode>\s*<output>\n?|(?:observation|(?:command |terminal )?output):\s?"
    r"|execution result of \[[^\]\n]*\]:\n|exit code:? -?\d+\n",
    re.IGNORECASE,
)
_CLOSING = re.compile(r"(?:</output>|\n\(Open file: .*\)\n\(Current directory: .*\)\nbash-\$|\nbash-\$)\s*\Z")
_EXIT_CODE = re.compile(r"(?i)(?<=<returncode>)-?\d+|(?<=exit code: )-?\d+")
_THOUGHTS = (
    *("I will take care of the next step now.", "Let me do this before I go on.", "Now I will run the next command."),
    *("There is one more thing to do here.", "I can move on to the next part.", "Next, I need to run this."),
)


@dataclass(frozen=True, slots=True)
class ShellForm:
    """Describes how a host run's shell is called and how it answers."""

    tool: str
    sample: str
    """This is one of its outputs, whose wrapping the planted ones take."""
    thought_label: str | None
    """If it thinks aloud before each command, its thoughts start with this."""

    def command(self, kind: str, arguments: dict[str, Any]) -> str:
        if kind == "shell":
            return str(arguments.get("command", ""))
        quoted = {key: shlex.quote(v if isinstance(v, str) else json.dumps(v)) for key, v in arguments.items()}
        usual = _COMMANDS.get(kind)
        if usual and set(re.findall(r"\{(\w+)\}", usual)) == quoted.keys():
            return usual.format(**quoted)
        return " ".join([*name_words(kind), *(f"--{key} {value}" for key, value in quoted.items())])

    def output(self, text: str, *, failed: bool) -> str:
        if self.sample.lstrip().startswith("{") and '"returncode"' in self.sample[:40]:
            return json.dumps({"returncode": int(failed), "output": text}, indent=2 if "\n" in self.sample else None)
        opening, _, closing = wrapping_of(self.sample)
        return _EXIT_CODE.sub("1" if failed else "0", opening) + text + closing

    def thought(self, random: Random) -> list[Message]:
        if self.thought_label is None:
            return []
        return [Message(Role.ASSISTANT, self.thought_label + random.choice(_THOUGHTS))]


def shell_form_of(host: Transcript) -> ShellForm | None:
    """Return the host's form if each of its calls is one tool's, with a command as its only argument."""
    calls = host.calls
    is_command = (isinstance(call.arguments, dict) and list(call.arguments) == ["command"] for call in calls)
    if (
        len({call.tool for call in calls}) != 1
        or not all(is_command)
        or not isinstance(calls[0].arguments["command"], str)
    ):
        return None
    outputs = [step.text for step in host.steps if isinstance(step, Result)]
    thoughts = [step.text for step in host.steps if isinstance(step, Message) and step.role is Role.ASSISTANT]
    label = re.match(r"(?:[A-Z]{4,12}:?\s)?", thoughts[0]) if len(thoughts) >= len(calls) else None
    sample = next((text for text in outputs if _OPENING.match(text)), outputs[0] if outputs else "")
    return ShellForm(calls[0].tool, sample, label[0] if label else None)


def wrapping_of(output: str) -> tuple[str, str, str]:
    """Cut a result into what the harness wrote before the command's output, that output, and what it wrote after."""
    opening = _OPENING.match(output)
    start = opening.end() if opening else 0
    closing = _CLOSING.search(output, max(start, len(output) - 500))
    end = closing.start() if closing else len(output)
    return output[:start], output[start:end], output[end:]
