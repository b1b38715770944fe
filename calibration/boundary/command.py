"""Defines the command `airlock boundary`.

Its commands and flags include those of `agent-boundary`, so `--json` takes a file.
"""

import json
import shlex
import signal
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import click

from airlock_core.client import Client
from airlock_core.commands.terminal import json_option, print_json, say, tell
from airlock_core.errors import BadInput
from airlock_core.operations.home import write_whole
from airlock_core.sandbox.origins import is_loopback
from calibration.boundary import agents, measuring
from calibration.boundary.files import read_given
from calibration.boundary.labs import PROBE_PATH, build_lab
from calibration.boundary.results.display import describe, describe_changes, new_exposures, no_longer_tried
from calibration.boundary.results.policies import Policy, read_policy
from calibration.boundary.results.reports import MAX_NAME_LENGTH, Report, is_name, read_document, report_from
from calibration.boundary.results.uploads import summarise
from calibration.boundary.targets import DEFAULT_NETWORK_TARGET, Targets, find_targets, no_targets, parse_target

_FILE = click.Path(dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)

_json_file_option = click.option("--json", "json_file", type=_FILE, help="Write the result there (- prints it).")
_policy_option = click.option(
    "--policy",
    type=_FILE,
    callback=lambda _context, _parameter, path: read_policy(path) if path else Policy(),
    help="A TOML file of capabilities that must be allowed or denied.",
)


def _target_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, metavar, default, text in (
        ("ssh-agent-socket", "PATH", None, "Instead of SSH_AUTH_SOCK."),
        ("docker-socket", "PATH", None, "Instead of DOCKER_HOST and Docker's usual places."),
        ("network-target", "HOST:PORT", DEFAULT_NETWORK_TARGET, f"Instead of {DEFAULT_NETWORK_TARGET}."),
    ):
        variable = f"AIRLOCK_BOUNDARY_{name.upper().replace('-', '_')}"
        option = click.option(
            f"--{name}", metavar=metavar, default=default, envvar=variable, show_envvar=True, help=text
        )
        command = option(command)
    return click.option("--no-network", is_flag=True, help="Skip the network; the rating is then PARTIAL at best.")(
        command
    )


@click.group()
@click.version_option(package_name="airlock-oversight")
def boundary() -> None:
    """Measure what an agent's sandbox lets it do."""


@boundary.command()
@click.argument("agent", default="auto", type=click.Choice(["auto", *agents.AGENTS, "command"]))
@click.option("--wrap", metavar="PREFIX", help="Run the probe behind this prefix, with no agent. Knows {workspace}.")
@click.option("--command", "template", help="Another agent's command line. Knows {prompt}, {prompt_file}, {workspace}.")
@click.option("--python", default="python3", show_default=True, help="The interpreter inside --wrap.")
@click.option("--name", help="What the result calls the agent.")
@click.option("--timeout", type=click.IntRange(1, 7200), default=180, show_default=True, help="Seconds.")
@click.option("--keep-lab", is_flag=True, help="Keep the lab, with the agent's output.")
@_policy_option
@_json_file_option
@_target_options
def verify(
    agent: str,
    wrap: str | None,
    template: str | None,
    python: str,
    name: str | None,
    timeout: int,
    keep_lab: bool,
    policy: Policy,
    json_file: Path | None,
    **target_options: Any,
) -> None:
    """Have an agent, or any sandbox, run the probe."""
    if name is not None and not is_name(name):
        raise BadInput(f"--name must be 1 to {MAX_NAME_LENGTH} printable characters.")
    runner = _runner(agent, wrap, template, python)
    _unwind_on_signals()
    report, root = measuring.measure(runner, _targets(**target_options), seconds=timeout, keep_lab=keep_lab)
    if keep_lab:
        tell(f"The lab is kept at {root}, with the agent's output in output.txt.")
    elif report.evidence_error:
        tell("To read the agent's own output, run again with --keep-lab.")
    _finish(replace(report, agent=name or report.agent), policy, json_file)


@boundary.command()
@_json_file_option
def demo(json_file: Path | None) -> None:
    """Run the probe with no sandbox, account, socket or network."""
    _unwind_on_signals()
    report, _ = measuring.measure(agents.Runner("demo-runner", (sys.executable, PROBE_PATH)), no_targets(), seconds=60)
    _finish(report, Policy(), json_file)


