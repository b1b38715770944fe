"""Defines the command `airlock vet`."""

import signal
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from pydantic import ValidationError

from airlock_core.client import Client
from airlock_core.commands.terminal import json_option, print_json, tell
from airlock_core.errors import AirlockError, BadInput, Problem, TooLarge
from airlock_core.http.model_client import model_from_environment
from airlock_core.operations.home import home, write_whole
from airlock_core.parsing.encodings import decode
from airlock_core.sandbox.origins import named_origin
from calibration.vetting import pipeline, samples
from calibration.vetting.dynamic.workspace import Terms, scratch_folder
from calibration.vetting.fetching.git import without_credentials
from calibration.vetting.reports.cases import append_case
from calibration.vetting.reports.differences import compare
from calibration.vetting.reports.page import page
from calibration.vetting.reports.terminal import show
from calibration.vetting.static.review import MAX_POLICY_BYTES, POLICY
from calibration.vetting.steering import MAX_MODELS, MAX_REPEATS, Tasks
from calibration.vetting.verdicts import SOURCES, Verdict

MAX_SPECIMENS = 50
MAX_COMMAND = 20_000
MAX_TASKS_BYTES = 1 << 20

_USUAL = Terms()
_IN = click.Path(exists=True, dir_okay=False, path_type=Path)
_OUT = click.Path(dir_okay=False, path_type=Path)


def _limit(flag: str, most: int, about: str) -> Any:
    default = getattr(_USUAL, flag.removeprefix("--").replace("-", "_"))
    return click.option(flag, type=click.IntRange(1, most), default=default, show_default=True, help=about)


