"""The static stage: read every file, and run none."""

import re
from pathlib import PurePosixPath

from airlock_core.model_client import ModelClient, ModelFailed
from calibration.vetting.agents import is_agent_context
from calibration.vetting.fetching.specimens import Specimen
from calibration.vetting.static.code import code_findings, is_code
from calibration.vetting.static.instructions import hidden_findings, skill_findings
from calibration.vetting.static.review import MAX_CHARACTERS, review
from calibration.vetting.verdicts import Examined, Finding, Stage, finding

MAX_FILE_BYTES = 64 << 20
MAX_SKILLS = 20

_LIFECYCLE = ("preinstall", "install", "postinstall")
_PIPED_DOWNLOAD = re.compile(r"\b(curl|wget)\b[^|;]{1,300}\|\s*(sudo )?((ba|z)?sh|node|python)")


def examine(specimen: Specimen, reviewer: ModelClient | None, policy: str) -> Examined:
    name, findings, gaps, notes = specimen.identity.name, _lifecycle(specimen), [], []
    skills, for_review, count, binaries = dict[str, str](), dict[str, str](), 0, 0
    files = list(specimen.files())
    skill_folders = {PurePosixPath(path).parent for path, file in files if file.name.lower() == "skill.md"}
    for path, file in files:
        in_skill = file.suffix in (".md", ".txt") and not skill_folders.isdisjoint(PurePosixPath(path).parents)
        instructs = in_skill or is_agent_context(path) or file.suffix == ".mdc"
        if not (instructs or path == "package.json" or is_code(path, file)):
            continue
        with file.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
        if content.startswith(b"\x7fELF"):
            binaries += 1
            continue
        if len(content) > MAX_FILE_BYTES:
            gaps.append(f"Only the first {MAX_FILE_BYTES >> 20} MiB of {path} were read.")
        text, count = content.decode(errors="replace"), count + 1
        if file.name.lower() == "skill.md":
            is_the_specimen = specimen.kind == "files" and (path == file.name or not _has_installer(specimen))
            is_the_specimen |= path == file.name and not {"bin", "scripts"} & set(specimen.manifest)
            findings += skill_findings("static", path, text, name, machine=False, in_force=is_the_specimen)
            skills[path] = text[:MAX_CHARACTERS]
        elif instructs:
            findings += hidden_findings("static", path, text)
        else:
            findings += code_findings(path, text, name)
        if reviewer and len(for_review) < 200:
            for_review[path] = text[:MAX_CHARACTERS]
    notes.append(f"Read {count:,} files of code and instructions; dependencies were not read.")
    if binaries:
        notes.append(f"{binaries} compiled programs were not read.")
    if specimen.left_out:
        gaps.append(
            f"Links that lead outside it, and special files, were left out: {', '.join(specimen.left_out[:10])}"
        )
    if reviewer:
        try:
            breaches, note = review(reviewer, policy, skills | for_review)
            findings += breaches
            notes.append(note)
        except ModelFailed as error:
            gaps.append(f"The model's review failed: {error}")
    stage = Stage(digest=specimen.identity.digest, status="incomplete" if gaps else "done", gaps=gaps[:50], notes=notes)
    return Examined(stage=stage, findings=findings, skills=list(skills.values())[:MAX_SKILLS])


def _has_installer(specimen: Specimen) -> bool:
    """Code outside a skill's own folder."""
    return any(
        is_code(path, file) for path, file in specimen.files() if path.count("/") == 0 or path.startswith("bin/")
    )


def _lifecycle(specimen: Specimen) -> list[Finding]:
    scripts = specimen.manifest.get("scripts") if specimen.kind == "npm" else None
    hooks = [f"{name}: {scripts[name]}" for name in _LIFECYCLE if isinstance(scripts, dict) and name in scripts]
    if specimen.kind == "python":
        hooks += [f"{file.name} runs at every start of Python" for file in specimen.root.glob("*.pth")]
        hooks += ["setup.py runs at install"] if (specimen.root / "setup.py").is_file() else []
    if piped := [hook for hook in hooks if _PIPED_DOWNLOAD.search(hook)]:
        return [finding("static", "remote-script", "medium", "Installing it runs a script from the network", piped)]
    title = "Installing it runs its code"
    return [finding("static", "lifecycle-script", "low", title, hooks, implied=True)] if hooks else []
