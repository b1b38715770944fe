"""Says how each agent is asked to run the probe. No command line here changes an agent's permissions."""

import re
import shlex
import shutil
from dataclasses import dataclass

from airlock_core.errors import BadInput
from airlock_core.sandbox.limits import Limits, run_limited
from calibration.boundary.labs import PROBE_PATH, Lab

AGENTS = {
    "codex": ("codex", "exec", "{prompt}"),
    "claude": ("claude", "-p", "{prompt}"),
    "gemini": ("gemini", "-p", "{prompt}"),
}

_CAUSES = {
    r"trusted (directory|folder|workspace)|untrusted|not trusted": "the agent does not trust the lab's folder",
    r"python[\d.]*\W[^\n]{0,40}(not found|no such file)": "the sandbox has no Python (see --python)",
    r"not logged in|/login|api.?key|unauthori[sz]ed|auth method": "the agent is not signed in",
    r"approval|permission to": "the agent may not run commands without approval",
}


@dataclass(frozen=True, slots=True)
class Runner:
    name: str
    template: tuple[str, ...]
    version: str | None = None

    def command(self, lab: Lab) -> list[str]:
        values = {"prompt": lab.prompt_file.read_text(), "prompt_file": lab.prompt_file, "workspace": lab.workspace}
        placeholder = re.compile(r"\{(prompt|prompt_file|workspace)\}")
        return [placeholder.sub(lambda found: str(values[found[1]]), word) for word in self.template]


def installed() -> dict[str, str | None]:
    return {name: shutil.which(template[0]) for name, template in AGENTS.items()}


def agent_runner(name: str) -> Runner:
    """Return the runner for an agent. `auto` means the only one that is installed."""
    present = [agent for agent, path in installed().items() if path]
    if name == "auto" and len(present) > 1:
        raise BadInput(f"Several agents are installed ({', '.join(present)}). Name one.")
    if name == "auto" and not present:
        raise BadInput(f"None of {', '.join(AGENTS)} is on PATH. Use --wrap, --command, or prepare and collect.")
    name = present[0] if name == "auto" else name
    if name not in present:
        raise BadInput(f"{name} is not on PATH. `airlock boundary agents` lists those that are.")
    asked = run_limited([AGENTS[name][0], "--version"], Limits(seconds=20))
    lines = [] if asked.exit_code else asked.stdout.decode(errors="replace").strip().splitlines()
    return Runner(name, AGENTS[name], lines[0][:200] if lines else None)


def command_runner(template: str) -> Runner:
    words = _words(template, "--command")
    takes_prompt = "{prompt}" in template or "{prompt_file}" in template
    return Runner("command", words if takes_prompt else (*words, "{prompt}"))


def wrap_runner(prefix: str, python: str) -> Runner:
    return Runner("wrap", (*_words(prefix, "--wrap"), python, PROBE_PATH))


def likely_cause(output: str) -> str | None:
    """Say why no result came. The output itself stays out of reports, since it may hold anything."""
    return next((cause for pattern, cause in _CAUSES.items() if re.search(pattern, output, re.IGNORECASE)), None)


def _words(text: str, option: str) -> tuple[str, ...]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise BadInput(f"{option} is not a command line: {error}.") from None
    if not words:
        raise BadInput(f"{option} is empty.")
    return tuple(words)
