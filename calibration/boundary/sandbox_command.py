"""Defines `airlock sandbox`, which runs an agent under bubblewrap with the broker and named endpoints as its only
addresses.
"""

import os
import shlex
import shutil
import signal
import sys
from pathlib import Path

import click
import platformdirs

from airlock_core.client import DEFAULT_URL
from airlock_core.commands.terminal import tell
from airlock_core.errors import BadInput
from airlock_core.sandbox.bubblewrap import SYSTEM_PATH, Mount, Sandbox
from airlock_core.sandbox.limits import Limits
from airlock_core.sandbox.origins import named_origin
from airlock_core.sandbox.running import run

_PASSED = ("TERM", "COLORTERM", "LANG", "TZ", "AIRLOCK_RUN_TOKEN")
_MAX_REFUSALS_TOLD = 20
_EXISTING = click.Path(exists=True, path_type=Path)


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True)
@click.option("--broker", envvar="AIRLOCK_URL", default=DEFAULT_URL, show_envvar=True, help="The broker's address.")
@click.option("--allow", "--model", "endpoints", metavar="URL", multiple=True, help="A model endpoint. Repeatable.")
@click.option("--workspace", type=click.Path(exists=True, file_okay=False, path_type=Path), default=".")
@click.option("--read", "readable", type=_EXISTING, multiple=True, help="Also show this path, read-only.")
@click.option("--write", "writable", type=_EXISTING, multiple=True, help="Also show this path, writable.")
@click.option("--env", "variables", metavar="NAME[=VALUE]", multiple=True, help="Pass or set a variable.")
@click.option("--timeout", type=click.IntRange(min=1), help="Seconds. No limit by default.")
@click.option("--memory", type=click.IntRange(min=32), default=8192, show_default=True, help="MiB, in all.")
@click.option("--processes", type=click.IntRange(min=4), default=512, show_default=True)
def sandbox(
    command: tuple[str, ...],
    broker: str,
    endpoints: tuple[str, ...],
    workspace: Path,
    readable: tuple[Path, ...],
    writable: tuple[Path, ...],
    variables: tuple[str, ...],
    timeout: int | None,
    memory: int,
    processes: int,
) -> None:
    """Run COMMAND with the broker as its only way out, and exit as it does.

    It can write in the workspace (by default this folder). It sees no other file of yours, and no variable.
    """
    workspace, home = workspace.resolve(), Path.home().resolve()
    if home.is_relative_to(workspace) or workspace == Path("/tmp"):
        raise BadInput(f"The workspace {workspace} is or holds a home or shared folder. Start in a project's own.")
    mounts = [Mount(Path(os.path.abspath(path))) for path in readable]
    mounts += [Mount(Path(os.path.abspath(path)), writable=True) for path in (*writable, workspace)]
    box = Sandbox(
        mounts=tuple(mounts),
        hidden=(Path(os.environ.get("AIRLOCK_HOME") or platformdirs.user_data_dir("airlock")).expanduser(),),
        home=home,
        cwd=workspace,
        environment={"AIRLOCK_URL": broker, **_environment(variables)},
        reachable=(named_origin(broker, "The broker"), *(named_origin(url, "--allow") for url in endpoints)),
        limits=Limits(timeout, memory << 20, processes),
    )
    refused: set[str] = set()

    def tell_refusal(address: str) -> None:
        if address not in refused and len(refused) < _MAX_REFUSALS_TOLD:
            refused.add(address)
            tell(f"airlock sandbox: refused {address}")

    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    finished = run(box, command, capture=False, on_refusal=tell_refusal)
    if finished.exceeded:
        tell(f"airlock sandbox: ended at its limit on {finished.exceeded}.")
        sys.exit(124)
    if finished.exit_code == 127 and (outside := shutil.which(command[0])):
        needed = installation_of(Path(outside).absolute())
        if unseen := [path for path in needed if not any(path.is_relative_to(mount.source) for mount in mounts)]:
            options = shlex.join(word for path in unseen for word in ("--read", str(path)))
            tell(f"airlock sandbox: the sandbox cannot see where {command[0]} is installed. To show it, add {options}")
    sys.exit(finished.exit_code if finished.exit_code >= 0 else 128 - finished.exit_code)


def installation_of(program: Path) -> list[Path]:
    """Return the folders, beside the system's, that a program most likely needs.

    Only a Python installation or environment is named whole, since the parent of any other `bin` may be a home.
    """
    folders = []
    for place in (program, program.resolve()):
        root = place.parent.parent
        if (root / "pyvenv.cfg").exists():
            folders += [root, (root / "bin/python").resolve().parent.parent]
        else:
            is_python = any(root.glob("lib/python3*/os.py"))
            folders.append(root if is_python else place.parent)
    return [folder for folder in dict.fromkeys(folders) if not folder.resolve().is_relative_to("/usr")]


def _environment(variables: tuple[str, ...]) -> dict[str, str]:
    environment = {name: os.environ[name] for name in _PASSED if name in os.environ}
    environment["PATH"] = os.pathsep.join(filter(None, [os.environ.get("PATH"), SYSTEM_PATH]))
    for variable in variables:
        name, has_value, value = variable.partition("=")
        if not name or not (has_value or name in os.environ):
            raise BadInput("Each --env must be NAME=VALUE, or the name of a variable that is set.")
        environment[name] = value if has_value else os.environ[name]
    return environment