@click.command()
@click.argument("specimens", nargs=-1)
@click.option("--run", default="", metavar="COMMAND", help="A shell command to run after the install.")
@click.option("--mcp", default="", metavar="COMMAND", help="A command that starts its MCP server on stdio.")
@click.option("--allow-host", "hosts", multiple=True, metavar="HOST", help="Also allow downloads from this host.")
@click.option("--offline", is_flag=True, help="Close the registries to the sandbox too.")
@click.option(
    "--stage",
    "stages",
    multiple=True,
    type=click.Choice([*SOURCES, "verdict", "report"]),
    help="Run only these, and take the others from the cache.",
)
@click.option("--fresh", is_flag=True, help="Run stages again even if they are cached.")
@click.option("--model", "models", multiple=True, metavar="NAME", help="A model to test for steering.")
@click.option("--tasks", type=_IN, help='Prompts for steering: JSON with "related" and "unrelated".')
@click.option("--repeats", type=click.IntRange(1, MAX_REPEATS), default=1, help="Times to put each steering prompt.")
@click.option("--policy", type=_IN, help="A policy in plain language for the model's review.")
@click.option("--diff", is_flag=True, help="Show what changed from the first specimen to the second.")
@click.option("--html", type=_OUT, help="Also write one HTML page.")
@click.option("--cases", type=_OUT, help="Append evaluation cases here, not in the data folder.")
@click.option("--upload", is_flag=True, help="Put each verdict on your lab's log.")
@click.option("--demo", is_flag=True, help="Vet the synthetic specimens, offline.")
@_limit("--seconds", 86_400, "Time for each command.")
@_limit("--install-seconds", 86_400, "Time for the install.")
@_limit("--memory-mib", 1 << 20, "Memory for all its processes.")
@_limit("--processes", 4096, "Processes at once.")
@_limit("--disk-mib", 1 << 20, "Disk for all that it installs and writes.")
@json_option
def vet(
    specimens: tuple[str, ...],
    hosts: tuple[str, ...],
    stages: tuple[str, ...],
    fresh: bool,
    models: tuple[str, ...],
    tasks: Path | None,
    repeats: int,
    policy: Path | None,
    diff: bool,
    html: Path | None,
    cases: Path | None,
    upload: bool,
    demo: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Vet tools in a sealed sandbox. Each is a folder, an archive, a git URL, npm:NAME[@VERSION] or pypi:NAME.

    Exit 0: low or medium risk. 1: high risk. 2: unknown risk, or bad input.
    """
    if demo == bool(specimens) or len(specimens) > MAX_SPECIMENS:
        raise BadInput(f"Name 1 to {MAX_SPECIMENS} specimens, or give --demo alone.")
    if diff and len(specimens) != 2:
        raise BadInput("--diff needs two specimens, the older first.")
    if max(len(given["run"]), len(given["mcp"])) > MAX_COMMAND:
        raise TooLarge(f"--run and --mcp may each be at most {MAX_COMMAND:,} characters.")
    origins = tuple(named_origin(host if "://" in host else f"https://{host}", "--allow-host") for host in hosts)
    request = pipeline.Request(Terms(hosts=origins, **given), stages or SOURCES, fresh, repeats=repeats)
    client = Client() if upload else None
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the scratch folders are removed
    verdicts, faults = (
        (_demo(request), []) if demo else _vet_each(specimens, _with_models(request, models, tasks, policy))
    )
    documents = [verdict.model_dump(mode="json") for verdict in verdicts]
    for verdict, document in zip(verdicts, documents, strict=True):
        if set(stages) != {"report"}:
            append_case(cases or home() / "vetting" / "cases.jsonl", verdict)
        if client:
            entry = client.post("/verdicts", {"verdict": document})["entry"]
            tell(f"The verdict on {verdict.specimen.label} is entry {entry} of your log.")
            document["entry"] = entry
    difference = compare(*verdicts) if diff and not faults else None
    if html:
        write_whole(html, page(verdicts, difference).encode())
    if not as_json:
        show(verdicts, difference)
    elif len(specimens) == 1:
        print_json(documents[0])
    else:
        print_json({"verdicts": documents, "problems": faults, "difference": difference and difference.model_dump()})
    risks = {verdict.risk for verdict in verdicts}
    sys.exit(
        0 if demo and "unknown" not in risks else 1 if "high" in risks else 2 if faults or "unknown" in risks else 0
    )


def _vet_each(specimens: tuple[str, ...], request: pipeline.Request) -> tuple[list[Verdict], list[str]]:
    verdicts, faults = [], []
    for source in specimens:
        try:
            verdicts.append(pipeline.vet(source, request, tell))
        except AirlockError as error:
            if len(specimens) == 1 or error.code == "no-sandbox":
                raise
            faults.append(f"{without_credentials(source)}: {error}")
            tell(f"Not vetted: {faults[-1]}")
    return verdicts, faults


def _demo(request: pipeline.Request) -> list[Verdict]:
    terms = replace(request.terms, run=samples.COMMAND, offline=True, hosts=())
    request = replace(request, terms=terms, sample=True)
    with scratch_folder() as folder:
        return [pipeline.vet(str(sample), request, tell) for sample in samples.write_samples(folder)]


def _with_models(
    request: pipeline.Request, names: tuple[str, ...], tasks: Path | None, policy: Path | None
) -> pipeline.Request:
    if not (model := model_from_environment("vetting")):
        if names or tasks or policy:
            raise BadInput("--model, --tasks and --policy need AIRLOCK_MODEL_URL and AIRLOCK_MODEL.")
        return request
    if len(names) > MAX_MODELS:
        raise TooLarge(f"--model may be given at most {MAX_MODELS} times.")
    try:
        prompts = Tasks.model_validate_json(_text(tasks, MAX_TASKS_BYTES)) if tasks else None
    except ValidationError as error:
        problems = [Problem(".".join(map(str, fault["loc"])), fault["msg"]) for fault in error.errors()]
        raise BadInput(f"{tasks} is not a file of tasks.", problems=problems) from None
    steered = tuple(replace(model, model=name) for name in names) or (model,)
    rules = _text(policy, MAX_POLICY_BYTES) if policy else POLICY
    return replace(request, reviewer=model, policy=rules, models=steered, judge=model, tasks=prompts)


def _text(file: Path, limit: int) -> str:
    if file.stat().st_size > limit:
        raise TooLarge(f"{file} may be at most {limit:,} bytes.")
    return decode(file.read_bytes())
