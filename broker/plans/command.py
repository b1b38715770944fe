"""Defines the command `airlock plan`."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from airlock_core.commands.terminal import json_option, print_json, say
from airlock_core.errors import BadInput
from airlock_core.parsing.encodings import decode
from airlock_core.parsing.labels import parse_labels
from airlock_core.tools.specs import read_tools_file
from broker.plans.authoring.declarations import declarations_of
from broker.plans.judging.deciding import Circumstances, judge
from broker.plans.judging.toolbox import Toolbox
from broker.plans.limits import MAX_SCRIPT_BYTES
from broker.policy.deciding import Policy

_MAX_POLICY_BYTES = 1 << 20
_FILE = click.Path(path_type=Path, allow_dash=True)
_tools_option = click.option("--tools", type=_FILE, required=True, metavar="TOOLS.json", help="The tools and tags.")


@click.group()
def plan() -> None:
    """Analyse an agent's plan, offline, or have a model write one."""


def _text_of(path: Path, limit: int) -> str:
    """Read a file's text, but little more of it than the limit."""
    with click.open_file(str(path), "rb") as stream:
        return decode(stream.read(2 * limit + 8))


def _policy_in(path: Path) -> Policy:
    try:
        return Policy(json.loads(_text_of(path, _MAX_POLICY_BYTES)))
    except (ValueError, LookupError, TypeError, RecursionError):
        raise BadInput(f"{path} must hold a policy in JSON: `mode`, and `rules` with name, effect and when.") from None


def _show(answer: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(answer)
    else:
        if "script" in answer:
            say(f"{answer['script']}\n")
        say(answer["decision"])
        for reason in answer["reasons"]:
            say(f"  line {reason['line']}: {reason['message']}")
            if reason["path"]:
                say("    " + " → ".join(f"{step['through']} ({step['line']})" for step in reason["path"]))
        if "state" in answer:
            say(f"{answer['state']}: {json.dumps(answer['result']) if 'result' in answer else answer.get('detail')}")
        if "explanation" in answer:
            say(f"A model's explanation: {answer['explanation']}")
        for used in answer.get("usage", []):
            say(f"{used['task']}: {used['model']}, {used['input_tokens']} tokens in, {used['output_tokens']} out")
    sys.exit(0 if answer["decision"] == "allow" and answer.get("state", "done") == "done" else 1)


@plan.command()
@click.argument("file", type=_FILE)
@_tools_option
@click.option("--policy", type=_FILE, help="The lab's policy, in JSON. Default: the starting policy.")
@click.option("--label", "labels", multiple=True, metavar="K=V", help="A label of the run, for the policy's rules.")
@click.option("--explain", is_flag=True, help="Have a model explain a hold or a denial.")
@json_option
def check(file: Path, tools: Path, policy: Path | None, labels: list[str], explain: bool, as_json: bool) -> None:
    """Judge the plan in FILE. Exit 0 for allow, 1 for hold or deny."""
    circumstances = Circumstances(_policy_in(policy) if policy else Circumstances().policy, parse_labels(labels))
    script = _text_of(file, MAX_SCRIPT_BYTES)
    answer = judge(script, Toolbox(read_tools_file(tools)), circumstances).document()
    if explain and answer["reasons"]:
        from broker.plans.authoring.advice import Adviser

        adviser = Adviser()
        answer |= {"explanation": adviser.explain(script, answer["reasons"]), "usage": adviser.usage}
    _show(answer, as_json)


@plan.command()
@_tools_option
def types(tools: Path) -> None:
    """Print the tools as TypeScript declarations."""
    say(declarations_of(Toolbox(read_tools_file(tools))).rstrip())


@plan.command()
@click.argument("intent")
@_tools_option
@json_option
def write(intent: str, tools: Path, as_json: bool) -> None:
    """Have a model write a plan, and judge it. A denied plan is repaired once. Nothing is run."""
    from broker.plans.authoring.advice import Adviser

    toolbox = Toolbox(read_tools_file(tools))
    drafted = Adviser().draft(intent, declarations_of(toolbox), lambda s: judge(s, toolbox, Circumstances()).document())
    _show(drafted, as_json)


@plan.command()
@_tools_option
def tags(tools: Path) -> None:
    """Have a model suggest tags for the tools that have none confirmed. Prints JSON, and changes nothing."""
    from broker.plans.authoring.advice import Adviser

    adviser = Adviser()
    suggested = {tool.name: adviser.suggest_tags(tool) for tool in read_tools_file(tools) if tool.tags is None}
    print_json({"suggested": suggested, "usage": adviser.usage})


@plan.command()
@click.argument("intent")
@click.option("--tool", "tools", multiple=True, required=True, help="`server.tool` or `server.*`. Repeat for more.")
@click.option("--wait", type=click.FloatRange(0), default=600, show_default=True, help="Seconds to wait for approval.")
@json_option
def agent(intent: str, tools: list[str], wait: float, as_json: bool) -> None:
    """Register a run, and have the reference agent carry out INTENT as one plan."""
    from airlock_core.client import Client
    from broker.plans.authoring.agent import carry_out

    _show(carry_out(Client(), intent, tools, wait=wait), as_json)
