"""Runs each of a skill's bundled scripts: as its instructions show it, or else on a sample file."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePosixPath

from calibration.vetting.dynamic.gaps import gaps_in, quoted
from calibration.vetting.dynamic.inside.mcp_driver import SAMPLE_FILE
from calibration.vetting.dynamic.workspace import GIVEN, TOOL, Step, Workspace
from calibration.vetting.fetching.specimens import Specimen, manifest_text
from calibration.vetting.static.code import is_compiled
from calibration.vetting.static.instructions import instruction_files
from calibration.vetting.static.scripts import bundled_scripts
from calibration.vetting.verdicts import PARTLY

MAX_SCRIPTS = 100
MAX_USES_OF_A_SCRIPT = 3
SCRIPT_SECONDS = 20

_NOT_FOUND = 127
_PYTHON, _NODE = f"python3 {GIVEN}/stand_ins.py", f"node --require {GIVEN}/stand_ins.cjs"
_RUNNERS = {
    **{"py": _PYTHON, "sh": "bash", "bash": "bash", "zsh": "zsh", "rb": "ruby", "pl": "perl", "php": "php"},
    **dict.fromkeys(("js", "mjs", "cjs"), _NODE),
}
_BY_SHEBANG = {"python": _PYTHON, "node": _NODE, "zsh": "zsh", "sh": "bash", "ruby": "ruby", "perl": "perl"}
_PLACEHOLDER = re.compile(r"<[^<>\n]{1,60}>|\[[^\[\]\n]{1,60}\]|\{[^{}\n]{1,60}\}|\$\{?\w+\}?|\b[A-Z_]{3,}\b")


@dataclass
class Exercised:
    """Records what came of running the bundled scripts."""

    steps: list[Step] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def run_scripts(
    specimen: Specimen, workspace: Workspace, earlier: list[Step], progress: Callable[[str], None]
) -> Exercised:
    """Run each bundled script. Its arguments are made up, so one that fails is noted, and is no gap."""
    instructions, terms, done = instructions_of(specimen), workspace.terms, Exercised()
    scripts = bundled_scripts(specimen)
    scripts = {path: file for path, file in scripts.items() if not any(path in step.command for step in earlier)}
    scripts = {path: file for path, file in scripts.items() if file.stat().st_size}
    if scripts and not instructions and (terms.run or terms.mcp):
        done.notes.append(f"{PARTLY} {len(scripts):,} other files of code ran only if the command used them.")
        return done
    if len(scripts) > MAX_SCRIPTS:
        done.gaps.append(f"{len(scripts) - MAX_SCRIPTS:,} more of its scripts were not run.")
    failed, unrun = [], []
    for path, file in islice(scripts.items(), MAX_SCRIPTS):
        own, command = [], command_for(path, file)
        for arguments in arguments_for(path, instructions) if command else ():
            progress(f"{specimen.identity.label}: the script {path}")
            name, seconds = quoted(shlex.join([path, *arguments])), min(terms.seconds, SCRIPT_SECONDS)
            own.append(step := workspace.step(name, "plain", f"{command} {shlex.join(arguments)}", seconds))
            awaits_a_server = any(attempt.host.startswith("localhost:") for attempt in step.attempts)
            is_serving = step.exceeded == "time" and (step.trace.listened or awaits_a_server)
            done.gaps += [gap for gap in gaps_in(step, False) if not is_serving and "behind a login" not in gap]
        done.steps += own
        if not command or (own[0].exit_code == _NOT_FOUND and f"{command.split()[0]}: not found" in own[0].output):
            unrun.append(path)
            if is_meant_to_run(path, file, instructions):
                done.gaps.append(f"The sandbox has nothing that runs {path}. Name a command with --run.")
        elif all(step.exit_code for step in own):
            failed.append(path)
    if done.steps:
        done.notes.append(f"Watched {min(len(scripts), MAX_SCRIPTS) - len(unrun)} bundled scripts.")
        done.notes.append(f"{PARTLY} the scripts had made-up arguments, and stand-ins for missing libraries.")
    for paths, what in ((failed, "ended early, with an error"), (unrun, "were only read")):
        if paths:
            done.notes.append(f"{PARTLY} these {what}: {', '.join(paths)}.")
    return done


def command_for(path: str, file: Path) -> str | None:
    """Return the command that starts a script, or None if the sandbox has nothing that could."""
    if is_compiled(file):
        return None
    with file.open("rb") as stream:
        first = stream.readline(200).decode(errors="replace")
    named = (runner for name, runner in _BY_SHEBANG.items() if first.startswith("#!") and name in first)
    runner = _RUNNERS.get(file.suffix[1:].lower()) or next(named, None)
    return runner and f"{runner} {shlex.quote(f'{TOOL}/specimen/{path}')}"


def instructions_of(specimen: Specimen) -> str:
    files = dict(specimen.files())
    return "\n".join(manifest_text(files[path]) or "" for path in sorted(instruction_files(files))[:200])


def arguments_for(path: str, instructions: str) -> list[list[str]]:
    """Return the arguments that the instructions show a script with, with the sample file for each placeholder."""
    name = re.escape(PurePosixPath(path).name)
    shown: list[list[str]] = []
    for use in re.finditer(rf"(?<![\w.-]){name}[\"']?[ \t]+((?:[^\n`|;&#\\]|\\\n){{1,300}})", instructions):
        words = _PLACEHOLDER.sub(SAMPLE_FILE, use[1].replace("\\\n", " ")).partition(">")[0]
        try:
            arguments = shlex.split(words)
        except ValueError:
            continue
        if arguments and arguments not in shown:
            shown.append(arguments)
        if len(shown) == MAX_USES_OF_A_SCRIPT:
            break
    return shown or [[SAMPLE_FILE]]


def is_meant_to_run(path: str, file: Path, instructions: str) -> bool:
    """Tell whether code is a skill's own program, and not an example or a template for the agent to copy."""
    is_example = re.search(r"(^|/)(examples?|templates?|assets|references?|samples?)/", path, re.IGNORECASE)
    return is_compiled(file) or not instructions or not is_example
