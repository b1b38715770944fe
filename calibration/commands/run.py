"""Defines `airlock run`, which runs an unchanged agent as one run."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import click

from airlock_client import Client, Run
from airlock_core.commands.terminal import tell
from airlock_core.errors import AirlockError, BadInput
from airlock_core.parsing.labels import parse_labels
from calibration.commands.sandboxing import SandboxTerms

_BUDGETS = ("calls", "cost", "seconds", "tokens")
_KEYS_OF_MODELS = (
    "OPENAI_API_KEY",
    "CODEX_API_KEY",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "AIRLOCK_MODEL_API_KEY",
)
_EXISTING = click.Path(exists=True, path_type=Path)


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True)
@click.option("--model", "models", metavar="PROVIDER[/MODEL]", multiple=True, required=True, help="What it may use.")
@click.option("--label", "labels", metavar="K=V", multiple=True)
@click.option("--budget", "budgets", metavar="K=V", multiple=True, help="`tokens`, `cost`, `calls` or `seconds`.")
@click.option("--tool", "tools", metavar="PATTERN", multiple=True, help="The broker's `server.tool` or `server.*`.")
@click.option("--sandbox", is_flag=True, help="Let it write only in this folder, and reach only the service.")
@click.option("--read", "readable", type=_EXISTING, multiple=True, help="In the sandbox, also show this path.")
@click.option("--write", "writable", type=_EXISTING, multiple=True, help="The same, but writable.")
@click.option("--env", "variables", metavar="NAME[=VALUE]", multiple=True, help="In the sandbox, pass or set this.")
def run(
    command: tuple[str, ...],
    models: tuple[str, ...],
    labels: tuple[str, ...],
    budgets: tuple[str, ...],
    tools: tuple[str, ...],
    sandbox: bool,
    readable: tuple[Path, ...],
    writable: tuple[Path, ...],
    variables: tuple[str, ...],
) -> None:
    """Run COMMAND as one run, with its model calls through the broker, and exit as it does.

    The usual variables of OpenAI's and Anthropic's SDKs lead to the first provider of each kind.
    The command never gets your API key.
    """
    client, named, budget = Client(), parse_labels(list(labels)), _budget_of(budgets)
    if not shutil.which(command[0]):
        raise BadInput(
            f"There is no program {command[0]!r} that can be run. Give the program and its arguments as separate "
            "words, as in `-- python agent.py`, or a shell's line as `-- sh -c 'LINE'`.",
            code="no-such-program",
        )
    if not sandbox and (readable or writable or variables):
        raise BadInput("--read, --write and --env go with --sandbox.")
    _forget_keys(client.api_key)
    box = SandboxTerms(readable, writable, variables) if sandbox else None
    boundary = box.measure(client) if box else None

    granted = [model if "/" in model else f"{model}/*" for model in models]
    started = client.start_run(labels=named, tools=tools, models=granted, budget=budget, boundary=boundary)
    status = 1
    try:
        tell(f"airlock run: this is run {started.id}.")
        own = variables_for(started)
        line = _pointed_at(own["OPENAI_BASE_URL"], command)
        line = box.around(line, started.relayed(), own) if box else line
        status = _wait_for(line, {**os.environ, **own, **_no_proxy_for_loopback(os.environ)})
    finally:
        try:
            started.finish("failed" if status else "finished")
        except AirlockError as error:
            tell(f"airlock run: the run could not be ended, and will expire. {error.detail}")
    sys.exit(status)


def _budget_of(given: Sequence[str]) -> dict[str, str]:
    pairs = [each.partition("=") for each in given]
    if wrong := next((name for name, _, value in pairs if name not in _BUDGETS or not value), None):
        raise BadInput(f"--budget {wrong}: write NAME=AMOUNT, with one of the names {', '.join(_BUDGETS)}.")
    return {name: value for name, _, value in pairs}


def _forget_keys(lab_key: str) -> None:
    """Take keys out of this process's environment, and out of the copy that /proc shows to the command."""
    find = ctypes.CDLL(None).getenv
    find.restype = ctypes.c_void_p
    for name, value in list(os.environb.items()):
        if lab_key.encode() in value or name.decode(errors="replace") in _KEYS_OF_MODELS:
            if stored := find(name):
                ctypes.memset(stored, 0, len(value))
            del os.environb[name]


def variables_for(started: Run) -> dict[str, str]:
    """Return the environment variables that point the command at the relay.

    A kind that has no provider leads to the relay too, so that an SDK fails there and does not go round it.
    """
    names, token = started.model_providers, started.first_token
    first = {kind: next((n for n in names if names[n] == kind), next(iter(names))) for kind in ("openai", "anthropic")}
    openai, anthropic = (started.relayed(f"/models/{name}") for name in first.values())
    return {
        **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{openai}/v1"),
        **dict.fromkeys(("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"), anthropic),
        **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "AIRLOCK_RUN_TOKEN"), token),
        **{"AIRLOCK_URL": started.relayed(), "AIRLOCK_MCP_URL": started.relayed("/mcp"), "AIRLOCK_RUN_ID": started.id},
    }


def _pointed_at(base_url: str, command: Sequence[str]) -> list[str]:
    """Return the command, with settings that point it at the relay if it is Codex.

    Codex takes its provider from its settings, and not from the usual variable.
    """
    if Path(command[0]).name != "codex":
        return list(command)
    provider = f"model_providers.airlock={{name='Airlock',base_url='{base_url}',env_key='OPENAI_API_KEY'}}"
    return [command[0], "-c", "model_provider=airlock", "-c", provider, *command[1:]]


def _no_proxy_for_loopback(environment: Mapping[str, str]) -> dict[str, str]:
    exempt = environment.get("no_proxy") or environment.get("NO_PROXY")
    return dict.fromkeys(("no_proxy", "NO_PROXY"), f"{exempt},127.0.0.1" if exempt else "127.0.0.1")


def _wait_for(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """Pass signals on to the command, and give its status as a shell would."""
    started: list[subprocess.Popen[bytes]] = []
    early: list[int] = []

    def pass_on(number: int, _frame: object) -> None:
        if not started:
            early.append(number)
        elif number not in (signal.SIGINT, signal.SIGQUIT) or not _terminal_signals_us():
            started[0].send_signal(number)

    for each in (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, pass_on)
    with subprocess.Popen(command, env=environment) as process:
        started.append(process)
        for number in early:
            process.send_signal(number)
        status = process.wait()
    return status if status >= 0 else 128 - status


def _terminal_signals_us() -> bool:
    """Tell whether this process is in the terminal's foreground.

    In the foreground, Ctrl-C reaches the command by itself.
    """
    with suppress(OSError), open("/dev/tty", "rb") as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False
