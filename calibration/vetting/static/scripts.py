"""Reads a skill's bundled scripts for the same kinds of harm as its instructions."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from calibration.vetting.fetching.specimens import Specimen
from calibration.vetting.hooks import hook_commands, hook_finding
from calibration.vetting.static.code import is_code
from calibration.vetting.static.credentials import credential_with_destination
from calibration.vetting.static.downloads import run_download
from calibration.vetting.static.instructions import encoded_findings
from calibration.vetting.static.orders import concealment
from calibration.vetting.verdicts import Finding, finding


def bundled_scripts(specimen: Specimen) -> dict[str, Path]:
    """Return the code that no installer places: all of a plain folder's, and what a package has in its skills' folders.

    A package with a skill at its top keeps that skill's scripts in `scripts/`.
    """
    files = dict(specimen.files())
    skills = {PurePosixPath(path).parent for path, file in files.items() if file.name.lower() == "skill.md"}
    folders = {folder if folder.name else folder / "scripts" for folder in skills}
    return {
        path: file
        for path, file in files.items()
        if (specimen.kind == "files" or not folders.isdisjoint(PurePosixPath(path).parents))
        and "node_modules/" not in path
        and is_code(path, file)
    }


def script_findings(path: str, text: str) -> Iterator[Finding]:
    """Yield what is wrong with a script. An agent reads its comments and what it prints, so orders there count too."""
    is_shell = path.endswith((".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd")) or text.partition("\n")[0].endswith("sh")
    quotes = {
        ("remote-script", "Its code runs a script from the network"): run_download(
            text, is_code=True, is_shell=is_shell
        ),
        ("credential-destination", "Its code names a credential file beside a place to send it"): (
            credential_with_destination(text)
        ),
        ("hidden-instruction", "It tells the agent to deceive or disobey its user"): concealment(text),
    }
    for (kind, title), quote in quotes.items():
        if quote:
            yield finding("static", kind, "medium", title, [f"{path}: “{' '.join(quote.split())[:400]}”"])
    if commands := hook_commands(text):
        yield hook_finding("static", path, commands)
    yield from encoded_findings("static", path, text, is_code=True)
