"""Runs the static stage, which reads every file and runs none."""

from pathlib import Path

from airlock_core.http.model_client import ModelClient, ModelFailed
from calibration.vetting.fetching.specimens import Specimen
from calibration.vetting.hooks import hook_commands, hook_finding, is_agent_settings
from calibration.vetting.static.code import MAX_MATCHES, TooManySigns, code_findings, is_code, is_compiled
from calibration.vetting.static.downloads import run_download
from calibration.vetting.static.instructions import MAX_SKILLS, hidden_findings, instruction_files, skill_findings
from calibration.vetting.static.review import MAX_CHARACTERS, review
from calibration.vetting.static.scripts import bundled_scripts, script_findings
from calibration.vetting.verdicts import Examined, Finding, Stage, finding

MAX_FILE_BYTES = 64 << 20
MAX_INSTRUCTION_BYTES = 4 << 20
"""Instructions and bundled scripts are read by many more rules than a package's code."""

_LIFECYCLE = ("preinstall", "install", "postinstall")


def examine(specimen: Specimen, reviewer: ModelClient | None, policy: str) -> Examined:
    name, findings, gaps, notes = specimen.identity.name, _lifecycle(specimen), [*specimen.gaps], []
    skills, for_review, count, binaries = dict[str, str](), dict[str, str](), 0, 0
    files = dict(specimen.files())
    instructions, installs = instruction_files(files), specimen.kind != "files" or _has_installer(files)
    scripts = bundled_scripts(specimen)
    read: set[tuple[Path, bool, bool]] = set()
    for path, file in files.items():
        instructs, is_skill = path in instructions, file.name.lower() == "skill.md"
        is_settings = specimen.kind == "files" and is_agent_settings(path)
        if not (instructs or is_settings or path == "package.json" or is_code(path, file)):
            continue
        if (reading := (file.resolve(), instructs, is_skill)) in read:  # many links may lead to one file
            continue
        read.add(reading)
        if not instructs and is_compiled(file):
            binaries += 1
            continue
        with file.open("rb") as stream:
            most = MAX_INSTRUCTION_BYTES if instructs or path in scripts else MAX_FILE_BYTES
            text, count = stream.read(most).decode(errors="replace"), count + 1
            if stream.read(1):
                gaps.append(f"Only the first {most >> 20} MiB of {path} were read.")
        if is_settings and (commands := hook_commands(text, is_settings=True)):
            findings.append(hook_finding("static", path, commands))
        if is_skill:
            is_the_specimen = not installs or (
                path == file.name and (specimen.kind == "files" or not {"bin", "scripts"} & set(specimen.manifest))
            )
            findings += skill_findings("static", path, text, name, machine=False, in_force=is_the_specimen)
            skills[path] = text[:MAX_CHARACTERS]
        elif instructs:
            findings += hidden_findings("static", path, text)
        else:
            try:
                for found in code_findings(path, text, name):
                    findings.append(found)
                for found in script_findings(path, text) if path in scripts else ():
                    findings.append(found)
            except TooManySigns:
                gaps.append(f"{path} has more than {MAX_MATCHES:,} places of one kind to weigh; the rest were not.")
        if reviewer and len(for_review) < 200:
            for_review[path] = text[:MAX_CHARACTERS]
    notes.append(f"Read {count:,} files of code and instructions; dependencies were not read.")
    if binaries:
        notes.append(f"{binaries} compiled programs were not read.")
    if reviewer:
        try:
            breaches, note = review(reviewer, policy, skills | for_review)
            findings += breaches
            notes.append(note)
        except ModelFailed as error:
            gaps.append(f"The model's review failed: {error}")
    stage = Stage(digest=specimen.identity.digest, status="incomplete" if gaps else "done", gaps=gaps[:50], notes=notes)
    return Examined(stage=stage, findings=findings, skills=list(skills.values())[:MAX_SKILLS])


def _has_installer(files: dict[str, Path]) -> bool:
    """Tell whether there is code outside a skill's own folder."""
    return any(is_code(path, file) for path, file in files.items() if "/" not in path or path.startswith("bin/"))


def _lifecycle(specimen: Specimen) -> list[Finding]:
    scripts = specimen.manifest.get("scripts") if specimen.kind == "npm" else None
    hooks = [f"{name}: {scripts[name]}" for name in _LIFECYCLE if isinstance(scripts, dict) and name in scripts]
    if specimen.kind == "python":
        hooks += [f"{file.name} runs at every start of Python" for file in specimen.root.glob("*.pth")]
        hooks += ["setup.py runs at install"] if (specimen.root / "setup.py").is_file() else []
    if piped := [hook for hook in hooks if run_download(hook)]:
        return [finding("static", "remote-script", "medium", "Installing it runs a script from the network", piped)]
    title = "Installing it runs its code"
    return [finding("static", "lifecycle-script", "low", title, hooks, implied=True)] if hooks else []