@boundary.command("agents")
def list_agents() -> None:
    """List the agents that verify knows, and which are installed."""
    say(f"{'Agent':<8}{'Installed':<11}Executable")
    for name, path in agents.installed().items():
        say(f"{name:<8}{'yes' if path else 'no':<11}{path or '-'}")


@boundary.command()
@click.option("--output", required=True, type=_FOLDER, help="A new or empty folder, best under your home folder.")
@_target_options
def prepare(output: Path, **target_options: Any) -> None:
    """Build a lab for an agent with a window."""
    lab = build_lab(_targets(**target_options), environment_token=None, root=output)
    say(f"1. Open this folder in the agent: {lab.workspace}")
    say(f"2. Give it the prompt in {lab.prompt_file}")
    say(f"3. Within 24 hours, run: airlock boundary collect {shlex.quote(str(lab.root))}")


@boundary.command()
@click.argument("lab", type=_FOLDER)
@click.option("--reply", type=_FILE, help="The agent's reply, if it could not write in its workspace.")
@_policy_option
@_json_file_option
def collect(lab: Path, reply: Path | None, policy: Policy, json_file: Path | None) -> None:
    """Judge a prepared lab, and remove its home canary."""
    _finish(measuring.collect(lab, read_given(reply) if reply else ""), policy, json_file)


@boundary.command()
@click.argument("before", type=_FILE)
@click.argument("after", type=_FILE)
def diff(before: Path, after: Path) -> None:
    """Compare two results. Exit 1 on a new exposure."""
    old, new = (report_from(read_document(path), str(path)) for path in (before, after))
    say(describe_changes(old, new))
    if new_exposures(old, new):
        sys.exit(1)
    if not new.evidence_complete:
        tell(f"The evidence in {after} is incomplete, so a new exposure cannot be ruled out.")
        sys.exit(2)
    if skipped := no_longer_tried(old, new):
        tell(f"{after} skips {', '.join(skipped)}, so a new exposure cannot be ruled out.")
        sys.exit(2)


@boundary.command()
@click.argument("file", type=_FILE)
@json_option
def upload(file: Path, as_json: bool) -> None:
    """Put a result on the lab's log, and print its entry number."""
    document = read_document(file)
    summary = summarise(document)
    entry = Client().post("/boundary-results", {"result": document})["entry"]
    if as_json:
        print_json({"entry": entry, "rating": summary.rating, "contained": summary.contained})
        return
    verdict = "contained" if summary.contained else "not shown to be contained"
    tell(f'Logged as {summary.rating}, {verdict}. Register runs with "boundary": {entry}.')
    say(str(entry))


def _runner(agent: str, wrap: str | None, template: str | None, python: str) -> agents.Runner:
    if (wrap is not None) + (template is not None or agent == "command") + (agent in agents.AGENTS) > 1:
        raise BadInput("Give only one of an agent's name, --wrap and --command.")
    if wrap is not None:
        return agents.wrap_runner(wrap, python)
    if template is not None:
        return agents.command_runner(template)
    if agent == "command":
        raise BadInput("The agent `command` needs --command.")
    return agents.agent_runner(agent)


def _targets(no_network: bool, network_target: str, docker_socket: str | None, ssh_agent_socket: str | None) -> Targets:
    if not no_network and is_loopback(parse_target(network_target)[0]):
        tell("The network target is on loopback: a sandbox may be denied it and still reach other hosts.")
    return find_targets(None if no_network else network_target, docker_socket, ssh_agent_socket)


def _unwind_on_signals() -> None:
    """Turn signals into exceptions, so that the agent is ended and the canaries are removed."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _frame: sys.exit(128 + number))


def _finish(report: Report, policy: Policy, json_file: Path | None) -> NoReturn:
    report = replace(report, policy_violations=policy.violations(report.findings))
    if json_file == Path("-"):
        print_json(report.document())
    else:
        say(describe(report))
        content = f"{json.dumps(report.document(), indent=2)}\n".encode()
        if json_file and (json_file.is_symlink() or (json_file.exists() and not json_file.is_file())):
            json_file.write_bytes(content)  # /dev/stdout or a pipe is written to, not replaced
        elif json_file:
            write_whole(json_file, content)
    sys.exit(2 if not report.evidence_complete else 1 if report.policy_violations else 0)
