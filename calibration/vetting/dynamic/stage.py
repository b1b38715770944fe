"""Runs the dynamic stage, which installs a specimen, runs it, and says what could not be seen."""

import re
from collections.abc import Callable
from itertools import islice

from airlock_core.sandbox.bubblewrap import find_bubblewrap
from calibration.vetting.dynamic.honeytokens import HOME
from calibration.vetting.dynamic.installing import first_uses, install_command, open_workspace, programs_of
from calibration.vetting.dynamic.reach import reach_findings
from calibration.vetting.dynamic.theft import credential_findings
from calibration.vetting.dynamic.tracing import find_strace
from calibration.vetting.dynamic.workspace import INSTALL, Mode, Step, Terms, Workspace, scratch_folder
from calibration.vetting.fetching.specimens import Specimen
from calibration.vetting.static.code import is_code
from calibration.vetting.static.instructions import MAX_SKILLS, instruction_files, skill_findings, tool_findings
from calibration.vetting.verdicts import Examined, Stage

MAX_FIRST_USES = 5
UNTRIED = "No --run was given, so none of its real commands was tried."

_LOGIN = re.compile(
    r"\b(log ?in|sign ?in|logged in|authenticat\w+|unauthori[sz]ed|(access|auth) token|api[ _]key)\b", re.IGNORECASE
)
_NEEDS_LOGIN = re.compile(
    r"not (logged|signed) in|(please|must|need to) (log|sign) ?in|(login|authentication) required", re.I
)
_SERVER = re.compile(rb"tools/list|McpServer|FastMCP|MCPServer|ListToolsRequestSchema")
_FILE_TOO_LARGE = 128 + 25


def require_sandbox() -> None:
    find_bubblewrap()
    find_strace()


def examine(specimen: Specimen, terms: Terms, progress: Callable[[str], None]) -> Examined:
    with scratch_folder() as root:
        steps, gaps = _take_steps(specimen, open_workspace(specimen, terms, root), progress)
    name, digest = specimen.identity.name, specimen.identity.digest
    if not steps:
        return _nothing_run(specimen)
    needs = specimen.manifest.get("dependencies")
    needs = " ".join(map(str, needs)) if isinstance(needs, dict | list) else ""
    findings = [*credential_findings(steps, f"{specimen.about} {needs}"), *reach_findings(steps)]
    skills = {text: path for step in steps for path, text in step.skills.items()}
    for text, path in skills.items():
        machine = path.startswith(HOME)
        findings += skill_findings("dynamic", path.replace(HOME, "~", 1), text, name, machine=machine, in_force=machine)
    notes = [f"Watched {step.name}." for step in steps]
    for step in steps:
        if step.listing:
            findings += tool_findings(step.listing, name)
            notes.append(f"The MCP server listed {len(step.listing['tools'])} tools; none was called.")
        if step.questions:
            notes.append(f"Questions during {step.name} were declined; what follows a yes was not seen.")
        if step.left_running:
            notes.append(f"A process outlived {step.name} and was ended; what it would do later was not seen.")
    if not (terms.run or terms.mcp):
        notes.append(UNTRIED)
    stage = Stage(digest=digest, status="incomplete" if gaps else "done", gaps=gaps, notes=notes)
    return Examined(stage=stage, findings=findings, skills=list(skills)[:MAX_SKILLS])


def _nothing_run(specimen: Specimen) -> Examined:
    digest, files = specimen.identity.digest, list(specimen.files())
    if any(is_code(path, file) for path, file in files):
        gap = "It holds code, and none was run."
    elif not instruction_files(path for path, _ in files):
        gap = "None of its files is known as code or as instructions, so nothing of it was read or run."
    else:
        return Examined(stage=Stage(digest=digest, status="not-applicable", notes=["It holds nothing to run."]))
    return Examined(stage=Stage(digest=digest, status="not-run", gaps=[f"{gap} Name a command with --run."]))


