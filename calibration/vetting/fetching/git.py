"""Fetches one commit of a repository, as an archive. Nothing is checked out, so no hook, filter or submodule runs."""

import os
import re
import shutil
from pathlib import Path

from airlock_core.errors import BadInput, Unavailable, Unreachable
from airlock_core.sandbox.limits import Limits, run_limited
from calibration.vetting.fetching.unpacking import MAX_BYTES

SECONDS = 180
URL = re.compile(r"(git\+)?(https?|ssh|file)://|\w+@[\w.-]+:")


def without_credentials(url: str) -> str:
    return re.sub(r"\?[^#]*", "", re.sub(r"://[^/]*@", "://", url))


def download(wanted: str, folder: Path) -> Path:
    """Fetch `URL`, `URL#PATH`, `URL#REF:PATH`, or a forge's `URL/tree/REF/PATH`."""
    url, _, place = wanted.removeprefix("git+").partition("#")
    reference, _, path = place.rpartition(":")
    if page := re.fullmatch(r"(https?://[^/]+/[^/]+/.+?)(?:/-)?/tree/([^/]+)/?(.*)", url):
        url, reference, path = page.groups()
    if reference.startswith("-"):
        raise BadInput(f"{reference!r} is not a branch, a tag or a commit.")
    if not (git := shutil.which("git")):
        raise Unavailable("Fetching a repository needs git.")
    repository, archive = folder / "repository", folder / "specimen.tar"
    (repository / "info").mkdir(parents=True)
    # A repository's own attributes could keep files out of the archive.
    (repository / "info/attributes").write_text("* -export-ignore -export-subst -filter -text -ident\n")
    environment = {**os.environ, "GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "https:http:ssh:file"}
    limits = Limits(seconds=SECONDS, disk_bytes=2 * MAX_BYTES, disk_folders=(folder,))
    steps = {
        "start a repository for": ["init", "--bare", "--template="],
        "fetch": ["fetch", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", url, reference or "HEAD"],
        "find that folder in": ["archive", "--prefix=specimen/", "-o", str(archive), f"FETCH_HEAD:{path.strip('/')}"],
    }
    for purpose, step in steps.items():
        command = [git, f"--git-dir={repository}", "-c", "core.hooksPath=/dev/null", *step]
        ran = run_limited(command, limits, cwd=folder, environment=environment)
        if ran.exit_code or ran.exceeded:  # git's own words can quote a password
            cause = f"limit on {ran.exceeded}" if ran.exceeded else f"exit code {ran.exit_code}"
            raise Unreachable(f"git could not {purpose} {without_credentials(wanted)} ({cause}).")
    return archive
