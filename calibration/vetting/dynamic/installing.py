"""Says how each kind of specimen is installed, and what is run when the user names no command."""

import re
import shlex
import shutil
import tarfile
from contextlib import suppress
from pathlib import Path

from airlock_core.errors import AirlockError
from airlock_core.sandbox.bubblewrap import own_python
from airlock_core.sandbox.origins import Origin
from calibration.vetting.dynamic.workspace import GIVEN, TOOL, Terms, Workspace
from calibration.vetting.fetching.pypi import file_origins
from calibration.vetting.fetching.registries import npm_registry, pip_registry
from calibration.vetting.fetching.specimens import Specimen, manifest_text

_SETTINGS = {
    "npm_config_cache": f"{TOOL}/cache",
    "npm_config_prefix": "/home/user/.local",
    "npm_config_audit": "false",
    "npm_config_fund": "false",
    "npm_config_progress": "false",
    "npm_config_update_notifier": "false",
    "npm_config_yes": "true",
    "PIP_NO_CACHE_DIR": "1",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
}


def open_workspace(specimen: Specimen, terms: Terms, root: Path) -> Workspace:
    """Make the workspace in which a specimen is installed.

    A registry that cannot be named stays closed, and an install that needs it then fails.
    """
    registries: dict[Origin, str] = {}
    settings = dict(_SETTINGS)
    name = specimen.identity.name
    if not terms.offline:
        with suppress(AirlockError):
            scope = name.partition("/")[0] if re.match(r"@[\w.-]+/", name) else ""
            for key, package in {"registry": "", **({f"{scope}:registry": name} if scope else {})}.items():
                registry = npm_registry(package)
                registries[registry.origin], settings[f"npm_config_{key}"] = registry.authorization, registry.url
        if specimen.kind == "python" or re.search(r"\b(pip[3x]?|uvx?)\b", f"{terms.run} {terms.mcp}"):
            with suppress(AirlockError):
                index = pip_registry()
                registries[index.origin], settings["PIP_INDEX_URL"] = index.authorization, index.url
                if index.origin.scheme == "http":
                    settings["PIP_TRUSTED_HOST"] = index.origin.authority
                known = name if specimen.identity.source.startswith("pypi:") else "setuptools"
                registries = dict.fromkeys(file_origins(index, known), "") | registries
    workspace = Workspace(root, terms, registries, settings)
    shutil.copytree(specimen.root, workspace.tool / "specimen", symlinks=True)
    return workspace


def install_command(specimen: Specimen, workspace: Workspace) -> str | None:
    if specimen.kind == "npm":
        with tarfile.open(workspace.given / "specimen.tgz", "w:gz", compresslevel=1) as archive:
            archive.add(specimen.root, "package")
        (workspace.tool / "package.json").write_text('{"private": true}')
        # Newer versions of npm skip scripts that were not approved, and a script that is skipped is not seen.
        scripts = "npm_config_dangerously_allow_all_scripts=true npm_config_ignore_scripts=false"
        return f"{scripts} npm install --prefix {TOOL} --foreground-scripts --loglevel=error {GIVEN}/specimen.tgz"
    if specimen.kind == "python":
        target = f"{TOOL}/specimen"
        if specimen.wheel:
            shutil.copy(specimen.wheel, workspace.given)
            target = shlex.quote(f"{GIVEN}/{specimen.wheel.name}")
        python = shlex.quote(str(own_python()[0]))
        return f"{python} -m venv {TOOL}/venv && {TOOL}/venv/bin/pip install --quiet --no-compile {target}"
    return None


def programs_of(specimen: Specimen) -> list[str]:
    named = specimen.manifest.get("bin" if specimen.kind == "npm" else "scripts") or {}
    names = [specimen.identity.name] if isinstance(named, str) else list(named) if isinstance(named, dict) else []
    for file in (*specimen.root.glob("*-info/entry_points.txt"), *specimen.root.glob("*/*-info/entry_points.txt")):
        section = (manifest_text(file) or "").partition("[console_scripts]")[2].partition("\n[")[0]
        names += re.findall(r"(?m)^[ \t]*([\w.-]+)[ \t]*=", section)
    return [shlex.quote(name.rpartition("/")[2]) for name in dict.fromkeys(names)]


def first_uses(specimen: Specimen) -> list[str]:
    """Return the commands to try: each program's help, or else a library's import."""
    if programs := programs_of(specimen):
        return [f"{program} --help" for program in programs]
    root, manifest = specimen.root, specimen.manifest
    if specimen.kind == "npm" and (manifest.get("main") or manifest.get("exports") or (root / "index.js").is_file()):
        return [f"cd {TOOL} && node -e 'import(process.argv[1])' {shlex.quote(specimen.identity.name)}"]
    if specimen.kind == "python":
        modules = [file.parent.name for pattern in ("*", "src/*") for file in root.glob(f"{pattern}/__init__.py")]
        modules = [name for name in modules if not name.startswith("test")] or [file.stem for file in root.glob("*.py")]
        wanted = [name for name in sorted(modules) if name.isidentifier() and name not in ("setup", "conftest")]
        return [f"python -c 'import {name}'" for name in wanted]
    return []