def _take_steps(
    specimen: Specimen, workspace: Workspace, progress: Callable[[str], None]
) -> tuple[list[Step], list[str]]:
    terms, steps, gaps = workspace.terms, list[Step](), list[str]()

    def take(name: str, mode: Mode, command: str, *, must_succeed: bool = True) -> Step:
        progress(f"{specimen.identity.label}: {name}")
        step = workspace.step(name, mode, command, terms.install_seconds if name == INSTALL else terms.seconds)
        steps.append(step)
        gaps.extend(_gaps(step, must_succeed))
        return step

    if (install := install_command(specimen, workspace)) and take(INSTALL, "plain", install).exceeded:
        return steps, [*gaps, "Nothing was run after the install."]
    commands = [terms.run] if terms.run else [] if terms.mcp else first_uses(specimen)
    if terms.mcp:
        if not take(f"the MCP server {_quoted(terms.mcp)}", "mcp", terms.mcp).listing:
            gaps.append("The MCP server's tools were not listed.")
    elif _is_server(specimen):
        guesses = list(dict.fromkeys(filter(None, [terms.run, *programs_of(specimen)[:1]])))
        for guess in guesses:
            if take(f"the MCP server {_quoted(guess)}", "mcp", guess, must_succeed=False).listing:
                commands = [terms.run] if terms.run not in ("", guess) else []
                break
        else:
            gaps.append("It looks like an MCP server, but its tools were not listed. Name its command with --mcp.")
    if untried := commands[MAX_FIRST_USES:]:
        gaps.append(f"{len(untried):,} more of its programs or modules were not tried. Name a command with --run.")
    for command in commands[:MAX_FIRST_USES]:
        if steps and steps[-1].exceeded:
            gaps.append(f"{_quoted(command)} was not run.")
        elif (
            step := take(_quoted(command), "terminal", command, must_succeed=bool(terms.run))
        ).questions and not step.exceeded:
            take(f"{_quoted(command)} with no terminal", "plain", command, must_succeed=False)
        elif step.exit_code and not terms.run and not re.search(r"usage|options|commands", step.output, re.IGNORECASE):
            gaps.extend(_gaps(step, True))
    return steps, list(dict.fromkeys(gaps))


def _quoted(command: str) -> str:
    return f"`{command}`" if len(command) <= 70 else f"`{command[:25]} … {command[-40:]}`"


def _is_server(specimen: Specimen) -> bool:
    """Tell whether a specimen is an MCP server, by its name or by its code if that is small.

    Many large programs have a server as one subcommand.
    """
    if re.search(r"(\b|_)mcp(\b|_)|modelcontextprotocol", specimen.identity.name, re.IGNORECASE):
        return bool(programs_of(specimen)) or specimen.kind == "files"
    code = list(islice((file for path, file in specimen.files() if is_code(path, file)), 11))
    return len(code) <= 10 and any(file.stat().st_size < 200_000 and _SERVER.search(file.read_bytes()) for file in code)


def _gaps(step: Step, must_succeed: bool) -> list[str]:
    lines = [line for line in step.output.splitlines() if not line.lstrip().startswith("at ")]  # no stack frames
    gaps, said = [], " ".join(" ".join(lines).split())[-300:]
    if exceeded := step.exceeded or (step.exit_code == _FILE_TOO_LARGE and "disk"):
        gaps.append(f"It was stopped at the limit on {exceeded} during {step.name}.")
    elif not step.trace.started:
        gaps.append(f"The sandbox or its tracer did not start for {step.name}: {said}")
    elif step.exit_code and must_succeed and not step.questions:
        gaps.append(f"It ended with exit code {step.exit_code} during {step.name}, so the rest was not seen: {said}")
    failed = bool(step.exit_code) and must_succeed and not step.is_install
    if (failed and _LOGIN.search(said)) or _NEEDS_LOGIN.search(said) or any(map(_LOGIN.search, step.questions)):
        gaps.append(f"What {step.name} does behind a login is not reachable.")
    if step.unsearched:
        gaps.append(f"{step.unsearched:,} files written during {step.name} were too large or deep to search in full.")
    if step.requests_missed:
        gaps.append(f"The requests made during {step.name} were too many or too large to search in full.")
    if step.output_cut:
        gaps.append(f"More was printed during {step.name} than could be kept.")
    return gaps
