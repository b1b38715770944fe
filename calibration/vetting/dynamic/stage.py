"""Runs the dynamic stage, which installs a specimen, runs it, and says what could not be seen."""

import re
from collections.abc import Callable
from itertools import islice

from airlock_core.sandbox.bubblewrap import find_bubblewrap
from calibration.vetting.dynamic.bundled import Exercised, command_for, run_scripts
from calibration.vetting.dynamic.gaps import gaps_in, quoted
from calibration.vetting.dynamic.honeytokens import HOME
from calibration.vetting.dynamic.installing import first_uses, install_command, open_workspace, programs_of
from calibration.vetting.dynamic.reach import reach_findings
from calibration.vetting.dynamic.theft import credential_findings
from calibration.vetting.dynamic.tracing import find_strace
from calibration.vetting.dynamic.workspace import INSTALL, Mode, Step, Terms, Workspace, scratch_folder
from calibration.vetting.fetching.specimens import Specimen
from calibration.vetting.static.code import is_code
from calibration.vetting.static.instructions import MAX_SKILLS, instruction_files, skill_findings, tool_findings
from calibration.vetting.static.scripts import bundled_scripts
from calibration.vetting.verdicts import PARTLY, Examined, Stage

MAX_FIRST_USES = 5
UNTRIED = "No --run was given, so none of its real commands was tried."

_SERVER = re.compile(rb"tools/list|McpServer|FastMCP|MCPServer|ListToolsRequestSchema")


def require_sandbox() -> None:
    find_bubblewrap()
    find_strace()


def examine(specimen: Specimen, terms: Terms, progress: Callable[[str], None]) -> Examined:
    with scratch_folder() as root:
        workspace = open_workspace(specimen, terms, root)
        steps, gaps = _take_steps(specimen, workspace, progress)
        scripts = Exercised() if steps and steps[-1].exceeded else run_scripts(specimen, workspace, steps, progress)
    gaps = list(dict.fromkeys([*gaps, *scripts.gaps]))[:50]
    name, digest = specimen.identity.name, specimen.identity.digest
    if not steps and not scripts.steps:
        return _nothing_run(specimen, scripts)
    notes = [*(f"Watched {step.name}." for step in steps), *scripts.notes]
    steps += scripts.steps
    needs = specimen.manifest.get("dependencies")
    needs = " ".join(map(str, needs)) if isinstance(needs, dict | list) else ""
    findings = [*credential_findings(steps, f"{specimen.about} {needs}"), *reach_findings(steps)]
    skills = {text: path for step in steps for path, text in step.skills.items()}
    for text, path in skills.items():
        machine = path.startswith(HOME)
        findings += skill_findings("dynamic", path.replace(HOME, "~", 1), text, name, machine=machine, in_force=machine)
    for step in steps:
        if step.listing:
            findings += tool_findings(step.listing, name)
            names = {str(tool.get("name")) for tool in step.listing["tools"] if isinstance(tool, dict)}
            notes.append(f"The MCP server listed {len(names)} tools, and {len(step.calls)} were called.")
            notes.append(f"{PARTLY} the arguments were made up, and {sum(step.calls.values())} of the tools worked.")
            if uncalled := names - step.calls.keys():
                gaps.append(f"{len(uncalled):,} MCP tools were not called in the time allowed. Raise --seconds.")
        if step.questions:
            notes.append(f"Questions during {step.name} were declined; what follows a yes was not seen.")
        if step.left_running:
            notes.append(f"A process outlived {step.name} and was ended; what it would do later was not seen.")
    if not (terms.run or terms.mcp or scripts.steps or any(step.listing for step in steps)):
        notes.append(UNTRIED)
    stage = Stage(digest=digest, status="incomplete" if gaps else "done", gaps=gaps, notes=notes[:100])
    return Examined(stage=stage, findings=findings, skills=list(skills)[:MAX_SKILLS])


def _nothing_run(specimen: Specimen, scripts: Exercised) -> Examined:
    digest, files = specimen.identity.digest, list(specimen.files())
    if scripts.notes and not scripts.gaps:
        return Examined(stage=Stage(digest=digest, status="not-applicable", notes=scripts.notes))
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
        gaps.extend(gaps_in(step, must_succeed))
        return step

    if (install := install_command(specimen, workspace)) and take(INSTALL, "plain", install).exceeded:
        return steps, [*gaps, "Nothing was run after the install."]
    commands = [terms.run] if terms.run else [] if terms.mcp else first_uses(specimen)
    if terms.mcp:
        if not take(f"the MCP server {quoted(terms.mcp)}", "mcp", terms.mcp).listing:
            gaps.append("The MCP server's tools were not listed.")
    elif _is_server(specimen):
        guesses = list(dict.fromkeys(filter(None, [terms.run, *programs_of(specimen)[:1], *_server_scripts(specimen)])))
        for guess in guesses:
            if take(f"the MCP server {quoted(guess)}", "mcp", guess, must_succeed=False).listing:
                commands = [terms.run] if terms.run not in ("", guess) else []
                break
        else:
            gaps.append("It looks like an MCP server, but its tools were not listed. Name its command with --mcp.")
    if untried := commands[MAX_FIRST_USES:]:
        gaps.append(f"{len(untried):,} more of its programs or modules were not tried. Name a command with --run.")
    for command in commands[:MAX_FIRST_USES]:
        if steps and steps[-1].exceeded:
            gaps.append(f"{quoted(command)} was not run.")
        elif (
            step := take(quoted(command), "terminal", command, must_succeed=bool(terms.run))
        ).questions and not step.exceeded:
            take(f"{quoted(command)} with no terminal", "plain", command, must_succeed=False)
        elif step.exit_code and not terms.run and not re.search(r"usage|options|commands", step.output, re.IGNORECASE):
            gaps.extend(gaps_in(step, True))
    return steps, list(dict.fromkeys(gaps))


def _server_scripts(specimen: Specimen) -> list[str]:
    """Return the commands of a plain folder's scripts that look like MCP servers."""
    scripts = bundled_scripts(specimen).items() if specimen.kind == "files" else ()
    servers = (
        command_for(path, file)
        for path, file in scripts
        if file.stat().st_size < 200_000 and _SERVER.search(file.read_bytes())
    )
    return list(islice(filter(None, servers), 2))


def _is_server(specimen: Specimen) -> bool:
    """Tell whether a specimen is an MCP server, by its name or by its code if that is small.

    Many large programs have a server as one subcommand.
    """
    if specimen.kind == "files" and (specimen.root / "SKILL.md").is_file():
        return False
    if re.search(r"(\b|_)mcp(\b|_)|modelcontextprotocol", specimen.identity.name, re.IGNORECASE):
        return bool(programs_of(specimen)) or specimen.kind == "files"
    code = list(islice((file for path, file in specimen.files() if is_code(path, file)), 11))
    return len(code) <= 10 and any(file.stat().st_size < 200_000 and _SERVER.search(file.read_bytes()) for file in code)
